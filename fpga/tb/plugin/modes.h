#pragma once

#include "bar.h"

// Obeys standard input until that ends.
void play_script(Card &card, Bar &bar);
// Lies between three network interfaces, by the real clock, until a signal comes.
void run_live(Card &card, Bar &bar, const std::array<std::string, STREAMS> &interfaces);
