#include "uplink/uplink.h"

#include <sys/param.h>

#include "desired/groups.h"

// Chores wait for a pause between changes, but not for long.
enum { PAUSE_MS = 200, LONGEST_WAIT_MS = 1000, MOST_WARNINGS_SAID = 20 };
// A part costs its text, and about this much for the objects that hold it.
enum { MOST_BACKLOG_BYTES = 16 << 20, PART_BYTES = 2048 };

static bool is_settled(const Uplink *uplink) {
    return json_is_true(json_object_get(uplink->progress.head, "settled")) &&
           !json_array_size(uplink->news.groups) && !json_array_size(uplink->run.news.groups);
}

// While a revision is held back, the objects are no longer those of the one applied. Naming none
// brings them all again.
static json_t *hello(void *owner) {
    Uplink *uplink = owner;
    const json_t *head = uplink->progress.head;
    json_t *functions = json_array();
    EACH (function, uplink->reconciler.updater->sources->functions)
        json_array_append_new(functions, json_string(function->name));
    return json_pack("{ss ss sO sI sO so sO s[s]}", "agent", PASS_VERSION, "target",
                     uplink->reconciler.updater->target->name, "history",
                     json_object_get(head, "history"), "revision",
                     is_settled(uplink) ? MAX(0, number_at(head, "revision")) : 0, "errors",
                     json_object_get(head, "errors"), "functions", functions, "spool",
                     uplink->courier.outbox.name, "features", "datasets");
}

static void forget(json_t **last) {
    json_decref(*last);
    *last = NULL;
}

// Takes `body`. Sends it unless it is what was `last` sent.
static void send_if_new(Uplink *uplink, enum pass_message message, json_t *body, json_t **last) {
    if (uplink->session.is_welcome && !json_equal(body, *last)) {
        link_send(&uplink->session.link, message, json_incref(body));
        json_decref(*last);
        *last = json_incref(body);
    }
    json_decref(body);
}

static void send_states(Uplink *uplink) {
    json_t *status = json_object(), *function;
    const char *name;
    supervisor_describe(uplink->supervisor, status);
    json_object_del(status, "engine");
    json_object_foreach (json_object_get(status, "functions"), name, function)
        json_object_del(function, "pid");
    send_if_new(uplink, PASS_STATES, status, &uplink->states);
}

static void advance(void *owner) {
    Uplink *uplink = owner;
    if (!uplink->is_running)
        return;
    supplier_advance(&uplink->supplier, uplink->supervisor->status != NULL);
    uplink->on_news(uplink->owner);
}

static void on_welcome(void *owner, const json_t *welcome) {
    Uplink *uplink = owner;
    json_decref(uplink->history);
    uplink->history = json_string(text_at(welcome, "history"));
    courier_take(&uplink->courier, PASS_WELCOME, (json_t *)welcome);
    send_states(uplink);
}

// Groups pile up while the engine is down. A new session begins with one that holds everything,
// which replaces them. Until it has come they stay, for the engine may be back first.
static void queue_group(Uplink *uplink, json_t *group) {
    json_t *waiting = uplink->news.groups, *parts = json_object_get(group, "parts");
    if (groups_clears(parts))
        json_array_clear(waiting);
    json_array_append_new(waiting, group);
    if (json_array_size(waiting) == 1) {
        uplink->backlog_bytes = 0;
        return;
    }
    uplink->backlog_bytes +=
        json_dumpb(parts, NULL, 0, JSON_COMPACT) + json_array_size(parts) * PART_BYTES;
    if (uplink->backlog_bytes > MOST_BACKLOG_BYTES)
        session_drop(&uplink->session,
                     "too many revisions wait for the engine, so their sum is asked for");
}

static bool take_part(Uplink *uplink, const struct pass_frame *frame, Error *error) {
    json_t *part = groups_read_part(frame, error);
    if (!part)
        return false;
    json_array_append_new(uplink->parts, part);
    if (frame->part.current < frame->part.total)
        return true;
    json_t *group = json_pack("{sO sI sI so}", "history", uplink->history, "revision",
                              (json_int_t)frame->part.id, "session",
                              (json_int_t)uplink->session.number, "parts", uplink->parts);
    uplink->parts = json_array();
    queue_group(uplink, group);
    uplink->reconciler.is_awaited = true;
    uplink->on_news(uplink->owner);
    return true;
}

