// The card's counters, as the ledger asks for them.
#pragma once

#include "target/hardware/hardware.h"
#include "target/opennic/card.h"

extern const Tally CARD_TALLIES[];

bool card_count(Card *card, Counts counts, Error *error);
