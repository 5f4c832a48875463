#include "desired/staging.h"

#include <string.h>
#include <uv.h>

#include "update/rule_sets.h"

enum { MOST_SMALL_BYTES = 16 << 10, BATCH_MS = 1000, MOST_LOSSES = 3 };

// As TAILQ_FOREACH, but the unit may be settled.
#define EACH_DUE_SET(unit, units)                                                                  \
    for (Unit * (unit) = TAILQ_FIRST(&(units)->due), *next;                                        \
         (unit) && (next = TAILQ_NEXT(unit, among_due), true); (unit) = next)                      \
        if ((unit)->kind == UNIT_RULE_SET && (unit)->desired)

static const char *digest_of_set(const Unit *unit) {
    return text_at(unit->desired, "digest");
}

static void note(Units *units, json_t *results, SetStage from, SetStage to) {
    if (!json_object_size(results))
        return;
    EACH_DUE_SET (unit, units) {
        const json_t *result = json_object_get(results, digest_of_set(unit));
        if (!result || (unit->stage != from && unit->stage != SET_UNSEEN))
            continue;
        unit->losses += json_is_false(result);
        if (json_is_string(result))
            units_settle(units, unit, json_string_value(result));
        else
            unit->stage = json_is_true(result) ? to : SET_UNSEEN;
    }
}

void staging_note_fetched(Units *units, json_t *results) {
    note(units, results, SET_LACKING, SET_UNSEEN);
}

void staging_note_compiled(Units *units, json_t *results) {
    note(units, results, SET_LARGE, SET_STAGED);
}

static SetStage look_for(const Unit *unit, const Update *update) {
    const json_t *digest = json_object_get(unit->desired, "digest");
    Fetched fetched;
    if (json_equal(digest, json_object_get(update->running.rule_sets, unit->name)) ||
        has_value(update->running.rule_sets, digest))
        return SET_STAGED;
    if (!store_find_fetched(update->updater->store, digest_of_set(unit), &fetched))
        return SET_LACKING;
    return fetched.size <= MOST_SMALL_BYTES ? SET_SMALL : SET_LARGE;
}

static void compile(Units *units, Unit *unit, Update *update) {
    Updater *updater = update->updater;
    Error error;
    update->outcome.rule_sets_sent++;
    if (rule_set_send(updater->store, &updater->engine, unit->name, digest_of_set(unit), false,
                      update->outcome.warnings, &error))
        unit->stage = SET_STAGED;
    else if (look_for(unit, update) == SET_LACKING)
        unit->stage = SET_LACKING;
    else if (updater->engine.socket >= 0)
        units_settle(units, unit, error.text);
    else
        unit->losses++;
}

void staging_advance(Units *units, Update *update, const atomic_bool *is_awaited) {
    uint64_t end = uv_hrtime() + (uint64_t)BATCH_MS * 1000000;
    bool has_time = true;
    EACH_DUE_SET (unit, units) {
        // Each try would cost the device its traffic.
        if (unit->losses >= MOST_LOSSES && unit->stage != SET_STAGED) {
            units_settle(units, unit, "the engine fails each time that it is given this set");
            continue;
        }
        if (unit->stage == SET_UNSEEN)
            unit->stage = look_for(unit, update);
        if (unit->stage == SET_SMALL && has_time) {
            compile(units, unit, update);
            has_time = !*is_awaited && uv_hrtime() < end && update->updater->engine.socket >= 0;
        }
    }
}

bool staging_was_forgotten(Units *units, const char *refusal) {
    bool was = false;
    EACH_DUE_SET (unit, units)
        was |= unit->stage == SET_STAGED && strstr(refusal, digest_of_set(unit));
    EACH_DUE_SET (unit, units)
        if (was && unit->stage == SET_STAGED)
            unit->stage = SET_UNSEEN;
    return was;
}

json_t *staging_list(const Units *units, SetStage stage) {
    json_t *list = json_object();
    EACH_DUE_SET (unit, units)
        if (unit->stage == stage)
            json_object_set_new(list, digest_of_set(unit), json_string(unit->name));
    return list;
}
