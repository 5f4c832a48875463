#include "device/device.h"

#include <stdlib.h>
#include <unistd.h>

#include "device/links.h"
#include "device/server.h"
#include "device/supervisor.h"
#include "target/accounts.h"
#include "uplink/uplink.h"

enum { RETRY_MS = 5000, WATCH_MS = 250, RECONNECT_MS = 500 };

static const int SIGNALS[] = {SIGTERM, SIGINT, SIGHUP};

typedef struct {
    Arena arena;
    uv_loop_t loop;
    uv_signal_t signals[COUNT_OF(SIGNALS)];
    State state;
    Supervisor supervisor;
    Links links;
    Watchdog *watchdog; // NULL if there is none
    Server server;
    Updater updater;
    Uplink *uplink; // NULL if the files are in charge

    // What the loop knows of the updater, from the end of its last run.
    Tables saved;
    json_t *refused;         // why the files are not what is enforced
    unsigned live_on;        // the start of the engine that was seen to enforce `saved`
    json_t *engine_settings; // from the last status of any engine
    uint64_t retry_at;
    json_int_t next_expiry;
    Error trouble; // why hardware is not live, as it was last said

    bool owes_reread; // one that no client waits for, and that is kept until hardware is reached
    bool wants_reread, has_answered, is_ready, has_failed;
    struct {
        Job job;
        bool rereads, was_owed;
        unsigned engine_start;
        Outcome outcome;
    } update;
    struct {
        Job job;
        json_t *reply;
    } stats;
    struct {
        uv_timer_t timer;
        Job job;
        bool is_outdated; // an update has run beside it
        bool is_well;
        Error error;
    } watch;
} Device;

static void advance(Device *device);

static void give_up(Device *device) {
    device->has_failed = true;
    if (!device->supervisor.is_stopping)
        supervisor_stop(&device->supervisor);
}

static bool has_hardware(const Device *device) {
    return device->updater.target->watch != NULL;
}

static bool is_live(const Device *device) {
    return device->supervisor.status && device->live_on == device->supervisor.engine.starts;
}

static void set_count(json_t *object, const char *key, size_t count) {
    json_object_set_new(object, key, json_integer((json_int_t)count));
}

static json_t *status_reply(const Device *device) {
    const Tables *saved = &device->saved;
    json_t *reply = json_pack("{sb si}", "ok", true, "pid", getpid());
    if (!device->uplink)
        json_object_set_new(reply, "policy", json_formatted("%s", device->updater.sources->policy));
    json_object_set_new(reply, "target", json_string(device->updater.target->name));
    json_object_set_new(reply, "live", json_boolean(is_live(device)));
    if (*device->trouble.text)
        json_object_set_new(reply, "trouble", json_formatted("%s", device->trouble.text));
    json_object_set_new(reply, "epoch", json_integer(saved->epoch));
    set_count(reply, "entries", json_array_size(saved->entries));
    set_count(reply, "tenants", json_array_size(saved->tenants));
    json_object_set_new(reply, "ruleSets", sets_of_kind(saved->rule_sets, false));
    json_object_set_new(reply, "datasets", sets_of_kind(saved->rule_sets, true));
    json_object_set(reply, "refused", device->refused);
    supervisor_describe(&device->supervisor, reply);
    links_describe(&device->links, reply);
    if (device->watchdog)
        watchdog_describe(device->watchdog, device->supervisor.engine.pid != 0, reply);
    if (device->uplink)
        uplink_describe(device->uplink, reply);
    return reply;
}

static json_t *apply_reply(const Device *device, const Outcome *outcome) {
    json_t *errors = json_copy(outcome->errors);
    if (*outcome->trouble.text)
        json_array_append_new(errors, json_formatted("%s", outcome->trouble.text));
    json_t *first = json_array_get(errors, 0);
    json_t *reply = first ? refusal(json_string_value(first)) : json_pack("{sb}", "ok", true);
    json_object_set_new(reply, "errors", errors);
    json_object_set(reply, "warnings", outcome->warnings);
    json_object_set_new(reply, "epoch", json_integer(device->saved.epoch));
    json_object_set_new(reply, "changed", json_boolean(outcome->is_changed));
    set_count(reply, "written", outcome->written);
    set_count(reply, "deleted", outcome->deleted);
    set_count(reply, "ruleSetsSent", outcome->rule_sets_sent);
    return reply;
}

// Hardware is asked again and again, so its trouble is said only when it changes.
static void note_trouble(Device *device, const Error *trouble) {
    if (*trouble->text && !equal(trouble->text, device->trouble.text))
        say("error: the policy is not live: %s", trouble->text);
    device->trouble = *trouble;
}

