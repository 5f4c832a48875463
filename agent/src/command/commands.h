// The commands. Each returns the exit status.
#pragma once

#include "command/options.h"

int command_compile(const Options *options);
int command_trace(const Options *options);
int command_detach(const Options *options);
// And restore.
int command_backup(const Options *options);
// apply, status and stats, which the running agent answers.
int command_ask(const Options *options);
