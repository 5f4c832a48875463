#include "target/opennic/self_test.h"

#include <sodium.h>
#include <sys/param.h>
#include <uv.h>

#include "target/opennic/banks.h"
#include "target/opennic/probe.h"

enum {
    WATCH_MS = 500,
    LONGEST_TRIP_MS = 10000,
    LINK_OVERHEAD = 72, // the metadata and two tags
    USUAL_MTU = 1500,
};

#define TIMING_ADVICE "see that the build met its timing"

typedef enum { PASSED, FAILED, SKIPPED } Result;

typedef struct {
    Card card;
    const char *link;
    bool is_ours; // no agent has it
} Trial;

// A step says what it has found in `text`, or else what is wrong and what to do.
typedef Result Step(Trial *trial, Error *text);

#define RESULT(result, ...) (error_set(text, __VA_ARGS__), result)

static Result identify(Trial *trial, Error *text) {
    Card *card = &trial->card;
    if (!card_open(card, text))
        return FAILED;
    trial->is_ours = card_lock(card, 0, text);
    if (!card->bar)
        return FAILED;
    return RESULT(PASSED, "version %d, with %u entries, %u scopes, %u flows and %u lanes",
                  PASS_OPENNIC_VERSION, card->sizes.rules, card->sizes.scopes, card->sizes.flows,
                  card->sizes.lanes);
}

static Result try_scratch(Trial *trial, Error *text) {
    // The card ignores writes during a command.
    if (!trial->is_ours)
        return RESULT(SKIPPED, "an agent is using the card");
    for (unsigned i = 0; i < 64; i++) {
        uint32_t word = i % 2 ? ~(1U << i / 2) : 1U << i / 2;
        card_set(&trial->card, PASS_REG_SETTINGS_SCRATCH, word);
        uint32_t found = card_get(&trial->card, PASS_REG_SETTINGS_SCRATCH);
        if (found != word)
            return RESULT(FAILED, "wrote 0x%08x and read 0x%08x; " TIMING_ADVICE, word, found);
    }
    return RESULT(PASSED, "each bit can be set and cleared");
}

static Result time_clock(Trial *trial, Error *text) {
    if (card_get(&trial->card, PASS_REG_SETTINGS_STOPS_CLOCK) == 1)
        return RESULT(SKIPPED, "a test has stopped it");
    uint32_t first = card_get(&trial->card, PASS_REG_CARD_NOW);
    uint64_t start = uv_hrtime();
    uv_sleep(WATCH_MS);
    uint32_t passed = card_get(&trial->card, PASS_REG_CARD_NOW) - first;
    double expected = (double)(uv_hrtime() - start) / 1e6;
    if (passed == 0)
        return RESULT(FAILED, "it stands still, so nothing would time out; build the plugin again");
    return RESULT(PASSED, "%u ms passed in %.0f of the host's (%.1f%%)", passed, expected,
                  100 * passed / expected);
}

// It is left in the registers.
static Slot random_slot(Card *card, Shelf shelf) {
    uint32_t offset = shelf == SHELF_RULES ? PASS_REG_RULE_EXISTS : PASS_REG_SCOPE_TENANT;
    size_t count = shelf == SHELF_RULES ? RULE_WORDS : SCOPE_WORDS;
    Slot slot = {0};
    randombytes_buf(slot.words, 4 * count);
    slot.words[0] |= 1;
    // The registers cut each word to its width.
    card_write(card, offset, slot.words, count);
    card_read(card, offset, slot.words, count);
    return slot;
}

static bool try_slot(Card *card, Shelf shelf, uint32_t index, Error *text) {
    Slot old, found;
    if (!slot_read(card, shelf, false, index, &old, text))
        return false;
    Slot written = random_slot(card, shelf);
    if (!slot_write(card, shelf, index, &written, text))
        return false;
    // A read that loads nothing must not find the row still in the registers.
    random_slot(card, shelf);
    if (!slot_read(card, shelf, false, index, &found, text) ||
        !slot_write(card, shelf, index, &old, text))
        return false;
    return (written.words[0] && slot_compare(&written, &found) == 0) ||
           error_set(text, "slot %u of the %s does not keep what it is given; " TIMING_ADVICE,
                     index, shelf == SHELF_RULES ? "entries" : "scopes");
}

