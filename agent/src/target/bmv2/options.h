// Where the P4 switch is, and what it is to run.
#pragma once

#include <stdint.h>

typedef struct {
    const char *address; // HOST:PORT or unix:PATH
    uint64_t device;
    const char *authority, *certificate, *key; // files, or NULL
    const char *pipeline;                      // a folder, or NULL for the installed one
} SwitchOptions;
