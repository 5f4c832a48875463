// Messages, and the small things that are done with text everywhere.
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/memory.h"

#define PRINTF(at) __attribute__((format(printf, at, (at) + 1)))

typedef LIST(const char *) Texts;

typedef struct {
    const char *name;
    Texts words;
} Named;

typedef LIST(Named) NamedList;

// Why something failed: what, where, and what to do.
typedef struct {
    char text[4096];
} Error;

// Sets the error, whose old text may be an argument, and returns false.
PRINTF(2) bool error_set(Error *error, const char *format, ...);
// Writes one line to standard error.
PRINTF(1) void say(const char *format, ...);
// Says each string of `lines`, after "label: ".
void say_each(const char *label, const json_t *lines);
PRINTF(2) char *formatted(Arena *arena, const char *format, ...);
// A JSON string, also of bytes that are not UTF-8, as a file's name may be.
PRINTF(1) json_t *json_formatted(const char *format, ...);

// A user's text in quotes: cut short, and with invisible characters spelt out.
const char *quoted(Arena *arena, const char *text);
// Whether a slip of the fingers could have made `typed` of `word`.
bool is_slip(const char *typed, const char *word);
// The name of a function, a rule set or a variable.
bool is_name(const char *text);
#define NAME_RULE "1 to 64 letters, digits, dots, dashes and underscores"

bool equal(const char *a, const char *b);
bool ends_with(const char *text, const char *end);
// An object's member; "" or 0 if it is missing.
const char *text_at(const json_t *object, const char *key);
json_int_t number_at(const json_t *object, const char *key);
// Whether some member of the object is equal to `wanted`.
bool has_value(json_t *object, const json_t *wanted);
