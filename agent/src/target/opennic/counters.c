#include "target/opennic/counters.h"

#include <pass_contract.h>

#define TRAFFIC(name) (PASS_OPENNIC_BASE + PASS_REG_TRAFFIC_##name)

const Tally CARD_TALLIES[] = {
    {"late_verdict", TRAFFIC(LATE_VERDICTS), NULL, "late_verdicts"},
    {"bad_message", TRAFFIC(BAD_MESSAGES), "target", "bad_messages"},
    {"lost_note", TRAFFIC(LOST_NOTES), "target", "lost_notes"},
    {"misfit", TRAFFIC(MISFITS), "dropped", "drop.malformed"},
    {"inside_full", PASS_OPENNIC_SHELL_INSIDE_DROPS, "dropped", "drop.ring"},
    {"outside_full", PASS_OPENNIC_SHELL_OUTSIDE_DROPS, "dropped", "drop.ring"},
    {0},
};

static bool load(Card *card, enum pass_command command, uint32_t slot, Count *count, Error *error) {
    uint32_t words[WORDS_TO(PASS_REG_COUNT_PACKETS, PASS_REG_COUNT_BYTES)];
    if (!card_command(card, command, slot, error))
        return false;
    card_read(card, PASS_REG_COUNT_PACKETS, words, COUNT_OF(words));
    count->packets = (int64_t)((uint64_t)words[1] << 32 | words[0]);
    count->bytes = (int64_t)((uint64_t)words[3] << 32 | words[2]);
    return true;
}

static bool load_outcome(Card *card, uint32_t fid, uint32_t outcome, Count *count, Error *error) {
    card_set(card, PASS_REG_REQUEST_OUTCOME, outcome);
    return load(card, PASS_COMMAND_READ_OUTCOME, fid, count, error);
}

// What the card has no counter for stays zero.
static bool read_count(Card *card, Count *count, Error *error) {
    uint32_t index = count->index, word;
    switch (count->counter) {
    case COUNTER_OUTCOMES:
        return index % PASS_BMV2_OUTCOMES > PASS_OUTCOME_THEN_DROP_FLOW ||
               load_outcome(card, index / PASS_BMV2_OUTCOMES, index % PASS_BMV2_OUTCOMES, count,
                            error);
    case COUNTER_ACTIVITY:
        return load_outcome(card, index, PASS_OPENNIC_ANY_OUTCOME, count, error);
    case COUNTER_UNMATCHED:
        return index >= card->sizes.tenants ||
               load(card, PASS_COMMAND_READ_UNMATCHED, index, count, error);
    case COUNTER_TALLY:
        card->bar->read(card->bar, index, &word, 1);
        count->packets = word;
        return true;
    default:
        return true;
    }
}

bool card_count(Card *card, Counts counts, Error *error) {
    EACH (count, counts)
        if (!read_count(card, count, error))
            return false;
    return true;
}
