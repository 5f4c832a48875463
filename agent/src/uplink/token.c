#include "uplink/token.h"

#include <ctype.h>
#include <string.h>

#define PREFIX "pass1."
#define BLANKS " \t\r\n"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static bool split(const char *text, Token *token) {
    const size_t digits = sizeof token->authority.hex - 1;
    if (strncmp(text, PREFIX, strlen(PREFIX)) != 0)
        return false;
    const char *secret = text + strlen(PREFIX), *dot = strrchr(secret, '.');
    if (!dot || dot == secret || dot - secret >= (long)sizeof token->secret)
        return false;
    for (const char *at = secret; at < dot; at++)
        if (!isgraph((unsigned char)*at))
            return false;
    const char *end = dot + 1 + strspn(dot + 1, "0123456789abcdef");
    if (end != dot + 1 + digits || end[strspn(end, BLANKS)])
        return false;
    memcpy(token->secret, secret, dot - secret);
    memcpy(token->authority.hex, dot + 1, digits);
    return true;
}

bool token_parse(const char *text, Token *token, Error *error) {
    *token = (Token){0};
    // As from $(cat token.txt).
    if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        text += strlen(BYTE_ORDER_MARK);
    return split(text + strspn(text, BLANKS), token) ||
           error_set(error, "the enrolment token is not of the form " PREFIX
                            "SECRET.FINGERPRINT; was it copied whole?");
}
