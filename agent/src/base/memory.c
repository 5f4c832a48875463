#include "base/memory.h"

#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_BYTES = 64 << 10 };

struct Block {
    struct Block *next;
    size_t size;
    alignas(max_align_t) char bytes[];
};

void *allocated(void *pointer) {
    if (!pointer) {
        fputs("error: out of memory\n", stderr);
        _Exit(EXIT_FAILURE);
    }
    return pointer;
}

void *allocate(size_t count, size_t size) {
    return allocated(calloc(count ? count : 1, size));
}

void *arena_take(Arena *arena, size_t size) {
    size = (size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (!arena->blocks || size > arena->blocks->size - arena->used) {
        size_t room = size > BLOCK_BYTES ? size : BLOCK_BYTES;
        struct Block *block = allocate(1, sizeof *block + room);
        block->next = arena->blocks;
        block->size = room;
        *arena = (Arena){.blocks = block, .total = arena->total + room};
    }
    arena->used += size;
    return arena->blocks->bytes + arena->used - size;
}

char *arena_copy(Arena *arena, const char *text, size_t length) {
    return memcpy(arena_take(arena, length + 1), text, length);
}

void arena_free(Arena *arena) {
    while (arena->blocks) {
        struct Block *next = arena->blocks->next;
        free(arena->blocks);
        arena->blocks = next;
    }
}

void *list_with_room(Arena *arena, void *items, size_t count, size_t *capacity, size_t size) {
    if (items && count < *capacity)
        return items;
    *capacity = count ? 2 * count : 1;
    void *larger = arena_take(arena, *capacity * size);
    return items ? memcpy(larger, items, count * size) : larger;
}
