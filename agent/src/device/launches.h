// How the engine and the functions are started: their command lines, users and folders.
#pragma once

#include "base/files.h"
#include "device/child.h"
#include "device/state.h"
#include "watchdog/watchdog.h"

typedef struct {
    const char *program, *log_dir, *user; // NULL is the usual one
    Texts flags;                          // those that the agent only hands on
    bool shows_matches;                   // in alerts, unless those flags say otherwise
    const char *ports[2];                 // --inside and --outside, if it runs between two
    bool keeps_flows;                     // it is inline, and no hardware keeps them for it
    bool has_watchdog, passes_link_state;
    const Watchdog *watchdog; // once it is open
} EngineOptions;

typedef struct {
    Launch engine;   // lacks the function socket
    Launch function; // lacks the command and the environment
    const char *user;
} Launches;

// Where eve.json is.
const char *log_folder(Arena *arena, const EngineOptions *options, const State *state);
// Finds the engine and the user, and makes the cache.
bool launches_prepare(Arena *arena, const EngineOptions *options, const State *state,
                      Launches *launches, Error *error);

// A name for the function socket of one engine.
const char *new_function_socket(Arena *arena);
Launch engine_launch(Arena *arena, const Launches *launches, const char *function_socket);
Launch function_launch(Arena *arena, const Launches *launches, const Named *function,
                       const char *function_socket);
// Tells whether a process that was adopted is the one that would be started now.
Digest launch_digest(const Launch *launch);
