#include "trace/crossings.h"

#include "policy/scopes.h"

typedef struct {
    const char *address;
    unsigned length;
} Prefix;

static const Prefix PRIVATE[] = {
    {"10.0.0.0", 8}, {"172.16.0.0", 12}, {"192.168.0.0", 16}, {"fc00::", 7}, {0}};
// What a host sends from before it has an address, or to its neighbours only.
static const Prefix LOCAL[] = {
    {"0.0.0.0", 32}, {"169.254.0.0", 16}, {"::", 128}, {"fe80::", 10}, {0}};

static bool lies_in(const Prefix *list, const Flow *flow, End end) {
    for (; list->address; list++) {
        Family family;
        Point first;
        address_parse(list->address, &family, &first);
        if (family == flow->family && prefix_of(flow->addresses[end], list->length).first == first)
            return true;
    }
    return false;
}

static Segment segment_of(const Document *document, const Flow *flow) {
    return scopes_segment(document, flow->vlan, flow->vni);
}

static bool is_same_segment(Segment a, Segment b) {
    return a.vlan == b.vlan && a.vni == b.vni;
}

static Crossing with_inside(const Document *document, const Flow *flow, End end) {
    Opener opener = end == CLIENT ? OPENER_INSIDE : OPENER_OUTSIDE;
    Segment segment = segment_of(document, flow);
    Range address = {flow->addresses[end], flow->addresses[end]};
    EACH (tenant, document->owners)
        EACH (scope, tenant->scopes)
            if (is_same_segment(scope->segment, segment) &&
                ranges_overlap(&scope->addresses.of[flow->family], address))
                return (Crossing){opener, tenant, scope};
    return (Crossing){.opener = opener};
}

// The private address, or else the lower address and port.
static End guess_inside(const Flow *flow) {
    bool is_client_private = lies_in(PRIVATE, flow, CLIENT);
    if (is_client_private != lies_in(PRIVATE, flow, SERVER))
        return is_client_private ? CLIENT : SERVER;
    if (flow->addresses[CLIENT] != flow->addresses[SERVER])
        return flow->addresses[CLIENT] < flow->addresses[SERVER] ? CLIENT : SERVER;
    return flow->ports[CLIENT] <= flow->ports[SERVER] ? CLIENT : SERVER;
}

Crossings crossings_of(const Document *document, const Flow *flow) {
    Crossing by[ENDS] = {with_inside(document, flow, CLIENT), with_inside(document, flow, SERVER)};
    if (flow->opener != OPENER_UNSAID)
        return (Crossings){{by[flow->opener == OPENER_INSIDE ? CLIENT : SERVER]}, .count = 1};
    if (by[CLIENT].tenant == by[SERVER].tenant)
        return (Crossings){{by[guess_inside(flow)]}, .count = 1, .is_guessed = true};
    if (by[CLIENT].tenant && by[SERVER].tenant)
        return (Crossings){{by[CLIENT], by[SERVER]}, .count = 2};
    return (Crossings){{by[by[CLIENT].tenant ? CLIENT : SERVER]}, .count = 1};
}

bool crossing_is_spoofed(const Document *document, const Flow *flow, const Crossing *crossing) {
    if (crossing->tenant || crossing->opener != OPENER_INSIDE || lies_in(LOCAL, flow, CLIENT))
        return false;
    Segment segment = segment_of(document, flow);
    EACH (tenant, document->owners)
        EACH (scope, tenant->scopes)
            if (is_same_segment(scope->segment, segment))
                return true;
    return false;
}
