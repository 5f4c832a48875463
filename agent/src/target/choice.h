// Which target the command line names.
#pragma once

#include "target/bmv2/options.h"
#include "target/target.h"

typedef enum { TARGET_SOFT, TARGET_BMV2, TARGET_OPENNIC } TargetName;

typedef struct {
    TargetName name;
    SwitchOptions p4;
    const char *card; // a PCI address, or the path of a simulator's socket
} TargetChoice;

// NULL after an error.
const Target *target_open(const TargetChoice *choice, const char *state_path, Error *error);
