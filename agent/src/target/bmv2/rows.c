#include "target/bmv2/rows.h"

#include <pass_contract.h>
#include <stdlib.h>
#include <string.h>

#include "policy/fields.h"

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

// The priorities of scopes. One less is that of the row for the rest of the segment.
enum { RANK_NO_SEGMENT = 2, RANK_VLAN = 4, RANK_VNI = 6 };
enum { RANK_TEREDO = 1, RANK_GENEVE, RANK_VXLAN };

void rows_add(Rows *rows, const Row *row) {
    if (!rows->items || rows->count == rows->capacity) {
        rows->capacity = 2 * rows->count + 8;
        rows->items = allocated(reallocarray(rows->items, rows->capacity, sizeof *row));
    }
    rows->items[rows->count++] = *row;
}

static int by_key(const void *left, const void *right) {
    const Row *a = left, *b = right;
    return a->priority != b->priority ? COMPARE(a->priority, b->priority)
                                      : memcmp(a->key, b->key, sizeof a->key);
}

static int by_all(const void *left, const void *right) {
    const Row *a = left, *b = right;
    int order = by_key(a, b);
    for (size_t i = 0; !order && i < ROW_PARAMS; i++)
        order = COMPARE(a->params[i], b->params[i]);
    return order ? order : COMPARE(a->action, b->action);
}

void rows_sort(Rows *rows) {
    if (!rows->count)
        return;
    qsort(rows->items, rows->count, sizeof(Row), by_all);
    size_t last = 0;
    for (size_t i = 1; i < rows->count; i++)
        if (by_key(&rows->items[last], &rows->items[i]) != 0 && ++last != i)
            rows->items[last] = rows->items[i];
    rows->count = last + 1;
}

void rows_free(Rows *rows) {
    free(rows->items);
    *rows = (Rows){0};
}

bool row_equal(const Row *a, const Row *b) {
    return by_all(a, b) == 0;
}

bool rows_equal(const Rows *a, const Rows *b) {
    bool is_same = a->count == b->count;
    for (size_t i = 0; is_same && i < a->count; i++)
        is_same = row_equal(&a->items[i], &b->items[i]);
    return is_same;
}

const Row *rows_find(const Rows *rows, const Row *row) {
    return rows->count ? bsearch(row, rows->items, rows->count, sizeof *row, by_key) : NULL;
}

static Field exactly(json_int_t value) {
    return (Field){value, ALL_BITS};
}

static Field exactly_if_given(const json_t *object, const char *key) {
    return json_object_get(object, key) ? exactly(number_at(object, key)) : (Field){0};
}

static bool is_set(const json_t *object, const char *key) {
    return json_is_true(json_object_get(object, key));
}

// Sets the address and its family, unless the prefix is left out.
static bool take_prefix(const json_t *prefix, Field *address, Field *ipv6) {
    if (!prefix)
        return true;
    const char *text = json_is_string(prefix) ? json_string_value(prefix) : "";
    const char *slash = strchrnul(text, '/');
    char host[sizeof(PrefixText)];
    snprintf(host, sizeof host, "%.*s", (int)(slash - text), text);
    Family family;
    Point first;
    if (!address_parse(host, &family, &first))
        return false;
    uint32_t bits = address_bits(family), length = bits;
    if (*slash && !parse_number(slash + 1, 0, bits, &length))
        return false;
    Range range = prefix_of(first, length);
    *address = (Field){range.first >> (128 - bits), ~(range.first ^ range.last) >> (128 - bits)};
    *ipv6 = exactly(family == IPV6);
    return true;
}

static bool add_scope(Rows *rows, unsigned bank, const json_t *tenant, const json_t *scope) {
    json_int_t vni = number_at(scope, "vni"), vlan = number_at(scope, "vlan");
    int32_t rank = vni ? RANK_VNI : vlan ? RANK_VLAN : RANK_NO_SEGMENT;
    Row row = {.key = {[KEY_BANK] = exactly(bank),
                       [SCOPE_VNI] = vni ? exactly(vni) : (Field){0},
                       [SCOPE_VLAN] = vlan ? exactly(vlan) : (Field){0}},
               .priority = rank - 1};
    rows_add(rows, &row);
    row.priority = rank;
    row.params[OWNER_TENANT] = number_at(tenant, "id");
    row.params[OWNER_GENERATION] = number_at(tenant, "generation");
    if (!take_prefix(json_object_get(scope, "prefix"), &row.key[SCOPE_ADDRESS],
                     &row.key[SCOPE_IPV6]))
        return false;
    rows_add(rows, &row);
    return true;
}

