// A policy's `match`: sets of values, whose product is its entries.
#pragma once

#include "policy/box.h"
#include "policy/fields.h"

enum { MOST_ENTRIES = 100000, MOST_PORT = 65535, MOST_VLAN = 4094, MOST_VNI = (1 << 24) - 1 };

typedef struct {
    Ranges of[FAMILIES];
} Addresses;

// For each family that it matches, or once for both, the values that an entry can have on each
// axis.
typedef struct {
    Ranges (*on)[AXES];
    size_t families;
    Addresses clients, servers; // also those of a family that the other end lacks
    const Node *written;
} Match;

// Whether it is one of the words for all values.
bool is_any(const Node *node);
int protocol_read(Reader *reader, const Node *node);
// NULL for one that goes by its number.
const char *protocol_name(uint32_t number);
bool protocol_has_ports(uint32_t number);

// Merged. Everything, if `node` is NULL.
Addresses addresses_read(Reader *reader, const Node *node, const char *what);

Match match_read(Reader *reader, const Node *node);
// How many entries it takes. It is a double since a product of lists overflows any integer.
double match_count(const Match *match);
// Writes that many boxes.
void match_boxes(const Match *match, Box *boxes);
// The `match` of protocol/tables.md.
json_t *match_json(const Box *box);