static void tell(Device *device, const Outcome *outcome) {
    json_int_t epoch = device->saved.epoch;
    say_each("warning", outcome->warnings);
    say_each("error", outcome->errors);
    bool had_trouble = *device->trouble.text;
    if (has_hardware(device))
        note_trouble(device, &outcome->trouble);
    else if (*outcome->trouble.text)
        say("error: the saved policy is not being enforced: %s", outcome->trouble.text);
    if (!outcome->is_live)
        return;
    if (json_array_size(outcome->errors))
        say("error: the files are REFUSED; the last accepted policy and rules (epoch %lld) stay in "
            "force",
            epoch);
    if (!device->is_ready)
        say("ready: epoch %lld is live (entries: %zu; engine: pid %d)", epoch,
            json_array_size(device->saved.entries), device->supervisor.engine.pid);
    else if (outcome->is_changed || outcome->written || outcome->deleted)
        say("epoch %lld is live (entries: %zu written, %zu deleted)", epoch, outcome->written,
            outcome->deleted);
    else if (had_trouble)
        say("epoch %lld is live again", epoch);
    else if (device->update.rereads && !json_array_size(outcome->errors))
        say("epoch %lld is live: nothing has changed", epoch);
}

static void update_watchdog(Device *device) {
    if (device->watchdog && device->live_on && device->engine_settings)
        watchdog_follow(device->watchdog, &device->loop, &device->saved, device->engine_settings);
}

static void update_on_worker(void *owner) {
    Device *device = owner;
    device->update.outcome = device->uplink ? uplink_update(device->uplink)
                                            : updater_run(&device->updater, device->update.rereads);
}

static void on_updated(void *owner) {
    Device *device = owner;
    Outcome *outcome = &device->update.outcome;
    if (device->uplink)
        uplink_end_update(device->uplink, &device->updater.table.tables);
    device->next_expiry = device->updater.next_expiry;
    tables_free(&device->saved);
    device->saved = tables_share(&device->updater.table.tables);
    device->live_on = outcome->is_live ? device->update.engine_start : 0;
    update_watchdog(device);
    // Hardware may start later than the agent, and nobody but the agent waits for it.
    bool awaits_hardware = has_hardware(device) && outcome->is_lost;
    device->retry_at =
        outcome->is_live ? 0 : uv_now(&device->loop) + (awaits_hardware ? RECONNECT_MS : RETRY_MS);
    device->owes_reread |= awaits_hardware && device->update.was_owed;
    if (device->update.rereads) {
        json_array_clear(device->refused);
        if (!outcome->is_changed)
            json_array_extend(device->refused, outcome->errors);
    }
    server_reply(&device->server, WAIT_FOR_UPDATE, apply_reply(device, outcome));
    if (!device->supervisor.is_stopping) {
        tell(device, outcome);
        device->is_ready |= outcome->is_live;
        if (!device->is_ready && !device->uplink && !awaits_hardware &&
            (outcome->is_blank || device->saved.epoch == 0))
            give_up(device);
    }
    outcome_free(outcome);
    advance(device);
}

static void stats_on_worker(void *owner) {
    Device *device = owner;
    Error error;
    json_t *reply = control_ask_once("the engine", device->updater.control_path, "stats", &error);
    const Target *target = device->updater.target;
    if (target->counters) {
        if (!reply)
            reply =
                json_pack("{sb s[o]}", "ok", true, "warnings",
                          json_formatted("these are only the target's counters: %s", error.text));
        json_t *counters = target->counters(target, true);
        accounts_join(reply, counters);
        json_decref(counters);
    }
    device->stats.reply = reply ? reply : refusal(error.text);
}

static void on_stats(void *owner) {
    Device *device = owner;
    server_reply(&device->server, WAIT_FOR_STATS, device->stats.reply);
    advance(device);
}

static void start_update(Device *device, bool must_check) {
    if (device->update.job.is_busy || device->supervisor.is_stopping || !device->supervisor.status)
        return;
    device->wants_reread |= server_move(&device->server, WAIT_FOR_NEXT_UPDATE, WAIT_FOR_UPDATE) > 0;
    bool is_new_engine = device->update.engine_start != device->supervisor.engine.starts;
    bool may_retry = is_new_engine || uv_now(&device->loop) >= device->retry_at;
    must_check |= !is_live(device) || updater_has_expired(device->next_expiry);
    bool is_wanted = device->uplink ? uplink_wants_update(device->uplink) : device->wants_reread;
    if (!is_wanted && !(must_check && may_retry))
        return;
    if (device->uplink)
        uplink_begin_update(device->uplink, must_check);
    device->update.rereads = device->wants_reread || device->owes_reread;
    device->update.was_owed = device->owes_reread;
    device->owes_reread = false;
    device->watch.is_outdated = true;
    device->update.engine_start = device->supervisor.engine.starts;
    device->wants_reread = false;
    job_start(&device->update.job, &device->loop, update_on_worker, on_updated, device);
}

