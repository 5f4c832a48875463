#include "device/supervisor.h"

#include <dirent.h>
#include <string.h>
#include <unistd.h>

#include "target/control.h"

#define FUNCTION_PREFIX "function-"

enum {
    TICK_MS = 250,
    EAGER_TICK_MS = 10, // while something is starting or stopping
    SILENCE_MS = 1000 * CONTROL_PATIENCE_S,
    START_PATIENCE_MS = 30000,
    ENGINE_GRACE_MS = 10000,
    FUNCTION_GRACE_MS = 2000,
};

static void settle(Supervisor *supervisor);

static const char *function_socket(const Supervisor *supervisor) {
    return text_at(supervisor->engine.note, "functionSocket");
}

static bool was_launched_so(const Child *child, const Launch *launch) {
    return equal(text_at(child->note, "launch"), launch_digest(launch).hex);
}

static void on_engine_exit(Child *engine, const char *how, bool is_clean) {
    Supervisor *supervisor = engine->owner;
    json_decref(supervisor->status);
    supervisor->status = NULL;
    if (!engine->is_stopping || !is_clean)
        say("error: the engine %s", how);
    supervisor->has_failed |= supervisor->is_stopping && !is_clean;
    // They were bound to that engine's socket.
    EACH (function, supervisor->functions) {
        child_stop(&(*function)->child, FUNCTION_GRACE_MS);
        (*function)->child.start_at = 0;
    }
    if (!engine->is_stopping)
        supervisor->on_event(supervisor, ENGINE_ENDED);
    settle(supervisor);
}

static void on_function_exit(Child *function, const char *how, bool is_clean) {
    Supervisor *supervisor = function->owner;
    if (!function->is_stopping && !(is_clean && supervisor->is_stopping))
        say("error: %s %s", function->label, how);
    settle(supervisor);
}

static void start_engine(Supervisor *supervisor) {
    Arena arena = {0};
    const char *socket = new_function_socket(&arena);
    Launch launch = engine_launch(&arena, &supervisor->launches, socket);
    json_t *note = json_pack("{ss ss}", "launch", launch_digest(&supervisor->launches.engine).hex,
                             "functionSocket", socket);
    unlink(supervisor->control_path);
    Error error;
    bool is_started = child_start(&supervisor->engine, &launch, note, &error);
    arena_free(&arena);
    supervisor->answered_at = uv_now(supervisor->loop);
    if (!is_started) {
        say("error: %s (see --engine)", error.text);
        supervisor->on_event(supervisor, ENGINE_ENDED);
    } else if (supervisor->engine.starts > 1) {
        say("started the engine again, as pid %d", supervisor->engine.pid);
    }
}

static void start_function(Supervisor *supervisor, Function *function) {
    Arena arena = {0};
    Launch launch = function_launch(&arena, &supervisor->launches, function->given,
                                    function_socket(supervisor));
    Error error;
    bool is_started = child_start(&function->child, &launch,
                                  json_pack("{ss}", "launch", launch_digest(&launch).hex), &error);
    arena_free(&arena);
    function->up_at = uv_now(supervisor->loop);
    if (!is_started) {
        say("error: %s: %s%s%s", function->child.label, error.text,
            launch.changes_user ? ", as user " : "",
            launch.changes_user ? supervisor->launches.user : "");
        supervisor->on_event(supervisor, FUNCTION_FAILED);
    } else if (function->child.starts > 1) {
        say("started %s again, as pid %d", function->child.label, function->child.pid);
    }
}

// What the engine says of the process that runs now, which may lie behind a wrapper script.
static const char *state_of(const Supervisor *supervisor, const Function *function) {
    const json_t *told =
        json_object_get(json_object_get(supervisor->status, "functions"), function->given->name);
    pid_t pid = (pid_t)number_at(told, "pid");
    if (!function->child.pid)
        return function->is_held ? "stopped" : "down";
    // A wrapper may also have left the session, and then only its being up can be told.
    pid_t session = pid > 0 ? getsid(pid) : -1;
    const char *state = text_at(told, "state");
    return session == function->child.pid || (session > 0 && equal(state, "up")) ? state
                                                                                 : "starting";
}

static void check_function(const Supervisor *supervisor, Function *function) {
    if (!function->given || !function->child.pid || function->child.is_stopping)
        return;
    const char *state = state_of(supervisor, function);
    uint64_t now = uv_now(supervisor->loop);
    if (equal(state, "up")) {
        function->up_at = now;
    } else if (equal(state, "hung") || now - function->up_at > START_PATIENCE_MS) {
        say("error: %s %s; killing pid %d", function->child.label,
            equal(state, "hung") ? "has hung" : "does not connect to the engine",
            function->child.pid);
        child_kill(&function->child);
    }
}

static void poll_on_worker(uv_work_t *work) {
    Supervisor *supervisor = work->data;
    supervisor->poll.reply =
        control_ask_once("the engine", supervisor->control_path, "status", &supervisor->poll.error);
}

