// The card's BAR2, or the simulator's stand-in for it. Nothing else differs between the two.
//
// As on PCI, an access cannot fail: once the card is lost, every word reads as all ones.
#pragma once

#include <pass_registers.h>

#include "base/text.h"

typedef struct Bar Bar;

struct Bar {
    // Of words that follow each other. A write may be held back until the next read.
    void (*read)(Bar *self, uint32_t address, uint32_t *words, size_t count);
    void (*write)(Bar *self, uint32_t address, const uint32_t *words, size_t count);
    void (*close)(Bar *self);
    unsigned patience_ms; // for a command
    int lock;             // a file that stands for the card, for flock
    const char *loss;     // why it is lost, if that is known
};

// `device` is a PCI address, or the path of the simulator's socket. These return NULL after an
// error.
Bar *bar_open(const char *device, Error *error);
Bar *bar_map(const char *path, Error *error);
Bar *bar_connect(const char *path, Error *error);

// The file of a PCI device's BAR2, or NULL if `device` is no such address.
const char *bar_file_of(Arena *arena, const char *device);
