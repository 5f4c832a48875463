// The steps of an update, whether the files or a controller ask for it.
#pragma once

#include "update/update.h"

typedef struct {
    Updater *updater;
    Tables running;
    Outcome outcome;
} Update;

Update update_begin(Updater *updater);
// Fills `running`. Unless it `must_ask`, a connection that is still open vouches for the engine.
bool update_find_running(Update *update, bool must_ask);
// Makes the target enforce what is saved, if it does not.
void update_restore(Update *update);
// Fills the second bank with `next`, and first sends the rule sets that the engine lacks.
bool update_prepare(Update *update, const Tables *next, bool strict, Error *error);
// Fills it from a `tables_change` whose rule sets the engine has.
bool update_write(Update *update, json_int_t epoch, json_t *change, json_t *warnings, Error *error);
bool update_flip(Update *update, const Tables *next, Error *error);
Outcome update_end(Update *update);

// The entry whose fid a message of the engine has, or NULL.
const json_t *entry_named(const char *message, const Tables *tables);
