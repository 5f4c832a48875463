#include "policy/match.h"

#include <ctype.h>
#include <netinet/in.h>
#include <string.h>

enum { MOST_PROTOCOL = 255 };

static Words PROTOCOL_NAMES = WORDS("tcp", "udp", "icmp", "icmpv6", "ipv6-icmp", "sctp", "igmp",
                                    "gre", "esp", "ah", "ospf", "pim", "vrrp");
static const uint8_t PROTOCOL_NUMBERS[] = {6, 17, 1, 58, 58, 132, 2, 47, 50, 51, 89, 103, 112};
static const uint8_t PROTOCOLS_WITH_PORTS[] = {IPPROTO_TCP, IPPROTO_UDP, IPPROTO_SCTP};

static Ranges only(Arena *arena, Range range) {
    Ranges ranges = {0};
    PUSH(arena, ranges, range);
    return ranges;
}

static bool is_wildcard(const Ranges *ranges) {
    return ranges->count == 1 && range_is_everything(ranges->items[0]);
}

bool is_any(const Node *node) {
    return find_word(node->text, WORDS("any", "all", "*")) >= 0;
}

// Cuts `text` at the first of `marks`, and drops the spaces there. False if it has none.
static bool cut(Arena *arena, const char *text, const char *marks, const char **before,
                const char **after) {
    size_t length = strcspn(text, marks);
    *before = *after = text;
    if (!text[length])
        return false;
    *after = text + length + 1 + strspn(text + length + 1, " ");
    while (length && text[length - 1] == ' ')
        length--;
    *before = arena_copy(arena, text, length);
    return true;
}

static bool read_address(Reader *reader, const Node *node, Family *family, Range *range) {
    const char *text = node->text, *left, *right;
    if (text[0] == '!')
        return report_error(
            reader->report, node->place,
            "a match has no negation; put the exception in a policy that comes first");
    if (text[0] == '$')
        return report_error(reader->report, node->place,
                            "variables are for rules; to share addresses, use a YAML anchor");
    Point first, last;
    if (cut(reader->arena, text, "/", &left, &right) && address_parse(left, family, &first)) {
        uint32_t length;
        if (!parse_number(right, 0, address_bits(*family), &length))
            return expected(reader, node,
                            formatted(reader->arena, "a prefix length from 0 to %u after the \"/\"",
                                      address_bits(*family)));
        *range = prefix_of(first, length);
        if (range->first != first)
            report_warning(reader->report, node->place, "%s has host bits, and is read as %s", text,
                           prefix_text(*family, *range).text);
        return true;
    }
    Family other;
    cut(reader->arena, text, "-", &left, &right);
    if (!address_parse(left, family, &first) || !address_parse(right, &other, &last))
        return expected(reader, node, "an address, a prefix such as 10.1.0.0/24, or \"any\"");
    if (other != *family || first > last)
        return expected(reader, node, "a range from a lower address to a higher one of its family");
    *range = (Range){first, prefix_of(last, address_bits(other)).last};
    return true;
}

Addresses addresses_read(Reader *reader, const Node *node, const char *what) {
    Addresses addresses = {0};
    Nodes items = read_filled_list(reader, node, what);
    bool is_all = !node;
    EACH (item, items) {
        Family family = IPV4;
        Range range = {0};
        if (is_any(*item))
            is_all = true;
        else if (read_address(reader, *item, &family, &range))
            PUSH(reader->arena, addresses.of[family], range);
    }
    for (Family family = 0; family < FAMILIES; family++) {
        if (is_all)
            addresses.of[family] = only(reader->arena, EVERYTHING);
        ranges_merge(&addresses.of[family]);
    }
    return addresses;
}

static Ranges read_ports(Reader *reader, const Node *map, const char *key) {
    Nodes items = read_filled_list(reader, tree_get(map, key), key);
    Ranges ports = {0};
    EACH (item, items) {
        const char *left, *right;
        uint32_t first = 0, last = MOST_PORT;
        cut(reader->arena, (*item)->text, "-:", &left, &right);
        if (!is_any(*item) && !(parse_number(left, 0, MOST_PORT, &first) &&
                                parse_number(right, first, MOST_PORT, &last)))
            expected(reader, *item, "a port from 0 to 65535, or a rising range such as 8000-8099");
        PUSH(reader->arena, ports, ((Range){first, last}));
    }
    ranges_merge(&ports);
    if (ports.count == 0 || range_contains(ports.items[0], (Range){0, MOST_PORT}))
        return only(reader->arena, EVERYTHING);
    return ports;
}

// Whether the key names ports, even if they are all. "any" does not.
static bool names_ports(const Node *map, const char *key) {
    const Node *node = tree_get(map, key);
    while (node && node->kind == NODE_LIST && node->items.count == 1)
        node = node->items.items[0];
    return node && !is_any(node);
}

