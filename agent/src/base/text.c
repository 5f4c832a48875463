#include "base/text.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { MOST_NAME_BYTES = 64, MOST_QUOTED_BYTES = 80 };

// Declares `text`, to be freed, from the variable arguments that follow `format`.
#define RENDER(text, format)                                                                       \
    char *(text) = NULL;                                                                           \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    (text) = allocated(vasprintf(&(text), format, arguments) < 0 ? NULL : (text));                 \
    va_end(arguments)

bool error_set(Error *error, const char *format, ...) {
    RENDER(text, format);
    snprintf(error->text, sizeof error->text, "%s", text);
    free(text);
    return false;
}

void say(const char *format, ...) {
    RENDER(text, format);
    fprintf(stderr, "%s\n", text);
    free(text);
}

void say_each(const char *label, const json_t *lines) {
    size_t i;
    json_t *line;
    json_array_foreach (lines, i, line)
        say("%s: %s", label, json_string_value(line));
}

char *formatted(Arena *arena, const char *format, ...) {
    RENDER(text, format);
    char *kept = arena_copy(arena, text, strlen(text));
    free(text);
    return kept;
}

json_t *json_formatted(const char *format, ...) {
    RENDER(text, format);
    json_t *string = json_string(text);
    if (!string) {
        for (char *at = text; *at; at++)
            if (!isascii(*at))
                *at = '?';
        string = json_string(text);
    }
    free(text);
    return string;
}

const char *quoted(Arena *arena, const char *text) {
    json_t *string = json_formatted("%.*s", MOST_QUOTED_BYTES, text);
    char *escaped = allocated(json_dumps(string, JSON_ENCODE_ANY | JSON_ENSURE_ASCII));
    char *shown = formatted(arena, "%s%s", escaped, strlen(text) > MOST_QUOTED_BYTES ? "..." : "");
    free(escaped);
    json_decref(string);
    return shown;
}

// Letter case aside, whether at most `edits` additions, losses, changes or swaps part the two.
static bool is_within(const char *a, const char *b, int edits) {
    for (; *a && tolower((unsigned char)*a) == tolower((unsigned char)*b); a++)
        b++;
    if (!*a || !*b)
        return strlen(a) + strlen(b) <= (size_t)edits;
    if (edits-- == 0)
        return false;
    return is_within(a + 1, b, edits) || is_within(a, b + 1, edits) ||
           is_within(a + 1, b + 1, edits) ||
           (a[0] == b[1] && a[1] == b[0] && is_within(a + 2, b + 2, edits));
}

bool is_slip(const char *typed, const char *word) {
    return is_within(typed, word, (int)MIN(3, 1 + strlen(word) / 6));
}

bool is_name(const char *text) {
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || (text[length] && strchr("_.-", text[length])))
        length++;
    return length > 0 && length <= MOST_NAME_BYTES && !text[length];
}

bool equal(const char *a, const char *b) {
    return strcmp(a, b) == 0;
}

bool ends_with(const char *text, const char *end) {
    size_t length = strlen(text), tail = strlen(end);
    return length >= tail && strcasecmp(text + length - tail, end) == 0;
}

const char *text_at(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

json_int_t number_at(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

bool has_value(json_t *object, const json_t *wanted) {
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value)
        if (json_equal(value, wanted))
            return true;
    return false;
}
