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
    json_t *rule_sets; // name to digest. Datasets are kept and sent alike, so they are among them
} Tables;

// A dataset's name is TENANT/NAME, or /NAME for the operator's. No rule set's has a slash.
bool is_dataset(const char *name);
bool dataset_is_of(const char *name, const char *tenant);
// Those of `rule_sets` that are datasets, or those that are not.
json_t *sets_of_kind(json_t *rule_sets, bool datasets);

Tables tables_empty(void);
// Another reference to the same.
Tables tables_share(const Tables *tables);
void tables_free(Tables *tables);
// Sorts objects by their member `key`.
void tables_sort(json_t *objects, const char *key);
// Of sorted objects, or NULL.
json_t *tables_find(const json_t *objects, const char *key, json_int_t id);
// Of a document as in protocol/tables.md, into whose members it writes the defaults.
Tables tables_of_document(const json_t *document);
// The same entries, without `expires`.
json_t *tables_for_target(const json_t *entries);
// Prints the document that `pass-engine --tables` reads, an entry to a line.
void tables_print(const Tables *tables, FILE *out);

// When the first of the entries expires, or `sooner` if that is; zero is never.
json_int_t tables_next_expiry(const json_t *entries, json_int_t sooner);
// Another reference to the same, but for the entries that have expired by `now`.
Tables tables_without_expired(const Tables *tables, json_int_t now);

// What turns `from` into `to`: the members of a `prepare` in protocol/control.md. Those that would
// be empty are left out, so equal tables give an empty object.
json_t *tables_change(const Tables *from, const Tables *to);
// Adds the change of other tenants, entries and rule sets to `change`.
void tables_join_change(json_t *change, json_t *more);
// The tables that `change` makes of `from`. It looks into none of what stays.
Tables tables_changed(const Tables *from, const json_t *change, json_int_t epoch);
