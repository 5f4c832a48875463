// The plugin's registers and commands. After a call that fails the card is let go: nothing is known
// of it until it has been opened and read back.
#pragma once

#include "target/opennic/bar.h"

// How many words lie from one register to the end of another.
#define WORDS_TO(first, last) (((last) - (first)) / 4 + (last##_BITS + 31) / 32)

// In the order of their registers.
typedef struct {
    uint32_t rules, scopes, fids, tenants, flows, lanes;
} CardSizes;

typedef struct {
    const char *device;
    Bar *(*open)(const char *device, Error *error);
    Bar *bar;   // or NULL
    Error loss; // why there is none
    CardSizes sizes;
} Card;

// Checks that it is this version of the plugin, and reads its sizes. It writes nothing.
bool card_open(Card *card, Error *error);
// Keeps other programs from giving commands, and waits for the last one to end. If another has the
// card, it fails with the card still open.
bool card_lock(Card *card, unsigned patience_ms, Error *error);
void card_close(Card *card);
// Closes it for that reason, and returns false.
bool card_lose(Card *card, const char *why, Error *error);
// This does not block.
bool card_is_open(const Card *card, Error *error);
// Whether it still answers, and so whether what has just been read is true.
bool card_is_there(Card *card, Error *error);

// These take offsets from the plugin's base, and need an open card.
void card_read(Card *card, uint32_t offset, uint32_t *words, size_t count);
void card_write(Card *card, uint32_t offset, const uint32_t *words, size_t count);
uint32_t card_get(Card *card, uint32_t offset);
void card_set(Card *card, uint32_t offset, uint32_t word);
// Returns once it is done.
bool card_command(Card *card, enum pass_command command, uint32_t slot, Error *error);
