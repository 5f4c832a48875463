// Brings the target to the wanted state:
//
//   read the sources, plan, send new rule sets, prepare, save, flip, commit
//
// A refusal before the save changes nothing. After it the new state is the one to enforce, so a
// crash at any point leaves the old one or the new, whole. An update blocks, and runs on a worker
// thread; meanwhile nobody else touches the Updater.
#pragma once

#include "target/target.h"
#include "update/sources.h"

enum { FUNCTION_PATIENCE_MS = 5000 };

typedef struct {
    const Sources *sources;
    const Target *target;
    const char *control_path;
    Store *store;
    RuleTable table; // what is saved
    json_t *seen_files;
    bool is_verified; // the target has been read back, and no write has failed since
    bool is_vetted;   // the saved rule sets are known to be fit for --strict
    Control engine;
    json_int_t next_expiry;  // of a saved entry, or zero
    const json_t *unawaited; // its keys are the functions that an update does not wait for
} Updater;

typedef struct {
    json_t *errors;   // lines: why the sources were refused
    json_t *warnings; // lines
    bool is_changed;
    size_t written, deleted, rule_sets_sent;

    bool is_live;  // the target enforces what is saved
    bool is_blank; // the target answers, and enforces nothing
    bool is_lost;  // it could not be reached, or not to the end
    Error trouble; // why what is saved is not live, or ""
} Outcome;

// To be closed even after an error.
bool updater_open(Updater *updater, const Sources *sources, const Target *target,
                  const char *store_path, const char *control_path, Error *error);
void updater_close(Updater *updater);
// Only reads the sources, and adds their errors.
bool updater_check(Updater *updater, json_t *errors);
// Whether that time has come.
bool updater_has_expired(json_int_t next_expiry);
// Without `reread` it only makes the target enforce what is saved, less what has expired.
Outcome updater_run(Updater *updater, bool reread);
void outcome_free(Outcome *outcome);
