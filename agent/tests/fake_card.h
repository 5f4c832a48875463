// The plugin's registers and commands, as protocol/opennic.md has them, behind the driver's seam.
#pragma once

#include <pass_contract.h>

#include "target/opennic/banks.h"

enum { FAKE_SLOTS = 32, FAKE_FIDS = 64 };

typedef struct {
    uint32_t words[PASS_OPENNIC_SIZE / 4];
    Slot banks[2][SHELVES][FAKE_SLOTS];
    bool running;
    uint64_t packets[FAKE_FIDS + 1][PASS_BMV2_OUTCOMES];
    uint32_t shell_drops;

    unsigned commands[PASS_COMMAND_READ_UNMATCHED + 1]; // how many of each it has obeyed
    unsigned busy_polls;                                // that are left
    bool is_stalled, is_gone, forgets_rows;
    unsigned reboots_after; // so many commands, unless it is zero
} FakeCard;

extern FakeCard fake;

#define FAKE(name) fake.words[PASS_REG_##name / 4]

void fake_power_on(void);
Bar *fake_open(const char *device, Error *error);