// An entry has one value or a wildcard on these axes, so neighbours are not joined.
static Ranges distinct(Arena *arena, Ranges values) {
    ranges_merge(&values);
    if (values.count == 0 || is_wildcard(&values))
        return only(arena, EVERYTHING);
    Ranges points = {0};
    EACH (range, values)
        for (Point point = range->first; point <= range->last; point++)
            PUSH(arena, points, ((Range){point, point}));
    return points;
}

static Ranges read_segments(Reader *reader, const Node *map, const char *key, uint32_t most) {
    Nodes items = read_filled_list(reader, tree_get(map, key), key);
    Ranges values = {0};
    EACH (item, items) {
        uint32_t id = is_any(*item) ? 0 : read_number(reader, *item, "a number", 0, most, 0);
        PUSH(reader->arena, values, is_any(*item) ? EVERYTHING : ((Range){id, id}));
    }
    return distinct(reader->arena, values);
}

int protocol_read(Reader *reader, const Node *node) {
    if (isdigit((unsigned char)node->text[0]))
        return (int)read_number(reader, node, "a protocol number", 0, MOST_PROTOCOL, IPPROTO_TCP);
    return PROTOCOL_NUMBERS[read_word(reader, node, "protocol", PROTOCOL_NAMES, 0)];
}

const char *protocol_name(uint32_t number) {
    const uint8_t *found = memchr(PROTOCOL_NUMBERS, (int)number, sizeof PROTOCOL_NUMBERS);
    return found ? PROTOCOL_NAMES[found - PROTOCOL_NUMBERS] : NULL;
}

bool protocol_has_ports(uint32_t number) {
    return memchr(PROTOCOLS_WITH_PORTS, (int)number, sizeof PROTOCOLS_WITH_PORTS) != NULL;
}

static Ranges read_protocols(Reader *reader, const Node *map) {
    bool has_ports = names_ports(map, "sourcePorts") || names_ports(map, "destinationPorts");
    Nodes items = read_filled_list(reader, tree_get(map, "protocol"), "protocol");
    Ranges values = {0};
    bool is_all = items.count == 0;
    EACH (item, items) {
        if (is_any(*item)) {
            is_all = true;
            continue;
        }
        int number = protocol_read(reader, *item);
        if (has_ports && !protocol_has_ports(number))
            report_error(reader->report, (*item)->place,
                         "this match has ports, which only tcp, udp and sctp have");
        PUSH(reader->arena, values, ((Range){number, number}));
    }
    if (is_all && !has_ports)
        return only(reader->arena, EVERYTHING);
    for (size_t i = 0; is_all && i < COUNT_OF(PROTOCOLS_WITH_PORTS); i++)
        PUSH(reader->arena, values, ((Range){PROTOCOLS_WITH_PORTS[i], PROTOCOLS_WITH_PORTS[i]}));
    return distinct(reader->arena, values);
}

static Ranges read_opener(Reader *reader, const Node *map) {
    Words by_opener = WORDS("outbound", "inbound", "any");
    int opener = read_word(reader, tree_get(map, "direction"), "direction", by_opener, 2);
    return only(reader->arena, opener == 2 ? EVERYTHING : (Range){opener, opener});
}

static bool is_all_addresses(const Addresses *addresses) {
    return is_wildcard(&addresses->of[IPV4]) && is_wildcard(&addresses->of[IPV6]);
}

static void add_family(Match *match, const Ranges common[AXES], Ranges family, Ranges clients,
                       Ranges servers) {
    Ranges *on = memcpy(match->on[match->families++], common, sizeof *match->on);
    on[AXIS_FAMILY] = family;
    on[AXIS_CLIENT] = clients;
    on[AXIS_SERVER] = servers;
}

static void pair_addresses(Reader *reader, const Node *map, const Ranges common[AXES],
                           Match *match) {
    Arena *arena = reader->arena;
    size_t errors = reader->report->error_count;
    Addresses clients = addresses_read(reader, tree_get(map, "source"), "source");
    Addresses servers = addresses_read(reader, tree_get(map, "destination"), "destination");
    match->clients = clients;
    match->servers = servers;
    if (is_all_addresses(&clients) && is_all_addresses(&servers)) {
        Ranges all = only(arena, EVERYTHING);
        add_family(match, common, all, all, all);
        return;
    }
    for (Family family = 0; family < FAMILIES; family++) {
        const Ranges *from = &clients.of[family], *to = &servers.of[family];
        if (from->count && to->count)
            add_family(match, common, only(arena, (Range){family, family}),
                       ranges_as_prefixes(arena, from, MOST_ENTRIES),
                       ranges_as_prefixes(arena, to, MOST_ENTRIES));
        else if ((from->count || to->count) && !is_all_addresses(from->count ? &clients : &servers))
            report_warning(reader->report, map->place,
                           "only the %s has IPv%d addresses, so they match nothing",
                           from->count ? "source" : "destination", family == IPV4 ? 4 : 6);
    }
    if (match->families == 0 && reader->report->error_count == errors)
        report_error(reader->report, map->place,
                     "one end is IPv4 and the other IPv6, so nothing can match");
}

