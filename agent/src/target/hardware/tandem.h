// A device and the engine behind it, as one target.
#pragma once

#include "target/hardware/hardware.h"
#include "target/target.h"

// Takes `hardware`, and keeps its counters in the state folder.
Target *tandem_open(Hardware *hardware, const char *state_path);
