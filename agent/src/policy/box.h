// What one entry matches, as a box in the space of flows.
#pragma once

#include "policy/ranges.h"

typedef enum {
    AXIS_TENANT,
    AXIS_FAMILY,
    AXIS_VLAN,
    AXIS_VNI,
    AXIS_SERVER,
    AXIS_CLIENT,
    AXIS_PROTOCOL,
    AXIS_SERVER_PORT,
    AXIS_CLIENT_PORT,
    AXIS_OPENER,
    AXES
} Axis;

typedef enum { OPENER_INSIDE, OPENER_OUTSIDE } Opener;

// A wildcard is EVERYTHING.
typedef struct {
    Range on[AXES];
} Box;

// Finds boxes by overlap. It knows from the start those that may be added, and sorts them into a
// binary tree; each branch has the hull and the highest mark of what has been added below it.
typedef struct {
    struct Branch *branches;
    size_t *leaf_of, *item_of, leaves;
    size_t steps; // the work done so far
} BoxIndex;

enum { NO_BOX = -1 };

BoxIndex box_index_new(const Box *boxes, size_t count);
void box_index_free(BoxIndex *index);
// `mark` is above zero.
void box_index_add(BoxIndex *index, size_t item, const Box *box, size_t mark);
// The added item with the highest mark that overlaps `box`, or that holds it `whole`; or NO_BOX.
long box_index_find(BoxIndex *index, const Box *box, bool whole);
