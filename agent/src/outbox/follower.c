#include "outbox/follower.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define LOG_NAME "eve.json"

enum { MARK_BYTES = 4096, CLOCK_SLACK_S = 60 };

typedef struct {
    int file; // -1 if there is none
    struct stat status;
} Log;

static json_int_t time_of(const struct stat *status) {
    return status->st_mtim.tv_sec * 1000000000LL + status->st_mtim.tv_nsec;
}

static void close_log(int file) {
    if (file >= 0)
        close(file);
}

// The engine's user may own the folder, so nothing in it but a plain file is read.
static Log open_log(const char *folder, const char *name) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    Log log = {.file = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)};
    if (log.file >= 0 && fstat(log.file, &log.status) == 0 && S_ISREG(log.status.st_mode))
        return log;
    close_log(log.file);
    return (Log){.file = -1};
}

static Digest mark_at(int file, json_int_t offset) {
    char bytes[MARK_BYTES];
    ssize_t size = MIN(offset, MARK_BYTES);
    return pread(file, bytes, size, offset - size) == size ? digest_of(bytes, size) : (Digest){0};
}

static bool has_position(int file, const Position *position) {
    return file >= 0 && position->offset > 0 &&
           equal(mark_at(file, position->offset).hex, position->mark.hex);
}

// A file from the future was written before the clock stepped back, and so is an earlier one.
static bool is_later_text(const Log *log, const Position *position) {
    char first = 0;
    return time_of(&log->status) > position->written &&
           log->status.st_mtim.tv_sec <= time(NULL) + CLOCK_SLACK_S &&
           pread(log->file, &first, 1, 0) == 1 && first == '{';
}

// Of eve.json and its rotations, the oldest that has the position, or else that follows it.
static Log search(const Follower *follower, bool wants_later) {
    Log best = {.file = -1};
    DIR *folder = opendir(follower->folder);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        if (strncmp(entry->d_name, LOG_NAME, strlen(LOG_NAME)) != 0)
            continue;
        Log log = open_log(follower->folder, entry->d_name);
        bool has = has_position(log.file, &follower->position);
        bool is_fit =
            wants_later ? log.file >= 0 && !has && is_later_text(&log, &follower->position) : has;
        bool is_best = is_fit && (best.file < 0 || time_of(&log.status) < time_of(&best.status));
        close_log(is_best ? best.file : log.file);
        best = is_best ? log : best;
    }
    if (folder)
        closedir(folder);
    return best;
}

static bool read_lines(int file, Position from, Reading *reading) {
    struct stat status;
    if (fstat(file, &status) != 0 || status.st_size <= from.offset)
        return false;
    size_t room = MIN(status.st_size - from.offset, MOST_LINE_BYTES);
    char *bytes = buffer_room(&reading->lines, room);
    ssize_t got = pread(file, bytes, room, from.offset);
    const char *last = got > 0 ? memrchr(bytes, '\n', got) : NULL;
    if (!last && got < MOST_LINE_BYTES)
        return false;
    size_t size = last ? last + 1 - bytes : got;
    reading->next = (Position){from.offset + (json_int_t)size, .written = time_of(&status),
                               .is_within_line = !last};
    reading->next.mark = mark_at(file, reading->next.offset);
    reading->lines.size = last ? size : 0;
    reading->skipped += !last && !from.is_within_line;
    if (last && from.is_within_line)
        buffer_take(&reading->lines, (char *)memchr(bytes, '\n', size) + 1 - bytes);
    // It may have been truncated meanwhile.
    return *reading->next.mark.hex && (from.offset == 0 || has_position(file, &from));
}

bool follower_read(Follower *follower, Reading *reading) {
    const Position *position = &follower->position;
    *reading = (Reading){0};
    // The engine has left a file for good once it has written to the next, so that is looked at
    // first.
    Log current = open_log(follower->folder, LOG_NAME);
    bool is_current = has_position(current.file, position);
    if (is_current || !has_position(follower->file, position)) {
        close_log(follower->file);
        follower->file = is_current         ? current.file
                         : position->offset ? search(follower, false).file
                                            : -1;
    }
    Log next = is_current ? (Log){.file = -1} : search(follower, true);
    if (!is_current && next.file < 0 && current.status.st_size > 0)
        next = current;
    else if (!is_current)
        close_log(current.file);

    bool has_news = follower->file >= 0 && read_lines(follower->file, *position, reading);
    if (!has_news && next.file >= 0) {
        struct stat old = {0};
        buffer_free(&reading->lines);
        reading->skipped = fstat(follower->file, &old) == 0 && old.st_size > position->offset &&
                           !position->is_within_line;
        has_news = read_lines(next.file, (Position){0}, reading);
    }
    close_log(next.file);
    if (!has_news)
        buffer_free(&reading->lines);
    return has_news;
}

Position follower_end(const char *folder) {
    Log log = open_log(folder, LOG_NAME);
    struct timespec now;
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    Position end = {log.status.st_size, .written = time_of(&(struct stat){.st_mtim = now})};
    if (log.file >= 0)
        end.mark = mark_at(log.file, end.offset);
    close_log(log.file);
    return end;
}

void follower_close(Follower *follower) {
    close_log(follower->file);
    follower->file = -1;
}

json_t *position_json(const Position *position) {
    return json_pack("{sI ss sI sb}", "offset", position->offset, "mark", position->mark.hex,
                     "written", position->written, "withinLine", position->is_within_line);
}

Position position_of(const json_t *json) {
    Position position = {number_at(json, "offset"), .written = number_at(json, "written"),
                         .is_within_line = json_is_true(json_object_get(json, "withinLine"))};
    snprintf(position.mark.hex, sizeof position.mark.hex, "%s", text_at(json, "mark"));
    return position;
}
