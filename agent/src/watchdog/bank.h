// Tables as the rows that the kernel searches.
#pragma once

#include "table/tables.h"
#include "watchdog/layout.h"

// The kernel tries a flow's entries one by one, so it gets only the first of each list.
enum { MOST_SEARCHED_ENTRIES = 4096 };

typedef struct {
    LIST(BankRow) rows;
    size_t left_out; // entries beyond that limit
} KernelBank;

// `settings` is the `target` of the engine's status.
KernelBank bank_build(Arena *arena, const Tables *tables, const json_t *settings);

// The account of a tenant, of one of its policies, or with a NULL tenant of one of the operator's.
// It is the same in every epoch, and for every agent.
__u64 account_of(const json_t *tenant, const char *policy);
