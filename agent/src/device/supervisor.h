// Keeps the engine and the outside functions running, and asks the engine how they are.
#pragma once

#include "device/launches.h"

typedef enum {
    ENGINE_ANSWERED,
    ENGINE_ENDED,    // or could not be started
    FUNCTION_FAILED, // to be started at all
    ALL_STOPPED,
} Event;

typedef struct {
    Child child;
    const Named *given; // NULL for one that only an earlier agent was given
    uint64_t up_at;     // when it last was
    bool is_held;       // it is not to run
} Function;

typedef struct Supervisor Supervisor;

struct Supervisor {
    uv_loop_t *loop;
    const char *control_path;
    void (*on_event)(Supervisor *supervisor, Event event);
    void *owner;

    json_t *status;   // the running engine's last answer, or NULL if it has given none
    bool has_adopted; // an engine that was running before this agent
    bool has_failed;  // to stop cleanly

    bool is_engine_held; // none is to be started for now

    Launches launches;
    Child engine;
    LIST(Function *) functions;
    bool is_open, is_stopping;
    uv_timer_t tick;
    uint64_t answered_at;
    struct {
        uv_work_t work;
        bool is_busy;
        pid_t pid;
        json_t *reply;
        Error error;
    } poll;
};

// The first four members must be set. It starts nothing until the loop runs.
bool supervisor_open(Supervisor *supervisor, Arena *arena, const State *state,
                     const EngineOptions *options, const NamedList *functions, Error *error);
// Drains the engine, and then stops the functions. A second call kills them.
void supervisor_stop(Supervisor *supervisor);
// Leaves running what runs.
void supervisor_close(Supervisor *supervisor);

// Stops the functions that are keys of `held`, and lets the others run.
void supervisor_hold(Supervisor *supervisor, const json_t *held);
// Adds as keys the functions that are not worth waiting for: all but those that are just starting.
void supervisor_list_settled(const Supervisor *supervisor, unsigned patience_ms, json_t *settled);
void supervisor_reopen_logs(const Supervisor *supervisor);
// Adds `engine` and `functions`.
void supervisor_describe(const Supervisor *supervisor, json_t *status);
