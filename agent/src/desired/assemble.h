// The objects of the operator or of one tenant become a policy document, and that becomes entries.
// No entry depends on another tenant, so together they are those of the whole document.
#pragma once

#include "desired/units.h"

typedef struct {
    const json_t *catalogue; // its keys are the functions that this device can run
    const json_t *functions; // their objects, by name
    json_t *audit;           // the operator's, or NULL
} Surroundings;

// Fills `wanted` and `rule_sets`.
bool assemble(Unit *unit, const Surroundings *surroundings, Error *error);
