// Whose a flow is, as "Tenants" in protocol/target.md has it.
#pragma once

#include "policy/document.h"
#include "trace/flow.h"

// One passage of a flow through a device.
typedef struct {
    Opener opener;
    const Owner *tenant; // NULL if the inside end is in no scope
    const Scope *scope;
} Crossing;

typedef struct {
    Crossing items[ENDS];
    size_t count;
    bool is_guessed; // neither the flow nor a scope tells which end is inside
} Crossings;

// Without a direction these are the crossings of a capture: two, between two tenants.
Crossings crossings_of(const Document *document, const Flow *flow);
// Whether a device would drop it for its source.
bool crossing_is_spoofed(const Document *document, const Flow *flow, const Crossing *crossing);
