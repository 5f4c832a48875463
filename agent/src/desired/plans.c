#include "desired/plans.h"

#include <time.h>

typedef enum { READY, WAITING, REFUSED } Fate;

static bool is_in_force(const Unit *set) {
    return set && json_object_size(set->tables.rule_sets) > 0;
}

// A unit waits for a set that is new, or that came with it. Otherwise the old rules serve it, and
// it is only `applied` that waits.
static Fate await_rule_sets(const Units *units, const Unit *unit, Error *error) {
    Fate fate = READY;
    const char *name;
    json_t *is_needed;
    json_object_foreach (unit->rule_sets, name, is_needed) {
        // Nobody gets to know another's rules by naming them.
        json_int_t owner = own_rules_uid(name);
        bool is_foreign = owner && owner != unit_desired_uid(unit);
        const Unit *set = is_foreign ? NULL : units_find(units, UNIT_RULE_SET, name);
        bool is_coming = set && set->desired && set->is_due;
        if (is_coming && set->stage != SET_STAGED &&
            (!is_in_force(set) || set->since == unit->since)) {
            fate = WAITING;
        } else if (!is_coming && !(is_in_force(set) && set->desired) && json_is_true(is_needed)) {
            error_set(error, "this device has no rule set \"%s\"", name);
            return REFUSED;
        }
    }
    return fate;
}

static Fate plan_owner(Trial *trial, Unit *unit, const Surroundings *surroundings) {
    const Updater *updater = trial->update->updater;
    if (!unit->rule_sets && !assemble(unit, surroundings, &trial->error))
        return REFUSED;
    Fate fate = await_rule_sets(trial->units, unit, &trial->error);
    if (fate != READY)
        return fate;
    // Another tenant of the same name inherits nothing.
    Tables none = tables_empty();
    RuleTable table = unit_table(unit, updater);
    if (unit->uid != unit_desired_uid(unit))
        table.tables = none;
    bool ok = rule_table_plan(&table, &unit->wanted, none.rule_sets, trial->epoch,
                              updater->target->capacity, &unit->plan, &trial->error);
    tables_free(&none);
    return ok ? READY : REFUSED;
}

static Fate plan(Trial *trial, Unit *unit, const Surroundings *surroundings) {
    if (unit->desired && unit->kind != UNIT_RULE_SET)
        return plan_owner(trial, unit, surroundings);
    if (unit->desired && unit->stage != SET_STAGED)
        return WAITING;
    unit->plan = tables_empty();
    if (unit->desired)
        json_object_set(unit->plan.rule_sets, unit->name, json_object_get(unit->desired, "digest"));
    return READY;
}

// False, with the plan given up, if it changes nothing.
static bool propose(Trial *trial, Unit *unit, UnitList *list) {
    unit->change = tables_change(&unit->tables, &unit->plan);
    if (json_object_size(unit->change) == 0) {
        unit_abandon_plan(unit, trial->update->updater);
        return false;
    }
    PUSH(trial->arena, *list, unit);
    return true;
}

UnitList plans_for_due(Trial *trial, const Surroundings *surroundings) {
    UnitList list = {0};
    for (Unit *unit = TAILQ_FIRST(&trial->units->due), *next; unit; unit = next) {
        next = TAILQ_NEXT(unit, among_due);
        Fate fate = plan(trial, unit, surroundings);
        if (fate == REFUSED)
            units_settle(trial->units, unit, trial->error.text);
        else if (fate == READY && !propose(trial, unit, &list))
            units_settle(trial->units, unit, NULL);
    }
    return list;
}

UnitList plans_for_departed(Trial *trial) {
    UnitList list = {0};
    const char *key;
    json_t *unused;
    json_object_foreach (trial->units->errors, key, unused) {
        Unit *unit = units_of_key(trial->units, key);
        if (unit->uid && unit->uid != unit_desired_uid(unit) && unit->desired) {
            unit->plan = tables_empty();
            propose(trial, unit, &list);
        }
    }
    return list;
}

UnitList plans_for_expired(Trial *trial) {
    json_int_t now = time(NULL);
    UnitList list = {0};
    Unit *unit;
    TAILQ_FOREACH (unit, &trial->units->all, among_all) {
        json_int_t expiry = tables_next_expiry(unit->tables.entries, 0);
        if (!expiry || expiry > now)
            continue;
        unit->plan = tables_without_expired(&unit->tables, now);
        unit_forget_wanted(unit);
        propose(trial, unit, &list);
    }
    return list;
}
