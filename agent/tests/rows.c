#include "target/bmv2/rows.h"

#include <pass_contract.h>
#include <stdlib.h>
#include <string.h>

#include "policy/fields.h"
#include "tests.h"

// As the switch sees one: an IPv4 address is the lowest 32 bits.
typedef struct {
    Point key[ROW_FIELDS];
} Packet;

static Words PREFIXES[] = {
    [IPV4] = WORDS("0.0.0.0/0", "10.0.0.0/8", "10.0.1.1/24", "10.0.1.7/32", "128.0.0.0/1"),
    [IPV6] = WORDS("::/0", "::a00:100/120", "fd00::/8", "fd00::1/128", "8000::/1")};
static Words ADDRESSES[] = {
    [IPV4] = WORDS("0.0.0.0", "10.9.9.9", "10.0.1.255", "10.0.1.7", "255.255.255.255"),
    [IPV6] = WORDS("::", "::a00:107", "fd00::2", "fd00::1", "2001:db8::1")};
static const int PORTS[] = {0, 1, 80, 81, 65535}, PROTOCOLS[] = {0, 1, 6, 17};
enum { CHOICES = 5, NONE = -1 };

static Tables tables_from(const char *text) {
    json_t *document = json_loads(text, 0, NULL);
    assert_non_null(document);
    Tables tables = tables_of_document(document);
    json_decref(document);
    return tables;
}

static Point random_address(Family family) {
    Point address;
    assert_true(address_parse(ADDRESSES[family][below(CHOICES)], &family, &address));
    return address >> (128 - address_bits(family));
}

static bool holds(const json_t *prefix, Point ipv6, Point address) {
    if (!prefix)
        return true;
    char text[64];
    snprintf(text, sizeof text, "%s", json_string_value(prefix));
    char *slash = strchr(text, '/');
    *slash = 0;
    Family family;
    Point first;
    assert_true(address_parse(text, &family, &first));
    address <<= 128 - address_bits(family);
    for (long bit = 0; bit < strtol(slash + 1, NULL, 10); bit++)
        if ((first ^ address) >> (127 - bit) & 1)
            return false;
    return ipv6 == (family == IPV6);
}

// The row of the highest priority that matches, or NULL. It checks the form of every row.
static const Row *look_up(const Rows *rows, const Packet *packet, bool has_ranges) {
    const Row *best = NULL;
    EACH (row, *rows) {
        bool matches = row->priority > 0;
        assert_true(matches);
        for (size_t i = 0; i < ROW_FIELDS; i++) {
            Field field = row->key[i];
            bool is_range = has_ranges && (i == KEY_CLIENT_PORT || i == KEY_SERVER_PORT);
            assert_true(is_range || (field.first & ~field.second) == 0);
            matches &= is_range ? field.first <= packet->key[i] && packet->key[i] <= field.second
                                : (packet->key[i] & field.second) == field.first;
        }
        if (matches && (!best || row->priority > best->priority))
            best = row;
    }
    return best;
}

// Takes `value`.
static void perhaps(json_t *object, const char *key, json_t *value) {
    if (below(4) == 0)
        json_object_set(object, key, value);
    json_decref(value);
}

static json_t *random_ports(void) {
    unsigned first = below(CHOICES);
    return json_pack("[ii]", PORTS[first], PORTS[first + below(CHOICES - first)]);
}

static json_t *random_entry(unsigned fid) {
    json_t *match = json_object();
    Family family = below(FAMILIES);
    perhaps(match, "vlan", json_integer(below(2)));
    perhaps(match, "vni", json_integer(below(2)));
    perhaps(match, "protocol", json_integer(PROTOCOLS[below(COUNT_OF(PROTOCOLS))]));
    perhaps(match, "client", json_string(PREFIXES[family][below(CHOICES)]));
    perhaps(match, "server", json_string(PREFIXES[family][below(CHOICES)]));
    perhaps(match, "clientPorts", random_ports());
    perhaps(match, "serverPorts", random_ports());
    perhaps(match, "opener", json_string(below(2) ? "inside" : "outside"));
    // All differ, and the best and the worst that there are come often.
    int priority = below(2) ? 1 + (int)fid : PASS_MAX_PRIORITY - (int)fid;
    return json_pack("{si si si so}", "fid", fid, "priority", priority, "tenant", below(3), "match",
                     match);
}

static bool is_or_any(const json_t *match, const char *name, Point value) {
    return !json_object_get(match, name) || (Point)number_at(match, name) == value;
}

static bool has_port(const json_t *ports, const Point *key, size_t end) {
    return !ports ||
           (key[KEY_HAS_PORTS] && (Point)json_integer_value(json_array_get(ports, 0)) <= key[end] &&
            key[end] <= (Point)json_integer_value(json_array_get(ports, 1)));
}