static Result try_rows(Trial *trial, Error *text) {
    Card *card = &trial->card;
    if (!trial->is_ours)
        return RESULT(SKIPPED, "an agent is using the card");
    unsigned tried = 0;
    for (Shelf shelf = 0; shelf < SHELVES; shelf++) {
        uint32_t size = shelf == SHELF_RULES ? card->sizes.rules : card->sizes.scopes;
        for (uint32_t reach = 1; reach <= size; reach *= 2, tried++)
            if (!try_slot(card, shelf, reach - 1, text))
                return FAILED;
    }
    return RESULT(PASSED, "%u slots of the idle bank were written, read and restored", tried);
}

static Result check_mtu(Trial *trial, Error *text) {
    unsigned mtu;
    if (!trial->link)
        return RESULT(SKIPPED, "give --link IF");
    if (!link_mtu(trial->link, &mtu, text))
        return FAILED;
    if (mtu < USUAL_MTU + LINK_OVERHEAD)
        return RESULT(
            FAILED,
            "%u is too little for a full frame and its metadata; run `ip link set dev %s mtu "
            "%d`, with a shell that is built for frames so long",
            mtu, trial->link, USUAL_MTU + LINK_OVERHEAD);
    return RESULT(PASSED, "%u, enough for ports of %u", mtu, mtu - LINK_OVERHEAD);
}

static Result try_link(Trial *trial, Error *text) {
    Card *card = &trial->card;
    unsigned mtu;
    uint64_t microseconds;
    if (!trial->link || !link_mtu(trial->link, &mtu, text))
        return RESULT(SKIPPED, "it needs a link that is up");
    uint32_t heard = card_get(card, PASS_REG_TRAFFIC_HOST_IN);
    Trip trip = link_round_trip(trial->link, MIN(LONGEST_TRIP_MS, card->bar->patience_ms),
                                &microseconds, text);
    if (trip == TRIP_ANSWERED)
        return RESULT(PASSED, "a claim was answered in %ju microseconds", (uintmax_t)microseconds);
    if (trip == TRIP_UNSENT)
        return FAILED;
    if (heard == card_get(card, PASS_REG_TRAFFIC_HOST_IN))
        return RESULT(FAILED,
                      "the card has not heard a claim; see with `ethtool -i %s` that this "
                      "interface is its first function",
                      trial->link);
    return RESULT(FAILED,
                  "the card hears the link, but its answer has not come; see the drops in `ip -s "
                  "link show %s`",
                  trial->link);
}

static Result count_frames(Trial *trial, Error *text) {
    Card *card = &trial->card;
    return RESULT(
        PASSED, "inside %u in, %u out; outside %u in, %u out; link %u in, %u out",
        card_get(card, PASS_REG_TRAFFIC_INSIDE_IN), card_get(card, PASS_REG_TRAFFIC_INSIDE_OUT),
        card_get(card, PASS_REG_TRAFFIC_OUTSIDE_IN), card_get(card, PASS_REG_TRAFFIC_OUTSIDE_OUT),
        card_get(card, PASS_REG_TRAFFIC_HOST_IN), card_get(card, PASS_REG_TRAFFIC_HOST_OUT));
}

static const struct {
    const char *name;
    Step *take;
} STEPS[] = {
    {"plugin", identify},    {"scratch", try_scratch}, {"clock", time_clock},    {"rows", try_rows},
    {"link MTU", check_mtu}, {"round trip", try_link}, {"frames", count_frames},
};

bool self_test(Card card, const char *link, FILE *out) {
    static const char *const words[] = {"ok", "FAILED", "skipped"};
    Trial trial = {card, .link = link};
    bool ok = true;
    for (size_t i = 0; i < COUNT_OF(STEPS) && (i == 0 || trial.card.bar); i++) {
        Error text;
        Result result = STEPS[i].take(&trial, &text);
        if (trial.card.bar && !card_is_there(&trial.card, &text))
            result = FAILED;
        fprintf(out, "%-8s %-11s %s\n", words[result], STEPS[i].name, text.text);
        fflush(out);
        ok &= result != FAILED;
    }
    card_close(&trial.card);
    return ok;
}
