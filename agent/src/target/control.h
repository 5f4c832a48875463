// A client of a socket that answers each line of JSON with one: the engine's, or the agent's own.
// Every call blocks, so the agent makes them on worker threads.
#pragma once

#include <sys/types.h>

#include "base/files.h"

typedef struct {
    const char *peer; // for messages
    int socket;       // -1 once the connection is lost
} Control;

enum { CONTROL_PATIENCE_S = 5 };

// A short path to `name` in the open folder `folder`, since a socket's path has at most 107 bytes.
const char *socket_path(Arena *arena, int folder, const char *name);

bool control_open(Control *control, const char *peer, const char *path, Error *error);
void control_close(Control *control);
// Zero if it is not known.
pid_t control_peer_pid(const Control *control);

// Sends `request`, which it takes, and then the attachments. Returns the reply, even a refusal.
// It gives up after `patience_s` seconds of silence; zero is never.
json_t *control_exchange(Control *control, json_t *request, const Bytes *attachments, size_t count,
                         int patience_s, Error *error);
// Passes a reply on, unless it is a refusal: that becomes the error.
json_t *control_accepted(json_t *reply, Error *error);
// For a request that is only an `op`, and is answered at once.
json_t *control_ask(Control *control, const char *op, Error *error);
// The same on a connection of its own.
json_t *control_ask_once(const char *peer, const char *path, const char *op, Error *error);
