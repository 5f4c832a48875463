// A child's output. It goes to a file, which neither fills nor breaks as a pipe would while the
// agent is away, and the agent copies it from there to its own standard error.
#pragma once

#include "base/text.h"

typedef struct {
    int file;
    int bookmark; // holds `offset`, so that the next agent goes on from there
    off_t offset;
} Output;

// `stem` is the files' path without its ending.
bool output_open(Output *output, const char *stem, Error *error);
void output_close(Output *output);
// Says the new lines after "label: ". The last may lack its end only if the writer `has_ended`.
void output_relay(Output *output, const char *label, bool has_ended);
