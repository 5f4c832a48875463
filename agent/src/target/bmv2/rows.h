// The tables of protocol/tables.md as rows of those of protocol/bmv2.md.
#pragma once

#include "target/hardware/row.h"

// The members of the other tables' keys, and their actions. pipeline.c has all the names.
enum { TUNNEL_DESTINATION, TUNNEL_SOURCE };
enum { ACTION_VXLAN, ACTION_OTHER_TUNNEL };
enum { ACTION_RUN_CLOCK, ACTION_STOP_CLOCK };
enum {
    SETTING_HASH_KEY, // too wide for a row: see Switch
    SETTING_BUCKET_MASK,
    SETTING_MARK_MASK,
    SETTING_VERIFIES_CHECKSUMS,
    SETTING_TRACE,
    SETTING_DEADLINE,
    SETTING_GRACE,
    SETTING_TCP_NEW,
    SETTING_TCP_ESTABLISHED,
    SETTING_TCP_CLOSED,
    SETTING_OTHER_NEW,
    SETTING_OTHER_ESTABLISHED,
    SETTINGS
};
_Static_assert((int)SETTINGS <= ROW_PARAMS, "the settings are one row");

enum { BANKS = 2, MOST_SCOPE_ROWS = 131072 };

// A zeroed one is empty.
typedef struct {
    Row *items;
    size_t count, capacity;
} Rows;

void rows_add(Rows *rows, const Row *row);
// By key. Of rows with the same key, the one with the lowest parameters stays.
void rows_sort(Rows *rows);
void rows_free(Rows *rows);
bool row_equal(const Row *a, const Row *b);
bool rows_equal(const Rows *a, const Rows *b);
// Of sorted rows: the one with the same key, or NULL.
const Row *rows_find(const Rows *rows, const Row *row);

// The rows come sorted, and are to be freed even after an error.
bool rows_of_scopes(const Tables *tables, unsigned bank, Rows *rows, Error *error);
bool rows_of_entries(const Tables *tables, unsigned bank, Rows *rows, Error *error);

// `target` is that member of the engine's status.
Rows rows_of_tunnels(const json_t *target);
bool row_of_settings(const json_t *target, bool trace, Row *row, Error *error);
