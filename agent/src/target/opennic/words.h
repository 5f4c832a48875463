// Tables and settings as the words of the card's registers.
#pragma once

#include "table/tables.h"
#include "target/opennic/card.h"

enum {
    RULE_WORDS = WORDS_TO(PASS_REG_RULE_EXISTS, PASS_REG_RULE_LAST_SERVER_PORT),
    SCOPE_WORDS = WORDS_TO(PASS_REG_SCOPE_TENANT, PASS_REG_SCOPE_ADDRESS_MASK),
    HEADING_WORDS = WORDS_TO(PASS_REG_NEXT_EPOCH, PASS_REG_NEXT_PASSES_UNJUDGED),
    SETTINGS_WORDS = WORDS_TO(PASS_REG_SETTINGS_DEADLINE, PASS_REG_SETTINGS_TUNNEL_PORTS),
};

// A rule or a scope. It is empty, and all zero, if its first word is zero.
typedef struct {
    uint32_t words[RULE_WORDS];
} Slot;

typedef LIST(Slot) Slots;

// What goes with a bank: the `next` or the `running` registers.
typedef struct {
    uint32_t words[HEADING_WORDS];
} Heading;

// From `deadline` on.
typedef struct {
    uint32_t words[SETTINGS_WORDS];
} Settings;

int slot_compare(const void *left, const void *right);

// Sorted, and each only once. They refuse what a card of these sizes cannot hold.
bool slots_of_rules(Arena *arena, const Tables *tables, CardSizes sizes, Slots *slots,
                    Error *error);
bool slots_of_scopes(Arena *arena, const Tables *tables, CardSizes sizes, Slots *slots,
                     Error *error);

Heading heading_of(const Tables *tables);
json_int_t heading_epoch(Heading heading);
// `target` is that member of the engine's status.
bool settings_of(const json_t *target, Settings *settings, Error *error);
