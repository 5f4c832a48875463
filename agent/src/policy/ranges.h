// Sets of numbers and addresses.
#pragma once

#include <stdbool.h>

#include "base/memory.h"

// An IPv4 address lies in the top 32 bits, so prefixes of both families work alike.
typedef unsigned __int128 Point;

typedef struct {
    Point first, last;
} Range;

typedef LIST(Range) Ranges;

#define EVERYTHING ((Range){0, ~(Point)0})

typedef enum { IPV4, IPV6, FAMILIES } Family;

typedef struct {
    char text[52];
} PrefixText;

static inline bool range_overlaps(Range a, Range b) {
    return a.first <= b.last && b.first <= a.last;
}

static inline bool range_contains(Range outer, Range inner) {
    return outer.first <= inner.first && inner.last <= outer.last;
}

static inline bool range_is_everything(Range range) {
    return range_contains(range, EVERYTHING);
}

// Sorts them, and joins those that overlap or touch.
void ranges_merge(Ranges *ranges);
// Of merged ranges.
bool ranges_overlap(const Ranges *ranges, Range range);
// The fewest prefixes that make up merged ranges. It stops once they are more than `most`.
Ranges ranges_as_prefixes(Arena *arena, const Ranges *ranges, size_t most);

bool address_parse(const char *text, Family *family, Point *address);
unsigned address_bits(Family family);
// The prefix of `length` bits that `address` lies in.
Range prefix_of(Point address, unsigned length);
PrefixText prefix_text(Family family, Range prefix);
