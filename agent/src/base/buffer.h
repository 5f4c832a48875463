// Bytes that are added at one end and taken from the other.
#pragma once

#include <stddef.h>

// A zeroed one is empty.
typedef struct {
    char *data; // the first that has not been taken
    size_t size;
    char *block;
    size_t capacity;
} Buffer;

// Where `size` more can be written. The caller then raises `buffer->size`.
__attribute__((returns_nonnull)) char *buffer_room(Buffer *buffer, size_t size);
void buffer_add(Buffer *buffer, const void *bytes, size_t size);
void buffer_take(Buffer *buffer, size_t size);
void buffer_free(Buffer *buffer);
