#include "uplink/courier.h"

#include <sys/param.h>

// It also gathers alerts into batches, each of which costs one wait for the disk.
enum { PERIOD_MS = 50 };

static void start(Courier *courier);

static void on_worker(void *owner) {
    Courier *courier = owner;
    courier->run.has_more = outbox_run(&courier->outbox, &courier->run.post, &courier->run.frames);
}

static void on_done(void *owner) {
    Courier *courier = owner;
    Session *session = courier->session;
    if (session->is_welcome && session->number == courier->run.session)
        link_send_frames(&session->link, courier->run.frames.data, courier->run.frames.size);
    courier->run.has_backlog = courier->outbox.sent < courier->outbox.last;
    buffer_free(&courier->run.frames);
    json_decref(courier->run.post.welcome);
    if (courier->run.has_more || courier->is_wanted)
        start(courier);
}

static void start(Courier *courier) {
    courier->is_wanted = courier->run.job.is_busy;
    if (courier->run.job.is_busy || !courier->is_open)
        return;
    courier->run.post = courier->next;
    courier->run.post.is_connected = courier->session->is_welcome;
    courier->run.session = courier->session->number;
    courier->next.welcome = NULL;
    job_start(&courier->run.job, courier->timer.loop, on_worker, on_done, courier);
}

static void on_tick(uv_timer_t *timer) {
    start(timer->data);
}

void courier_open(Courier *courier, uv_loop_t *loop) {
    courier->is_open = true;
    courier->timer.data = courier;
    uv_timer_init(loop, &courier->timer);
    uv_timer_start(&courier->timer, on_tick, 0, PERIOD_MS);
}

void courier_close(Courier *courier) {
    courier->is_open = false;
    json_decref(courier->next.welcome);
    uv_close((uv_handle_t *)&courier->timer, NULL);
}

void courier_take(Courier *courier, enum pass_message message, json_t *body) {
    Post *next = &courier->next;
    if (message == PASS_WELCOME) {
        json_decref(next->welcome);
        next->welcome = json_incref(body);
        next->stored = next->counted = 0;
    } else if (message == PASS_STORED) {
        next->stored = MAX(next->stored, number_at(body, "number"));
    } else {
        next->counted = MAX(next->counted, number_at(body, "number"));
    }
    // Only a backlog need not wait for the next tick.
    if (message == PASS_WELCOME || courier->run.has_backlog)
        start(courier);
}
