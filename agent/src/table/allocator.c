#include "table/allocator.h"

#include <stdlib.h>

#include "base/memory.h"

typedef struct {
    Allocator allocator;
    uint32_t first, last;
    uint32_t floor; // none below it is free
    bool taken[];
} SmallestFree;

static bool claim(Allocator *allocator, uint32_t id) {
    SmallestFree *self = (SmallestFree *)allocator;
    if (id < self->first || id > self->last || self->taken[id])
        return false;
    self->taken[id] = true;
    return true;
}

static bool take(Allocator *allocator, uint32_t *id) {
    SmallestFree *self = (SmallestFree *)allocator;
    while (self->floor <= self->last && self->taken[self->floor])
        self->floor++;
    *id = self->floor;
    return claim(allocator, *id);
}

static void release(Allocator *allocator, uint32_t id) {
    SmallestFree *self = (SmallestFree *)allocator;
    self->taken[id] = false;
    if (id < self->floor)
        self->floor = id;
}

static void destroy(Allocator *allocator) {
    free(allocator);
}

Allocator *smallest_free_allocator(uint32_t first, uint32_t last) {
    SmallestFree *self = allocate(1, sizeof *self + last + 1);
    self->allocator = (Allocator){take, claim, release, destroy};
    self->first = self->floor = first;
    self->last = last;
    return &self->allocator;
}
