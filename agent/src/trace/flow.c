#include "trace/flow.h"

#include <string.h>

// The first of the ports that a client picks for itself.
enum { USUAL_SOURCE_PORT = 49152 };

static Words ADDRESS_KEYS = WORDS("source", "destination");
static Words PORT_KEYS = WORDS("sourcePort", "destinationPort");
// In the order of Opener.
static Words DIRECTIONS = WORDS("outbound", "inbound");

const char *direction_name(Opener opener) {
    return DIRECTIONS[opener];
}

static void read_addresses(Reader *reader, const Node *map, Flow *flow) {
    Family families[ENDS] = {IPV4, IPV4};
    bool are_read = true;
    for (End end = 0; end < ENDS; end++) {
        const Node *node = required(reader, map, "a flow", ADDRESS_KEYS[end]);
        are_read &= node && (address_parse(node->text, &families[end], &flow->addresses[end]) ||
                             expected(reader, node, "one IPv4 or IPv6 address"));
    }
    if (are_read && families[CLIENT] != families[SERVER])
        report_error(reader->report, map->place, "one end is IPv4 and the other IPv6");
    flow->family = families[CLIENT];
}

static void read_ports(Reader *reader, const Node *map, Flow *flow) {
    bool has_ports = protocol_has_ports(flow->protocol);
    if (has_ports && reader->report->error_count == 0)
        required(reader, map, "a flow of tcp, udp or sctp", PORT_KEYS[SERVER]);
    for (End end = 0; end < ENDS; end++) {
        const Node *node = tree_get(map, PORT_KEYS[end]);
        if (has_ports)
            flow->ports[end] = read_number(reader, node, "a port", 0, MOST_PORT, USUAL_SOURCE_PORT);
        else if (node)
            report_error(reader->report, node->place, "only tcp, udp and sctp have ports");
    }
}

Flow flow_read(Reader *reader, const Node *node) {
    Flow flow = {0};
    Words keys = WORDS("protocol", "source", "sourcePort", "destination", "destinationPort", "vlan",
                       "vni", "direction");
    if (!read_map(reader, node, "a flow", keys))
        return flow;
    const Node *protocol = required(reader, node, "a flow", "protocol");
    if (protocol) {
        flow.protocol = (uint32_t)protocol_read(reader, protocol);
        read_ports(reader, node, &flow);
    }
    read_addresses(reader, node, &flow);
    flow.vlan = read_number(reader, tree_get(node, "vlan"), "a vlan", 0, MOST_VLAN, 0);
    flow.vni = read_number(reader, tree_get(node, "vni"), "a vni", 0, MOST_VNI, 0);
    flow.opener =
        read_word(reader, tree_get(node, "direction"), "direction", DIRECTIONS, OPENER_UNSAID);
    return flow;
}

static json_t *address_json(Family family, Point address) {
    PrefixText shown = prefix_text(family, prefix_of(address, address_bits(family)));
    return json_stringn(shown.text, strcspn(shown.text, "/"));
}

json_t *flow_json(const Flow *flow) {
    const char *protocol = protocol_name(flow->protocol);
    json_t *json =
        json_pack("{so}", "protocol",
                  protocol ? json_string(protocol) : json_formatted("%u", flow->protocol));
    for (End end = 0; end < ENDS; end++) {
        json_object_set_new(json, ADDRESS_KEYS[end],
                            address_json(flow->family, flow->addresses[end]));
        if (protocol_has_ports(flow->protocol))
            json_object_set_new(json, PORT_KEYS[end], json_integer(flow->ports[end]));
    }
    if (flow->vlan)
        json_object_set_new(json, "vlan", json_integer(flow->vlan));
    if (flow->vni)
        json_object_set_new(json, "vni", json_integer(flow->vni));
    return json;
}

void flow_point(const Flow *flow, Opener opener, Point point[AXES]) {
    bool has_ports = protocol_has_ports(flow->protocol);
    point[AXIS_TENANT] = 0;
    point[AXIS_FAMILY] = flow->family;
    point[AXIS_VLAN] = flow->vlan;
    point[AXIS_VNI] = flow->vni;
    point[AXIS_CLIENT] = flow->addresses[CLIENT];
    point[AXIS_SERVER] = flow->addresses[SERVER];
    point[AXIS_PROTOCOL] = flow->protocol;
    point[AXIS_CLIENT_PORT] = has_ports ? flow->ports[CLIENT] : MOST_PORT + 1;
    point[AXIS_SERVER_PORT] = has_ports ? flow->ports[SERVER] : MOST_PORT + 1;
    point[AXIS_OPENER] = opener;
}
