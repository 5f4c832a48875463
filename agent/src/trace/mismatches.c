#include "trace/mismatches.h"

enum { MOST_SHOWN = 8 };

static const struct {
    Axis axis;
    const char *key, *key_of_flow;
} KEYS[] = {
    {AXIS_OPENER, "direction", "direction"},
    {AXIS_PROTOCOL, "protocol", "protocol"},
    {AXIS_CLIENT, "source", "source"},
    {AXIS_CLIENT_PORT, "sourcePorts", "sourcePort"},
    {AXIS_SERVER, "destination", "destination"},
    {AXIS_SERVER_PORT, "destinationPorts", "destinationPort"},
    {AXIS_VLAN, "vlan", "vlan"},
    {AXIS_VNI, "vni", "vni"},
};

static bool holds(const Ranges *ranges, Point value) {
    return ranges_overlap(ranges, (Range){value, value});
}

// The values of a match for the flow's family. Only its addresses differ by family.
static bool allows(const Match *match, Family family, Axis axis, Point value) {
    if (axis == AXIS_CLIENT || axis == AXIS_SERVER)
        return holds(&(axis == AXIS_CLIENT ? &match->clients : &match->servers)->of[family], value);
    return holds(&match->on[0][axis], value);
}

// As its author wrote it.
static json_t *expected_json(Arena *arena, const Node *match, Axis axis, const char *key) {
    Report unused = report_new("");
    Nodes values = read_list(&(Reader){arena, &unused}, tree_get(match, key));
    report_free(&unused);
    bool is_implied = values.count == 0;
    const char *text = "";
    for (size_t i = 0; i < values.count; i++) {
        is_implied |= is_any(values.items[i]);
        if (i < MOST_SHOWN)
            text = formatted(arena, "%s%s%s", text, i ? ", " : "", values.items[i]->text);
    }
    if (axis == AXIS_PROTOCOL && is_implied)
        return json_string("tcp, udp, sctp, since it names ports");
    return values.count > MOST_SHOWN
               ? json_formatted("%s and %zu more", text, values.count - MOST_SHOWN)
               : json_formatted("%s", text);
}

static json_t *value_json(const json_t *value) {
    if (json_is_integer(value))
        return json_formatted("%lld", json_integer_value(value));
    return json_string(value ? json_string_value(value) : "none");
}

json_t *mismatches_of(Arena *arena, const Policy *policy, const Flow *flow, Opener opener) {
    Point point[AXES];
    flow_point(flow, opener, point);
    json_t *list = json_array(), *values = flow_json(flow);
    json_object_set_new(values, "direction", json_string(direction_name(opener)));
    for (size_t i = 0; i < COUNT_OF(KEYS); i++) {
        Axis axis = KEYS[i].axis;
        if (!allows(&policy->match, flow->family, axis, point[axis]))
            json_array_append_new(
                list,
                json_pack("{ss so so}", "key", KEYS[i].key, "value",
                          value_json(json_object_get(values, KEYS[i].key_of_flow)), "expected",
                          expected_json(arena, policy->match.written, axis, KEYS[i].key)));
    }
    json_decref(values);
    return list;
}