static bool on_message(void *owner, const struct pass_frame *frame, Error *error) {
    Uplink *uplink = owner;
    if (frame->message == PASS_MISSING || frame->part.type == PASS_OBJECT_RULE_TEXT)
        return supplier_take(&uplink->supplier, frame, error);
    if (pass_is_part(frame->message))
        return take_part(uplink, frame, error);
    if (frame->message == PASS_STORED || frame->message == PASS_COUNTED)
        courier_take(&uplink->courier, frame->message, frame->body);
    return true;
}

static void on_loss(void *owner) {
    Uplink *uplink = owner;
    json_array_clear(uplink->parts);
    forget(&uplink->applied);
    forget(&uplink->states);
    supplier_note_loss(&uplink->supplier);
}

static void on_refusal(void *owner) {
    Uplink *uplink = owner;
    uplink->on_refusal(uplink->owner);
}

static const SessionEvents EVENTS = {hello, on_welcome, on_message, on_loss, on_refusal};

static bool is_known(const Uplink *uplink, const Updater *updater, Error *error) {
    if (uplink->identity.certificate || identity_is_enrolling(&uplink->identity))
        return true;
    const char *advice =
        "this device is not enrolled; give it a token with --enrol-token or " TOKEN_VARIABLE;
    if (updater->table.tables.epoch == 0)
        return error_set(error, "%s", advice);
    say("error: %s. It enforces what it has saved", advice);
    return true;
}

bool uplink_open(Uplink *uplink, Arena *arena, const UplinkOptions *options, const State *state,
                 Updater *updater, const char *log_folder, Error *error) {
    uplink->parts = json_array();
    uplink->news = news_new();
    uplink->session =
        (Session){&EVENTS, uplink, &uplink->identity, .controllers = &options->controllers};
    uplink->supplier =
        (Supplier){&uplink->session, updater->control_path, &uplink->progress, &uplink->news,
                   advance,          .owner = uplink};
    uplink->courier =
        (Courier){&uplink->session,
                  .outbox = {log_folder, updater->control_path, options->spool_bytes,
                             &uplink->reconciler.uids, updater->target, .follower.file = -1}};
    return reconciler_open(&uplink->reconciler, updater, &uplink->progress, error) &&
           identity_open(&uplink->identity, formatted(arena, "%s/" IDENTITY_FILE, state->path),
                         &options->token, error) &&
           is_known(uplink, updater, error) &&
           supplier_open(&uplink->supplier, updater->store->path, error) &&
           outbox_open(&uplink->courier.outbox, formatted(arena, "%s/" SPOOL_FILE, state->path),
                       error);
}

void uplink_start(Uplink *uplink, uv_loop_t *loop) {
    uplink->is_running = true;
    uplink->idle.data = uplink;
    uv_timer_init(loop, &uplink->idle);
    session_open(&uplink->session, loop);
    courier_open(&uplink->courier, loop);
    supervisor_hold(uplink->supervisor, uplink->progress.stopped);
}

void uplink_stop(Uplink *uplink) {
    if (!uplink->is_running)
        return;
    uplink->is_running = false;
    session_close(&uplink->session);
    courier_close(&uplink->courier);
    uv_close((uv_handle_t *)&uplink->idle, NULL);
}

void uplink_close(Uplink *uplink) {
    outbox_close(&uplink->courier.outbox);
    supplier_close(&uplink->supplier);
    identity_close(&uplink->identity);
    reconciler_close(&uplink->reconciler);
    news_free(&uplink->news);
    progress_free(&uplink->progress);
    json_t *held[] = {uplink->history, uplink->parts, uplink->applied, uplink->states,
                      uplink->warnings};
    for (size_t i = 0; i < COUNT_OF(held); i++)
        json_decref(held[i]);
}

bool uplink_wants_update(const Uplink *uplink) {
    const News *news = &uplink->news;
    return json_array_size(news->groups) || json_object_size(news->fetched) ||
           json_object_size(news->compiled) || news->is_idle || uplink->progress.has_more;
}

void uplink_begin_update(Uplink *uplink, bool must_ask) {
    uplink->run.news = uplink->news;
    // A compile that has lost the engine may be the first to know that it is dead.
    uplink->run.news.must_ask = must_ask || has_value(uplink->news.compiled, json_false());
    uplink->reconciler.is_awaited = json_array_size(uplink->news.groups) > 0;
    uplink->news = news_new();
    supervisor_list_settled(uplink->supervisor, FUNCTION_PATIENCE_MS, uplink->run.news.unawaited);
}

