// A device's side of the PASS protocol:
//
//   session    stays in touch with a controller
//   supplier   fetches rule sets, and compiles the large ones
//   courier    sends alerts and counters
//
// This file gathers the groups, hands them to the reconciler, and answers them.
#pragma once

#include "device/supervisor.h"
#include "uplink/courier.h"
#include "uplink/options.h"
#include "uplink/supplier.h"

typedef struct {
    Supervisor *supervisor;
    void (*on_news)(void *owner);    // an update is wanted
    void (*on_refusal)(void *owner); // the device cannot enrol
    void *owner;

    Identity identity;
    Session session;
    Supplier supplier;
    Courier courier;
    Reconciler reconciler;

    json_t *history;      // of the session
    json_t *parts;        // of the open group of state
    News news;            // for the next run
    size_t backlog_bytes; // of its groups, but for the first
    Progress progress;
    json_t *applied, *states; // as they were last sent in this session
    json_t *warnings;         // as they were last said
    bool is_running, needs_sync;
    uv_timer_t idle;
    uint64_t idle_by;
    struct {
        News news;
        Progress progress;
    } run;
} Uplink;

// The first four members must be set. To be closed even after an error, and never moved.
bool uplink_open(Uplink *uplink, Arena *arena, const UplinkOptions *options, const State *state,
                 Updater *updater, const char *log_folder, Error *error);
void uplink_start(Uplink *uplink, uv_loop_t *loop);
// Leaves the controller. The loop then ends with the work that is under way.
void uplink_stop(Uplink *uplink);
void uplink_close(Uplink *uplink);

bool uplink_wants_update(const Uplink *uplink);
// An update: the middle one on a worker thread. `saved` is the Updater's tables after it.
void uplink_begin_update(Uplink *uplink, bool must_ask);
Outcome uplink_update(Uplink *uplink);
void uplink_end_update(Uplink *uplink, const Tables *saved);

// After each answer of the engine to the supervisor.
void uplink_tick(Uplink *uplink);
// After each look at hardware.
void uplink_note_live(Uplink *uplink, bool is_live);
// Adds `controller` and `refused`.
void uplink_describe(const Uplink *uplink, json_t *status);
