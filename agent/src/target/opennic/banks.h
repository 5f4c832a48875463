// What the card's two banks hold, and the fewest writes that change the idle one.
#pragma once

#include "target/opennic/words.h"

typedef enum { SHELF_RULES, SHELF_SCOPES, SHELVES } Shelf;

// A zeroed one has no slots.
typedef struct {
    Slot *running[SHELVES], *idle[SHELVES];
} Banks;

// The rows of one bank, in no slots yet.
typedef struct {
    Arena arena;
    Slots shelves[SHELVES];
} Rowset;

// To be freed even after an error.
bool rowset_of(const Tables *tables, CardSizes sizes, Rowset *rows, Error *error);

bool slot_read(Card *card, Shelf shelf, bool is_running, uint32_t index, Slot *slot, Error *error);
// Of the idle bank.
bool slot_write(Card *card, Shelf shelf, uint32_t index, const Slot *slot, Error *error);

// As they are after a reset.
void banks_clear(Banks *banks, CardSizes sizes);
void banks_free(Banks *banks);
bool banks_read(Banks *banks, Card *card, Error *error);
// Whether the running bank has just these.
bool banks_run(const Banks *banks, CardSizes sizes, const Rowset *rows);
bool banks_fill(Banks *banks, Card *card, const Rowset *rows, Error *error);
// Returns once no frame is left to be judged by the old bank.
bool banks_flip(Banks *banks, Card *card, Heading heading, Error *error);