bool rows_of_scopes(const Tables *tables, unsigned bank, Rows *rows, Error *error) {
    *rows = (Rows){0};
    size_t i, j;
    json_t *tenant, *scope;
    json_array_foreach (tables->tenants, i, tenant) {
        json_array_foreach (json_object_get(tenant, "scope"), j, scope)
            if (!add_scope(rows, bank, tenant, scope))
                return error_set(error, "tenant %s: its scope has what is no prefix",
                                 text_at(tenant, "name"));
        if (rows->count > 2 * MOST_SCOPE_ROWS)
            break;
    }
    bool is_whole = i == json_array_size(tables->tenants);
    rows_sort(rows);
    return (is_whole && rows->count <= MOST_SCOPE_ROWS) ||
           error_set(error,
                     "the scopes have more than the %d prefixes and segments that the "
                     "switch holds",
                     MOST_SCOPE_ROWS);
}

static Field ports_of(const json_t *ports) {
    if (!ports)
        return (Field){0, UINT16_MAX};
    return (Field){json_integer_value(json_array_get(ports, 0)),
                   json_integer_value(json_array_get(ports, 1))};
}

static bool take_match(const json_t *match, Field *key) {
    const json_t *client_ports = json_object_get(match, "clientPorts"),
                 *server_ports = json_object_get(match, "serverPorts");
    key[KEY_VLAN] = exactly_if_given(match, "vlan");
    key[KEY_VNI] = exactly_if_given(match, "vni");
    key[KEY_PROTOCOL] = exactly_if_given(match, "protocol");
    key[KEY_CLIENT_PORT] = ports_of(client_ports);
    key[KEY_SERVER_PORT] = ports_of(server_ports);
    if (client_ports || server_ports)
        key[KEY_HAS_PORTS] = exactly(true);
    if (json_object_get(match, "opener"))
        key[KEY_OPENER_OUTSIDE] = exactly(equal(text_at(match, "opener"), "outside"));
    return take_prefix(json_object_get(match, "client"), &key[KEY_CLIENT], &key[KEY_IPV6]) &&
           take_prefix(json_object_get(match, "server"), &key[KEY_SERVER], &key[KEY_IPV6]);
}

static Row action_of(const json_t *entry) {
    Row row = {.params = {[ENTRY_FID] = number_at(entry, "fid"),
                          [ENTRY_PRIORITY] = number_at(entry, "priority"),
                          [ENTRY_FAILS_OPEN] = equal(text_at(entry, "onFailure"), "open"),
                          [ENTRY_AUDIT] = is_set(entry, "audit")}};
    size_t i;
    json_t *step;
    json_array_foreach (json_object_get(entry, "chain"), i, step) {
        const char *function = text_at(step, "function");
        if (equal(function, "pfw")) {
            row.params[ENTRY_PATH] |= PASS_PATH_PFW;
            row.params[ENTRY_DENIES] = equal(text_at(step, "action"), "deny");
        } else if (equal(function, "sfw")) {
            row.params[ENTRY_PATH] |= PASS_PATH_SFW;
            row.params[is_set(step, "loose") ? ENTRY_LOOSE : ENTRY_STRICT] = true;
        } else {
            row.params[ENTRY_PATH] |= equal(function, "ids") ? PASS_PATH_IDS : PASS_PATH_OUTSIDE;
            row.params[ENTRY_IS_INLINE] |= !equal(text_at(step, "mode"), "mirror");
        }
    }
    return row;
}

bool rows_of_entries(const Tables *tables, unsigned bank, Rows *rows, Error *error) {
    *rows = (Rows){0};
    size_t i;
    json_t *entry;
    json_array_foreach (tables->entries, i, entry) {
        Row row = action_of(entry);
        json_int_t priority = number_at(entry, "priority"), tenant = number_at(entry, "tenant");
        if (priority < 1 || priority > PASS_MAX_PRIORITY ||
            !take_match(json_object_get(entry, "match"), row.key))
            return error_set(error, "fid %lld: its priority or a prefix is out of range",
                             number_at(entry, "fid"));
        // In P4Runtime the highest wins.
        row.priority = (int32_t)(PASS_MAX_PRIORITY - priority + 1);
        row.key[KEY_BANK] = exactly(bank);
        if (tenant)
            row.key[KEY_TENANT] = exactly(tenant);
        rows_add(rows, &row);
    }
    rows_sort(rows);
    return true;
}

