// One epoch's tables, and the difference between two.
#pragma once

#include "base/text.h"

enum { TABLES_FORMAT = 1, MOST_FID = (1 << 20) - 1, MOST_TENANT_ID = 65535 };

// As in protocol/tables.md, with every default written out. Never changed once made. An entry may
// also have `expires`, which no target sees.
typedef struct {
    json_int_t epoch; // zero before the first tables
    json_t *device;
    json_t *tenants;   // by rising id
    json_t *entries;   // by rising fid
    json_t *rule_sets; // name to digest
} Tables;

Tables tables_empty(void);
// Another reference to the same.
Tables tables_share(const Tables *tables);
void tables_free(Tables *tables);
// Sorts objects by their member `key`.
void tables_sort(json_t *objects, const char *key);
// Of sorted objects, or NULL.
json_t *tables_find(const json_t *objects, const char *key, json_int_t id);
// The same entries, without `expires`.
json_t *tables_for_target(const json_t *entries);
// Prints the document that `pass-engine --tables` reads, an entry to a line.
void tables_print(const Tables *tables, FILE *out);

// What turns `from` into `to`: the members of a `prepare` in protocol/control.md. Those that would
// be empty are left out, so equal tables give an empty object.
json_t *tables_change(const Tables *from, const Tables *to);
