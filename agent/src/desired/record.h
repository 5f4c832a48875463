// What the reconciler keeps in the store, and what it tells of itself.
#pragma once

#include "desired/reconciler.h"

bool record_load(Reconciler *reconciler, Error *error);
// Saves `tables` and the objects. `change` is what has made them since the last call, or NULL.
// A full disk does not stop a policy: it is said, and the next call tries again.
void record_save(Reconciler *reconciler, const Tables *tables, const json_t *change);
// Gives the units their shares of the Updater's tables, and their tenants' uids.
void record_share_out(Reconciler *reconciler);
Progress record_progress(const Reconciler *reconciler, bool is_live);
