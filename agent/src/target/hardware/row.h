// A scope, an entry or the device's settings of protocol/tables.md, as the numbers, masks and
// ranges that hardware matches. An IPv4 address is the lowest 32 bits.
#pragma once

#include "policy/ranges.h"
#include "table/tables.h"

// The members of each kind of key, and the parameters that go with it.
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
enum {
    DEVICE_EPOCH,
    DEVICE_BANK,
    DEVICE_DENIES_LINK_CONTROL,
    DEVICE_DENIES_OTHER_FRAMES,
    DEVICE_PASSES_UNJUDGED
};
enum { ROW_PARAMS = 12 };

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

Field exactly(json_int_t value);

// These two leave the bank and the priority to the caller.
bool row_of_scope(const json_t *tenant, const json_t *scope, Row *row, Error *error);
bool row_of_entry(const json_t *entry, Row *row, Error *error);
Row row_of_device(const Tables *tables, unsigned bank);
