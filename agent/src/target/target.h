// A target driver: writes tables to where packets are classified.
//
// Its calls block, and run on a worker thread, one at a time. Every target has an engine behind
// it, which takes an epoch first, so each call gets a connection to that engine. A call that loses
// either of the two closes that connection: that is how a loss differs from a refusal.
#pragma once

#include "table/rule_table.h"
#include "target/control.h"

typedef struct Target Target;

// A driver with state puts this first in a struct of its own.
struct Target {
    const char *name;
    Capacity capacity;
    Allocator *(*new_fid_allocator)(const Target *self);
    // The running epoch. Zero if there is none, or if the hardware is not known to have it. It is
    // cheap, except that it connects to hardware that was lost.
    bool (*epoch)(const Target *self, Control *engine, json_int_t *epoch, Error *error);
    // The running tables, to be freed even after an error.
    bool (*read_back)(const Target *self, Control *engine, Tables *tables, Error *error);
    // Fills the second bank with the running tables and a `tables_change`. No packet sees it yet.
    bool (*prepare)(const Target *self, Control *engine, json_int_t epoch, json_t *change,
                    json_t *warnings, Error *error);
    // Returns once no packet of the old epoch is left.
    bool (*flip)(const Target *self, Control *engine, json_int_t epoch, Error *error);

    // Only hardware has the rest.

    // Gives it the tables that were read back, which are the engine's, as far as it lacks them.
    bool (*catch_up)(const Target *self, Error *error);
    // Whether it still runs them. It is called a few times a second, and does the driver's chores.
    // This and `counters` may run beside any other call.
    bool (*watch)(const Target *self, Error *error);
    // What the engine has not counted, in the form of its `stats`, and not to be changed. They only
    // rise for as long as their `name` stays, and those of a tenant or a policy while its `since`
    // does. Unless it `must_ask`, they are those of the last `watch`, and it does not block.
    json_t *(*counters)(const Target *self, bool must_ask);
    void (*close)(const Target *self);
};

// The target inside the engine.
extern const Target SOFT_TARGET;
