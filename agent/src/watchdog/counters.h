// What the kernel has counted, by the names of tenants and policies.
#pragma once

#include "watchdog/kernel.h"

// Which account is whose, in these tables.
json_t *counters_directory(const Tables *tables);
// As a Target's `counters`.
json_t *counters_read(const Kernel *kernel, const json_t *directory, json_int_t epoch);
// Closes the accounts that are nobody's any more.
void counters_prune(const Kernel *kernel, const json_t *directory);
