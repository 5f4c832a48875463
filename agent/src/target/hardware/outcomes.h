// What each outcome of protocol/bmv2.md adds to an account.
#pragma once

#include <pass_contract.h>

#include "target/accounts.h"
#include "target/hardware/hardware.h"

enum { OUTCOMES = PASS_OUTCOME_BAD_MESSAGE + 1 };

// In lower case.
const char *outcome_name(enum pass_outcome outcome);
// An account is an object like one of the engine's in `stats`. Only the device's has `target` and
// `late_verdicts`.
void outcome_credit(enum pass_outcome outcome, json_int_t packets, json_int_t bytes,
                    json_t *account, bool is_device);

// Whether it counts frames that were lost before they had an outcome.
bool tally_is_of_frames(const Tally *tally);
void tally_credit(const Tally *tally, json_int_t growth, json_t *account);
