#include "base/buffer.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

char *buffer_room(Buffer *buffer, size_t size) {
    if (buffer->block && buffer->data - buffer->block + buffer->size + size <= buffer->capacity)
        return buffer->data + buffer->size;
    size_t capacity = 2 * buffer->size + size + 1;
    char *block = allocated(malloc(capacity));
    if (buffer->size)
        memcpy(block, buffer->data, buffer->size);
    free(buffer->block);
    *buffer = (Buffer){block, buffer->size, block, capacity};
    return block + buffer->size;
}

void buffer_add(Buffer *buffer, const void *bytes, size_t size) {
    memcpy(buffer_room(buffer, size), bytes, size);
    buffer->size += size;
}

void buffer_take(Buffer *buffer, size_t size) {
    buffer->size -= size;
    buffer->data = buffer->size ? buffer->data + size : buffer->block;
}

void buffer_free(Buffer *buffer) {
    free(buffer->block);
    *buffer = (Buffer){0};
}
