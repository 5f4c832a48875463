#include "update/update.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <uv.h>

#include "update/rule_sets.h"

enum { FUNCTION_PATIENCE_MS = 5000, FUNCTION_POLL_MS = 10 };

typedef struct {
    Updater *updater;
    Control engine;
    Tables running;
    Outcome outcome;
} Update;

bool updater_open(Updater *updater, const Sources *sources, const Target *target,
                  const char *store_path, const char *control_path, Error *error) {
    *updater = (Updater){sources,
                         target,
                         control_path,
                         store_open(store_path, error),
                         rule_table_new(target->new_fid_allocator(target)),
                         .seen_files = json_object()};
    Tables stored = {0};
    bool ok = updater->store && store_load(updater->store, &stored, error) &&
              (rule_table_restore(&updater->table, &stored, error) ||
               error_set(error, "%s: %s", store_path, error->text));
    tables_free(&stored);
    return ok;
}

void updater_close(Updater *updater) {
    store_close(updater->store);
    rule_table_free(&updater->table);
    json_decref(updater->seen_files);
}

bool updater_check(Updater *updater, json_t *errors) {
    json_t *rule_sets = json_object(), *warnings = json_array();
    Wanted wanted;
    bool ok = sources_read(updater->sources, updater->store, updater->seen_files, &wanted,
                           rule_sets, errors, warnings);
    wanted_free(&wanted);
    json_decref(rule_sets);
    json_decref(warnings);
    return ok;
}

static bool has_value(json_t *object, const json_t *wanted) {
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value)
        if (json_equal(value, wanted))
            return true;
    return false;
}

