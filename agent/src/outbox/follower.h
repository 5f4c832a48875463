// Reads the whole lines of eve.json, each once, across rotations and restarts.
//
// A file is known by its last bytes that were read, and not by its name or inode. So it is found
// again when it has been renamed, or copied and truncated.
#pragma once

#include "base/buffer.h"
#include "base/files.h"

enum { MOST_LINE_BYTES = 1 << 20 };

typedef struct {
    json_int_t offset;
    Digest mark;         // of the bytes just before the offset
    json_int_t written;  // when the file last was, in nanoseconds
    bool is_within_line; // which is too long, and is being skipped
} Position;

typedef struct {
    const char *folder;
    Position position;
    int file; // -1 while none is open
} Follower;

// What is new, and where that ends.
typedef struct {
    Buffer lines;
    size_t skipped; // lines that were too long, or never ended
    Position next;
} Reading;

// The position at the end of what is there now.
Position follower_end(const char *folder);
// Reads from `position`, which the caller moves to `next` once it has kept the lines. False if
// there is nothing new.
bool follower_read(Follower *follower, Reading *reading);
void follower_close(Follower *follower);

json_t *position_json(const Position *position);
Position position_of(const json_t *json);