static void on_polled(uv_work_t *work, int unused) {
    (void)unused;
    Supervisor *supervisor = work->data;
    json_t *reply = supervisor->poll.reply;
    uint64_t now = uv_now(supervisor->loop);
    supervisor->poll.is_busy = false;
    if (supervisor->poll.pid != supervisor->engine.pid || supervisor->engine.is_stopping) {
        json_decref(reply);
    } else if (reply) {
        json_decref(supervisor->status);
        supervisor->status = reply;
        supervisor->answered_at = now;
        EACH (function, supervisor->functions)
            check_function(supervisor, *function);
        settle(supervisor);
        supervisor->on_event(supervisor, ENGINE_ANSWERED);
    } else {
        bool is_new =
            !supervisor->status && !(supervisor->has_adopted && supervisor->engine.starts == 1);
        if (now - supervisor->answered_at < (is_new ? START_PATIENCE_MS : SILENCE_MS))
            return;
        say("error: %s; killing pid %d", supervisor->poll.error.text, supervisor->engine.pid);
        supervisor->answered_at = now;
        child_kill(&supervisor->engine);
    }
}

static void on_tick(uv_timer_t *tick) {
    Supervisor *supervisor = tick->data;
    child_tick(&supervisor->engine);
    EACH (function, supervisor->functions)
        child_tick(&(*function)->child);
    if (supervisor->engine.pid && !supervisor->engine.is_stopping && !supervisor->poll.is_busy) {
        supervisor->poll.is_busy = true;
        supervisor->poll.pid = supervisor->engine.pid;
        supervisor->poll.work.data = supervisor;
        uv_queue_work(supervisor->loop, &supervisor->poll.work, poll_on_worker, on_polled);
    }
    settle(supervisor);
}

// Does whatever is due now. Every event ends here.
static void settle(Supervisor *supervisor) {
    if (!supervisor->is_open)
        return;
    if (!supervisor->is_stopping && !supervisor->is_engine_held &&
        child_is_due(&supervisor->engine))
        start_engine(supervisor);
    bool is_any_running = supervisor->engine.pid, is_calm = supervisor->status != NULL;
    EACH (each, supervisor->functions) {
        Function *function = *each;
        if (!supervisor->is_stopping && supervisor->status && function->given &&
            !function->is_held && child_is_due(&function->child))
            start_function(supervisor, function);
        is_any_running |= function->child.pid;
        is_calm &= !function->given || function->is_held || function->child.pid ||
                   function->child.failures > 1;
    }
    if (!supervisor->is_open)
        return;
    if (supervisor->is_stopping && !is_any_running) {
        unlink(supervisor->control_path);
        supervisor->on_event(supervisor, ALL_STOPPED);
        return;
    }
    is_calm |= supervisor->is_engine_held && !is_any_running;
    uint64_t period = is_calm && !supervisor->is_stopping ? TICK_MS : EAGER_TICK_MS;
    if (period != uv_timer_get_repeat(&supervisor->tick))
        uv_timer_start(&supervisor->tick, on_tick, period, period);
}

static bool add_function(Supervisor *supervisor, Arena *arena, const char *run, const char *name,
                         const Named *given, Error *error) {
    Function *function = arena_take(arena, sizeof *function);
    function->child = (Child){supervisor->loop, formatted(arena, "function %s", name),
                              formatted(arena, "%s/" FUNCTION_PREFIX "%s", run, name),
                              on_function_exit, .owner = supervisor};
    function->given = given;
    function->up_at = uv_now(supervisor->loop);
    PUSH(arena, supervisor->functions, function);
    return child_open(&function->child, error);
}

// Those that an earlier agent left, and this one was not given.
static bool add_leftovers(Supervisor *supervisor, Arena *arena, const char *run,
                          const NamedList *given, Error *error) {
    DIR *folder = opendir(run);
    bool ok = true;
    for (const struct dirent *entry; ok && folder && (entry = readdir(folder));) {
        const char *file = entry->d_name;
        size_t skip = strlen(FUNCTION_PREFIX);
        if (strncmp(file, FUNCTION_PREFIX, skip) != 0 || !ends_with(file + skip, ".json"))
            continue;
        const char *name = arena_copy(arena, file + skip, strlen(file + skip) - strlen(".json"));
        bool is_given = false;
        EACH (function, *given)
            is_given |= equal(function->name, name);
        ok = is_given || add_function(supervisor, arena, run, name, NULL, error);
    }
    if (folder)
        closedir(folder);
    return ok;
}

// An engine whose record is lost would forward every packet a second time.
static void adopt_unrecorded_engine(Supervisor *supervisor) {
    Control control;
    Error unused;
    if (control_open(&control, "the engine", supervisor->control_path, &unused))
        child_adopt(&supervisor->engine, control_peer_pid(&control));
    control_close(&control);
}

