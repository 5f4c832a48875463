// The desired state, cut into the units that are accepted or refused each by itself: the operator,
// each tenant, and each rule set or dataset. A change costs what its units cost, however many
// others there are.
#pragma once

#include <limits.h>
#include <sys/queue.h>

#include "table/rule_table.h"

#define NO_REVISION (-1LL)
#define ANY_REVISION LLONG_MAX

typedef enum { UNIT_RULE_SET, UNIT_OPERATOR, UNIT_TENANT } UnitKind;

// How far a rule set has come.
typedef enum {
    SET_UNSEEN,
    SET_LACKING,
    SET_SMALL, // stored, and quick to compile
    SET_LARGE,
    SET_STAGED, // the engine has compiled it
} SetStage;

typedef struct Unit {
    const char *key; // in the store
    UnitKind kind;
    const char *name;
    // NULL if it is to go. A rule set's is its object. The others' have `members` and `policies`.
    json_t *desired;
    Tables tables;  // its share of what is in force
    json_int_t uid; // of the tenant that is in force, or zero

    bool is_due;       // `desired` has yet to be accepted or refused
    json_int_t since;  // the last revision that can be called applied meanwhile
    Wanted wanted;     // compiled, while it waits for rule sets
    json_t *rule_sets; // those that `wanted` names, each true if it cannot do without
    SetStage stage;
    unsigned losses; // of the engine, while it compiled this set

    Tables plan; // during a trial
    json_t *change;

    TAILQ_ENTRY(Unit) among_all, among_due;
} Unit;

typedef LIST(Unit *) UnitList;

typedef struct {
    void *index;
    TAILQ_HEAD(, Unit) all, due;
    json_t *functions; // the objects, by name
    json_t *errors;    // of the refused units, by key
    json_t *unsaved;   // for store_save
} Units;

// It must not be moved afterwards.
void units_open(Units *units);
void units_close(Units *units);

// NULL if there is none.
Unit *units_find(const Units *units, UnitKind kind, const char *name);
Unit *units_get(Units *units, UnitKind kind, const char *name);
// Makes it if there is none. NULL if that is no unit's key.
Unit *units_of_key(Units *units, const char *key);
// Takes a row of the store, if it is a unit's.
void units_restore(Units *units, const char *key, json_t *body);
// Gives each unit its share of `tables`, and makes it due.
void units_share_out(Units *units, const Tables *tables);

void units_make_due(Units *units, Unit *unit, json_int_t since);
// Takes `desired`, which may be the same that it has, changed.
void units_desire(Units *units, Unit *unit, json_t *desired, json_int_t since);
// Accepts it, or with an `error` refuses it. One that is gone is freed.
void units_settle(Units *units, Unit *unit, const char *error);
// Makes the refused ones due, which holds back no revision.
void units_retry(Units *units);

// Of the tenant whose own rules those are, or zero.
json_int_t own_rules_uid(const char *rule_set);
json_int_t unit_desired_uid(const Unit *unit);
void unit_forget_wanted(Unit *unit);
