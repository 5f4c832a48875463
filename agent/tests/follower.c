#include "outbox/follower.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "tests.h"

// The engine's side, with a clock of its own, so that no two writes have the same time.
typedef struct {
    Arena arena;
    char folder[32];
    int file;
    unsigned lines, rotations;
    long long clock_ms;
    const char *unfinished; // the rest of the last line
    Buffer written;
} Writer;

static const char *path_of(Writer *writer, const char *name) {
    return formatted(&writer->arena, "%s/%s", writer->folder, name);
}

static void stamp(Writer *writer, int file) {
    writer->clock_ms++;
    struct timespec time = {writer->clock_ms / 1000, writer->clock_ms % 1000 * 1000000};
    assert_int_equal(futimens(file, (struct timespec[]){time, time}), 0);
}

static void append(Writer *writer, const char *text, size_t size) {
    assert_int_equal(write(writer->file, text, size), size);
    buffer_add(&writer->written, text, size);
    stamp(writer, writer->file);
}

static void finish_line(Writer *writer) {
    if (*writer->unfinished)
        append(writer, writer->unfinished, strlen(writer->unfinished));
    writer->unfinished = "";
}

static void write_line(Writer *writer) {
    finish_line(writer);
    const char *line =
        formatted(&writer->arena, "{\"n\":%*u}\n", (int)below(3000), writer->lines++);
    size_t size = below(4) ? strlen(line) : 1 + below(strlen(line));
    append(writer, line, size);
    writer->unfinished = line + size;
}

static void reopen(Writer *writer) {
    writer->file = open(path_of(writer, "eve.json"), O_WRONLY | O_APPEND | O_CREAT, 0600);
    assert_true(writer->file >= 0);
}

static const char *rotated_path(Writer *writer) {
    return path_of(writer, formatted(&writer->arena, "eve.json.%u", writer->rotations++));
}

// The engine writes on to the old file until it is told.
static void rename_log(Writer *writer) {
    assert_int_equal(rename(path_of(writer, "eve.json"), rotated_path(writer)), 0);
    if (below(2))
        write_line(writer);
    finish_line(writer);
    close(writer->file);
    reopen(writer);
}

static void copy_and_truncate(Writer *writer) {
    Bytes bytes;
    Error error;
    finish_line(writer);
    assert_true(read_file(path_of(writer, "eve.json"), 1, true, &bytes, &error));
    int copy = open(rotated_path(writer), O_WRONLY | O_CREAT, 0600);
    assert_int_equal(write(copy, bytes.data, bytes.size), bytes.size);
    stamp(writer, copy);
    close(copy);
    free(bytes.data);
    assert_int_equal(ftruncate(writer->file, 0), 0);
}

// A reading that is not kept stands for a transaction that has failed.
static bool read_once(Follower *follower, Buffer *all, bool keeps) {
    Reading reading;
    if (!follower_read(follower, &reading))
        return false;
    assert_int_equal(reading.skipped, 0);
    if (keeps) {
        buffer_add(all, reading.lines.data, reading.lines.size);
        json_t *saved = position_json(&reading.next);
        follower->position = position_of(saved);
        json_decref(saved);
    }
    buffer_free(&reading.lines);
    return true;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

TEST(every_line_is_read_once_whatever_the_rotations_and_restarts) {
    for (unsigned seed = 0; seed < seeds(); seed++) {
        seed_with(seed);
        Writer writer = {.folder = "/tmp/pass-log-XXXXXX",
                         .clock_ms = 1000 * (time(NULL) + 2),
                         .unfinished = ""};
        assert_non_null(mkdtemp(writer.folder));
        Follower follower = {writer.folder, follower_end(writer.folder), -1};
        Buffer all = {0};
        reopen(&writer);
        write_line(&writer);
        for (unsigned step = 0; step < 40; step++) {
            unsigned roll = below(12);
            if (roll < 5)
                write_line(&writer);
            else if (roll < 9)
                read_once(&follower, &all, below(4));
            else if (roll == 9)
                follower_close(&follower);
            else
                (roll == 10 ? rename_log : copy_and_truncate)(&writer);
        }
        finish_line(&writer);
        while (read_once(&follower, &all, true) && all.size <= writer.written.size) {
        }
        if (all.size != writer.written.size || memcmp(all.data, writer.written.data, all.size) != 0)
            fail_msg("seed %u: read %zu bytes of %zu", seed, all.size, writer.written.size);
        follower_close(&follower);
        close(writer.file);
        nftw(writer.folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
        buffer_free(&all);
        buffer_free(&writer.written);
        arena_free(&writer.arena);
    }
}

int test_follower(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_line_is_read_once_whatever_the_rotations_and_restarts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
