// Whole files, and digests of them.
#pragma once

#include "base/text.h"

typedef struct {
    char *data; // from malloc
    size_t size;
} Bytes;

typedef struct {
    char hex[65];
} Digest;

// Pipes are read too, unless it is to be read `again`: then it must be a regular file.
bool read_file(const char *path, size_t most_mib, bool again, Bytes *bytes, Error *error);

// Writes a private file, whole or not at all, and returns once it is on the disk.
bool replace_file(const char *path, Bytes bytes, Error *error);
// The same for a file that must not exist yet. A crash may leave a part of it.
bool create_file(const char *path, Bytes bytes, Error *error);
// Renames, and returns once that is on the disk.
bool move_file(const char *from, const char *to, Error *error);

// The same path from any working folder. Links are kept, so that they may change later.
const char *absolute(Arena *arena, const char *path);

Digest digest_of(const void *data, size_t size);
Digest digest_of_json(const json_t *value);
