#include "uplink/address.h"

#include <string.h>

#include "policy/fields.h"

#define USUAL_PORT "7443"

static bool split(Arena *arena, Address *address) {
    const char *text = address->text;
    bool has_brackets = *text == '[';
    size_t length = strcspn(text + has_brackets, has_brackets ? "]" : ":");
    const char *rest = text + has_brackets + length;
    if (has_brackets && *rest++ != ']')
        return false;
    address->host = arena_copy(arena, text + has_brackets, length);
    address->port = *rest ? rest + 1 : USUAL_PORT;
    uint32_t port;
    return length > 0 && !strpbrk(address->host, " /") && (!*rest || *rest == ':') &&
           parse_number(address->port, 1, UINT16_MAX, &port);
}

bool is_address_with_port(Arena *arena, const char *text) {
    Address address = {.text = text};
    return split(arena, &address) && ends_with(text, formatted(arena, ":%s", address.port));
}

bool controllers_parse(Arena *arena, const char *list, Controllers *controllers, Error *error) {
    for (const char *at = list;; at++) {
        size_t length = strcspn(at, ",");
        Address address = {.text = arena_copy(arena, at, length)};
        if (!split(arena, &address))
            return error_set(error,
                             "--controller: expected HOST, HOST:PORT or [IPV6]:PORT, found %s",
                             quoted(arena, address.text));
        PUSH(arena, *controllers, address);
        at += length;
        if (!*at)
            return true;
    }
}
