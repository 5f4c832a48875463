#include "target/bmv2/rows.h"

#include <pass_contract.h>
#include <stdlib.h>
#include <string.h>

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

static void add_scope(Rows *rows, unsigned bank, Row row) {
    row.key[KEY_BANK] = exactly(bank);
    row.priority = row.key[SCOPE_VNI].first    ? RANK_VNI
                   : row.key[SCOPE_VLAN].first ? RANK_VLAN
                                               : RANK_NO_SEGMENT;
    rows_add(rows, &row);
    rows_add(rows, &(Row){.key = {[KEY_BANK] = row.key[KEY_BANK],
                                  [SCOPE_VNI] = row.key[SCOPE_VNI],
                                  [SCOPE_VLAN] = row.key[SCOPE_VLAN]},
                          .priority = row.priority - 1});
}

bool rows_of_scopes(const Tables *tables, unsigned bank, Rows *rows, Error *error) {
    *rows = (Rows){0};
    size_t i, j;
    json_t *tenant, *scope;
    json_array_foreach (tables->tenants, i, tenant) {
        json_array_foreach (json_object_get(tenant, "scope"), j, scope) {
            Row row;
            if (!row_of_scope(tenant, scope, &row, error))
                return false;
            add_scope(rows, bank, row);
        }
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

bool rows_of_entries(const Tables *tables, unsigned bank, Rows *rows, Error *error) {
    *rows = (Rows){0};
    size_t i;
    json_t *entry;
    json_array_foreach (tables->entries, i, entry) {
        Row row;
        if (!row_of_entry(entry, &row, error))
            return false;
        // In P4Runtime the highest wins.
        row.priority = (int32_t)(PASS_MAX_PRIORITY - row.params[ENTRY_PRIORITY] + 1);
        row.key[KEY_BANK] = exactly(bank);
        rows_add(rows, &row);
    }
    rows_sort(rows);
    return true;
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
    *row = (Row){
        .params = {
            [SETTING_BUCKET_MASK] = flows / PASS_BMV2_WAYS - 1,
            [SETTING_MARK_MASK] = flows * (PASS_BMV2_MARKS / PASS_BMV2_FLOWS) - 1,
            [SETTING_VERIFIES_CHECKSUMS] = json_is_true(json_object_get(target, "verifyChecksums")),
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
