#include "trace/trace.h"

#include <sys/param.h>

#include "policy/scopes.h"
#include "trace/crossings.h"
#include "trace/mismatches.h"

// From the mildest.
typedef enum { ALLOW, INSPECT, DENY } Verdict;

static Words VERDICTS = WORDS("allow", "inspect", "deny");

// The way of one crossing through the policies.
typedef struct {
    Arena *arena;
    const Order *order;
    const Flow *flow;
    Opener opener;
    json_t *steps, *decision;
} Walk;

static json_t *naming(const Owner *owner, const char *policy) {
    return json_pack("{ss ss}", "owner", owner->name ? "tenant" : "operator", "policy", policy);
}

static json_t *add_step(Walk *walk, const Owner *owner, const Policy *policy, const char *outcome) {
    json_t *step = naming(owner, policy ? policy->name : DEFAULT_POLICY);
    if (policy)
        json_object_set_new(step, "priority", json_integer(policy->priority));
    json_object_set_new(step, "outcome", json_string(outcome));
    json_array_append_new(walk->steps, step);
    return step;
}

// `policy` is NULL for a default.
static void decide(Walk *walk, const Owner *owner, const Policy *policy) {
    add_step(walk, owner, policy, "decides");
    walk->decision = naming(owner, policy ? policy->name : DEFAULT_POLICY);
    json_object_update(walk->decision, policy ? policy->treatment : owner->fallback);
}

// It is the entries that decide, as on a device. The mismatches only explain.
static bool has_entry_for(const Walk *walk, const Ranked *ranked) {
    Point point[AXES];
    flow_point(walk->flow, walk->opener, point);
    for (size_t i = ranked->first; i < ranked->first + ranked->count; i++) {
        Axis axis = AXIS_TENANT + 1;
        while (axis < AXES &&
               range_contains(walk->order->boxes[i].on[axis], (Range){point[axis], point[axis]}))
            axis++;
        if (axis == AXES)
            return true;
    }
    return false;
}

// Those that are not in force matter only if they would have matched.
static void walk_idle(Walk *walk, const Owner *owner) {
    EACH (policy, owner->idle) {
        json_t *mismatches = mismatches_of(walk->arena, policy, walk->flow, walk->opener);
        if (json_array_size(mismatches) == 0)
            add_step(walk, owner, policy, policy->has_expired ? "expired" : "disabled");
        json_decref(mismatches);
    }
}

static void walk_policies(Walk *walk, const Owner *owner) {
    walk_idle(walk, owner);
    EACH (ranked, walk->order->policies) {
        if (ranked->owner != owner)
            continue;
        bool matches = has_entry_for(walk, ranked);
        if (matches && walk->decision)
            add_step(walk, owner, ranked->policy, "overruled");
        else if (matches)
            decide(walk, owner, ranked->policy);
        else if (!walk->decision)
            json_object_set_new(
                add_step(walk, owner, ranked->policy, "missed"), "mismatches",
                mismatches_of(walk->arena, ranked->policy, walk->flow, walk->opener));
    }
}

static Verdict verdict_of(const json_t *decision) {
    bool denies = false, inspects = json_object_get(decision, "applications") != NULL;
    size_t i;
    json_t *step;
    json_array_foreach (json_object_get(decision, "chain"), i, step) {
        const char *function = text_at(step, "function");
        denies |= equal(function, "pfw") && equal(text_at(step, "action"), "deny");
        inspects |= !equal(function, "pfw") && !equal(function, "sfw");
    }
    if (denies && !json_is_true(json_object_get(decision, "audit")))
        return DENY;
    return inspects ? INSPECT : ALLOW;
}

static json_t *scope_json(Arena *arena, const Flow *flow, const Crossing *crossing) {
    Point address = flow->addresses[crossing->opener == OPENER_INSIDE ? CLIENT : SERVER];
    Ranges prefixes =
        ranges_as_prefixes(arena, &crossing->scope->addresses.of[flow->family], SIZE_MAX);
    EACH (prefix, prefixes)
        if (range_contains(*prefix, (Range){address, address}))
            return scopes_prefix_json(crossing->scope->segment, flow->family, *prefix);
    return NULL;
}

// Adds the steps and the decision to `json`.
static Verdict follow(Walk *walk, const Owner *device, const Owner *tenant, json_t *json) {
    walk_policies(walk, device);
    if (tenant)
        walk_policies(walk, tenant);
    if (!walk->decision)
        decide(walk, tenant && tenant->fallback ? tenant : device, NULL);
    json_object_set_new(json, "decision", walk->decision);
    return verdict_of(walk->decision);
}

static json_t *notes_on(const Document *document, const Flow *flow, const Crossings *crossings) {
    json_t *notes = json_array();
    if (crossings->is_guessed)
        json_array_append_new(
            notes, json_formatted("No scope tells which end is inside, so the flow is taken as %s. "
                                  "Give a direction to choose.",
                                  direction_name(crossings->items[0].opener)));
    if (crossings->is_guessed && crossing_is_spoofed(document, flow, crossings->items))
        json_array_append_new(notes, json_string("If it does come by the inside port, it is "
                                                 "dropped as spoofed: its source is in no scope."));
    if (flow->vni)
        json_array_append_new(notes, json_string("The packet that carries the tunnel must be "
                                                 "allowed too. If that one has a tenant, so has "
                                                 "this flow, whatever its own addresses."));
    return notes;
}

json_t *trace_flow(Arena *arena, const Document *document, const Order *order, const Flow *flow) {
    Crossings crossings = crossings_of(document, flow);
    json_t *list = json_array();
    Verdict worst = ALLOW;
    EACH (crossing, crossings) {
        const Owner *tenant = crossing->tenant;
        Walk walk = {arena, order, flow, crossing->opener, .steps = json_array()};
        json_t *json = json_pack("{ss* so* ss so}", "tenant", tenant ? tenant->name : NULL, "scope",
                                 tenant ? scope_json(arena, flow, crossing) : NULL, "direction",
                                 direction_name(crossing->opener), "steps", walk.steps);
        Verdict verdict = DENY;
        if (!crossings.is_guessed && crossing_is_spoofed(document, flow, crossing))
            json_object_set_new(json, "spoofed", json_true());
        else
            verdict = follow(&walk, document->owners.items, tenant, json);
        json_object_set_new(json, "verdict", json_string(VERDICTS[verdict]));
        json_array_append_new(list, json);
        worst = MAX(worst, verdict);
    }
    return json_pack("{so ss so so}", "flow", flow_json(flow), "verdict", VERDICTS[worst],
                     "crossings", list, "notes", notes_on(document, flow, &crossings));
}
