// Where the wanted state comes from: the files that the command line names.
#pragma once

#include "policy/compile.h"
#include "update/store.h"

typedef struct {
    const char *policy;
    NamedList rule_sets; // each with its paths
    NamedList datasets;  // each with its type and its path
    NamedList functions; // each with its command
    bool strict;
} Sources;

// Compiles the policy, and stores the rule sets, whose names and digests it adds to `rule_sets`.
// `seen` is that of rule_set_gather. `errors` and `warnings` are lists of lines.
bool sources_read(const Sources *sources, Store *store, json_t *seen, Wanted *wanted,
                  json_t *rule_sets, json_t *errors, json_t *warnings);