// Keeps what was adopted only if it is what would be started now.
static void review_adopted(Supervisor *supervisor, Arena *arena) {
    Child *engine = &supervisor->engine;
    supervisor->has_adopted = engine->pid && was_launched_so(engine, &supervisor->launches.engine);
    if (supervisor->has_adopted) {
        say("adopted the engine, pid %d", engine->pid);
    } else if (engine->pid) {
        say("replacing the engine, pid %d, which was started with other options", engine->pid);
        child_stop(engine, ENGINE_GRACE_MS);
    }
    EACH (each, supervisor->functions) {
        Function *function = *each;
        bool is_kept = supervisor->has_adopted && function->given;
        if (is_kept) {
            Launch launch = function_launch(arena, &supervisor->launches, function->given,
                                            function_socket(supervisor));
            is_kept = was_launched_so(&function->child, &launch);
        }
        if (function->child.pid)
            say("%s %s, pid %d", is_kept ? "adopted" : "stopping the old", function->child.label,
                function->child.pid);
        if (!is_kept)
            child_stop(&function->child, FUNCTION_GRACE_MS);
    }
}

bool supervisor_open(Supervisor *supervisor, Arena *arena, const State *state,
                     const EngineOptions *options, const NamedList *functions, Error *error) {
    const char *run = formatted(arena, "%s/run", state->path);
    if (!launches_prepare(arena, options, state, &supervisor->launches, error) ||
        !make_folder(run, error))
        return false;
    supervisor->is_open = true;
    supervisor->tick.data = supervisor;
    supervisor->answered_at = uv_now(supervisor->loop);
    uv_timer_init(supervisor->loop, &supervisor->tick);
    supervisor->engine = (Child){supervisor->loop, "engine", formatted(arena, "%s/engine", run),
                                 on_engine_exit, .owner = supervisor};
    bool ok = child_open(&supervisor->engine, error);
    EACH (function, *functions)
        ok = ok && add_function(supervisor, arena, run, function->name, function, error);
    if (!ok || !add_leftovers(supervisor, arena, run, functions, error))
        return false;
    if (!supervisor->engine.pid)
        adopt_unrecorded_engine(supervisor);
    review_adopted(supervisor, arena);
    uv_timer_start(&supervisor->tick, on_tick, 0, EAGER_TICK_MS);
    return true;
}

void supervisor_stop(Supervisor *supervisor) {
    bool is_impatient = supervisor->is_stopping;
    supervisor->is_stopping = true;
    child_stop(&supervisor->engine, is_impatient ? 0 : ENGINE_GRACE_MS);
    EACH (function, supervisor->functions)
        if (!supervisor->engine.pid || is_impatient)
            child_stop(&(*function)->child, is_impatient ? 0 : FUNCTION_GRACE_MS);
    uv_timer_start(&supervisor->tick, on_tick, 0, EAGER_TICK_MS);
}

void supervisor_close(Supervisor *supervisor) {
    if (!supervisor->is_open)
        return;
    supervisor->is_open = false;
    uv_close((uv_handle_t *)&supervisor->tick, NULL);
    child_close(&supervisor->engine);
    EACH (function, supervisor->functions)
        child_close(&(*function)->child);
    json_decref(supervisor->status);
    supervisor->status = NULL;
}

void supervisor_hold(Supervisor *supervisor, const json_t *held) {
    EACH (each, supervisor->functions) {
        Function *function = *each;
        bool was_held = function->is_held;
        function->is_held = function->given && json_object_get(held, function->given->name);
        if (function->is_held)
            child_stop(&function->child, FUNCTION_GRACE_MS);
        else if (was_held)
            settle(supervisor);
    }
}

void supervisor_list_settled(const Supervisor *supervisor, unsigned patience_ms, json_t *settled) {
    EACH (each, supervisor->functions) {
        const Function *function = *each;
        if (function->given &&
            (!equal(state_of(supervisor, function), "starting") || function->child.failures > 1 ||
             uv_now(supervisor->loop) - function->child.started_at > patience_ms))
            json_object_set_new(settled, function->given->name, json_true());
    }
}

void supervisor_reopen_logs(const Supervisor *supervisor) {
    // Before it answers, it may have no handler for the signal yet.
    if (supervisor->status)
        kill(supervisor->engine.pid, SIGHUP);
}

static json_t *describe(const Child *child, const char *state) {
    return json_pack("{ss so si}", "state", state, "pid",
                     child->pid ? json_integer(child->pid) : json_null(), "restarts",
                     child->starts ? child->starts - 1 : 0);
}

void supervisor_describe(const Supervisor *supervisor, json_t *status) {
    const Child *engine = &supervisor->engine;
    const char *state = !engine->pid          ? "down"
                        : engine->is_stopping ? "stopping"
                        : supervisor->status  ? "up"
                                              : "starting";
    json_t *functions = json_object();
    EACH (function, supervisor->functions)
        if ((*function)->given)
            json_object_set_new(functions, (*function)->given->name,
                                describe(&(*function)->child, state_of(supervisor, *function)));
    json_object_set_new(status, "engine", describe(engine, state));
    json_object_set_new(status, "functions", functions);
}