static void watch_on_worker(void *owner) {
    Device *device = owner;
    const Target *target = device->updater.target;
    device->watch.is_well = target->watch(target, &device->watch.error);
}

static void on_watched(void *owner) {
    Device *device = owner;
    if (device->watch.is_well || device->watch.is_outdated || !device->live_on)
        return;
    device->live_on = 0;
    note_trouble(device, &device->watch.error);
    advance(device);
}

static void on_watch_due(uv_timer_t *timer) {
    Device *device = timer->data;
    if (device->uplink)
        uplink_note_live(device->uplink, is_live(device));
    if (device->watch.job.is_busy)
        return;
    device->watch.is_outdated = device->update.job.is_busy;
    job_start(&device->watch.job, &device->loop, watch_on_worker, on_watched, device);
}

// Starts whatever is waited for and can be done now.
static void advance(Device *device) {
    if (!device->stats.job.is_busy &&
        server_move(&device->server, WAIT_FOR_NEXT_STATS, WAIT_FOR_STATS))
        job_start(&device->stats.job, &device->loop, stats_on_worker, on_stats, device);
    start_update(device, false);
}

static void on_request(Server *server) {
    Device *device = server->owner;
    server_reply(server, WAIT_FOR_STATUS, status_reply(device));
    if (device->uplink)
        server_reply(server, WAIT_FOR_NEXT_UPDATE,
                     refusal("this agent takes its policies from a controller"));
    advance(device);
}

static void on_news(void *owner) {
    start_update(owner, false);
}

static bool has_nothing_to_enforce(const Device *device) {
    return !device->is_ready && device->saved.epoch == 0;
}

static void on_refusal(void *owner) {
    if (has_nothing_to_enforce(owner))
        give_up(owner);
}

static void close_handles(Device *device) {
    server_close(&device->server);
    if (device->uplink)
        uplink_stop(device->uplink);
    links_close(&device->links);
    supervisor_close(&device->supervisor);
    uv_close((uv_handle_t *)&device->watch.timer, NULL);
    // They stay open, so that a late signal cannot cut a running update short.
    for (size_t i = 0; i < COUNT_OF(SIGNALS); i++)
        uv_unref((uv_handle_t *)&device->signals[i]);
}

static void on_event(Supervisor *supervisor, Event event) {
    Device *device = supervisor->owner;
    switch (event) {
    case ENGINE_ANSWERED:
        if (device->watchdog && watchdog_has_lost_a_port(device->watchdog)) {
            say("error: a port has been made anew, and has no watchdog; start the agent again");
            give_up(device);
            break;
        }
        device->has_answered = true;
        json_decref(device->engine_settings);
        device->engine_settings = json_incref(json_object_get(supervisor->status, "target"));
        update_watchdog(device);
        if (device->uplink)
            uplink_tick(device->uplink);
        // A later epoch is another writer's. An earlier one was told before the last update ended.
        start_update(device, number_at(supervisor->status, "epoch") > device->saved.epoch);
        break;
    case ENGINE_ENDED:
        server_reply(&device->server, WAIT_FOR_NEXT_UPDATE,
                     refusal("the engine is not running; the agent's log says why"));
        // An engine that never comes up was given wrong options, which no retry mends.
        if (!supervisor->has_adopted &&
            ((has_nothing_to_enforce(device) && !device->uplink) || !device->has_answered))
            give_up(device);
        break;
    case FUNCTION_FAILED:
        if (has_nothing_to_enforce(device))
            give_up(device);
        break;
    case ALL_STOPPED:
        close_handles(device);
        break;
    }
}

static void on_signal(uv_signal_t *handle, int signal) {
    Device *device = handle->data;
    if (!device->supervisor.is_open)
        return;
    if (signal != SIGHUP) {
        supervisor_stop(&device->supervisor);
        return;
    }
    supervisor_reopen_logs(&device->supervisor);
    device->wants_reread = device->owes_reread = !device->uplink;
    advance(device);
}

// With nothing saved to fall back on, bad files are refused before anything is started.
static bool can_enforce(Device *device) {
    if (device->uplink && device->saved.epoch == 0)
        say("this device has no policy yet, and forwards nothing until the controller has sent "
            "one");
    if (device->uplink)
        return true;
    json_t *errors = json_array();
    bool ok = device->saved.epoch > 0 || updater_check(&device->updater, errors);
    say_each("error", errors);
    json_decref(errors);
    return ok;
}

