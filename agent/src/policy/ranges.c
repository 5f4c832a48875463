#include "policy/ranges.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int by_first(const void *a, const void *b) {
    Point left = ((const Range *)a)->first, right = ((const Range *)b)->first;
    return (left > right) - (left < right);
}

void ranges_merge(Ranges *ranges) {
    if (ranges->count < 2)
        return;
    qsort(ranges->items, ranges->count, sizeof(Range), by_first);
    Range *open = ranges->items;
    EACH (next, *ranges) {
        if (next->first > open->last && next->first - open->last > 1)
            *++open = *next;
        else if (next->last > open->last)
            open->last = next->last;
    }
    ranges->count = open - ranges->items + 1;
}

static int by_overlap(const void *key, const void *member) {
    return range_overlaps(*(const Range *)key, *(const Range *)member) ? 0 : by_first(key, member);
}

bool ranges_overlap(const Ranges *ranges, Range range) {
    return ranges->count && bsearch(&range, ranges->items, ranges->count, sizeof range, by_overlap);
}

Ranges ranges_as_prefixes(Arena *arena, const Ranges *ranges, size_t most) {
    Ranges prefixes = {0};
    EACH (range, *ranges) {
        for (Range rest = *range; prefixes.count <= most;) {
            unsigned length = 0;
            while (!range_contains(rest, prefix_of(rest.first, length)))
                length++;
            Range prefix = prefix_of(rest.first, length);
            PUSH(arena, prefixes, prefix);
            if (prefix.last == rest.last)
                break;
            rest.first = prefix.last + 1;
        }
    }
    return prefixes;
}

bool address_parse(const char *text, Family *family, Point *address) {
    unsigned char bytes[16] = {0};
    *family = strchr(text, ':') ? IPV6 : IPV4;
    if (inet_pton(*family == IPV6 ? AF_INET6 : AF_INET, text, bytes) != 1)
        return false;
    *address = 0;
    for (size_t i = 0; i < sizeof bytes; i++)
        *address = *address << 8 | bytes[i];
    return true;
}

unsigned address_bits(Family family) {
    return family == IPV4 ? 32 : 128;
}

Range prefix_of(Point address, unsigned length) {
    Point host = length < 128 ? ~(Point)0 >> length : 0;
    return (Range){address & ~host, address | host};
}

PrefixText prefix_text(Family family, Range prefix) {
    unsigned char bytes[16];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (unsigned char)(prefix.first >> (120 - 8 * i));
    unsigned length = 0;
    while (length < 128 && !range_contains(prefix, prefix_of(prefix.first, length)))
        length++;
    char address[INET6_ADDRSTRLEN];
    inet_ntop(family == IPV6 ? AF_INET6 : AF_INET, bytes, address, sizeof address);
    PrefixText shown;
    snprintf(shown.text, sizeof shown.text, "%s/%u", address, length);
    return shown;
}