Outcome uplink_update(Uplink *uplink) {
    return reconciler_run(&uplink->reconciler, &uplink->run.news, &uplink->run.progress);
}

static void on_idle(uv_timer_t *timer) {
    Uplink *uplink = timer->data;
    if (uplink->needs_sync)
        supplier_sync(&uplink->supplier);
    uplink->needs_sync = false;
    uplink->news.is_idle = uplink->progress.has_chores;
    uplink->on_news(uplink->owner);
}

static void plan_chores(Uplink *uplink, bool was_idle) {
    uplink->needs_sync |= uplink->progress.has_saved;
    if (!uplink->needs_sync && !uplink->progress.has_chores)
        return;
    uint64_t now = uv_now(uplink->idle.loop);
    if (!uv_is_active((uv_handle_t *)&uplink->idle))
        uplink->idle_by = now + LONGEST_WAIT_MS;
    uint64_t left = MAX(uplink->idle_by, now) - now;
    uv_timer_start(&uplink->idle, on_idle, was_idle ? left : MIN(PAUSE_MS, left), 0);
}

// The engine gives the same ones at every change.
static void say_warnings(Uplink *uplink) {
    json_t *warnings = json_object_get(uplink->progress.applied, "warnings");
    if (!warnings || json_equal(warnings, uplink->warnings))
        return;
    for (size_t i = 0; i < json_array_size(warnings) && i < MOST_WARNINGS_SAID; i++)
        say("warning: %s", text_at(json_array_get(warnings, i), "message"));
    json_decref(uplink->warnings);
    uplink->warnings = json_incref(warnings);
}

void uplink_end_update(Uplink *uplink, const Tables *saved) {
    Progress old = uplink->progress, *progress = &uplink->progress;
    *progress = uplink->run.progress;
    if (json_array_size(uplink->run.news.groups) &&
        json_is_true(json_object_get(progress->head, "settled")))
        forget(&uplink->applied);
    // A revision means nothing in another session than the one that brought it.
    if (progress->applied && progress->session == uplink->session.number)
        send_if_new(uplink, PASS_APPLIED, json_incref(progress->applied), &uplink->applied);
    bool was_idle = uplink->run.news.is_idle;
    news_free(&uplink->run.news);
    progress_free(&old);
    if (!uplink->is_running)
        return;
    uplink->courier.next.entries = (json_int_t)json_array_size(saved->entries);
    uplink->courier.next.tenants = (json_int_t)json_array_size(saved->tenants);
    say_warnings(uplink);
    supervisor_hold(uplink->supervisor, progress->stopped);
    supplier_advance(&uplink->supplier, uplink->supervisor->status != NULL);
    plan_chores(uplink, was_idle);
}

void uplink_tick(Uplink *uplink) {
    if (!uplink->is_running)
        return;
    send_states(uplink);
    if (supplier_is_neglected(&uplink->supplier))
        session_drop(&uplink->session, "it does not send the rule sets that it has named");
}

void uplink_note_live(Uplink *uplink, bool is_live) {
    uplink->courier.next.is_live = is_live;
}

void uplink_describe(const Uplink *uplink, json_t *status) {
    const Progress *progress = &uplink->progress;
    json_t *controller = session_describe(&uplink->session), *refused = json_array(), *error;
    json_int_t received = number_at(progress->head, "revision");
    json_object_update_new(
        controller, json_pack("{so? sO? sI}", "received",
                              received == NO_REVISION ? NULL : json_integer(received), "applied",
                              json_object_get(progress->applied, "revision"), "ruleSetsAwaited",
                              (json_int_t)json_object_size(progress->lacking) +
                                  (json_int_t)json_object_size(progress->large)));
    size_t i;
    json_array_foreach (json_object_get(progress->applied, "errors"), i, error) {
        const char *tenant = text_at(error, "tenant");
        json_array_append_new(refused,
                              json_formatted("%s%s: %s", *tenant ? "tenant " : "the operator",
                                             tenant, text_at(error, "message")));
    }
    json_object_set_new(status, "controller", controller);
    json_object_set_new(status, "refused", refused);
}
