// Why a policy does not match a flow.
#pragma once

#include "policy/document.h"
#include "trace/flow.h"

// A list of {"key", "value", "expected"}, by the keys of its `match`. It is empty if it matches.
json_t *mismatches_of(Arena *arena, const Policy *policy, const Flow *flow, Opener opener);
