#include <stdlib.h>
#include <unistd.h>

#include "command/commands.h"

int command_detach(const Options *options) {
    Arena arena = {0};
    State state = {.folder = -1};
    Error error;
    bool was_attached = false;
    // The folder's lock shows that no agent runs, and keeps one from starting meanwhile.
    bool ok = access(options->state, F_OK) != 0 ||
              (state_open(&arena, options->state, &state, &error) &&
               watchdog_detach(options->engine.ports, state.path, &was_attached, &error));
    if (!ok)
        say("error: the watchdog stays: %s", error.text);
    else if (was_attached)
        puts("the watchdog is off its ports");
    else
        printf("the agent of %s has left no watchdog\n", options->state);
    state_close(&state);
    arena_free(&arena);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
