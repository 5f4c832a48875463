// A policy document that has been read, but not yet turned into entries.
#pragma once

#include "policy/chain.h"
#include "policy/match.h"

enum { MOST_TENANTS = 10000, MOST_PRIORITY = 999999 };

typedef struct {
    const char *name;
    Place place;
    uint32_t priority;
    bool has_priority, has_expired;
    Match match;
    json_t *treatment; // the `chain`, `onFailure`, `audit` and `expires` of its entries
} Policy;

typedef struct {
    uint32_t vlan, vni; // at most one is not zero
} Segment;

typedef struct {
    Segment segment;
    Addresses addresses;
    Place place;
} Scope;

// A tenant, or the operator, who has no name and no scope.
typedef struct {
    const char *name;
    Place place;
    uint32_t quota, weight;
    json_t *variables, *overrides;
    const char *rules; // the name of its own rule set, or NULL
    LIST(Scope) scopes;
    LIST(Policy) policies; // the enabled ones, in file order
    LIST(Policy) idle;     // the disabled and the expired
    json_t *fallback;      // the treatment of its `default`, or NULL
} Owner;

typedef struct {
    json_t *device;        // as in protocol/tables.md
    LIST(Owner) owners;    // the operator, then the tenants
    Ranges named_segments; // scopes_settle fills it
    json_t *held;          // owns all the JSON above
} Document;

#define DEFAULT_POLICY "default"

// To be trusted only if no error was reported. The caller releases `held`.
Document document_read(Reader *reader, const Node *root, const Offer *offer);
