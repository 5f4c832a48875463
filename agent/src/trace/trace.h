// Which policy the first packet of a `flow` would meet, and why: its `crossings` say whose it is,
// and the `mismatches` why the policies before that one pass it by. docs/what-if.md has the JSON.
#pragma once

#include "policy/order.h"
#include "trace/flow.h"

json_t *trace_flow(Arena *arena, const Document *document, const Order *order, const Flow *flow);
