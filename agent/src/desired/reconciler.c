#include "desired/reconciler.h"

#include <sys/param.h>

#include "desired/groups.h"
#include "desired/plans.h"
#include "desired/record.h"
#include "desired/staging.h"

News news_new(void) {
    return (News){json_array(), json_object(), json_object(), .unawaited = json_object()};
}

void news_free(News *news) {
    json_decref(news->groups);
    json_decref(news->fetched);
    json_decref(news->compiled);
    json_decref(news->unawaited);
    *news = (News){0};
}

void progress_free(Progress *progress) {
    json_decref(progress->head);
    json_decref(progress->applied);
    json_decref(progress->stopped);
    json_decref(progress->lacking);
    json_decref(progress->large);
    *progress = (Progress){0};
}

bool reconciler_open(Reconciler *reconciler, Updater *updater, Progress *progress, Error *error) {
    *reconciler = (Reconciler){updater, .catalogue = json_object(), .warnings = json_array(),
                               .may_prune = true};
    EACH (function, updater->sources->functions)
        json_object_set_new(reconciler->catalogue, function->name, json_true());
    units_open(&reconciler->units);
    bool ok = record_load(reconciler, error);
    *progress = record_progress(reconciler, false);
    json_object_update(progress->head, reconciler->stored_head);
    return ok;
}

void reconciler_close(Reconciler *reconciler) {
    units_close(&reconciler->units);
    uids_close(&reconciler->uids);
    tables_free(&reconciler->stored);
    json_decref(reconciler->catalogue);
    json_decref(reconciler->history);
    json_decref(reconciler->audit);
    json_decref(reconciler->warnings);
    json_decref(reconciler->stored_head);
}

// Goes on from the tables that the target runs, in place of the saved ones.
static void adopt_running(Reconciler *reconciler, Update *update) {
    Updater *updater = reconciler->updater;
    size_t i;
    json_t *entry;
    json_array_foreach (update->running.entries, i, entry) {
        const json_t *saved =
            tables_find(updater->table.tables.entries, "fid", number_at(entry, "fid"));
        if (equal(text_at(saved, "policy"), text_at(entry, "policy")) &&
            number_at(saved, "tenant") == number_at(entry, "tenant"))
            json_object_set(entry, "expires", json_object_get(saved, "expires"));
    }
    Tables running = tables_share(&update->running);
    Error unused;
    rule_table_free(&updater->table);
    updater->table = rule_table_new(updater->target->new_fid_allocator(updater->target));
    rule_table_restore(&updater->table, &running, &unused);
    updater->is_verified = update->outcome.is_live = update->running.epoch > 0;
    update->outcome.trouble.text[0] = 0;
    reconciler->is_unsaved = true;
    record_share_out(reconciler);
}

// False if there is no target to write to.
static bool meet_target(Reconciler *reconciler, Update *update, bool must_ask) {
    Updater *updater = reconciler->updater;
    if (!update_find_running(update, must_ask))
        return false;
    // The last agent could not save what it enforced, and the saved objects must not undo that.
    if (!reconciler->has_met_target && update->running.epoch > updater->table.tables.epoch) {
        say("warning: the engine's tables are newer than the saved ones, and stay until the "
            "controller has spoken");
        adopt_running(reconciler, update);
        reconciler->awaits_group = reconciler->session == 0;
    }
    reconciler->has_met_target = true;
    update_restore(update);
    if (updater->engine.socket < 0)
        return false;
    if (!update->outcome.is_live && updater->table.tables.epoch) {
        say("error: the saved tables are refused, and are made anew: %s",
            update->outcome.trouble.text);
        adopt_running(reconciler, update);
    }
    return true;
}

static void take_group(Reconciler *reconciler, const json_t *group) {
    Units *units = &reconciler->units;
    const json_t *parts = json_object_get(group, "parts");
    if (!json_equal(json_object_get(group, "history"), reconciler->history)) {
        json_decref(reconciler->history);
        reconciler->history = json_incref(json_object_get(group, "history"));
        uids_restart(&reconciler->uids, text_at(group, "history"), units->unsaved);
        record_share_out(reconciler);
    }
    bool is_new_session = number_at(group, "session") != reconciler->session;
    if (groups_apply(units, parts, groups_clears(parts) ? NO_REVISION : reconciler->revision))
        units_retry(units);
    reconciler->may_retry |= is_new_session;
    reconciler->revision = number_at(group, "revision");
    reconciler->session = (unsigned)number_at(group, "session");
    reconciler->awaits_group = false;
}

