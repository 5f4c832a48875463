#include "target/opennic/words.h"

#include <pass_contract.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "target/hardware/row.h"

enum { INSIDE_OPENS = 1, OUTSIDE_OPENS = 2, LEAST_DEADLINE = 2 };

// Registers that follow each other.
typedef struct {
    uint32_t *words, offset;
    bool is_cut; // a value was wider than its register
} Block;

static void put(Block *block, uint32_t offset, unsigned bits, Point value) {
    block->is_cut |= bits < 128 && value >> bits;
    for (unsigned i = 0; 32 * i < bits; i++)
        block->words[(offset - block->offset) / 4 + i] = (uint32_t)(value >> 32 * i);
}

#define PUT(name, value) put(&block, PASS_REG_##name, PASS_REG_##name##_BITS, value)
#define PUT_MASKED(name, field)                                                                    \
    (PUT(name, (field).first),                                                                     \
     PUT(name##_MASK, (field).second & ALL_BITS >> (128 - PASS_REG_##name##_BITS)))

static bool put_rule(Slot *slot, const Row *row) {
    Block block = {slot->words, .offset = PASS_REG_RULE_EXISTS};
    const Field *key = row->key, opener = key[KEY_OPENER_OUTSIDE];
    PUT(RULE_EXISTS, true);
    PUT(RULE_PRIORITY, row->params[ENTRY_PRIORITY]);
    PUT(RULE_FID, row->params[ENTRY_FID]);
    PUT(RULE_PATH, row->params[ENTRY_PATH]);
    PUT(RULE_DENIES, row->params[ENTRY_DENIES]);
    PUT(RULE_STRICT, row->params[ENTRY_STRICT]);
    PUT(RULE_LOOSE, row->params[ENTRY_LOOSE]);
    PUT(RULE_IS_INLINE, row->params[ENTRY_IS_INLINE]);
    PUT(RULE_FAILS_OPEN, row->params[ENTRY_FAILS_OPEN]);
    PUT(RULE_AUDIT, row->params[ENTRY_AUDIT]);
    PUT(RULE_OPENERS, !opener.second ? INSIDE_OPENS | OUTSIDE_OPENS
                      : opener.first ? OUTSIDE_OPENS
                                     : INSIDE_OPENS);
    PUT_MASKED(RULE_TENANT, key[KEY_TENANT]);
    PUT_MASKED(RULE_VNI, key[KEY_VNI]);
    PUT_MASKED(RULE_VLAN, key[KEY_VLAN]);
    PUT_MASKED(RULE_PROTOCOL, key[KEY_PROTOCOL]);
    PUT_MASKED(RULE_IPV6, key[KEY_IPV6]);
    PUT_MASKED(RULE_HAS_PORTS, key[KEY_HAS_PORTS]);
    PUT_MASKED(RULE_CLIENT, key[KEY_CLIENT]);
    PUT_MASKED(RULE_SERVER, key[KEY_SERVER]);
    PUT(RULE_FIRST_CLIENT_PORT, key[KEY_CLIENT_PORT].first);
    PUT(RULE_LAST_CLIENT_PORT, key[KEY_CLIENT_PORT].second);
    PUT(RULE_FIRST_SERVER_PORT, key[KEY_SERVER_PORT].first);
    PUT(RULE_LAST_SERVER_PORT, key[KEY_SERVER_PORT].second);
    return !block.is_cut;
}

static bool put_scope(Slot *slot, const Row *row) {
    Block block = {slot->words, .offset = PASS_REG_SCOPE_TENANT};
    PUT(SCOPE_TENANT, row->params[OWNER_TENANT]);
    PUT(SCOPE_GENERATION, row->params[OWNER_GENERATION]);
    PUT(SCOPE_VNI, row->key[SCOPE_VNI].first);
    PUT(SCOPE_VLAN, row->key[SCOPE_VLAN].first);
    PUT(SCOPE_IPV6, row->key[SCOPE_IPV6].first);
    PUT_MASKED(SCOPE_ADDRESS, row->key[SCOPE_ADDRESS]);
    return !block.is_cut;
}

int slot_compare(const void *left, const void *right) {
    return memcmp(left, right, sizeof(Slot));
}

static void sort(Slots *slots) {
    if (!slots->count)
        return;
    qsort(slots->items, slots->count, sizeof(Slot), slot_compare);
    size_t last = 0;
    for (size_t i = 1; i < slots->count; i++)
        if (slot_compare(&slots->items[last], &slots->items[i]) != 0 && ++last != i)
            slots->items[last] = slots->items[i];
    slots->count = last + 1;
}

bool slots_of_rules(Arena *arena, const Tables *tables, CardSizes sizes, Slots *slots,
                    Error *error) {
    *slots = (Slots){0};
    if (json_array_size(tables->entries) > sizes.rules)
        return error_set(error, "the policies take %zu entries, and the card holds %u",
                         json_array_size(tables->entries), sizes.rules);
    size_t i;
    json_t *entry;
    json_array_foreach (tables->entries, i, entry) {
        json_int_t fid = number_at(entry, "fid");
        Row row;
        Slot slot = {0};
        if (fid >= sizes.fids)
            return error_set(error, "fid %lld: the card has only %u fids", fid, sizes.fids);
        if (!row_of_entry(entry, &row, error))
            return false;
        if (!put_rule(&slot, &row))
            return error_set(error, "fid %lld: a number is too wide for the card", fid);
        PUSH(arena, *slots, slot);
    }
    sort(slots);
    return true;
}

bool slots_of_scopes(Arena *arena, const Tables *tables, CardSizes sizes, Slots *slots,
                     Error *error) {
    *slots = (Slots){0};
    size_t i, j, count = 0;
    json_t *tenant, *scope;
    json_array_foreach (tables->tenants, i, tenant)
        count += json_array_size(json_object_get(tenant, "scope"));
    if (count > sizes.scopes)
        return error_set(error, "the scopes have %zu prefixes, and the card holds %u", count,
                         sizes.scopes);
    json_array_foreach (tables->tenants, i, tenant)
        json_array_foreach (json_object_get(tenant, "scope"), j, scope) {
            Row row;
            Slot slot = {0};
            if (!row_of_scope(tenant, scope, &row, error))
                return false;
            if (!put_scope(&slot, &row))
                return error_set(error, "tenant %s: a number is too wide for the card",
                                 text_at(tenant, "name"));
            PUSH(arena, *slots, slot);
        }
    sort(slots);
    return true;
}

Heading heading_of(const Tables *tables) {
    Heading heading = {0};
    Block block = {heading.words, .offset = PASS_REG_NEXT_EPOCH};
    Row row = row_of_device(tables, 0);
    PUT(NEXT_EPOCH, row.params[DEVICE_EPOCH]);
    PUT(NEXT_ALLOWS_LINK_CONTROL, !row.params[DEVICE_DENIES_LINK_CONTROL]);
    PUT(NEXT_ALLOWS_OTHER_FRAMES, !row.params[DEVICE_DENIES_OTHER_FRAMES]);
    PUT(NEXT_PASSES_UNJUDGED, row.params[DEVICE_PASSES_UNJUDGED]);
    return heading;
}

json_int_t heading_epoch(Heading heading) {
    return (json_int_t)((uint64_t)heading.words[1] << 32 | heading.words[0]);
}

static bool put_tunnels(const json_t *target, uint32_t *words, Error *error) {
    static const struct {
        const char *ports;
        uint32_t flags;
    } kinds[] = {{"vxlanPorts", PASS_OPENNIC_TUNNEL_IS_VXLAN},
                 {"genevePorts", 0},
                 {"teredoPorts", PASS_OPENNIC_TUNNEL_EITHER_END}};
    size_t count = 0, i;
    json_t *port;
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++)
        json_array_foreach (json_object_get(target, kinds[kind].ports), i, port)
            if (++count <= PASS_OPENNIC_TUNNEL_PORTS)
                *words++ = PASS_OPENNIC_TUNNEL_EXISTS | kinds[kind].flags |
                           (uint16_t)json_integer_value(port);
    return count <= PASS_OPENNIC_TUNNEL_PORTS ||
           error_set(
               error,
               "the settings name %zu ports for VXLAN, Geneve and Teredo, and the card holds %d",
               count, PASS_OPENNIC_TUNNEL_PORTS);
}

enum { ETHERNET_HEADER = 14 };

bool settings_of(const json_t *target, Settings *settings, Error *error) {
    *settings = (Settings){0};
    Block block = {settings->words, .offset = PASS_REG_SETTINGS_DEADLINE};
    const json_t *tcp = json_object_get(target, "tcpTimeouts"),
                 *other = json_object_get(target, "otherTimeouts");
    json_int_t deadline = number_at(target, "deadline");
    if (deadline < LEAST_DEADLINE || deadline > PASS_OPENNIC_LONGEST_DEADLINE)
        return error_set(error, "inline.deadline is %lld ms; the card takes %d to %d", deadline,
                         LEAST_DEADLINE, PASS_OPENNIC_LONGEST_DEADLINE);
    PUT(SETTINGS_DEADLINE, deadline);
    PUT(SETTINGS_GRACE, number_at(target, "grace"));
    PUT(SETTINGS_TCP_NEW, number_at(tcp, "new"));
    PUT(SETTINGS_TCP_ESTABLISHED, number_at(tcp, "established"));
    PUT(SETTINGS_TCP_CLOSED, number_at(tcp, "closed"));
    PUT(SETTINGS_OTHER_NEW, number_at(other, "new"));
    PUT(SETTINGS_OTHER_ESTABLISHED, number_at(other, "established"));
    PUT(SETTINGS_VERIFIES_CHECKSUMS, json_is_true(json_object_get(target, "verifyChecksums")));
    json_int_t copy = number_at(target, "linkMtu") + ETHERNET_HEADER - PASS_METADATA_SIZE;
    PUT(SETTINGS_LONGEST_COPY, copy < 0 ? 0 : MIN(copy, PASS_OPENNIC_LONGEST_FRAME));
    // The engine restores each lane's order, so one flow may use all of its queues.
    PUT(SETTINGS_STEER_MASK, (1 << PASS_REG_SETTINGS_STEER_MASK_BITS) - 1);
    if (block.is_cut)
        return error_set(error, "a timeout or inline.grace is longer than the card's 49 days");
    return put_tunnels(
        target, settings->words + (PASS_REG_SETTINGS_TUNNEL_PORTS - block.offset) / 4, error);
}
