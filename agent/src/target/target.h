// A target driver: writes tables to where packets are classified.
//
// Its calls block, and run on a worker thread, one at a time. Every target has an engine behind
// it, which takes an epoch first, so each call gets a connection to that engine.
#pragma once

#include "table/rule_table.h"
#include "target/control.h"

typedef struct Target Target;

// A driver with state puts this first in a struct of its own.
struct Target {
    const char *name;
    Capacity capacity;
    Allocator *(*new_fid_allocator)(const Target *self);
    // The running epoch, or zero. It is cheap.
    bool (*epoch)(const Target *self, Control *engine, json_int_t *epoch, Error *error);
    // The running tables, to be freed even after an error.
    bool (*read_back)(const Target *self, Control *engine, Tables *tables, Error *error);
    // Fills the second bank with the running tables and a `tables_change`. No packet sees it yet.
    bool (*prepare)(const Target *self, Control *engine, json_int_t epoch, json_t *change,
                    json_t *warnings, Error *error);
    // Returns once no packet of the old epoch is left.
    bool (*flip)(const Target *self, Control *engine, json_int_t epoch, Error *error);
};

// The target inside the engine.
extern const Target SOFT_TARGET;
