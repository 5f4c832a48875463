// YAML as a tree that remembers places. Scalars stay text: the field gives them their type.
#pragma once

#include "policy/report.h"

typedef enum { NODE_NOTHING, NODE_TEXT, NODE_LIST, NODE_MAP } NodeKind;

typedef struct Node Node;
typedef LIST(const Node *) Nodes;

struct Node {
    NodeKind kind;
    Place place;
    const char *text; // "" unless it is text
    Nodes items;      // a list's members, or a map's values
    Nodes keys;       // a map's: all text, and no two alike
    size_t weight;    // in nodes and bytes, with aliases written out
    unsigned height;
};

typedef struct {
    Arena *arena;
    Report *report;
} Reader;

// NULL after an error. Aliases and merge keys are resolved.
const Node *tree_parse(Reader *reader, const char *bytes, size_t size);
// The same of JSON, whose text it borrows. An object with "x-line" gives that line to all within.
const Node *tree_of_json(Reader *reader, json_t *value);
// NULL if `map` has no such key.
const Node *tree_get(const Node *map, const char *key);
