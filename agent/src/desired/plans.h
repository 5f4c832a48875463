// What each unit that is due would become, if it need not wait.
#pragma once

#include "desired/assemble.h"
#include "desired/trial.h"

// Gives those units their plans, and lists them. It settles the ones that change nothing, and the
// ones that cannot be had.
UnitList plans_for_due(Trial *trial, const Surroundings *surroundings);
// The same for the tenants that have been deleted, and whose name a refused one has taken.
UnitList plans_for_departed(Trial *trial);
// The same for the units that have expired entries, which are simply taken out: a tenant whose
// latest objects are refused has no document that its entries could be made from again.
UnitList plans_for_expired(Trial *trial);
