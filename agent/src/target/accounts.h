// Counters in the form of the engine's `stats`: for the device, each tenant and each policy.
#pragma once

#include "base/text.h"

// Adds to a counter of an account. `group` is the object that holds it, or NULL.
void account_add(json_t *account, const char *group, const char *counter, json_int_t growth);
// Adds the `counters` of a Target to `stats`.
void accounts_join(json_t *stats, const json_t *counters);
