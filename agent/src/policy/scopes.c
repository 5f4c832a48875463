#include "policy/scopes.h"

#include <stdlib.h>

enum { MOST_PREFIXES = 100000 };

// A range of one family in one segment, and who claims it.
typedef struct {
    uint64_t space;
    Range range;
    const Owner *tenant;
    const Scope *scope;
} Claim;

static uint64_t segment_key(Segment segment) {
    return (uint64_t)segment.vni << 16 | segment.vlan;
}

static int by_space_and_start(const void *a, const void *b) {
    const Claim *left = a, *right = b;
    if (left->space != right->space)
        return left->space < right->space ? -1 : 1;
    return (left->range.first > right->range.first) - (left->range.first < right->range.first);
}

static void refuse_overlap(Reader *reader, const Claim *a, const Claim *b) {
    const Claim *earlier = a->tenant < b->tenant ? a : b, *later = earlier == a ? b : a;
    report_error(reader->report, later->scope->place,
                 "this scope overlaps that of tenant %s on line %u (tenants may share addresses "
                 "only in different vlans or vnis)",
                 quoted(reader->arena, earlier->tenant->name), earlier->scope->place.line);
}

static void refuse_overlaps(Reader *reader, const Document *document) {
    LIST(Claim) claims = {0};
    EACH (tenant, document->owners)
        EACH (scope, tenant->scopes)
            for (Family family = 0; family < FAMILIES; family++)
                EACH (range, scope->addresses.of[family]) {
                    Claim claim = {segment_key(scope->segment) * FAMILIES + family, *range, tenant,
                                   scope};
                    PUSH(reader->arena, claims, claim);
                }
    if (claims.count == 0)
        return;
    qsort(claims.items, claims.count, sizeof(Claim), by_space_and_start);
    const Claim *furthest = claims.items;
    EACH (claim, claims) {
        bool is_same_space = claim->space == furthest->space;
        if (is_same_space && claim->tenant != furthest->tenant &&
            range_overlaps(claim->range, furthest->range))
            refuse_overlap(reader, furthest, claim);
        if (!is_same_space || claim->range.last > furthest->range.last)
            furthest = claim;
    }
}

static int by_segment(const void *a, const void *b) {
    uint64_t left = segment_key(((const Scope *)a)->segment),
             right = segment_key(((const Scope *)b)->segment);
    return (left > right) - (left < right);
}

static void join_by_segment(Arena *arena, Owner *tenant) {
    if (tenant->scopes.count < 2)
        return;
    qsort(tenant->scopes.items, tenant->scopes.count, sizeof(Scope), by_segment);
    Scope *open = tenant->scopes.items;
    for (size_t i = 1; i < tenant->scopes.count; i++) {
        const Scope *next = &tenant->scopes.items[i];
        if (by_segment(open, next) != 0) {
            *++open = *next;
            continue;
        }
        for (Family family = 0; family < FAMILIES; family++)
            EACH (range, next->addresses.of[family])
                PUSH(arena, open->addresses.of[family], *range);
    }
    tenant->scopes.count = open - tenant->scopes.items + 1;
    EACH (scope, tenant->scopes)
        for (Family family = 0; family < FAMILIES; family++)
            ranges_merge(&scope->addresses.of[family]);
}

static bool are_few_enough(Reader *reader, const Document *document) {
    size_t count = 0;
    EACH (tenant, document->owners)
        EACH (scope, tenant->scopes) {
            for (Family family = 0; family < FAMILIES; family++)
                count +=
                    ranges_as_prefixes(reader->arena, &scope->addresses.of[family], MOST_PREFIXES)
                        .count;
            if (count > MOST_PREFIXES)
                return report_error(reader->report, scope->place,
                                    "with this one the scopes are over the limit of %d prefixes",
                                    MOST_PREFIXES);
        }
    return true;
}

void scopes_settle(Reader *reader, Document *document) {
    if (!are_few_enough(reader, document))
        return;
    refuse_overlaps(reader, document);
    for (size_t i = 1; i < document->owners.count; i++) {
        Owner *tenant = &document->owners.items[i];
        join_by_segment(reader->arena, tenant);
        EACH (scope, tenant->scopes) {
            Point key = segment_key(scope->segment);
            if (key)
                PUSH(reader->arena, document->named_segments, ((Range){key, key}));
        }
    }
    ranges_merge(&document->named_segments);
}

static bool has(const Box *box, Axis axis, Point value) {
    return range_contains(box->on[axis], (Range){value, value});
}

static bool is_named(const Document *document, Segment segment) {
    Point key = segment_key(segment);
    return ranges_overlap(&document->named_segments, (Range){key, key});
}

Segment scopes_segment(const Document *document, uint32_t vlan, uint32_t vni) {
    if (is_named(document, (Segment){.vni = vni}))
        return (Segment){.vni = vni};
    return (Segment){.vlan = is_named(document, (Segment){.vlan = vlan}) ? vlan : 0};
}

// Whether all that `box` matches lies in a segment that some scope names.
static bool is_in_named_segment(const Document *document, const Box *box) {
    return segment_key(scopes_segment(document, (uint32_t)box->on[AXIS_VLAN].first,
                                      (uint32_t)box->on[AXIS_VNI].first)) != 0;
}

static bool meets_segment(const Document *document, Segment segment, const Box *box) {
    if (segment.vlan)
        return has(box, AXIS_VLAN, segment.vlan);
    return segment.vni ? has(box, AXIS_VNI, segment.vni) : !is_in_named_segment(document, box);
}

bool scopes_reach(const Document *document, const Owner *tenant, const Box *box) {
    EACH (scope, tenant->scopes) {
        if (!meets_segment(document, scope->segment, box))
            continue;
        for (Family family = 0; family < FAMILIES; family++) {
            const Ranges *own = &scope->addresses.of[family];
            bool as_client =
                has(box, AXIS_OPENER, OPENER_INSIDE) && ranges_overlap(own, box->on[AXIS_CLIENT]);
            bool as_server =
                has(box, AXIS_OPENER, OPENER_OUTSIDE) && ranges_overlap(own, box->on[AXIS_SERVER]);
            if (has(box, AXIS_FAMILY, family) && (as_client || as_server))
                return true;
        }
    }
    return false;
}

json_t *scopes_prefix_json(Segment segment, Family family, Range prefix) {
    json_t *item = json_pack("{ss}", "prefix", prefix_text(family, prefix).text);
    if (segment.vlan)
        json_object_set_new(item, "vlan", json_integer(segment.vlan));
    if (segment.vni)
        json_object_set_new(item, "vni", json_integer(segment.vni));
    return item;
}

json_t *scopes_json(Arena *arena, const Owner *tenant) {
    json_t *list = json_array();
    EACH (scope, tenant->scopes)
        for (Family family = 0; family < FAMILIES; family++) {
            Ranges prefixes =
                ranges_as_prefixes(arena, &scope->addresses.of[family], MOST_PREFIXES);
            EACH (prefix, prefixes)
                json_array_append_new(list, scopes_prefix_json(scope->segment, family, *prefix));
        }
    return list;
}
