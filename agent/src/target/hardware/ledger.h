// A device's counters, by whose they are. It is one JSON object, which is saved whole:
//
//   name      is new when the totals start from zero
//   epoch     of the tables that the accounts are of
//   accounts  the totals of the device, and of each tenant and policy for as long as it lives
//   run       which run of its counters the rest is of
//   fids      for each fid that has been used, the accounts that it feeds, and what was last `seen`
//   tenants   the same for each tenant's part of `unmatched`
//   tallies   where each of those stood
//   lost      how many frames it is known to have lost in its queues
//
// Totals and what was seen are saved together, so a crash neither loses a count nor doubles one.
#pragma once

#include "target/hardware/hardware.h"

typedef struct {
    Hardware *hardware;

    json_t *books;
    bool has_changed;   // since the caller last cleared this
    json_int_t queued;  // frames, when `queued_at` was now
    uint64_t queued_at; // or zero
} Ledger;

// Takes `saved`. Without one that it can use, it starts anew and returns false.
bool ledger_open(Ledger *ledger, json_t *saved);
void ledger_close(Ledger *ledger);

// Names the run of its counters. The totals outlive it.
void ledger_meet(Ledger *ledger, const char *run);
// Credits what has grown. `now` is in milliseconds.
bool ledger_sample(Ledger *ledger, uint64_t now, Error *error);
// Before the flip to `tables`: what their fids have counted so far is not theirs.
bool ledger_assign(Ledger *ledger, const Tables *tables, uint64_t now, Error *error);
// As the `counters` of a Target.
json_t *ledger_report(const Ledger *ledger);
