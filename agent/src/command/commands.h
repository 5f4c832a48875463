// The commands. Each returns the exit status.
#pragma once

#include "device/options.h"

int command_compile(const Options *options);
