#include "update/update.h"

#include <sys/param.h>
#include <time.h>

#include "update/rule_sets.h"
#include "update/steps.h"

bool updater_open(Updater *updater, const Sources *sources, const Target *target,
                  const char *store_path, const char *control_path, Error *error) {
    *updater = (Updater){sources,
                         target,
                         control_path,
                         store_open(store_path, error),
                         rule_table_new(target->new_fid_allocator(target)),
                         .seen_files = json_object(),
                         .engine.socket = -1};
    Tables stored = {0};
    bool ok = updater->store && store_load(updater->store, &stored, error) &&
              (rule_table_restore(&updater->table, &stored, error) ||
               error_set(error, "%s: %s", store_path, error->text));
    updater->next_expiry = tables_next_expiry(updater->table.tables.entries, 0);
    tables_free(&stored);
    return ok;
}

void updater_close(Updater *updater) {
    store_close(updater->store);
    rule_table_free(&updater->table);
    json_decref(updater->seen_files);
    control_close(&updater->engine);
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

static bool enact(Update *update, Tables *plan, Error *error) {
    Updater *updater = update->updater;
    json_t *change = tables_change(&updater->table.tables, plan);
    bool is_same = json_object_size(change) == 0;
    bool is_saved = !is_same && update_prepare(update, plan, updater->sources->strict, error) &&
                    store_save(updater->store, plan->epoch, change, NULL, error);
    json_decref(change);
    if (!is_saved) {
        rule_table_abandon(&updater->table, plan);
        return is_same;
    }
    update->outcome.is_changed = true;
    bool ok = update_flip(update, plan, error) ||
              error_set(error, "%s; the change is saved, and takes effect when the %s is back",
                        error->text, updater->target->watch ? "target" : "engine");
    rule_table_commit(&updater->table, plan);
    return ok;
}

// A saved rule set is not sent again, but an agent without --strict may have accepted it.
static bool vet_saved(Update *update, json_t *rule_sets, Error *error) {
    Updater *updater = update->updater;
    if (!updater->sources->strict || updater->is_vetted)
        return true;
    const char *name;
    json_t *digest;
    json_object_foreach (rule_sets, name, digest)
        if (!is_dataset(name) && has_value(updater->table.tables.rule_sets, digest) &&
            !rule_set_send(updater->store, &updater->engine, name, json_string_value(digest), true,
                           update->outcome.warnings, error))
            return false;
    return true;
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
        !(vet_saved(update, rule_sets, &error) &&
          rule_table_plan(&updater->table, &wanted, rule_sets, epoch, updater->target->capacity,
                          &plan, &error) &&
          enact(update, &plan, &error)))
        json_array_append_new(outcome->errors, json_formatted("%s", error.text));
    updater->is_vetted |= json_array_size(outcome->errors) == 0;
    wanted_free(&wanted);
    json_decref(rule_sets);
    if (!store_prune(updater->store, NULL, &error))
        json_array_append_new(outcome->warnings, json_formatted("%s", error.text));
}

// The files are not read for this: they may hold edits that nobody has asked to apply.
static void lapse(Update *update) {
    const Tables *saved = &update->updater->table.tables;
    Tables plan = tables_without_expired(saved, time(NULL));
    plan.epoch++;
    Error error;
    if (!enact(update, &plan, &error))
        json_array_append_new(update->outcome.warnings,
                              json_formatted("cannot drop an expired policy: %s", error.text));
}

bool updater_has_expired(json_int_t next_expiry) {
    return next_expiry && next_expiry <= time(NULL);
}

Outcome updater_run(Updater *updater, bool reread) {
    Update update = update_begin(updater);
    if (update_find_running(&update, true)) {
        // A target that is running may still use fids that the saved table has freed. A blank one
        // need not compile the saved rules if the files have replaced them.
        bool is_blank = update.running.epoch == 0;
        if (!is_blank)
            update_restore(&update);
        if (reread)
            apply(&update);
        if (is_blank)
            update_restore(&update);
        if (update.outcome.is_live && updater_has_expired(updater->next_expiry))
            lapse(&update);
    }
    updater->next_expiry = tables_next_expiry(updater->table.tables.entries, 0);
    Outcome outcome = update_end(&update);
    if (!outcome.is_live && !*outcome.trouble.text && json_array_size(outcome.errors) == 0)
        error_set(&outcome.trouble, "no policy has been accepted yet");
    control_close(&updater->engine);
    return outcome;
}

void outcome_free(Outcome *outcome) {
    json_decref(outcome->errors);
    json_decref(outcome->warnings);
}
