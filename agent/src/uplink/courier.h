// Runs the outbox on a worker thread, and carries its frames and their answers.
#pragma once

#include "base/job.h"
#include "outbox/outbox.h"
#include "uplink/session.h"

typedef struct {
    Session *session;
    Outbox outbox;

    Post next; // the loop's
    uv_timer_t timer;
    bool is_open, is_wanted;
    struct {
        Job job;
        Post post;
        unsigned session;
        Buffer frames;
        bool has_more, has_backlog;
    } run;
} Courier;

// The first two members must be ready.
void courier_open(Courier *courier, uv_loop_t *loop);
void courier_close(Courier *courier);
// Takes `welcome`, `stored` and `counted`.
void courier_take(Courier *courier, enum pass_message message, json_t *body);