static bool serve(Device *device, const Sources *sources, const EngineOptions *engine) {
    uv_loop_init(&device->loop);
    for (size_t i = 0; i < COUNT_OF(SIGNALS); i++) {
        uv_signal_init(&device->loop, &device->signals[i]);
        device->signals[i].data = device;
        uv_signal_start(&device->signals[i], on_signal, SIGNALS[i]);
    }
    uv_timer_init(&device->loop, &device->watch.timer);
    device->watch.timer.data = device;
    if (has_hardware(device))
        uv_timer_start(&device->watch.timer, on_watch_due, WATCH_MS, WATCH_MS);
    device->server = (Server){on_request, .owner = device};
    device->supervisor =
        (Supervisor){&device->loop, device->updater.control_path, on_event, .owner = device};
    Error error;
    if (!server_open(&device->server, &device->loop,
                     socket_path(&device->arena, device->state.folder, AGENT_SOCKET), &error) ||
        !supervisor_open(&device->supervisor, &device->arena, &device->state, engine,
                         &sources->functions, &error)) {
        say("error: %s", error.text);
        device->has_failed = true;
        close_handles(device);
    } else {
        device->links = (Links){engine->ports, .supervisor = &device->supervisor};
        links_open(&device->links, &device->arena, &device->state, engine->passes_link_state);
        if (device->watchdog && device->saved.entries)
            watchdog_name_counters(device->watchdog, &device->saved);
        if (device->uplink)
            uplink_start(device->uplink, &device->loop);
    }
    uv_run(&device->loop, UV_RUN_DEFAULT);

    for (size_t i = 0; i < COUNT_OF(SIGNALS); i++)
        uv_close((uv_handle_t *)&device->signals[i], NULL);
    uv_run(&device->loop, UV_RUN_DEFAULT);
    uv_loop_close(&device->loop);
    return !device->has_failed && !device->supervisor.has_failed;
}

// A watchdog that an earlier agent has left would forward beside an engine that is not under it.
static const Target *open_target(Device *device, const EngineOptions *engine,
                                 const TargetChoice *choice, Error *error) {
    const char *state = device->state.path;
    if (engine->has_watchdog) {
        device->watchdog = watchdog_open(engine->ports, state, error);
        return device->watchdog ? watchdog_target(device->watchdog) : NULL;
    }
    bool was_attached = false;
    if (!watchdog_detach(engine->ports, state, &was_attached, error))
        return NULL;
    if (was_attached)
        say("took the watchdog off its ports, since --watchdog is not given");
    return target_open(choice, state, error);
}

bool device_run(const char *state_path, const Sources *sources, const UplinkOptions *uplink,
                const EngineOptions *engine, const TargetChoice *choice) {
    signal(SIGPIPE, SIG_IGN);
    // A limit on the size of files is then no worse than a full disk.
    signal(SIGXFSZ, SIG_IGN);
    // Until the loop takes it over. The files are about to be read anyway.
    signal(SIGHUP, SIG_IGN);
    jobs_prepare();

    bool has_files = !uplink->controllers.count;
    Device device = {.wants_reread = has_files, .owes_reread = has_files, .refused = json_array()};
    Error error = {0};
    bool ok = state_open(&device.arena, state_path, &device.state, &error);
    const Target *target = ok ? open_target(&device, engine, choice, &error) : NULL;
    ok = target != NULL;
    if (ok) {
        const char *store = formatted(&device.arena, "%s/" STORE_FILE, device.state.path);
        const char *control = socket_path(&device.arena, device.state.folder, ENGINE_SOCKET);
        ok = updater_open(&device.updater, sources, target, store, control, &error);
        device.saved = tables_share(&device.updater.table.tables);
        if (ok && uplink->controllers.count) {
            device.uplink = arena_take(&device.arena, sizeof(Uplink));
            *device.uplink = (Uplink){&device.supervisor, on_news, on_refusal, .owner = &device};
            ok = uplink_open(device.uplink, &device.arena, uplink, &device.state, &device.updater,
                             log_folder(&device.arena, engine, &device.state), &error);
        }
        EngineOptions watched = *engine;
        watched.watchdog = device.watchdog;
        ok = ok && can_enforce(&device) && serve(&device, sources, &watched);
        if (device.uplink)
            uplink_close(device.uplink);
        tables_free(&device.saved);
        updater_close(&device.updater);
        if (target->close)
            target->close(target);
    }
    if (*error.text)
        say("error: %s", error.text);
    state_close(&device.state);
    json_decref(device.refused);
    json_decref(device.engine_settings);
    arena_free(&device.arena);
    return ok;
}
