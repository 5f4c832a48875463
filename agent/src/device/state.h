// The state folder, which one agent holds at a time.
#pragma once

#include "base/text.h"

#define STORE_FILE "state.db"
#define AGENT_SOCKET "agent.sock"
#define ENGINE_SOCKET "engine.sock"

typedef struct {
    const char *path; // absolute
    int folder;       // holds the lock; -1 if it is not open
} State;

// Makes the folder if it is missing, and locks it.
bool state_open(Arena *arena, const char *path, State *state, Error *error);
void state_close(State *state);

// Makes a private folder, and its parents, unless they are there.
bool make_folder(const char *path, Error *error);
