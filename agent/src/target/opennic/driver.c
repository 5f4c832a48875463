#include "target/opennic/driver.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "target/opennic/banks.h"
#include "target/opennic/counters.h"

// A self-test holds the lock for less.
enum { LOCK_PATIENCE_MS = 2000, SECRET_WORDS = PASS_REG_SETTINGS_SECRET_BITS / 32 };

typedef struct {
    Hardware hardware;
    Card card;
    CardSizes first_sizes; // from which the capacity and the fids have been given out
    bool is_read;          // the rest is what the card has

    Banks banks;
    Heading running;
    uint32_t secret[SECRET_WORDS]; // new with each reset, so it also names that run of the counters

    enum { UNPREPARED, PREPARED, ALREADY_RUNNING } update;
    Heading prepared;
} Driver;

static Driver *driver_of(const Hardware *hardware) {
    return (Driver *)hardware;
}

Card *card_of(Hardware *hardware) {
    return &driver_of(hardware)->card;
}

static bool take_card(Card *card, Error *error) {
    return card_open(card, error) && (card_lock(card, LOCK_PATIENCE_MS, error) ||
                                      (card->bar && card_lose(card, error->text, error)));
}

static bool holds(Hardware *hardware, Error *error) {
    Driver *self = driver_of(hardware);
    return card_is_open(&self->card, error) &&
           (self->is_read || error_set(error, "the card %s: not set up yet", self->card.device));
}

static bool check(Hardware *hardware, Error *error) {
    Driver *self = driver_of(hardware);
    if (!holds(hardware, error))
        return false;
    Heading running;
    uint32_t secret[2];
    card_read(&self->card, PASS_REG_RUNNING_EPOCH, running.words, HEADING_WORDS);
    card_read(&self->card, PASS_REG_SETTINGS_SECRET, secret, COUNT_OF(secret));
    if (!card_is_there(&self->card, error))
        return false;
    if (memcmp(&running, &self->running, sizeof running) == 0 &&
        memcmp(secret, self->secret, sizeof secret) == 0)
        return true;
    return card_lose(&self->card,
                     heading_epoch(running) ? "another program has changed its tables"
                                            : "it has been reset",
                     error);
}

bool opennic_reset(Hardware *hardware, Error *error) {
    Driver *self = driver_of(hardware);
    randombytes_buf(self->secret, sizeof self->secret);
    card_write(&self->card, PASS_REG_SETTINGS_SECRET, self->secret, SECRET_WORDS);
    banks_clear(&self->banks, self->card.sizes);
    self->running = (Heading){0};
    self->is_read = true;
    self->update = UNPREPARED;
    return card_command(&self->card, PASS_COMMAND_RESET, 0, error);
}

// A card without an epoch has nothing to lose, and may have been left halfway through its set-up.
static bool connect_to(Hardware *hardware, Error *error) {
    Driver *self = driver_of(hardware);
    Card *card = &self->card;
    if ((self->is_read || !card->bar) && !take_card(card, error))
        return false;
    self->is_read = true;
    self->update = UNPREPARED;
    if (memcmp(&card->sizes, &self->first_sizes, sizeof card->sizes) != 0)
        return card_lose(card, "it now has a plugin of other sizes; start the agent again", error);
    card_set(card, PASS_REG_SETTINGS_STOPS_CLOCK, false);
    card_read(card, PASS_REG_RUNNING_EPOCH, self->running.words, HEADING_WORDS);
    card_read(card, PASS_REG_SETTINGS_SECRET, self->secret, SECRET_WORDS);
    return heading_epoch(self->running) ? banks_read(&self->banks, card, error)
                                        : opennic_reset(hardware, error);
}

static bool configure(Hardware *hardware, const json_t *target, Error *error) {
    Settings settings;
    if (!settings_of(target, &settings, error) || !holds(hardware, error))
        return false;
    card_write(card_of(hardware), PASS_REG_SETTINGS_DEADLINE, settings.words, SETTINGS_WORDS);
    return check(hardware, error);
}

static json_int_t epoch(const Hardware *hardware) {
    return heading_epoch(driver_of(hardware)->running);
}

static bool runs(const Hardware *hardware, const Tables *tables) {
    const Driver *self = driver_of(hardware);
    Rowset rows;
    Error unused;
    bool is_same = rowset_of(tables, self->card.sizes, &rows, &unused) &&
                   banks_run(&self->banks, self->card.sizes, &rows);
    arena_free(&rows.arena);
    return is_same;
}

static bool prepare(Hardware *hardware, const Tables *tables, Error *error) {
    Driver *self = driver_of(hardware);
    Rowset rows;
    self->update = UNPREPARED;
    self->prepared = heading_of(tables);
    if (rowset_of(tables, self->card.sizes, &rows, error) && check(hardware, error)) {
        if (memcmp(&self->prepared, &self->running, sizeof(Heading)) == 0 &&
            banks_run(&self->banks, self->card.sizes, &rows))
            self->update = ALREADY_RUNNING;
        else if (banks_fill(&self->banks, &self->card, &rows, error))
            self->update = PREPARED;
    }
    arena_free(&rows.arena);
    return self->update != UNPREPARED;
}

// A card that has been reset since the bank was filled would run a part of it, so it is asked
// first.
static bool flip_to(Driver *self, Heading heading, Error *error) {
    self->update = UNPREPARED;
    if (!check(&self->hardware, error))
        return false;
    self->running = heading;
    return banks_flip(&self->banks, &self->card, heading, error) && check(&self->hardware, error);
}

static bool flip(Hardware *hardware, Error *error) {
    Driver *self = driver_of(hardware);
    if (self->update == UNPREPARED)
        return error_set(error, "the card has no bank prepared");
    return self->update == PREPARED ? flip_to(self, self->prepared, error) : check(hardware, error);
}

static bool halt(Hardware *hardware, Error *error) {
    Driver *self = driver_of(hardware);
    return holds(hardware, error) && banks_fill(&self->banks, &self->card, &(Rowset){0}, error) &&
           flip_to(self, (Heading){0}, error);
}

static Digest run(const Hardware *hardware) {
    const Driver *self = driver_of(hardware);
    return digest_of(self->secret, sizeof self->secret);
}

// Counts from a card that was lost or reset meanwhile must not reach the ledger.
static bool count(Hardware *hardware, Counts counts, Error *error) {
    return holds(hardware, error) && card_count(card_of(hardware), counts, error) &&
           check(hardware, error);
}

static void free_driver(Hardware *hardware) {
    Driver *self = driver_of(hardware);
    card_close(&self->card);
    banks_free(&self->banks);
    free(self);
}

static const HardwareKind OPENNIC = {
    .name = "opennic",
    .noun = "card",
    .tallies = CARD_TALLIES,
    .connect = connect_to,
    .holds = holds,
    .check = check,
    .configure = configure,
    .epoch = epoch,
    .runs = runs,
    .prepare = prepare,
    .flip = flip,
    .halt = halt,
    .run = run,
    .count = count,
    .free = free_driver,
};

Hardware *opennic_open(const char *device, Bar *(*open)(const char *, Error *), Error *error) {
    Driver *self = allocate(1, sizeof *self);
    self->card = (Card){device, .open = open};
    if (!take_card(&self->card, error)) {
        free(self);
        return NULL;
    }
    CardSizes sizes = self->first_sizes = self->card.sizes;
    self->hardware = (Hardware){&OPENNIC, {sizes.rules, sizes.scopes}, sizes.fids};
    return &self->hardware;
}
