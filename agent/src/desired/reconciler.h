// Brings the target to the controller's desired state, a unit at a time:
//
//   take the groups, stage rule sets, plan, try, save, flip
//
// As in update/update.h, the save comes before the flip, so the target never runs what the next
// agent would undo. It only goes as far as the kernel: the wait for the disk comes afterwards.
// A run blocks, on a worker thread; meanwhile nobody else touches the Reconciler or its Updater.
#pragma once

#include <stdatomic.h>

#include "desired/uids.h"
#include "desired/units.h"
#include "update/update.h"

// What has happened since the last run.
typedef struct {
    json_t *groups;   // each with `history`, `revision`, `parts`, and the `session` that brought it
    json_t *fetched;  // as in desired/staging.h
    json_t *compiled; // likewise
    json_t *unawaited; // as in update/update.h
    bool must_ask;     // the engine may have changed
    bool is_idle;      // there is time for what nobody waits for
} News;

typedef struct {
    json_t *head;     // `history`, the `revision` received, whether it is `settled`, some `errors`
    json_t *applied;  // the body of that message, or NULL if no revision can be claimed
    json_t *stopped;  // its keys are the functions that are not to run
    json_t *lacking;  // the rule sets to fetch, as digest and name
    json_t *large;    // those to compile
    unsigned session; // of the last group
    bool has_more;    // another run would get further
    bool has_chores;  // an idle run would
    bool has_saved;
} Progress;

typedef struct {
    Updater *updater;
    atomic_bool is_awaited; // a group has come; the one member that the loop may set during a run
    Units units;
    Uids uids;
    json_t *catalogue;

    json_t *history;
    json_int_t revision; // of the last group
    unsigned session;
    json_t *audit;    // the operator's that is in force, or is about to be
    json_t *warnings; // of the running tables
    Tables stored;    // differs from the Updater's only after a save has failed
    json_t *stored_head;
    bool has_met_target, awaits_group, may_retry, may_prune, is_unsaved, has_saved, has_complained;
} Reconciler;

// To be closed even after an error, and never moved. `progress` is what the last agent had made.
bool reconciler_open(Reconciler *reconciler, Updater *updater, Progress *progress, Error *error);
void reconciler_close(Reconciler *reconciler);
Outcome reconciler_run(Reconciler *reconciler, const News *news, Progress *progress);

News news_new(void);
void news_free(News *news);
void progress_free(Progress *progress);
