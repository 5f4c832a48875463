// The compiled P4 program, and the ids and widths that its P4Info gives to the names in rows.h.
#pragma once

#include "base/files.h"
#include "target/bmv2/p4runtime.h"
#include "target/bmv2/rows.h"
#include "target/hardware/hardware.h"

typedef enum {
    // These have banks.
    TABLE_SCOPES,
    TABLE_ENTRIES,
    TABLE_SECOND_ENTRIES,
    TABLE_TUNNEL_PORTS,
    TABLE_INNER_TUNNEL_PORTS,
    // These have no key.
    TABLE_DEVICE,
    TABLE_SETTINGS,
    TABLE_CLOCK,
    TABLES,
    BANKED_TABLES = TABLE_TUNNEL_PORTS,
    KEYED_TABLES = TABLE_DEVICE,
} Table;

enum { COUNTERS = COUNTER_SENT + 1, MOST_ACTIONS = 2 };

// A match field or a parameter. The first with an id of zero ends a list.
typedef struct {
    const char *name;
    uint32_t id;
    unsigned bits;
    P4Match match;
} Member;

typedef struct {
    uint32_t id;
    Member params[ROW_PARAMS + 1];
} ActionInfo;

typedef struct {
    const char *name;
    uint32_t id;
    Member fields[ROW_FIELDS + 1];
    ActionInfo actions[MOST_ACTIONS];
} TableInfo;

typedef struct {
    Bytes info, program;
    P4Pipeline files;
    TableInfo tables[TABLES];
    uint32_t counters[COUNTERS];
} Pipeline;

// To be freed even after an error.
bool pipeline_load(Pipeline *pipeline, const P4Runtime *p4, const char *folder, Error *error);
void pipeline_free(Pipeline *pipeline);

// In P4Runtime's canonical form. It fails if a number is wider than its place.
bool pipeline_encode(const Pipeline *pipeline, Table table, P4Operation operation, const Row *row,
                     P4Entity *entity, Error *error);
// An action that rows.h does not know becomes MOST_ACTIONS.
Row pipeline_decode(const Pipeline *pipeline, Table table, const P4Entity *entity);
