// What a whole group of parts does to the desired state.
#pragma once

#include <pass_southbound.h>

#include "desired/units.h"

#define FUNCTIONS_KEY "functions"

// Checks the key of a part, and gives it in the form that groups_apply takes a list of.
json_t *groups_read_part(const struct pass_frame *frame, Error *error);
bool groups_clears(const json_t *parts);
// `since` is the revision before it. Returns whether more than one tenant's refusal may be mended.
bool groups_apply(Units *units, const json_t *parts, json_int_t since);
