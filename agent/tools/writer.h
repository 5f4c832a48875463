// A driver's writes without an engine, for tests.
//
// Each line of standard input is a request in JSON, and gets a line with "ok" in reply:
//
//   {"op": "reset", "target": {...}}                empties the device, and writes the settings
//   {"op": "prepare", "epoch": N, "tables": {...}}  fills the idle bank
//   {"op": "flip"}
//   {"op": "tables", "epoch": N, "tables": {...}}   does both
//   {"op": "clock", "now": MS}                      stops the flows' clock there
//   {"op": "outcomes"}                              the packets of each outcome, and those "lost"
#pragma once

#include "target/hardware/hardware.h"

typedef struct {
    bool (*reset)(Hardware *hardware, const json_t *request, Error *error);
    bool (*stop_clock)(Hardware *hardware, json_int_t now, Error *error);
} Writer;

// Takes `hardware`, which is NULL after `error`. Returns the exit status.
int writer_serve(Writer writer, Hardware *hardware, const Error *error);
