// Hands out fids and tenant ids. A target that cares where entries lie can bring its own.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct Allocator Allocator;

struct Allocator {
    // False if none is free.
    bool (*take)(Allocator *self, uint32_t *id);
    // Takes this one, as when a stored table is restored. False if it is taken or out of range.
    bool (*claim)(Allocator *self, uint32_t id);
    void (*release)(Allocator *self, uint32_t id);
    void (*destroy)(Allocator *self);
};

// Always gives the smallest free id from `first` to `last`, which keeps tables dense.
Allocator *smallest_free_allocator(uint32_t first, uint32_t last);