static void check_icmp(Reader *reader, const Node *map, const Match *match) {
    if (match->families != 1)
        return;
    const Ranges *protocols = &match->on[0][AXIS_PROTOCOL];
    if (match->on[0][AXIS_FAMILY].items[0].first == IPV6 && protocols->count == 1 &&
        protocols->items[0].first == IPPROTO_ICMP)
        report_warning(reader->report, map->place,
                       "icmp is IPv4's, but the addresses are IPv6 (did you mean \"icmpv6\"?)");
}

Match match_read(Reader *reader, const Node *node) {
    static const Node everything = {.kind = NODE_MAP, .text = ""};
    Words keys = WORDS("protocol", "source", "destination", "sourcePorts", "destinationPorts",
                       "vlan", "vni", "direction");
    if (!node || is_any(node) || !read_map(reader, node, "a match", keys))
        node = &everything;
    Ranges common[AXES] = {0};
    common[AXIS_TENANT] = only(reader->arena, EVERYTHING);
    common[AXIS_PROTOCOL] = read_protocols(reader, node);
    common[AXIS_CLIENT_PORT] = read_ports(reader, node, "sourcePorts");
    common[AXIS_SERVER_PORT] = read_ports(reader, node, "destinationPorts");
    common[AXIS_VLAN] = read_segments(reader, node, "vlan", MOST_VLAN);
    common[AXIS_VNI] = read_segments(reader, node, "vni", MOST_VNI);
    common[AXIS_OPENER] = read_opener(reader, node);
    Match match = {.on = arena_take(reader->arena, FAMILIES * sizeof common), .written = node};
    pair_addresses(reader, node, common, &match);
    check_icmp(reader, node, &match);
    return match;
}

static double product(const Ranges on[AXES]) {
    double count = 1;
    for (Axis axis = 0; axis < AXES; axis++)
        count *= (double)on[axis].count;
    return count;
}

double match_count(const Match *match) {
    double count = 0;
    for (size_t family = 0; family < match->families; family++)
        count += product(match->on[family]);
    return count;
}

void match_boxes(const Match *match, Box *boxes) {
    for (size_t family = 0; family < match->families; family++) {
        const Ranges *on = match->on[family];
        for (size_t i = 0, count = (size_t)product(on); i < count; i++, boxes++) {
            size_t digits = i;
            for (Axis axis = AXES; axis-- > 0; digits /= on[axis].count)
                boxes->on[axis] = on[axis].items[digits % on[axis].count];
        }
    }
}

static void set_number(json_t *match, const char *key, Range range) {
    if (!range_is_everything(range))
        json_object_set_new(match, key, json_integer((json_int_t)range.first));
}

static void set_ports(json_t *match, const char *key, Range range) {
    if (!range_is_everything(range))
        json_object_set_new(match, key, json_pack("[ii]", (int)range.first, (int)range.last));
}

static void set_prefix(json_t *match, const char *key, const Box *box, Axis axis) {
    Family family = (Family)box->on[AXIS_FAMILY].first;
    json_object_set_new(match, key, json_string(prefix_text(family, box->on[axis]).text));
}

json_t *match_json(const Box *box) {
    json_t *match = json_object();
    set_number(match, "vlan", box->on[AXIS_VLAN]);
    set_number(match, "vni", box->on[AXIS_VNI]);
    set_number(match, "protocol", box->on[AXIS_PROTOCOL]);
    bool has_client = !range_is_everything(box->on[AXIS_CLIENT]);
    if (has_client)
        set_prefix(match, "client", box, AXIS_CLIENT);
    // A /0 is a wildcard, unless it is all that tells the family.
    if (!range_is_everything(box->on[has_client ? AXIS_SERVER : AXIS_FAMILY]))
        set_prefix(match, "server", box, AXIS_SERVER);
    set_ports(match, "clientPorts", box->on[AXIS_CLIENT_PORT]);
    set_ports(match, "serverPorts", box->on[AXIS_SERVER_PORT]);
    if (!range_is_everything(box->on[AXIS_OPENER]))
        json_object_set_new(
            match, "opener",
            json_string(box->on[AXIS_OPENER].first == OPENER_INSIDE ? "inside" : "outside"));
    return match;
}