// Every tenant's entries stand under the operator's `audit`. Returns whether it has changed.
static bool follow_audit(Reconciler *reconciler) {
    Units *units = &reconciler->units;
    const Unit *top = units_get(units, UNIT_OPERATOR, "");
    json_t *audit = json_object_get(json_object_get(top->desired, "members"), "audit");
    if (json_object_get(units->errors, top->key) && (!top->is_due || top->since == ANY_REVISION)) {
        audit = NULL;
        size_t i;
        json_t *entry;
        json_array_foreach (top->tables.entries, i, entry)
            if (equal(text_at(entry, "policy"), "default"))
                audit = json_object_get(entry, "audit");
    }
    audit = audit ? audit : json_false();
    if (json_equal(audit, reconciler->audit))
        return false;
    json_decref(reconciler->audit);
    reconciler->audit = json_incref(audit);
    Unit *unit;
    TAILQ_FOREACH (unit, &units->all, among_all)
        if (unit->kind == UNIT_TENANT)
            units_make_due(units, unit, top->is_due ? top->since : NO_REVISION);
    return true;
}

// Before the flip, since the first alert of a new tenant may follow it at once.
static void note_tenancy(Reconciler *reconciler, Unit *unit, Trial *trial) {
    json_int_t old = number_at(json_array_get(unit->tables.tenants, 0), "generation");
    json_int_t new = number_at(json_array_get(unit->plan.tenants, 0), "generation");
    if (new != old) {
        unit->uid = unit_desired_uid(unit);
        if (new)
            uids_add(&reconciler->uids, unit->name, (Tenancy){new, unit->uid},
                     reconciler->units.unsaved);
        return;
    }
    if (!json_object_get(unit->change, "delete"))
        return;
    json_t *staying = json_object(), *entry;
    size_t i;
    json_array_foreach (unit->plan.entries, i, entry)
        json_object_set_new(staying, text_at(entry, "policy"), json_true());
    json_array_foreach (unit->tables.entries, i, entry)
        if (!json_object_get(staying, text_at(entry, "policy")))
            uids_end_account(&reconciler->uids,
                             account_key(trial->arena, unit->name, old, text_at(entry, "policy")),
                             trial->epoch);
    json_decref(staying);
}

// Makes the plans of the accepted units what is saved, and flips to it.
static void enact(Reconciler *reconciler, Trial *trial, bool settles) {
    Updater *updater = reconciler->updater;
    Outcome *outcome = &trial->update->outcome;
    if (!trial->accepted.count)
        return;
    EACH (each, trial->accepted) {
        Unit *unit = *each;
        note_tenancy(reconciler, unit, trial);
        Tables old = unit->tables;
        unit->tables = unit->plan;
        unit->plan = old;
        unit_abandon_plan(unit, updater);
        if (settles)
            units_settle(&reconciler->units, unit, NULL);
    }
    const json_t *put = json_object_get(trial->change, "put");
    Tables next = tables_changed(&updater->table.tables, trial->change, trial->epoch);
    if (!reconciler->awaits_group || !reconciler->is_unsaved)
        record_save(reconciler, &next, trial->change);
    update_flip(trial->update, &next, &outcome->trouble);
    tables_free(&updater->table.tables);
    updater->table.tables = next;
    updater->next_expiry = tables_next_expiry(put, updater->next_expiry);

    json_decref(reconciler->warnings);
    reconciler->warnings = json_incref(trial->warnings);
    reconciler->may_retry = true;
    reconciler->may_prune |= json_object_get(trial->change, "ruleSets") != NULL;
    outcome->is_changed = true;
    outcome->written += json_array_size(put);
    outcome->deleted += json_array_size(json_object_get(trial->change, "delete"));
}

static Trial new_trial(Reconciler *reconciler, Update *update, Arena *arena) {
    json_int_t last = MAX(reconciler->stored.epoch, reconciler->updater->table.tables.epoch);
    return (Trial){update, &reconciler->units, arena, .epoch = last + 1};
}

