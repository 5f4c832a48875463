#include "target/opennic/card.h"

#include <errno.h>
#include <string.h>
#include <sys/file.h>
#include <uv.h>

#include "table/tables.h"

enum { EAGER_POLLS = 64, LOCK_POLL_MS = 20, MOST_SLOTS = 65536 };

_Static_assert(sizeof(CardSizes) == 4 * WORDS_TO(PASS_REG_CARD_RULES, PASS_REG_CARD_LANES),
               "the sizes are read at once");

void card_read(Card *card, uint32_t offset, uint32_t *words, size_t count) {
    card->bar->read(card->bar, PASS_OPENNIC_BASE + offset, words, count);
}

void card_write(Card *card, uint32_t offset, const uint32_t *words, size_t count) {
    card->bar->write(card->bar, PASS_OPENNIC_BASE + offset, words, count);
}

uint32_t card_get(Card *card, uint32_t offset) {
    uint32_t word;
    card_read(card, offset, &word, 1);
    return word;
}

void card_set(Card *card, uint32_t offset, uint32_t word) {
    card_write(card, offset, &word, 1);
}

void card_close(Card *card) {
    if (card->bar)
        card->bar->close(card->bar);
    card->bar = NULL;
}

bool card_lose(Card *card, const char *why, Error *error) {
    card_close(card);
    error_set(&card->loss, "the card %s: %s", card->device, why);
    *error = card->loss;
    return false;
}

bool card_is_open(const Card *card, Error *error) {
    if (!card->bar)
        *error = card->loss;
    return card->bar != NULL;
}

bool card_is_there(Card *card, Error *error) {
    if (!card_is_open(card, error))
        return false;
    uint32_t id = card_get(card, PASS_REG_CARD_ID);
    if (id == PASS_OPENNIC_MAGIC)
        return true;
    if (card->bar->loss)
        return card_lose(card, card->bar->loss, error);
    if (id == UINT32_MAX)
        return card_lose(card,
                         "it reads as all ones, so it does not answer on the bus; load the onic "
                         "driver, or reboot if the card has just been programmed",
                         error);
    error_set(error,
              "its id is 0x%08x and not 0x%08x, so it does not run the PASS plugin; a shell that "
              "is built with a wrong plugin path has the stock one. Program it with the result of "
              "`make bitstream`",
              id, PASS_OPENNIC_MAGIC);
    return card_lose(card, error->text, error);
}

static bool are_plausible(CardSizes sizes) {
    return sizes.rules && sizes.rules <= MOST_SLOTS && sizes.scopes && sizes.scopes <= MOST_SLOTS &&
           sizes.fids && sizes.fids <= MOST_FID + 1;
}

bool card_open(Card *card, Error *error) {
    card_close(card);
    card->bar = card->open(card->device, error);
    if (!card->bar)
        return card_lose(card, error->text, error);
    if (!card_is_there(card, error))
        return false;
    uint32_t version = card_get(card, PASS_REG_CARD_VERSION), sizes[sizeof(CardSizes) / 4];
    card_read(card, PASS_REG_CARD_RULES, sizes, COUNT_OF(sizes));
    memcpy(&card->sizes, sizes, sizeof sizes);
    if (!card_is_there(card, error))
        return false;
    if (version != PASS_OPENNIC_VERSION)
        error_set(error,
                  "its plugin has version %u of the registers, and this agent drives version %d; "
                  "build both from one release",
                  version, PASS_OPENNIC_VERSION);
    else if (!are_plausible(card->sizes))
        error_set(error, "it claims to have %u entries, %u scopes and %u fids, which no plugin has",
                  card->sizes.rules, card->sizes.scopes, card->sizes.fids);
    else
        return true;
    return card_lose(card, error->text, error);
}

// Most commands are done by the first poll.
static bool await_idle(Card *card, Error *error) {
    uint64_t limit = uv_hrtime() + card->bar->patience_ms * 1000000ULL;
    for (unsigned polls = 0;; polls++) {
        bool is_late = uv_hrtime() > limit;
        uint32_t busy = card_get(card, PASS_REG_CARD_BUSY);
        if (!busy)
            return true;
        if (busy > 1 && !card_is_there(card, error))
            return false;
        if (is_late)
            break;
        if (polls >= EAGER_POLLS)
            uv_sleep(1);
    }
    error_set(error,
              "it has been busy for %u ms; a port that does not send holds it up, so see that both "
              "have a link, and that the card's own interface is up",
              card->bar->patience_ms);
    return card_lose(card, error->text, error);
}

bool card_lock(Card *card, unsigned patience_ms, Error *error) {
    for (unsigned waited = 0; flock(card->bar->lock, LOCK_EX | LOCK_NB) != 0;
         waited += LOCK_POLL_MS) {
        if (errno != EWOULDBLOCK)
            return card_lose(card, strerror(errno), error);
        if (waited >= patience_ms)
            return error_set(error, "another pass-agent is using it");
        uv_sleep(LOCK_POLL_MS);
    }
    return await_idle(card, error);
}

bool card_command(Card *card, enum pass_command command, uint32_t slot, Error *error) {
    card_set(card, PASS_REG_REQUEST_SLOT, slot);
    card_set(card, PASS_REG_REQUEST_COMMAND, command);
    if (!await_idle(card, error))
        return false;
    if (!card_get(card, PASS_REG_CARD_REFUSED))
        return true;
    if (!card_is_there(card, error))
        return false;
    error_set(error, "it refuses command %d for slot %u", command, slot);
    return card_lose(card, error->text, error);
}
