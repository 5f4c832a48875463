// A process that outlives the agent. It has a session of its own, and a record by which the next
// agent adopts it.
#pragma once

#include <uv.h>

#include "device/output.h"

typedef struct {
    Texts command;
    Texts environment;      // NAME=VALUE, over the agent's own
    const char *folder;     // NULL is the agent's
    const int *descriptors; // two, to be its 3 and 4; or NULL
    bool changes_user;
    uid_t uid;
    gid_t gid;
} Launch;

typedef struct Child Child;

struct Child {
    uv_loop_t *loop;
    const char *label; // for messages
    const char *stem;  // the path of its files, without their endings
    // `how` completes "it ...". `is_clean` if it exited with 0 or was asked to end.
    void (*on_exit)(Child *child, const char *how, bool is_clean);
    void *owner;

    pid_t pid;    // zero while there is none
    json_t *note; // what the owner said of it at its start
    unsigned starts;

    Output output;
    struct Watch *watch;
    unsigned failures; // in a row
    bool is_stopping;
    uint64_t started_at, kill_at, start_at; // by the loop's clock
};

// The first five members must be set. Adopts the process of the record, if it still runs.
bool child_open(Child *child, Error *error);
// Leaves a running process running.
void child_close(Child *child);

// Takes `note`, which survives the agent.
bool child_start(Child *child, const Launch *launch, json_t *note, Error *error);
// Watches a process that has no record, and so no note.
void child_adopt(Child *child, pid_t pid);
// Whether none runs, and its back-off has passed.
bool child_is_due(const Child *child);
// SIGTERM now, and SIGKILL after the grace. Asking again can only shorten the grace.
void child_stop(Child *child, unsigned grace_ms);
// Ends it as a failure.
void child_kill(Child *child);
// Relays its output, and ends the grace.
void child_tick(Child *child);
