// The tables of protocol/tables.md as rows of those of protocol/bmv2.md.
#pragma once

#include "policy/ranges.h"
#include "table/tables.h"

// The members of each table's key, and the parameters of its action. pipeline.c has their names.
enum { KEY_BANK };
enum { SCOPE_VNI = KEY_BANK + 1, SCOPE_VLAN, SCOPE_IPV6, SCOPE_ADDRESS };
enum { OWNER_TENANT, OWNER_GENERATION };
enum {
    KEY_TENANT = KEY_BANK + 1,
    KEY_VLAN,
    KEY_VNI,
    KEY_IPV6,
    KEY_PROTOCOL,
    KEY_CLIENT,
    KEY_SERVER,
    KEY_HAS_PORTS,
    KEY_CLIENT_PORT,
    KEY_SERVER_PORT,
    KEY_OPENER_OUTSIDE,
    ROW_FIELDS
};
enum {
    ENTRY_FID,
    ENTRY_PRIORITY,
    ENTRY_PATH,
    ENTRY_DENIES,
    ENTRY_STRICT,
    ENTRY_LOOSE,
    ENTRY_IS_INLINE,
    ENTRY_FAILS_OPEN,
    ENTRY_AUDIT
};
enum { TUNNEL_DESTINATION, TUNNEL_SOURCE };
enum { ACTION_VXLAN, ACTION_OTHER_TUNNEL };
enum { ACTION_RUN_CLOCK, ACTION_STOP_CLOCK };
enum {
    DEVICE_EPOCH,
    DEVICE_BANK,
    DEVICE_DENIES_LINK_CONTROL,
    DEVICE_DENIES_OTHER_FRAMES,
    DEVICE_PASSES_UNJUDGED
};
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
    ROW_PARAMS
};

enum { BANKS = 2, MOST_SCOPE_ROWS = 131072 };

// A mask that covers its field, however wide that is.
#define ALL_BITS (~(Point)0)

// A value and its mask, or the ends of a range.
typedef struct {
    Point first, second;
} Field;

typedef struct {
    Field key[ROW_FIELDS];
    int32_t priority; // part of the key
    unsigned action;
    uint64_t params[ROW_PARAMS];
} Row;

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
Row row_of_device(const Tables *tables, unsigned bank);

// `target` is that member of the engine's status.
Rows rows_of_tunnels(const json_t *target);
bool row_of_settings(const json_t *target, bool trace, Row *row, Error *error);
