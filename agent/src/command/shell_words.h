// The command of an outside function.
#pragma once

#include "command/options.h"

// Splits at spaces, as a shell would with quotes and backslashes, and expands nothing.
bool split_command(Arena *arena, const char *command, Texts *words, Error *error);
