// The target of fpga/, as protocol/opennic.md has it:
//
//   bar       reaches the card's registers, or the simulator's
//   card      knows the plugin by them, and gives it commands
//   words     turns tables and settings into what they hold
//   banks     writes what differs to the idle bank, and flips
//   counters  reads what the ledger asks for
#pragma once

#include "target/hardware/hardware.h"
#include "target/opennic/card.h"

// Checks and locks the card, and changes nothing yet. `open` is `bar_open`, but in tests. NULL
// after an error.
Hardware *opennic_open(const char *device, Bar *(*open)(const char *, Error *), Error *error);

// For tests.
Card *card_of(Hardware *hardware);
// Of an open card: empties its tables, flows and counters.
bool opennic_reset(Hardware *hardware, Error *error);
