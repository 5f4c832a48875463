// Passes link state from one port to the other: looks at both, and does what `carrier` decides.
#pragma once

#include "device/carrier.h"
#include "device/supervisor.h"

typedef struct {
    const char *const *ports;
    Supervisor *supervisor; // which starts no engine while a port is held: it would refuse that

    const char *record; // names the port that is held, for the next agent
    uv_timer_t timer;
    Carriers carriers;
    bool has_complained;
} Links;

// The first two members must be set, and the supervisor be open. Without `passes_state` it only
// lets go of a port that an earlier agent has left held.
void links_open(Links *links, Arena *arena, const State *state, bool passes_state);
// Lets go of any port.
void links_close(Links *links);
// Adds `links`.
void links_describe(const Links *links, json_t *status);
