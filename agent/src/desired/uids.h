// Which of the controller's tenants a name has stood for, and since which epoch. The engine speaks
// of names, and alerts and counters may outlast their tenant. Any thread may call these.
#pragma once

#include <uv.h>

#include "base/text.h"

typedef struct {
    uv_mutex_t lock;
    json_t *history; // whose uids they are
    json_t *by_name; // each a list of [generation, uid], rising
    json_t *ended;   // the policies that have gone, each with its epoch
} Uids;

typedef struct {
    json_int_t generation;
    json_int_t uid; // zero if it is not known
} Tenancy;

// Takes `by_name`.
void uids_open(Uids *uids, const char *history, json_t *by_name);
void uids_close(Uids *uids);

// These note in `unsaved` what they change, under UIDS_KEY and the name.
#define UIDS_KEY "uids/"
void uids_add(Uids *uids, const char *name, Tenancy tenancy, json_t *unsaved);
// Forgets all, for another history.
void uids_restart(Uids *uids, const char *history, json_t *unsaved);
// Forgets the tenants that are not in the list, once there are very many.
void uids_prune(Uids *uids, const json_t *tenants, json_t *unsaved);

// The tenant that had the name in that epoch.
Tenancy uids_find(Uids *uids, const char *history, const char *name, json_int_t epoch);

// Names an account of the engine. The operator has no name, and a tenant's total no policy.
char *account_key(Arena *arena, const char *tenant, json_int_t generation, const char *policy);
// The engine counts from zero for a policy that comes back.
void uids_end_account(Uids *uids, const char *key, json_int_t epoch);
// Deletes from `accounts` those that have ended by that epoch, and forgets that they have.
void uids_drop_ended(Uids *uids, json_int_t epoch, json_t *accounts);
