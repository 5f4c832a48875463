// Rule files go from the disk into the store, and from there to the engine. The agent never
// looks inside them.
#pragma once

#include "target/control.h"
#include "update/store.h"

// Stores the files that `paths` stand for, and gives the set's digest. `seen` is an object in which
// it remembers files between calls, so as not to read those that have not changed.
bool rule_set_gather(Store *store, json_t *seen, const Texts *paths, Digest *digest, Error *error);
// Has the engine compile a stored set, and adds the rules that it rejects to `warnings`.
bool rule_set_send(Store *store, Control *engine, const char *name, const char *digest, bool strict,
                   json_t *warnings, Error *error);

// As rule_set_gather, for the one file of a dataset. It is sent by rule_set_send too.
bool dataset_gather(Store *store, json_t *seen, const char *type, const char *path, Digest *digest,
                    Error *error);
// "rule set" or "dataset".
const char *set_noun(const char *name);
