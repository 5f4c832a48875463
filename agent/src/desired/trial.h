// Finds which of the planned units the target takes together, and leaves those prepared. As a rule
// that is all of them, at the first try.
#pragma once

#include "desired/units.h"
#include "update/steps.h"

typedef struct {
    Update *update;
    Units *units;
    Arena *arena;
    json_int_t epoch;

    UnitList accepted;
    json_t *change;   // of those together
    json_t *warnings; // as in `applied`
    bool is_prepared;
    bool is_broken; // nothing was learnt, and it has to be made again
    Error error;
} Trial;

// The first four members must be set. Each candidate has a `plan` and a `change`. Those that are
// refused are settled. If the trial is broken, all the others are left due, without their plans.
void trial_run(Trial *trial, UnitList candidates);
// The same for all of them or none. It settles nothing.
void trial_run_whole(Trial *trial, UnitList candidates);
void trial_free(Trial *trial);

// A view of the rule table that has only the unit's share.
RuleTable unit_table(const Unit *unit, const Updater *updater);
void unit_abandon_plan(Unit *unit, const Updater *updater);
