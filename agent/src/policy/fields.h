// Typed values of the tree. Each reader reports what is wrong and returns a harmless value, so
// that one pass finds many errors. A NULL node is a key that was left out.
#pragma once

#include <stdint.h>

#include "policy/tree.h"

// A list that ends with NULL.
typedef const char *const *Words;
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

// Reports that `node` is not `what`, and returns false.
bool expected(Reader *reader, const Node *node, const char *what);
// Reports that `node` is none of `words`, with the likely one.
void unknown(Reader *reader, const Node *node, const char *what, Words words);

// Whether `node` is a mapping. Keys other than `keys` and "x-..." are errors.
bool read_map(Reader *reader, const Node *node, const char *what, Words keys);
// Reports a missing key.
const Node *required(Reader *reader, const Node *map, const char *what, const char *key);
// One value stands for a list of itself, and no value for an empty list.
Nodes read_list(Reader *reader, const Node *node);
// The same where an empty list could be meant as "all" or as "none", and so is an error.
Nodes read_filled_list(Reader *reader, const Node *node, const char *what);

// The index in `words`, in any letter case, or -1.
int find_word(const char *text, Words words);
int read_word(Reader *reader, const Node *node, const char *what, Words words, int otherwise);
bool read_flag(Reader *reader, const Node *node, bool otherwise);
// Decimal only. A leading zero is refused, since YAML 1.1 reads it as octal and 1.2 does not.
bool parse_number(const char *text, uint32_t least, uint32_t most, uint32_t *number);
uint32_t read_number(Reader *reader, const Node *node, const char *what, uint32_t least,
                     uint32_t most, uint32_t otherwise);
// Of a function or a rule set. "" after an error.
const char *read_name(Reader *reader, const Node *node, const char *what);
// Free text on one line, for logs. "" after an error.
const char *read_label(Reader *reader, const Node *node, const char *what);
// Addresses or ports, as a string in the rule language's notation, which the engine checks.
json_t *read_group(Reader *reader, const Node *node);
