#include "policy/order.h"

#include <stdlib.h>

static int by_owner_and_priority(const void *a, const void *b) {
    const Ranked *left = a, *right = b;
    if (left->owner != right->owner)
        return left->owner < right->owner ? -1 : 1;
    if (left->policy->priority != right->policy->priority)
        return left->policy->priority < right->policy->priority ? -1 : 1;
    return (left->policy > right->policy) - (left->policy < right->policy);
}

static void lay_out(Arena *arena, const Document *document, Order *order) {
    order->boxes = arena_take(arena, order->box_count * sizeof(Box));
    order->ranked_of = arena_take(arena, order->box_count * sizeof(size_t));
    size_t next = 0;
    EACH (ranked, order->policies) {
        ranked->first = next;
        match_boxes(&ranked->policy->match, order->boxes + next);
        Point tenant = ranked->owner - document->owners.items;
        for (; next < ranked->first + ranked->count; next++) {
            order->ranked_of[next] = ranked - order->policies.items;
            if (tenant)
                order->boxes[next].on[AXIS_TENANT] = (Range){tenant, tenant};
        }
    }
}

// The last placed of the earlier equals that `ranked` overlaps. The index starts at box `base`.
static const Ranked *rival_of(const Order *order, BoxIndex *index, size_t base,
                              const Ranked *ranked) {
    const Ranked *rival = NULL;
    for (size_t i = ranked->first; i < ranked->first + ranked->count; i++) {
        long found = box_index_find(index, &order->boxes[i], false);
        const Ranked *other =
            found == NO_BOX ? NULL : &order->policies.items[order->ranked_of[base + found]];
        if (other && (!rival || other->priority > rival->priority))
            rival = other;
    }
    return rival;
}

// Numbers policies of one owner and one priority.
static void place_equals(Reader *reader, const Order *order, Ranked *first, const Ranked *end) {
    size_t base = first->first;
    uint32_t floor =
        (first->owner->name ? TENANT_BAND : OPERATOR_BAND) + first->policy->priority * PLACES;
    BoxIndex index = box_index_new(order->boxes + base, end[-1].first + end[-1].count - base);
    for (Ranked *ranked = first; ranked < end; ranked++) {
        const Policy *policy = ranked->policy;
        const Ranked *rival = rival_of(order, &index, base, ranked);
        ranked->priority = (rival ? rival->priority : floor) + 1;
        if (ranked->priority == floor + PLACES) {
            report_error(reader->report, policy->place,
                         "more than %d policies of priority %u overlap in a row; give them "
                         "different priorities",
                         PLACES - 1, policy->priority);
            break;
        }
        // Who gives no priorities means the order of the file.
        if (rival && (policy->has_priority || rival->policy->has_priority))
            report_warning(reader->report, policy->place,
                           "policy %s overlaps %s (line %u) at the same priority, %u; the earlier "
                           "in the file wins",
                           quoted(reader->arena, policy->name),
                           quoted(reader->arena, rival->policy->name), rival->policy->place.line,
                           policy->priority);
        for (size_t i = ranked->first; i < ranked->first + ranked->count; i++)
            box_index_add(&index, i - base, &order->boxes[i], ranked->priority);
    }
    box_index_free(&index);
}

Order order_new(Reader *reader, const Document *document) {
    Order order = {0};
    EACH (owner, document->owners)
        EACH (policy, owner->policies) {
            Ranked ranked = {policy, owner, .count = (size_t)match_count(&policy->match)};
            PUSH(reader->arena, order.policies, ranked);
            order.box_count += ranked.count;
        }
    if (order.policies.count == 0)
        return order;
    qsort(order.policies.items, order.policies.count, sizeof(Ranked), by_owner_and_priority);
    lay_out(reader->arena, document, &order);

    const Ranked *last = order.policies.items + order.policies.count;
    for (Ranked *first = order.policies.items, *end = first; first < last; first = end) {
        while (end < last && end->owner == first->owner &&
               end->policy->priority == first->policy->priority)
            end++;
        place_equals(reader, &order, first, end);
    }
    return order;
}
