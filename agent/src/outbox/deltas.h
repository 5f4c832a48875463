// The engine's counters, as their growth since they were last sent.
//
// The ledger is one JSON object, which is saved whole:
//
//   engine   which run of the engine `seen` is of
//   seen     each account's counters in the last sample
//   target   the same two for the counters of hardware, which outlive the engine
//   owed     rows of growth that are in no message yet
//   number   of the last message
//   sealed   that message, until the controller has counted it
#pragma once

#include "desired/uids.h"

#define SPOOL_DROPS "spool.dropped"

json_t *deltas_new_ledger(void);
// Owes what has grown in `stats`, a reply of the engine. Returns whether anything has.
bool deltas_take_sample(json_t *ledger, const char *engine, json_t *stats, Uids *uids,
                        const char *history);
// The same for the `counters` of a Target.
bool deltas_take_target_sample(json_t *ledger, json_t *counters, Uids *uids, const char *history);
// `tenant` is a uid or zero, and `policy` may be "".
void deltas_owe(json_t *ledger, json_int_t tenant, const char *policy, const char *counter,
                json_int_t growth);
// Puts what is owed into the next message.
void deltas_seal(json_t *ledger, json_t *gauges, json_t *elephants, json_int_t now);
// The controller has all up to that number.
void deltas_note_counted(json_t *ledger, json_int_t number);
