// All that the controller must get exactly once: alerts and counters. Each is numbered and on the
// disk before it is sent. A run blocks, on a worker thread that no policy waits for.
#pragma once

#include <pass_southbound.h>

#include "desired/uids.h"
#include "outbox/follower.h"
#include "outbox/spool.h"
#include "target/target.h"

// What the loop has heard since the last run.
typedef struct {
    json_t *welcome; // of a new connection, or NULL
    bool is_connected;
    json_int_t stored, counted;
    json_int_t entries, tenants; // for the gauges
    bool is_live;                // likewise, behind hardware
} Post;

typedef struct {
    const char *log_folder, *control_path;
    json_int_t most_bytes;
    Uids *uids;
    const Target *target;

    Spool spool;
    json_t *name;    // the `spool` of the protocol; it never changes
    json_t *history; // that the uids in the spool are of
    json_t *welcome; // until it has been acted on
    bool is_sending;
    bool has_complained;
    uint64_t resume_at; // after the disk has failed

    Follower follower;
    json_int_t last, sent, stored, forgotten; // numbers of alerts
    json_int_t found; // `last` at the start, until the first welcome; then -1
    json_int_t unanswered[PASS_MAX_UNANSWERED_ALERTS];

    json_t *ledger, *gauges, *elephants;
    json_t *earlier; // what the workers' load is measured from
    json_int_t deltas_sent;
    bool is_ledger_unsaved, is_head_unsaved;
    bool was_live; // in the last message
    uint64_t sample_at, sealed_at;
} Outbox;

// The first five members must be set. To be closed even after an error.
bool outbox_open(Outbox *outbox, const char *path, Error *error);
void outbox_close(Outbox *outbox);
// Adds the frames to send. Returns whether there is more to do at once.
bool outbox_run(Outbox *outbox, const Post *post, Buffer *frames);
