// A policy's `chain`.
#pragma once

#include "policy/fields.h"

// What a device was given: objects whose keys are the names. NULL accepts any name.
typedef struct {
    const json_t *functions, *rule_sets;
    bool has_own_rules; // the tenant that is being read, which then needs no default set
} Offer;

#define BUILT_IN_FUNCTIONS WORDS("pfw", "sfw", "ids")
#define DEFAULT_RULE_SET "default"

// The name of a rule set that the device has.
const char *rule_set_read(Reader *reader, const Node *node, const Offer *offer);
// The `chain` of protocol/tables.md.
json_t *chain_read(Reader *reader, const Node *node, const Offer *offer);
