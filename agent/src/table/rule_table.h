// The global rule table: gives each entry its fid, and each tenant its id, for as long as it lives.
//
// An update is planned, and then committed or abandoned. Until then the old tables hold their
// numbers, so no fid means one thing in an epoch and another in the next.
#pragma once

#include "policy/compile.h"
#include "table/allocator.h"
#include "table/tables.h"

// What one bank of a target holds.
typedef struct {
    size_t entries, tenants;
} Capacity;

typedef struct {
    Tables tables;
    Allocator *fids, *tenant_ids;
} RuleTable;

// Takes `fids`, and starts empty.
RuleTable rule_table_new(Allocator *fids);
void rule_table_free(RuleTable *table);
// Takes `stored` into an empty table.
bool rule_table_restore(RuleTable *table, Tables *stored, Error *error);

// Numbers `wanted` as the tables of `epoch`. If it does not fit, nothing has changed.
bool rule_table_plan(RuleTable *table, const Wanted *wanted, json_t *rule_sets, json_int_t epoch,
                     Capacity capacity, Tables *plan, Error *error);
// Both take `plan`.
void rule_table_commit(RuleTable *table, Tables *plan);
void rule_table_abandon(RuleTable *table, Tables *plan);
