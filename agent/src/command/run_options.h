// What the options of a device mean together, and what of them the engine gets.
#pragma once

#include "command/options.h"
#include "policy/fields.h"

// In the order of TargetName.
extern const Words TARGETS;

void hand_on(Options *options, const char *flag, const char *value);
// KEY=VALUE. The engine runs in another folder, so no path in it stays relative to this one.
void hand_on_setting(Options *options, const char *setting);
// Once all have been read. It also fills in the defaults.
bool check_run(Options *options, Error *error);