// By the words of protocol/tables.md.
static json_int_t entry_of(const Tables *tables, const Point *key) {
    const json_t *best = NULL;
    size_t i;
    json_t *entry;
    json_array_foreach (tables->entries, i, entry) {
        const json_t *match = json_object_get(entry, "match");
        if ((!number_at(entry, "tenant") || is_or_any(entry, "tenant", key[KEY_TENANT])) &&
            is_or_any(match, "vlan", key[KEY_VLAN]) && is_or_any(match, "vni", key[KEY_VNI]) &&
            is_or_any(match, "protocol", key[KEY_PROTOCOL]) &&
            holds(json_object_get(match, "client"), key[KEY_IPV6], key[KEY_CLIENT]) &&
            holds(json_object_get(match, "server"), key[KEY_IPV6], key[KEY_SERVER]) &&
            has_port(json_object_get(match, "clientPorts"), key, KEY_CLIENT_PORT) &&
            has_port(json_object_get(match, "serverPorts"), key, KEY_SERVER_PORT) &&
            !equal(text_at(match, "opener"), key[KEY_OPENER_OUTSIDE] ? "inside" : "outside") &&
            (!best || number_at(entry, "priority") < number_at(best, "priority")))
            best = entry;
    }
    return best ? number_at(best, "fid") : NONE;
}

static Packet random_packet(unsigned bank) {
    Family family = below(FAMILIES);
    int protocol = PROTOCOLS[below(COUNT_OF(PROTOCOLS))];
    Packet packet = {{[KEY_BANK] = bank,
                      [KEY_TENANT] = below(3),
                      [KEY_VLAN] = below(3),
                      [KEY_VNI] = below(3),
                      [KEY_IPV6] = family == IPV6,
                      [KEY_PROTOCOL] = protocol,
                      [KEY_CLIENT] = random_address(family),
                      [KEY_SERVER] = random_address(family),
                      [KEY_HAS_PORTS] = protocol >= 6,
                      [KEY_CLIENT_PORT] = PORTS[below(CHOICES)],
                      [KEY_SERVER_PORT] = PORTS[below(CHOICES)],
                      [KEY_OPENER_OUTSIDE] = below(2)}};
    return packet;
}

TEST(the_rows_of_a_bank_give_each_packet_its_entry) {
    for (unsigned seed = 0; seed < seeds(); seed++) {
        seed_with(seed);
        Tables tables = tables_empty();
        for (unsigned fid = 0, count = below(16); fid < count; fid++)
            json_array_append_new(tables.entries, random_entry(fid));
        Rows rows;
        Error error;
        unsigned bank = below(BANKS);
        assert_true(rows_of_entries(&tables, bank, &rows, &error));
        for (unsigned i = 0; i < 100; i++) {
            Packet packet = random_packet(bank);
            const Row *row = look_up(&rows, &packet, true);
            assert_int_equal(row ? (json_int_t)row->params[ENTRY_FID] : NONE,
                             entry_of(&tables, packet.key));
            packet.key[KEY_BANK] = !bank;
            assert_null(look_up(&rows, &packet, true));
        }
        rows_free(&rows);
        tables_free(&tables);
    }
}

// By the words of protocol/target.md: a tenant, zero if scopes apply and none holds it, or NONE.
static json_int_t owner_of(const Tables *tables, const Point *key) {
    const Point segments[][2] = {{key[SCOPE_VNI], 0}, {0, key[SCOPE_VLAN]}, {0, 0}};
    json_int_t owner = NONE;
    for (size_t i = 0; owner == NONE && i < COUNT_OF(segments); i++) {
        size_t j, k;
        json_t *tenant, *scope;
        if (i < 2 && !segments[i][i])
            continue;
        json_array_foreach (tables->tenants, j, tenant)
            json_array_foreach (json_object_get(tenant, "scope"), k, scope) {
                if ((Point)number_at(scope, "vni") != segments[i][0] ||
                    (Point)number_at(scope, "vlan") != segments[i][1])
                    continue;
                if (holds(json_object_get(scope, "prefix"), key[SCOPE_IPV6], key[SCOPE_ADDRESS]))
                    return number_at(tenant, "id");
                owner = 0;
            }
    }
    return owner;
}

// No two tenants have the same family in one segment, so their scopes do not overlap.
static Tables random_tenants(void) {
    Tables tables = tables_empty();
    for (int id = 1; id <= 3; id++)
        json_array_append_new(tables.tenants,
                              json_pack("{si si s[]}", "id", id, "generation", 7 * id, "scope"));
    for (unsigned place = 0; place < 5 * FAMILIES; place++) {
        unsigned segment = place / FAMILIES;
        json_t *scopes = json_object_get(json_array_get(tables.tenants, below(3)), "scope");
        for (unsigned left = below(2) * below(4); left > 0; left--) {
            json_t *scope = json_pack("{ss}", "prefix", PREFIXES[place % FAMILIES][below(CHOICES)]);
            if (segment < 4)
                json_object_set_new(scope, segment < 2 ? "vni" : "vlan",
                                    json_integer(1 + segment % 2));
            json_array_append_new(scopes, scope);
        }
    }
    return tables;
}

