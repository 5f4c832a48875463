// Which policy wins: the priorities of entries, and the policies that never do.
#pragma once

#include "policy/document.h"

// A policy, and the boxes of its entries.
typedef struct {
    const Policy *policy;
    const Owner *owner;
    size_t first, count;
    uint32_t priority; // of its entries
} Ranked;

// The policies in the order in which they are tried. Their boxes lie in that order too.
typedef struct {
    LIST(Ranked) policies;
    Box *boxes;
    size_t *ranked_of; // for each box
    size_t box_count;
} Order;

// An entry's priority is its band + 1000 * the policy's priority + its place among the equals
// that it overlaps. So it does not move when unrelated policies come and go.
enum {
    PLACES = 1000,
    OPERATOR_BAND = 0,
    TENANT_BAND = 1000000000,
    TENANT_DEFAULT_PRIORITY = 2000000000,
    DEVICE_DEFAULT_PRIORITY = 2000000001,
};

// Of a document with at most MOST_ENTRIES entries.
Order order_new(Reader *reader, const Document *document);
// Warns of each policy that those before it cover, alone or together.
void order_report_shadows(Reader *reader, const Order *order);
