#include "target/hardware/row.h"

#include <pass_contract.h>
#include <string.h>

#include "policy/fields.h"

Field exactly(json_int_t value) {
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

bool row_of_scope(const json_t *tenant, const json_t *scope, Row *row, Error *error) {
    json_int_t vni = number_at(scope, "vni"), vlan = number_at(scope, "vlan");
    *row = (Row){.key = {[SCOPE_VNI] = vni ? exactly(vni) : (Field){0},
                         [SCOPE_VLAN] = vlan ? exactly(vlan) : (Field){0}},
                 .params = {[OWNER_TENANT] = number_at(tenant, "id"),
                            [OWNER_GENERATION] = number_at(tenant, "generation")}};
    return take_prefix(json_object_get(scope, "prefix"), &row->key[SCOPE_ADDRESS],
                       &row->key[SCOPE_IPV6]) ||
           error_set(error, "tenant %s: its scope has what is no prefix", text_at(tenant, "name"));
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
    if (json_array_size(json_object_get(entry, "applications"))) {
        row.params[ENTRY_PATH] = PASS_PATH_IDS;
        row.params[ENTRY_IS_INLINE] = true;
    }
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

bool row_of_entry(const json_t *entry, Row *row, Error *error) {
    json_int_t priority = number_at(entry, "priority"), tenant = number_at(entry, "tenant");
    *row = action_of(entry);
    if (tenant)
        row->key[KEY_TENANT] = exactly(tenant);
    return (priority >= 1 && priority <= PASS_MAX_PRIORITY &&
            take_match(json_object_get(entry, "match"), row->key)) ||
           error_set(error, "fid %lld: its priority or a prefix is out of range",
                     number_at(entry, "fid"));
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
