// Takes the rule sets that are due towards the engine. A small one is compiled here and now. The
// others are left for the uplink to fetch or to compile, so that they hold up no policy.
#pragma once

#include <stdatomic.h>

#include "desired/units.h"
#include "update/steps.h"

// `results` maps digests to true, to why they failed, or to false if they are to be tried again.
void staging_note_fetched(Units *units, json_t *results);
void staging_note_compiled(Units *units, json_t *results);

// Compiles at least one small set. It goes on for a while, so that many share a flip, but only
// until `is_awaited` says that a policy waits.
void staging_advance(Units *units, Update *update, const atomic_bool *is_awaited);
// The engine forgets at each flip the sets that no table names. If `refusal` is about one of
// those, they are staged again.
bool staging_was_forgotten(Units *units, const char *refusal);
// Maps the digests of the sets at that stage to their names.
json_t *staging_list(const Units *units, SetStage stage);
