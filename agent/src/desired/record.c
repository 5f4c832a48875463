#include "desired/record.h"

#include <string.h>
#include <sys/param.h>

#include "desired/groups.h"
#include "desired/staging.h"

#define HEAD_KEY "head"

// Those of the head go into `hello`, which has to be short.
enum { MOST_HEAD_ERRORS = 16, MOST_ERRORS = 4000 };

void record_share_out(Reconciler *reconciler) {
    Units *units = &reconciler->units;
    units_share_out(units, &reconciler->updater->table.tables);
    Unit *unit;
    TAILQ_FOREACH (unit, &units->all, among_all) {
        json_int_t generation = number_at(json_array_get(unit->tables.tenants, 0), "generation");
        Tenancy known = uids_find(&reconciler->uids, json_string_value(reconciler->history),
                                  unit->name, generation);
        unit->uid = generation && known.generation == generation ? known.uid : 0;
        if (generation && known.generation != generation)
            uids_add(&reconciler->uids, unit->name, (Tenancy){generation, 0}, units->unsaved);
    }
}

bool record_load(Reconciler *reconciler, Error *error) {
    Store *store = reconciler->updater->store;
    json_t *objects = json_object(), *uids = json_object(), *body;
    bool ok = store_defer_syncs(store, error) && store_load_objects(store, objects, error);
    const char *key;
    json_object_foreach (objects, key, body)
        if (strncmp(key, UIDS_KEY, strlen(UIDS_KEY)) == 0)
            json_object_set(uids, key + strlen(UIDS_KEY), body);
        else
            units_restore(&reconciler->units, key, body);
    json_object_update(reconciler->units.functions, json_object_get(objects, FUNCTIONS_KEY));

    json_t *head = json_object_get(objects, HEAD_KEY);
    reconciler->stored_head = json_incref(head);
    reconciler->history = json_string(text_at(head, "history"));
    reconciler->revision = head ? number_at(head, "revision") : NO_REVISION;
    reconciler->awaits_group = !head;
    reconciler->stored = tables_share(&reconciler->updater->table.tables);
    uids_open(&reconciler->uids, text_at(head, "history"), uids);
    record_share_out(reconciler);
    json_decref(objects);
    return ok;
}

// The last revision of which all is in force, or refused, or overtaken by what is.
static json_int_t applied_revision(const Reconciler *reconciler) {
    json_int_t revision = reconciler->revision;
    const Unit *unit;
    TAILQ_FOREACH (unit, &reconciler->units.due, among_due)
        revision = MIN(revision, unit->since);
    return revision;
}

static json_t *errors_of(const Reconciler *reconciler, size_t most) {
    json_t *list = json_array(), *error;
    const char *key;
    json_object_foreach (reconciler->units.errors, key, error)
        if (json_array_size(list) < most)
            json_array_append(list, error);
    return list;
}

static json_t *head_of(const Reconciler *reconciler) {
    return json_pack("{sO sI sb so}", "history", reconciler->history, "revision",
                     reconciler->revision, "settled",
                     applied_revision(reconciler) == reconciler->revision, "errors",
                     errors_of(reconciler, MOST_HEAD_ERRORS));
}

void record_save(Reconciler *reconciler, const Tables *tables, const json_t *change) {
    json_t *objects = reconciler->units.unsaved, *head = head_of(reconciler), *whole = NULL;
    if (reconciler->revision != NO_REVISION && !json_equal(head, reconciler->stored_head))
        json_object_set(objects, HEAD_KEY, head);
    json_decref(reconciler->stored_head);
    reconciler->stored_head = head;
    if (!change && !json_object_size(objects) && !reconciler->is_unsaved)
        return;
    // With no tables to put in their place, the stored ones keep the epochs rising.
    Tables next = tables_share(tables->epoch ? tables : &reconciler->stored);
    next.epoch = MAX(next.epoch, reconciler->stored.epoch);
    if (reconciler->is_unsaved)
        change = whole = tables_change(&reconciler->stored, &next);
    Error error;
    bool ok = store_save(reconciler->updater->store, next.epoch, change, objects, &error);
    json_decref(whole);
    if (!ok && !reconciler->has_complained)
        say("error: cannot save the desired state, which is enforced all the same: %s", error.text);
    else if (ok && reconciler->has_complained)
        say("the desired state is saved again");
    reconciler->has_complained = !ok;
    reconciler->is_unsaved = !ok || (reconciler->is_unsaved && !tables->epoch);
    reconciler->has_saved |= ok;
    tables_free(ok ? &reconciler->stored : &next);
    if (ok) {
        reconciler->stored = next;
        json_object_clear(objects);
    }
}

Progress record_progress(const Reconciler *reconciler, bool is_live) {
    const Units *units = &reconciler->units;
    Progress progress = {head_of(reconciler),
                         .stopped = json_object(),
                         .lacking = staging_list(units, SET_LACKING),
                         .large = staging_list(units, SET_LARGE),
                         .session = reconciler->session,
                         .has_saved = reconciler->has_saved};
    progress.has_chores = (reconciler->may_retry && json_object_size(units->errors)) ||
                          reconciler->may_prune || reconciler->has_complained;
    json_int_t revision = applied_revision(reconciler);
    if (is_live && revision != NO_REVISION)
        progress.applied =
            json_pack("{sI so sO}", "revision", revision, "errors",
                      errors_of(reconciler, MOST_ERRORS), "warnings", reconciler->warnings);
    if (!is_live)
        json_object_set_new(progress.head, "settled", json_false());
    const char *name;
    json_t *function;
    json_object_foreach (units->functions, name, function)
        if (json_is_false(json_object_get(function, "running")))
            json_object_set_new(progress.stopped, name, json_true());
    return progress;
}