// Taking entries out cannot be a unit's fault, so this is all or nothing.
static void take_out(Reconciler *reconciler, Update *update, UnitList (*plans)(Trial *trial)) {
    Arena arena = {0};
    Trial trial = new_trial(reconciler, update, &arena);
    trial_run_whole(&trial, plans(&trial));
    enact(reconciler, &trial, false);
    trial_free(&trial);
    arena_free(&arena);
}

static bool has_set(const Units *units, SetStage first, SetStage last) {
    const Unit *unit;
    TAILQ_FOREACH (unit, &units->due, among_due)
        if (unit->kind == UNIT_RULE_SET && unit->desired && unit->stage >= first &&
            unit->stage <= last)
            return true;
    return false;
}

// Returns whether another run would get further.
static bool reconcile(Reconciler *reconciler, Update *update) {
    Units *units = &reconciler->units;
    follow_audit(reconciler);
    staging_advance(units, update, &reconciler->is_awaited);
    if (reconciler->updater->engine.socket < 0)
        return update->outcome.is_live = false;
    // The first tables open the wire, so no tenant's may be missing from them.
    if (update->running.epoch == 0 && has_set(units, SET_UNSEEN, SET_LARGE))
        return has_set(units, SET_UNSEEN, SET_UNSEEN) || has_set(units, SET_SMALL, SET_SMALL);

    Arena arena = {0};
    Trial trial = new_trial(reconciler, update, &arena);
    Surroundings surroundings = {reconciler->catalogue, units->functions, reconciler->audit};
    trial_run(&trial, plans_for_due(&trial, &surroundings));
    enact(reconciler, &trial, true);
    trial_free(&trial);
    arena_free(&arena);
    if (update->outcome.is_live)
        take_out(reconciler, update, plans_for_departed);
    if (reconciler->updater->engine.socket < 0)
        return false;
    return trial.is_broken || follow_audit(reconciler) || has_set(units, SET_UNSEEN, SET_UNSEEN) ||
           has_set(units, SET_SMALL, SET_SMALL);
}

static void prune(Reconciler *reconciler) {
    json_t *digests = json_array();
    const Unit *unit;
    TAILQ_FOREACH (unit, &reconciler->units.all, among_all) {
        json_array_append(digests, json_object_get(unit->desired, "digest"));
        json_array_append(digests, json_object_get(unit->tables.rule_sets, unit->name));
    }
    Error error;
    if (!store_prune(reconciler->updater->store, digests, &error))
        say("warning: %s", error.text);
    json_decref(digests);
    reconciler->may_prune = false;
}

Outcome reconciler_run(Reconciler *reconciler, const News *news, Progress *progress) {
    Updater *updater = reconciler->updater;
    Units *units = &reconciler->units;
    Update update = update_begin(updater);
    updater->unawaited = news->unawaited;
    reconciler->has_saved = false;
    bool has_target = meet_target(reconciler, &update, news->must_ask), has_more = false;

    size_t i;
    json_t *group;
    json_array_foreach (news->groups, i, group)
        take_group(reconciler, group);
    staging_note_fetched(units, news->fetched);
    staging_note_compiled(units, news->compiled);
    reconciler->may_prune |= json_object_size(news->fetched) > 0;
    if (news->is_idle && reconciler->may_retry) {
        reconciler->may_retry = false;
        units_retry(units);
    }

    if (update.outcome.is_live && updater_has_expired(updater->next_expiry)) {
        take_out(reconciler, &update, plans_for_expired);
        updater->next_expiry = tables_next_expiry(updater->table.tables.entries, 0);
    }
    if (has_target && updater->engine.socket >= 0 && !reconciler->awaits_group)
        has_more = reconcile(reconciler, &update);
    if (news->is_idle && reconciler->may_prune)
        prune(reconciler);
    if (news->is_idle)
        uids_prune(&reconciler->uids, updater->table.tables.tenants, units->unsaved);
    // Adopted tables are saved only with the objects that they are to be made from.
    if (!reconciler->awaits_group)
        record_save(reconciler, &updater->table.tables, NULL);

    Outcome outcome = update_end(&update);
    // Objects of which nothing could be accepted are answered too, though no packet moves.
    *progress = record_progress(reconciler,
                                outcome.is_live || (outcome.is_blank && TAILQ_EMPTY(&units->due)));
    progress->has_more = has_more;
    return outcome;
}
