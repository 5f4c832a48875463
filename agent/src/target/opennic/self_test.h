// Tries a card step by step. It changes nothing that a frame could meet.
#pragma once

#include "target/opennic/card.h"

// Prints a line for each step. The card is not open yet, and `link` may be NULL.
bool self_test(Card card, const char *link, FILE *out);
