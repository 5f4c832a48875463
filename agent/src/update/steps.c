#include "update/steps.h"

#include <stdlib.h>
#include <string.h>
#include <uv.h>

#include "update/rule_sets.h"

enum { FUNCTION_POLL_MS = 10 };

Update update_begin(Updater *updater) {
    return (Update){updater, .outcome = {.errors = json_array(), .warnings = json_array()}};
}

static bool send_rule_sets(Update *update, json_t *changed, bool strict, Error *error) {
    json_t *compiled = json_copy(update->running.rule_sets), *digest;
    const char *name;
    bool ok = true;
    json_object_foreach (changed, name, digest) {
        if (!ok || json_is_null(digest) || has_value(compiled, digest))
            continue;
        ok = rule_set_send(update->updater->store, &update->updater->engine, name,
                           json_string_value(digest), strict, update->outcome.warnings, error);
        json_object_set(compiled, json_string_value(digest), digest);
        update->outcome.rule_sets_sent++;
    }
    json_decref(compiled);
    return ok;
}

static bool is_used(const char *function, const json_t *entries) {
    size_t i, j;
    json_t *entry, *step;
    json_array_foreach (entries, i, entry)
        json_array_foreach (json_object_get(entry, "chain"), j, step)
            if (equal(text_at(step, "function"), function))
                return true;
    return false;
}

// A function that is up can refuse its config. One that is broken must not block every change.
static bool await_functions(Update *update, const json_t *entries, Error *error) {
    unsigned waited_ms = 0;
    EACH (function, update->updater->sources->functions) {
        for (bool is_needed = !json_object_get(update->updater->unawaited, function->name) &&
                              is_used(function->name, entries);
             is_needed; waited_ms += FUNCTION_POLL_MS) {
            json_t *status = control_ask(&update->updater->engine, "status", error);
            if (!status)
                return false;
            bool is_up =
                equal(text_at(json_object_get(json_object_get(status, "functions"), function->name),
                              "state"),
                      "up");
            json_decref(status);
            if (is_up)
                break;
            if (waited_ms >= FUNCTION_PATIENCE_MS) {
                json_array_append_new(update->outcome.warnings,
                                      json_formatted("function %s is not up: its config is "
                                                     "unchecked, and onFailure applies until it is",
                                                     function->name));
                break;
            }
            uv_sleep(FUNCTION_POLL_MS);
        }
    }
    return true;
}

const json_t *entry_named(const char *message, const Tables *tables) {
    const char *mention = strstr(message, "fid ");
    char *end = NULL;
    json_int_t fid = mention ? strtoll(mention + 4, &end, 10) : 0;
    return mention && end != mention + 4 ? tables_find(tables->entries, "fid", fid) : NULL;
}

// The engine knows fids, and the operator knows policies.
static json_t *with_policy(const char *message, const Tables *tables) {
    const json_t *entry = entry_named(message, tables);
    if (!entry || strstr(message, "policy "))
        return json_formatted("%s", message);
    const json_t *tenant = tables_find(tables->tenants, "id", number_at(entry, "tenant"));
    return json_formatted("policy \"%s\"%s%s: %s", text_at(entry, "policy"),
                          tenant ? " of tenant " : "", text_at(tenant, "name"), message);
}

bool update_write(Update *update, json_int_t epoch, json_t *change, json_t *warnings,
                  Error *error) {
    Updater *updater = update->updater;
    json_t *bare = json_copy(change), *put = json_object_get(change, "put");
    if (put)
        json_object_set_new(bare, "put", tables_for_target(put));
    bool ok =
        await_functions(update, put, error) &&
        updater->target->prepare(updater->target, &updater->engine, epoch, bare, warnings, error);
    json_decref(bare);
    return ok;
}

bool update_prepare(Update *update, const Tables *next, bool strict, Error *error) {
    json_t *change = tables_change(&update->running, next), *warnings = json_array(), *warning;
    bool ok = send_rule_sets(update, json_object_get(change, "ruleSets"), strict, error);
    if (ok && !update_write(update, next->epoch, change, warnings, error)) {
        json_t *named = with_policy(error->text, next);
        ok = error_set(error, "%s", json_string_value(named));
        json_decref(named);
    }
    size_t i;
    json_array_foreach (warnings, i, warning)
        if (json_is_string(warning))
            json_array_append_new(update->outcome.warnings,
                                  with_policy(json_string_value(warning), next));
    if (ok) {
        update->outcome.written += json_array_size(json_object_get(change, "put"));
        update->outcome.deleted += json_array_size(json_object_get(change, "delete"));
    }
    json_decref(change);
    json_decref(warnings);
    return ok;
}

bool update_flip(Update *update, const Tables *next, Error *error) {
    Updater *updater = update->updater;
    updater->is_verified = update->outcome.is_live =
        updater->target->flip(updater->target, &updater->engine, next->epoch, error);
    if (!updater->is_verified) {
        // What runs now is anybody's guess, so nothing more is written until it has been read back.
        control_close(&update->updater->engine);
        return false;
    }
    tables_free(&update->running);
    update->running = tables_share(next);
    return true;
}

// Makes the target enforce what is saved.
static bool restore(Update *update, Error *error) {
    Updater *updater = update->updater;
    Tables *saved = &updater->table.tables;
    json_t *change = tables_change(&update->running, saved);
    bool differs = json_object_size(change) > 0;
    json_decref(change);
    if (update->running.epoch + differs > saved->epoch) {
        saved->epoch = update->running.epoch + differs;
        // Enforcing matters more than a full disk, and the next start would find the epoch again.
        if (!store_save(updater->store, saved->epoch, NULL, NULL, error))
            json_array_append_new(update->outcome.warnings, json_formatted("%s", error->text));
    }
    if (update->running.epoch != saved->epoch)
        return update_prepare(update, saved, false, error) && update_flip(update, saved, error);
    if (updater->target->catch_up && !updater->target->catch_up(updater->target, error)) {
        control_close(&updater->engine);
        return false;
    }
    updater->is_verified = update->outcome.is_live = true;
    return true;
}

bool update_find_running(Update *update, bool must_ask) {
    Updater *updater = update->updater;
    const Target *target = updater->target;
    Error *error = &update->outcome.trouble;
    json_int_t epoch = updater->table.tables.epoch;
    tables_free(&update->running);
    update->outcome.is_live = false;
    if (must_ask || !updater->is_verified || updater->engine.socket < 0) {
        control_close(&updater->engine);
        if (!control_open(&updater->engine, "the engine", updater->control_path, error) ||
            !target->epoch(target, &updater->engine, &epoch, error))
            return false;
    }
    if (updater->is_verified && epoch == updater->table.tables.epoch) {
        update->running = tables_share(&updater->table.tables);
        update->outcome.is_live = true;
        return true;
    }
    updater->is_verified = false;
    return target->read_back(target, &updater->engine, &update->running, error);
}

void update_restore(Update *update) {
    Outcome *outcome = &update->outcome;
    if (!outcome->is_live && update->updater->table.tables.epoch &&
        update->updater->engine.socket >= 0)
        restore(update, &outcome->trouble);
}

Outcome update_end(Update *update) {
    Outcome *outcome = &update->outcome;
    outcome->is_blank = update->running.entries && update->running.epoch == 0 &&
                        update->updater->engine.socket >= 0;
    outcome->is_lost = update->updater->engine.socket < 0;
    if (outcome->is_live)
        outcome->trouble.text[0] = 0;
    tables_free(&update->running);
    return *outcome;
}
