#include "target/opennic/banks.h"

#include <stdlib.h>

static const struct {
    uint32_t offset, words;
    enum pass_command read, write;
} FORMS[SHELVES] = {
    {PASS_REG_RULE_EXISTS, RULE_WORDS, PASS_COMMAND_READ_RULE, PASS_COMMAND_WRITE_RULE},
    {PASS_REG_SCOPE_TENANT, SCOPE_WORDS, PASS_COMMAND_READ_SCOPE, PASS_COMMAND_WRITE_SCOPE},
};

static uint32_t size_of(Shelf shelf, CardSizes sizes) {
    return shelf == SHELF_RULES ? sizes.rules : sizes.scopes;
}

static bool is_empty(const Slot *slot) {
    return slot->words[0] == 0;
}

bool rowset_of(const Tables *tables, CardSizes sizes, Rowset *rows, Error *error) {
    *rows = (Rowset){0};
    return slots_of_rules(&rows->arena, tables, sizes, &rows->shelves[SHELF_RULES], error) &&
           slots_of_scopes(&rows->arena, tables, sizes, &rows->shelves[SHELF_SCOPES], error);
}

bool slot_read(Card *card, Shelf shelf, bool is_running, uint32_t index, Slot *slot, Error *error) {
    *slot = (Slot){0};
    card_set(card, PASS_REG_REQUEST_READS_RUNNING, is_running);
    if (!card_command(card, FORMS[shelf].read, index, error))
        return false;
    if (card_get(card, FORMS[shelf].offset))
        card_read(card, FORMS[shelf].offset, slot->words, FORMS[shelf].words);
    return true;
}

bool slot_write(Card *card, Shelf shelf, uint32_t index, const Slot *slot, Error *error) {
    card_write(card, FORMS[shelf].offset, slot->words, is_empty(slot) ? 1 : FORMS[shelf].words);
    return card_command(card, FORMS[shelf].write, index, error);
}

void banks_free(Banks *banks) {
    for (Shelf shelf = 0; shelf < SHELVES; shelf++) {
        free(banks->running[shelf]);
        free(banks->idle[shelf]);
    }
    *banks = (Banks){0};
}

void banks_clear(Banks *banks, CardSizes sizes) {
    banks_free(banks);
    for (Shelf shelf = 0; shelf < SHELVES; shelf++) {
        banks->running[shelf] = allocate(size_of(shelf, sizes), sizeof(Slot));
        banks->idle[shelf] = allocate(size_of(shelf, sizes), sizeof(Slot));
    }
}

bool banks_read(Banks *banks, Card *card, Error *error) {
    banks_clear(banks, card->sizes);
    for (Shelf shelf = 0; shelf < SHELVES; shelf++)
        for (uint32_t i = 0; i < size_of(shelf, card->sizes); i++)
            if (!slot_read(card, shelf, true, i, &banks->running[shelf][i], error) ||
                !slot_read(card, shelf, false, i, &banks->idle[shelf][i], error))
                return false;
    return card_is_there(card, error);
}

// Which slots can stay as they are, and which of the wanted rows those hold.
typedef struct {
    bool *stays, *is_placed;
    size_t stale, missing;
} Overlap;

static Overlap overlap_of(Arena *arena, const Slot *slots, uint32_t size, Slots wanted) {
    Overlap overlap = {arena_take(arena, size), arena_take(arena, wanted.count),
                       .missing = wanted.count};
    for (uint32_t i = 0; i < size; i++) {
        const Slot *row = wanted.count ? bsearch(&slots[i], wanted.items, wanted.count,
                                                 sizeof(Slot), slot_compare)
                                       : NULL;
        if (row && !overlap.is_placed[row - wanted.items]) {
            overlap.stays[i] = overlap.is_placed[row - wanted.items] = true;
            overlap.missing--;
        } else {
            overlap.stale += !is_empty(&slots[i]);
        }
    }
    return overlap;
}

bool banks_run(const Banks *banks, CardSizes sizes, const Rowset *rows) {
    Arena arena = {0};
    size_t differences = 0;
    for (Shelf shelf = 0; shelf < SHELVES; shelf++) {
        Overlap overlap =
            overlap_of(&arena, banks->running[shelf], size_of(shelf, sizes), rows->shelves[shelf]);
        differences += overlap.stale + overlap.missing;
    }
    arena_free(&arena);
    return differences == 0;
}

// A missing row takes a stale row's slot if it can, since that has to be written anyway.
static bool fill(Arena *arena, Card *card, Shelf shelf, Slot *slots, Slots wanted, Error *error) {
    uint32_t size = size_of(shelf, card->sizes);
    Overlap overlap = overlap_of(arena, slots, size, wanted);
    size_t next = 0,
           homeless = overlap.missing > overlap.stale ? overlap.missing - overlap.stale : 0;
    for (uint32_t i = 0; i < size; i++) {
        if (overlap.stays[i] || (is_empty(&slots[i]) && !homeless))
            continue;
        homeless -= is_empty(&slots[i]);
        while (next < wanted.count && overlap.is_placed[next])
            next++;
        slots[i] = next < wanted.count ? wanted.items[next++] : (Slot){0};
        if (!slot_write(card, shelf, i, &slots[i], error))
            return false;
    }
    return true;
}

bool banks_fill(Banks *banks, Card *card, const Rowset *rows, Error *error) {
    Arena arena = {0};
    bool ok = true;
    for (Shelf shelf = 0; ok && shelf < SHELVES; shelf++)
        ok = fill(&arena, card, shelf, banks->idle[shelf], rows->shelves[shelf], error);
    arena_free(&arena);
    return ok;
}

bool banks_flip(Banks *banks, Card *card, Heading heading, Error *error) {
    for (Shelf shelf = 0; shelf < SHELVES; shelf++) {
        Slot *old = banks->running[shelf];
        banks->running[shelf] = banks->idle[shelf];
        banks->idle[shelf] = old;
    }
    card_write(card, PASS_REG_NEXT_EPOCH, heading.words, HEADING_WORDS);
    return card_command(card, PASS_COMMAND_FLIP, 0, error);
}
