// What the switch holds, and the fewest writes that change it. It needs no engine.
#pragma once

#include "target/bmv2/session.h"

typedef struct {
    SwitchSession session;

    // While the session is open, these are what the switch has.
    Rows rows[KEYED_TABLES][BANKS]; // a table without banks has only the first
    bool is_read[KEYED_TABLES];     // not after a batch that was refused in part
    Row device, settings;
    P4Number hash_key; // new with each push, so it also names that run of the counters

    Row prepared; // the `device` that flips to the prepared bank
} Switch;

// To be freed even after an error.
bool switch_load(Switch *self, const SwitchOptions *options, Error *error);
void switch_free(Switch *self);

// Opens a session, and reads the switch back. A push empties its tables, flows and counters.
bool switch_connect(Switch *self, bool must_push, Error *error);
// `target` is that member of the engine's status. The hash key stays, if there is one.
bool switch_configure(Switch *self, const json_t *target, bool trace, Error *error);
// Asks whether it is still there, and runs what it was given.
bool switch_check(Switch *self, Error *error);

// Zero while it drops everything.
json_int_t switch_epoch(const Switch *self);
// Whether its running bank has just these tables, whatever their epoch.
bool switch_runs(const Switch *self, const Tables *tables);
// Fills the idle bank, unless the running one has the same rows. No packet sees it yet.
bool switch_prepare(Switch *self, const Tables *tables, Error *error);
bool switch_flip(Switch *self, Error *error);
// Deletes the idle bank's rows that the running one lacks, once no packet can be reading them.
bool switch_sweep(Switch *self, Error *error);
// Makes it drop everything until the next flip.
bool switch_halt(Switch *self, Error *error);
// For tests.
bool switch_stop_clock(Switch *self, json_int_t now, Error *error);