TEST(the_rows_of_scopes_give_each_address_its_tenant_or_show_it_spoofed) {
    for (unsigned seed = 0; seed < seeds(); seed++) {
        seed_with(seed);
        Tables tables = random_tenants();
        Rows rows;
        Error error;
        assert_true(rows_of_scopes(&tables, 1, &rows, &error));
        for (unsigned i = 0; i < 100; i++) {
            Family family = below(FAMILIES);
            Packet packet = {{[KEY_BANK] = 1,
                              [SCOPE_VNI] = below(4),
                              [SCOPE_VLAN] = below(4),
                              [SCOPE_IPV6] = family == IPV6,
                              [SCOPE_ADDRESS] = random_address(family)}};
            const Row *row = look_up(&rows, &packet, false);
            assert_int_equal(row ? (json_int_t)row->params[OWNER_TENANT] : NONE,
                             owner_of(&tables, packet.key));
            assert_true(!row || row->params[OWNER_GENERATION] == 7 * row->params[OWNER_TENANT]);
        }
        rows_free(&rows);
        tables_free(&tables);
    }
}

TEST(entries_with_the_same_key_are_folded_to_the_lower_fid) {
    Tables tables =
        tables_from("{\"entries\": ["
                    "{\"fid\": 9, \"priority\": 5, \"match\": {\"server\": \"10.0.1.0/24\"}},"
                    "{\"fid\": 4, \"priority\": 5, \"match\": {\"server\": \"10.0.1.1/24\"}},"
                    "{\"fid\": 2, \"priority\": 6, \"match\": {\"server\": \"10.0.1.0/24\"}}]}");
    Rows rows;
    Error error;
    assert_true(rows_of_entries(&tables, 0, &rows, &error));
    assert_int_equal(rows.count, 2);
    assert_int_equal(rows.items[0].params[ENTRY_FID], 2);
    assert_int_equal(rows.items[1].params[ENTRY_FID], 4);
    rows_free(&rows);
    tables_free(&tables);
}

TEST(scopes_beyond_the_switchs_table_are_refused) {
    Tables tables = tables_from("{\"tenants\": [{\"id\": 1, \"scope\": []}]}");
    json_t *scopes = json_object_get(json_array_get(tables.tenants, 0), "scope");
    for (int vni = 1; vni <= MOST_SCOPE_ROWS / 2 + 1; vni++)
        json_array_append_new(scopes, json_pack("{ss si}", "prefix", "10.0.0.0/8", "vni", vni));
    Rows rows;
    Error error;
    assert_false(rows_of_scopes(&tables, 0, &rows, &error));
    assert_non_null(strstr(error.text, "131072 prefixes and segments"));
    rows_free(&rows);
    tables_free(&tables);
}

TEST(an_unjudged_frame_passes_only_if_nothing_could_drop_it_while_the_host_is_down) {
    static const struct {
        const char *members;
        bool passes;
    } cases[] = {
        {"default: allow", true},
        {"default: deny", false},
        {"default: deny, audit: true", true},
        {"default: allow, linkControl: deny", false},
        {"default: allow, otherFrames: deny", false},
        {"default: allow, tenants: [{name: a, scope: 10.0.0.0/8}]", false},
        {"default: allow, policies: [{name: a, match: {vlan: 1}, chain: sfw}]", false},
        {"default: allow, policies: [{name: a, chain: {function: sfw, loose: true}}]", true},
        {"default: allow, policies: [{name: a, chain: {function: pfw, action: deny}}]", false},
        {"default: allow, policies: [{name: a, chain: ids}]", false},
        {"default: allow, policies: [{name: a, chain: dlp}]", false},
        {"default: allow, policies: [{name: a, chain: ids, onFailure: open}]", true},
        {"default: allow, policies: [{name: a, chain: {function: ids, mode: mirror}}]", true},
        {"default: allow, policies: [{name: a, chain: [sfw, ids], audit: true}]", true},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Arena arena = {0};
        Wanted wanted = compiled(formatted(&arena, "{%s}", cases[i].members), NULL);
        Tables tables = {1, wanted.device, wanted.tenants, .entries = wanted.entries};
        if (row_of_device(&tables, 0).params[DEVICE_PASSES_UNJUDGED] != cases[i].passes)
            fail_msg("%s", cases[i].members);
        wanted_free(&wanted);
        arena_free(&arena);
    }
    Tables partial = tables_from("{\"entries\": [{\"priority\": 1, \"match\": {\"vlan\": 0}}]}");
    assert_false(row_of_device(&partial, 0).params[DEVICE_PASSES_UNJUDGED]);
    tables_free(&partial);
}

int test_rows(void) {
    const struct CMUnitTest rows[] = {
        cmocka_unit_test(the_rows_of_a_bank_give_each_packet_its_entry),
        cmocka_unit_test(the_rows_of_scopes_give_each_address_its_tenant_or_show_it_spoofed),
        cmocka_unit_test(entries_with_the_same_key_are_folded_to_the_lower_fid),
        cmocka_unit_test(scopes_beyond_the_switchs_table_are_refused),
        cmocka_unit_test(
            an_unjudged_frame_passes_only_if_nothing_could_drop_it_while_the_host_is_down),
    };
    return cmocka_run_group_tests(rows, NULL, NULL);
}
