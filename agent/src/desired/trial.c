#include "desired/trial.h"

#include <stdlib.h>
#include <string.h>

#include "desired/staging.h"

enum { MOST_WARNINGS = 100 };

RuleTable unit_table(const Unit *unit, const Updater *updater) {
    return (RuleTable){unit->tables, updater->table.fids, updater->table.tenant_ids};
}

void unit_abandon_plan(Unit *unit, const Updater *updater) {
    RuleTable table = unit_table(unit, updater);
    rule_table_abandon(&table, &unit->plan);
    json_decref(unit->change);
    unit->change = NULL;
}

// The tenant that a message of the engine is about: by a fid, or as "tenant NAME: ".
static const Unit *tenant_named(const Trial *trial, const char *message, const Tables *tables) {
    const char *name = strncmp(message, "tenant ", 7) == 0 ? message + 7 : NULL;
    for (const char *end = name; end && (end = strstr(end, ": ")); end++) {
        const Unit *unit =
            units_find(trial->units, UNIT_TENANT, arena_copy(trial->arena, name, end - name));
        if (unit)
            return unit;
    }
    const json_t *entry = strncmp(message, "fid ", 4) == 0 ? entry_named(message, tables) : NULL;
    const json_t *tenant = tables_find(tables->tenants, "id", number_at(entry, "tenant"));
    return units_find(trial->units, UNIT_TENANT, text_at(tenant, "name"));
}

static const Unit *blamed(const Trial *trial) {
    Tables next = tables_changed(&trial->update->running, trial->change, trial->epoch);
    const Unit *unit = tenant_named(trial, trial->error.text, &next);
    tables_free(&next);
    return unit;
}

static void note_warnings(Trial *trial, const json_t *lines) {
    json_array_clear(trial->warnings);
    if (!json_array_size(lines))
        return;
    Tables next = tables_changed(&trial->update->running, trial->change, trial->epoch);
    for (size_t i = 0; i < json_array_size(lines) && i < MOST_WARNINGS; i++) {
        json_t *line = json_array_get(lines, i);
        if (!json_is_string(line))
            continue;
        const Unit *tenant = tenant_named(trial, json_string_value(line), &next);
        json_array_append_new(
            trial->warnings,
            json_pack("{ss* sO}", "tenant", tenant ? tenant->name : NULL, "message", line));
    }
    tables_free(&next);
}

static bool fits(Trial *trial) {
    const Tables *running = &trial->update->running;
    Capacity capacity = trial->update->updater->target->capacity;
    size_t entries = json_array_size(running->entries), tenants = json_array_size(running->tenants);
    EACH (unit, trial->accepted) {
        entries +=
            json_array_size((*unit)->plan.entries) - json_array_size((*unit)->tables.entries);
        tenants +=
            json_array_size((*unit)->plan.tenants) - json_array_size((*unit)->tables.tenants);
    }
    return (entries <= capacity.entries && tenants <= capacity.tenants) ||
           error_set(&trial->error,
                     "it does not fit: the device holds %zu entries and %zu tenants in all",
                     capacity.entries, capacity.tenants);
}

// A refusal is the units' fault only if the engine still runs what they were planned against.
static bool is_their_fault(Trial *trial) {
    Updater *updater = trial->update->updater;
    json_int_t epoch;
    Error unused;
    if (updater->engine.socket >= 0 &&
        updater->target->epoch(updater->target, &updater->engine, &epoch, &unused) &&
        epoch == trial->update->running.epoch)
        return !staging_was_forgotten(trial->units, trial->error.text);
    updater->is_verified = trial->update->outcome.is_live = false;
    return false;
}

static bool prepare_accepted(Trial *trial) {
    json_object_clear(trial->change);
    EACH (unit, trial->accepted)
        tables_join_change(trial->change, (*unit)->change);
    json_t *lines = json_array();
    trial->is_prepared = fits(trial) && update_write(trial->update, trial->epoch, trial->change,
                                                     lines, &trial->error);
    trial->is_broken = !trial->is_prepared && !is_their_fault(trial);
    note_warnings(trial, lines);
    json_decref(lines);
    return trial->is_prepared;
}

// A tenant is told nothing of another.
static void refuse(Trial *trial, Unit *unit, const Unit *culprit) {
    const char *why = trial->error.text;
    bool is_foreign =
        unit->kind == UNIT_TENANT &&
        ((culprit && culprit != unit) || (strstr(why, " of tenant ") && strstr(why, " overlaps ")));
    if (is_foreign && !json_object_get(trial->units->errors, unit->key))
        say("error: %s", why);
    unit_abandon_plan(unit, trial->update->updater);
    units_settle(trial->units, unit,
                 is_foreign
                     ? "it conflicts with another tenant on this device; the agent's log says how"
                     : why);
}

// Adds as many of `units` to the accepted as the target takes. The one that a refusal names is set
// apart; failing that, they are halved.
static void admit(Trial *trial, Unit **units, size_t count) {
    if (count == 0 || trial->is_broken)
        return;
    for (size_t i = 0; i < count; i++)
        PUSH(trial->arena, trial->accepted, units[i]);
    if (prepare_accepted(trial) || trial->is_broken)
        return;
    trial->accepted.count -= count;
    const Unit *culprit = blamed(trial);
    if (count == 1) {
        refuse(trial, units[0], culprit);
        return;
    }
    size_t first = count / 2;
    for (size_t i = 0; i < count; i++)
        if (units[i] == culprit) {
            Unit *apart = units[i];
            memmove(units + i, units + i + 1, (count - i - 1) * sizeof(Unit *));
            units[first = count - 1] = apart;
            break;
        }
    admit(trial, units, first);
    admit(trial, units + first, count - first);
}

// What others may need comes first, and what they may have needed goes last.
static int rank(const Unit *unit) {
    if (unit->kind == UNIT_RULE_SET)
        return unit->desired ? 0 : 4;
    return !unit->desired ? 1 : unit->kind == UNIT_OPERATOR ? 2 : 3;
}

static int by_rank(const void *a, const void *b) {
    const Unit *left = *(Unit *const *)a, *right = *(Unit *const *)b;
    return rank(left) != rank(right) ? rank(left) - rank(right) : strcmp(left->name, right->name);
}

static void abandon(Trial *trial, UnitList candidates) {
    trial->accepted.count = 0;
    EACH (unit, candidates)
        if ((*unit)->change)
            unit_abandon_plan(*unit, trial->update->updater);
}

void trial_run_whole(Trial *trial, UnitList candidates) {
    trial->change = json_object();
    trial->warnings = json_array();
    trial->accepted = candidates;
    if (candidates.count && !prepare_accepted(trial))
        abandon(trial, candidates);
}

void trial_run(Trial *trial, UnitList candidates) {
    trial->change = json_object();
    trial->warnings = json_array();
    if (!candidates.count)
        return;
    qsort(candidates.items, candidates.count, sizeof(Unit *), by_rank);
    admit(trial, candidates.items, candidates.count);
    if (!trial->is_broken && trial->accepted.count && !trial->is_prepared)
        trial->is_broken = !prepare_accepted(trial);
    if (trial->is_broken)
        abandon(trial, candidates);
}

void trial_free(Trial *trial) {
    json_decref(trial->change);
    json_decref(trial->warnings);
}
