// Allocation. Running out of memory ends the agent: the engine goes on, and the next adopts it.
#pragma once

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

// Returns `pointer`, which an allocation gave.
__attribute__((returns_nonnull)) void *allocated(void *pointer);
// Zeroed.
__attribute__((returns_nonnull)) void *allocate(size_t count, size_t size);

// Owns many allocations that end together. A zeroed one is empty.
typedef struct {
    struct Block *blocks;
    size_t used;  // of the newest block
    size_t total; // of all blocks
} Arena;

// Zeroed.
__attribute__((returns_nonnull)) void *arena_take(Arena *arena, size_t size);
char *arena_copy(Arena *arena, const char *text, size_t length);
void arena_free(Arena *arena);

// A list that grows in an arena. A zeroed one is empty, and a copy is only to be read.
#define LIST(Item)                                                                                 \
    struct {                                                                                       \
        Item *items; /* NOLINT(bugprone-macro-parentheses): a type */                              \
        size_t count, capacity;                                                                    \
    }

#define PUSH(arena, list, item)                                                                    \
    ((list).items = list_with_room(arena, (list).items, (list).count, &(list).capacity,            \
                                   sizeof *(list).items),                                          \
     (list).items[(list).count] = (item), (list).count++)

#define EACH(each, list)                                                                           \
    for (__typeof__(*(list).items) *(each) = (list).items;                                         \
         (each) && (each) < (list).items + (list).count; (each)++)

__attribute__((returns_nonnull)) void *list_with_room(Arena *arena, void *items, size_t count,
                                                      size_t *capacity, size_t size);
