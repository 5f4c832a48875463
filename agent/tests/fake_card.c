#include "fake_card.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests.h"

FakeCard fake;

void fake_power_on(void) {
    fake = (FakeCard){.busy_polls = 3};
    FAKE(CARD_ID) = PASS_OPENNIC_MAGIC;
    FAKE(CARD_VERSION) = PASS_OPENNIC_VERSION;
    FAKE(CARD_RULES) = FAKE(CARD_SCOPES) = FAKE_SLOTS;
    FAKE(CARD_FIDS) = FAKE_FIDS;
}

static void move_slot(Shelf shelf, bool writes) {
    uint32_t *staged = shelf == SHELF_RULES ? &FAKE(RULE_EXISTS) : &FAKE(SCOPE_TENANT);
    size_t size = 4 * (shelf == SHELF_RULES ? RULE_WORDS : SCOPE_WORDS);
    assert_in_range(FAKE(REQUEST_SLOT), 0, FAKE_SLOTS - 1);
    bool bank = !writes && FAKE(REQUEST_READS_RUNNING) ? fake.running : !fake.running;
    uint32_t *stored = fake.banks[bank][shelf][FAKE(REQUEST_SLOT)].words;
    if (!(writes && fake.forgets_rows))
        memcpy(writes ? stored : staged, writes ? staged : stored, size);
}

static void load_count(void) {
    assert_in_range(FAKE(REQUEST_SLOT), 0, FAKE_FIDS);
    uint64_t counts[2] = {0};
    for (uint32_t i = 0; i < PASS_BMV2_OUTCOMES; i++)
        if (FAKE(REQUEST_OUTCOME) == i || FAKE(REQUEST_OUTCOME) == PASS_OPENNIC_ANY_OUTCOME)
            counts[0] += fake.packets[FAKE(REQUEST_SLOT)][i];
    counts[1] = 100 * counts[0];
    memcpy(&FAKE(COUNT_PACKETS), counts, sizeof counts);
}

static void obey(enum pass_command command) {
    fake.commands[command]++;
    fake.busy_polls = below(3);
    if (command == PASS_COMMAND_RESET) {
        memset(fake.banks, 0, sizeof fake.banks);
        memset(fake.packets, 0, sizeof fake.packets);
        memset(&FAKE(RUNNING_EPOCH), 0, sizeof(Heading));
    } else if (command == PASS_COMMAND_FLIP) {
        fake.running = !fake.running;
        memcpy(&FAKE(RUNNING_EPOCH), &FAKE(NEXT_EPOCH), sizeof(Heading));
    } else if (command == PASS_COMMAND_READ_OUTCOME) {
        load_count();
    } else {
        assert_int_not_equal(command, PASS_COMMAND_READ_UNMATCHED);
        move_slot(command == PASS_COMMAND_READ_RULE || command == PASS_COMMAND_WRITE_RULE
                      ? SHELF_RULES
                      : SHELF_SCOPES,
                  command == PASS_COMMAND_WRITE_RULE || command == PASS_COMMAND_WRITE_SCOPE);
    }
    if (fake.reboots_after && --fake.reboots_after == 0)
        fake_power_on();
}

static uint32_t word_at(uint32_t address) {
    if (fake.is_gone)
        return UINT32_MAX;
    if (address < PASS_OPENNIC_BASE)
        return address == PASS_OPENNIC_SHELL_INSIDE_DROPS ? fake.shell_drops : 0;
    if (address != PASS_OPENNIC_BASE + PASS_REG_CARD_BUSY)
        return fake.words[(address - PASS_OPENNIC_BASE) / 4];
    fake.busy_polls -= fake.busy_polls > 0;
    return fake.is_stalled || fake.busy_polls;
}

static void read_words(Bar *self, uint32_t address, uint32_t *words, size_t count) {
    (void)self;
    for (uint32_t i = 0; i < count; i++)
        words[i] = word_at(address + 4 * i);
}

static void write_words(Bar *self, uint32_t address, const uint32_t *words, size_t count) {
    (void)self;
    if (fake.is_gone || fake.is_stalled || fake.busy_polls)
        return;
    assert_true(address >= PASS_OPENNIC_BASE + PASS_REG_SETTINGS_SCRATCH);
    memcpy(&fake.words[(address - PASS_OPENNIC_BASE) / 4], words, 4 * count);
    if (address == PASS_OPENNIC_BASE + PASS_REG_REQUEST_COMMAND)
        obey(*words);
}

static void close_bar(Bar *self) {
    close(self->lock);
    free(self);
}

Bar *fake_open(const char *device, Error *error) {
    (void)device, (void)error;
    static char lock[32];
    if (!*lock)
        snprintf(lock, sizeof lock, "/proc/self/fd/%d", memfd_create("card", 0));
    Bar *self = allocate(1, sizeof *self);
    *self = (Bar){read_words, write_words, close_bar, fake.is_stalled ? 5 : 60000,
                  .lock = open(lock, O_RDONLY)};
    return self;
}
