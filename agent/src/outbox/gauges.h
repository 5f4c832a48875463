// What the engine's `stats` say of the present, by the names in `deltas`.
#pragma once

#include "desired/uids.h"

// Adds the gauges that `stats` has to an object. A worker's load is since the sample that left
// `earlier`, an object that starts empty.
void gauges_read(const json_t *stats, json_t *earlier, json_t *gauges);
void gauges_add_table(json_t *gauges, const char *name, json_int_t used, json_int_t size);
// Adds the engine's largest flows to a list, but for those whose tenant is not known for sure.
void gauges_read_elephants(const json_t *stats, Uids *uids, const char *history, json_t *elephants);
