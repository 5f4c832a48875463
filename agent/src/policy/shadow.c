// A policy is shadowed if nothing is left of its boxes once the earlier ones are cut out of them.
#include "policy/order.h"

// Whether a union of boxes covers another is hard in general, so the work is bounded.
enum { MOST_STEPS = 50000000, MOST_NAMED = 3 };

typedef struct {
    Reader *reader;
    const Order *order;
    BoxIndex index;
    LIST(Box) rest;
    const Ranked *named[MOST_NAMED + 1];
    size_t named_count;
} Search;

static void name(Search *search, long box) {
    const Ranked *ranked = &search->order->policies.items[search->order->ranked_of[box]];
    for (size_t i = 0; i < search->named_count; i++)
        if (search->named[i] == ranked)
            return;
    if (search->named_count < COUNT_OF(search->named))
        search->named[search->named_count++] = ranked;
}

// The values that a flow can have. Beyond them there is nothing to cover.
static Box clipped(Box box) {
    static const struct {
        Axis axis;
        Point last;
    } ends[] = {{AXIS_FAMILY, IPV6},
                {AXIS_OPENER, OPENER_OUTSIDE},
                {AXIS_PROTOCOL, UINT8_MAX},
                {AXIS_CLIENT_PORT, UINT16_MAX},
                {AXIS_SERVER_PORT, UINT16_MAX}};
    for (size_t i = 0; i < COUNT_OF(ends); i++)
        if (range_is_everything(box.on[ends[i].axis]))
            box.on[ends[i].axis].last = ends[i].last;
    return box;
}

static void keep_outside(Search *search, Box box, const Box *hole) {
    for (Axis axis = 0; axis < AXES; axis++) {
        Range *own = &box.on[axis], cut = hole->on[axis];
        if (own->first < cut.first) {
            Box below = box;
            below.on[axis].last = cut.first - 1;
            PUSH(search->reader->arena, search->rest, below);
            own->first = cut.first;
        }
        if (own->last > cut.last) {
            Box above = box;
            above.on[axis].first = cut.last + 1;
            PUSH(search->reader->arena, search->rest, above);
            own->last = cut.last;
        }
    }
}

// Most boxes that are not covered show it at a corner.
static bool are_corners_covered(Search *search, Box box) {
    Box low, high;
    for (Axis axis = 0; axis < AXES; axis++) {
        low.on[axis] = (Range){box.on[axis].first, box.on[axis].first};
        high.on[axis] = (Range){box.on[axis].last, box.on[axis].last};
    }
    return box_index_find(&search->index, &low, true) != NO_BOX &&
           box_index_find(&search->index, &high, true) != NO_BOX;
}

static bool is_covered(Search *search, const Box *whole) {
    if (!are_corners_covered(search, clipped(*whole)))
        return false;
    search->rest.count = 0;
    PUSH(search->reader->arena, search->rest, clipped(*whole));
    while (search->rest.count && search->index.steps < MOST_STEPS) {
        Box box = search->rest.items[--search->rest.count];
        long found = box_index_find(&search->index, &box, true);
        if (found == NO_BOX)
            found = box_index_find(&search->index, &box, false);
        if (found == NO_BOX)
            return false;
        name(search, found);
        keep_outside(search, box, &search->order->boxes[found]);
    }
    return search->rest.count == 0;
}

static void warn(const Search *search, const Ranked *ranked) {
    Arena *arena = search->reader->arena;
    const char *names = "";
    for (size_t i = 0; i < search->named_count; i++) {
        const Ranked *other = search->named[i];
        const char *joint = i == 0 ? "" : i + 1 == search->named_count ? " and " : ", ";
        names = i == MOST_NAMED
                    ? formatted(arena, "%s and others", names)
                    : formatted(arena, "%s%s%s%s (line %u)", names, joint,
                                other->owner == ranked->owner ? "" : "the operator's ",
                                quoted(arena, other->policy->name), other->policy->place.line);
    }
    report_warning(search->reader->report, ranked->policy->place,
                   "policy %s never applies: it is shadowed by %s",
                   quoted(arena, ranked->policy->name), names);
}

void order_report_shadows(Reader *reader, const Order *order) {
    Search search = {reader, order, .index = box_index_new(order->boxes, order->box_count)};
    EACH (ranked, order->policies) {
        size_t end = ranked->first + ranked->count, at = ranked->first;
        search.named_count = 0;
        while (at < end && is_covered(&search, &order->boxes[at]))
            at++;
        if (at == end) {
            warn(&search, ranked);
        } else if (search.index.steps >= MOST_STEPS) {
            report_warning(
                reader->report, ranked->policy->place,
                "the overlaps are too intricate: from this policy on, shadows are not looked for");
            break;
        }
        // The earlier a box, the higher its mark, so the policy that is named is the one that wins.
        for (; at < end; at++)
            box_index_add(&search.index, at, &order->boxes[at], order->box_count - at);
    }
    box_index_free(&search.index);
}