static bool send_rule_sets(Update *update, json_t *changed, bool strict, Error *error) {
    json_t *compiled = json_copy(update->running.rule_sets), *digest;
    const char *name;
    bool ok = true;
    json_object_foreach (changed, name, digest) {
        if (!ok || json_is_null(digest) || has_value(compiled, digest))
            continue;
        ok = rule_set_send(update->updater->store, &update->engine, name, json_string_value(digest),
                           strict, update->outcome.warnings, error);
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
        for (bool is_needed = is_used(function->name, entries); is_needed;
             waited_ms += FUNCTION_POLL_MS) {
            json_t *status = control_ask(&update->engine, "status", error);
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

// The engine knows fids, and the operator knows policies.
static json_t *with_policy(const char *message, const Tables *tables) {
    const char *mention = strstr(message, "fid ");
    char *end = NULL;
    json_int_t fid = mention ? strtoll(mention + 4, &end, 10) : 0;
    const json_t *entry =
        mention && end != mention + 4 ? tables_find(tables->entries, "fid", fid) : NULL;
    if (!entry || strstr(message, "policy "))
        return json_formatted("%s", message);
    const json_t *tenant = tables_find(tables->tenants, "id", number_at(entry, "tenant"));
    return json_formatted("policy \"%s\"%s%s: %s", text_at(entry, "policy"),
                          tenant ? " of tenant " : "", text_at(tenant, "name"), message);
}

static bool prepare(Update *update, const Tables *next, bool strict, Error *error) {
    const Target *target = update->updater->target;
    json_t *change = tables_change(&update->running, next), *warnings = json_array(), *warning;
    if (json_object_get(change, "put"))
        json_object_set_new(change, "put", tables_for_target(json_object_get(change, "put")));
    bool ok = send_rule_sets(update, json_object_get(change, "ruleSets"), strict, error) &&
              await_functions(update, json_object_get(change, "put"), error);
    if (ok && !target->prepare(target, &update->engine, next->epoch, change, warnings, error)) {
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

static bool flip(Update *update, const Tables *next, Error *error) {
    Updater *updater = update->updater;
    updater->is_verified = update->outcome.is_live =
        updater->target->flip(updater->target, &update->engine, next->epoch, error);
    if (!updater->is_verified) {
        // What runs now is anybody's guess, so nothing more is written until it has been read back.
        control_close(&update->engine);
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
        if (!store_save(updater->store, saved->epoch, NULL, error))
            json_array_append_new(update->outcome.warnings, json_formatted("%s", error->text));
    }
    if (update->running.epoch != saved->epoch)
        return prepare(update, saved, false, error) && flip(update, saved, error);
    updater->is_verified = update->outcome.is_live = true;
    return true;
}

static bool enact(Update *update, Tables *plan, Error *error) {
    Updater *updater = update->updater;
    json_t *change = tables_change(&updater->table.tables, plan);
    bool is_same = json_object_size(change) == 0;
    bool is_saved = !is_same && prepare(update, plan, updater->sources->strict, error) &&
                    store_save(updater->store, plan->epoch, change, error);
    json_decref(change);
    if (!is_saved) {
        rule_table_abandon(&updater->table, plan);
        return is_same;
    }
    update->outcome.is_changed = true;
    bool ok = flip(update, plan, error) ||
              error_set(error, "%s; the change is saved, and takes effect when the engine is back",
                        error->text);
    rule_table_commit(&updater->table, plan);
    return ok;
}

static void apply(Update *update) {
    Updater *updater = update->updater;
    Outcome *outcome = &update->outcome;
    json_t *rule_sets = json_object();
    json_int_t epoch = MAX(updater->table.tables.epoch, update->running.epoch) + 1;
    Wanted wanted;
    Tables plan;
    Error error;
    if (sources_read(updater->sources, updater->store, updater->seen_files, &wanted, rule_sets,
                     outcome->errors, outcome->warnings) &&
        !(rule_table_plan(&updater->table, &wanted, rule_sets, epoch, updater->target->capacity,
                          &plan, &error) &&
          enact(update, &plan, &error)))
        json_array_append_new(outcome->errors, json_formatted("%s", error.text));
    wanted_free(&wanted);
    json_decref(rule_sets);
    if (!store_prune(updater->store, &error))
        json_array_append_new(outcome->warnings, json_formatted("%s", error.text));
}

static bool find_running(Update *update, Error *error) {
    Updater *updater = update->updater;
    const Target *target = updater->target;
    json_int_t epoch;
    if (!control_open(&update->engine, "the engine", updater->control_path, error) ||
        !target->epoch(target, &update->engine, &epoch, error))
        return false;
    if (updater->is_verified && epoch == updater->table.tables.epoch) {
        update->running = tables_share(&updater->table.tables);
        update->outcome.is_live = true;
        return true;
    }
    updater->is_verified = false;
    return target->read_back(target, &update->engine, &update->running, error);
}

static void restore_if_needed(Update *update) {
    Outcome *outcome = &update->outcome;
    if (!outcome->is_live && update->updater->table.tables.epoch && update->engine.socket >= 0)
        restore(update, &outcome->trouble);
}

Outcome updater_run(Updater *updater, bool reread) {
    Update update = {updater, .outcome = {.errors = json_array(), .warnings = json_array()}};
    Outcome *outcome = &update.outcome;
    if (find_running(&update, &outcome->trouble)) {
        // A target that is running may still use fids that the saved table has freed. A blank one
        // need not compile the saved rules if the files have replaced them.
        bool is_blank = update.running.epoch == 0;
        if (!is_blank)
            restore_if_needed(&update);
        if (reread)
            apply(&update);
        if (is_blank)
            restore_if_needed(&update);
        outcome->is_blank = update.running.epoch == 0 && update.engine.socket >= 0;
    }
    if (outcome->is_live)
        outcome->trouble.text[0] = 0;
    else if (!*outcome->trouble.text && json_array_size(outcome->errors) == 0)
        error_set(&outcome->trouble, "no policy has been accepted yet");
    control_close(&update.engine);
    tables_free(&update.running);
    return *outcome;
}

void outcome_free(Outcome *outcome) {
    json_decref(outcome->errors);
    json_decref(outcome->warnings);
}