static bool drops_without_host(const json_t *entry) {
    Row row = action_of(entry);
    const uint64_t *it = row.params;
    return !it[ENTRY_AUDIT] &&
           (it[ENTRY_DENIES] || it[ENTRY_STRICT] || (it[ENTRY_IS_INLINE] && !it[ENTRY_FAILS_OPEN]));
}

static bool passes_all_without_host(const Tables *tables) {
    bool matches_all = false;
    size_t i;
    json_t *entry;
    json_array_foreach (tables->entries, i, entry) {
        if (drops_without_host(entry))
            return false;
        matches_all |= json_object_size(json_object_get(entry, "match")) == 0;
    }
    return matches_all && json_array_size(tables->tenants) == 0;
}

Row row_of_device(const Tables *tables, unsigned bank) {
    bool denies_link_control = equal(text_at(tables->device, "linkControl"), "deny"),
         denies_other_frames = equal(text_at(tables->device, "otherFrames"), "deny");
    return (Row){.params = {
                     [DEVICE_EPOCH] = tables->epoch,
                     [DEVICE_BANK] = bank,
                     [DEVICE_DENIES_LINK_CONTROL] = denies_link_control,
                     [DEVICE_DENIES_OTHER_FRAMES] = denies_other_frames,
                     [DEVICE_PASSES_UNJUDGED] = !denies_link_control && !denies_other_frames &&
                                                passes_all_without_host(tables),
                 }};
}

static void add_tunnels(Rows *rows, const json_t *ports, unsigned end, int32_t rank) {
    size_t i;
    json_t *port;
    json_array_foreach (ports, i, port) {
        Row row = {.priority = rank,
                   .action = rank == RANK_VXLAN ? ACTION_VXLAN : ACTION_OTHER_TUNNEL};
        row.key[end] = exactly(json_integer_value(port));
        rows_add(rows, &row);
    }
}

Rows rows_of_tunnels(const json_t *target) {
    Rows rows = {0};
    add_tunnels(&rows, json_object_get(target, "vxlanPorts"), TUNNEL_DESTINATION, RANK_VXLAN);
    add_tunnels(&rows, json_object_get(target, "genevePorts"), TUNNEL_DESTINATION, RANK_GENEVE);
    add_tunnels(&rows, json_object_get(target, "teredoPorts"), TUNNEL_DESTINATION, RANK_TEREDO);
    add_tunnels(&rows, json_object_get(target, "teredoPorts"), TUNNEL_SOURCE, RANK_TEREDO);
    rows_sort(&rows);
    return rows;
}

bool row_of_settings(const json_t *target, bool trace, Row *row, Error *error) {
    const json_t *tcp = json_object_get(target, "tcpTimeouts"),
                 *other = json_object_get(target, "otherTimeouts");
    json_int_t flows = number_at(target, "flows");
    if (flows < PASS_BMV2_WAYS || flows > PASS_BMV2_FLOWS || (flows & (flows - 1)))
        return error_set(error,
                         "target.flows is %lld; the switch takes a power of two from %d to %d",
                         flows, PASS_BMV2_WAYS, PASS_BMV2_FLOWS);
    *row = (Row){.params = {
                     [SETTING_BUCKET_MASK] = flows / PASS_BMV2_WAYS - 1,
                     [SETTING_MARK_MASK] = flows * (PASS_BMV2_MARKS / PASS_BMV2_FLOWS) - 1,
                     [SETTING_VERIFIES_CHECKSUMS] = is_set(target, "verifyChecksums"),
                     [SETTING_TRACE] = trace,
                     [SETTING_DEADLINE] = number_at(target, "deadline"),
                     [SETTING_GRACE] = number_at(target, "grace"),
                     [SETTING_TCP_NEW] = number_at(tcp, "new"),
                     [SETTING_TCP_ESTABLISHED] = number_at(tcp, "established"),
                     [SETTING_TCP_CLOSED] = number_at(tcp, "closed"),
                     [SETTING_OTHER_NEW] = number_at(other, "new"),
                     [SETTING_OTHER_ESTABLISHED] = number_at(other, "established"),
                 }};
    return true;
}
