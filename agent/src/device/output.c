#include "device/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_AT_ONCE = 64 << 10, MOST_KEPT = 1 << 20 };

static int open_beside(const char *stem, const char *ending, int flags) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s%s", stem, ending);
    return open(path, O_RDWR | O_CREAT | O_CLOEXEC | flags, 0600);
}

bool output_open(Output *output, const char *stem, Error *error) {
    *output = (Output){.file = open_beside(stem, ".out", O_APPEND),
                       .bookmark = open_beside(stem, ".read", 0)};
    if (output->file < 0 || output->bookmark < 0)
        return error_set(error, "%s.out: %s", stem, strerror(errno));
    if (pread(output->bookmark, &output->offset, sizeof output->offset, 0) != sizeof output->offset)
        output->offset = 0;
    return true;
}

void output_close(Output *output) {
    close(output->file);
    close(output->bookmark);
}

// Returns how many bytes it has said.
static size_t say_lines(const char *label, const char *text, size_t size, bool to_the_end) {
    size_t at = 0;
    while (at < size) {
        const char *end = memchr(text + at, '\n', size - at);
        if (!end && !to_the_end)
            break;
        size_t length = end ? (size_t)(end - text) - at : size - at;
        say("%s: %.*s", label, (int)length, text + at);
        at += length + (end != NULL);
    }
    return at;
}

void output_relay(Output *output, const char *label, bool has_ended) {
    struct stat status;
    if (fstat(output->file, &status) != 0 || status.st_size == output->offset)
        return;
    if (status.st_size < output->offset)
        output->offset = 0;
    if (status.st_size - output->offset > MOST_AT_ONCE) {
        say("warning: %s wrote too fast: %jd bytes are not shown", label,
            (intmax_t)(status.st_size - output->offset - MOST_AT_ONCE));
        output->offset = status.st_size - MOST_AT_ONCE;
    }
    static char text[MOST_AT_ONCE];
    ssize_t got = pread(output->file, text, sizeof text, output->offset);
    bool is_full = status.st_size > MOST_KEPT;
    if (got > 0)
        output->offset +=
            (off_t)say_lines(label, text, got, has_ended || is_full || got == sizeof text);
    if (is_full && ftruncate(output->file, 0) == 0)
        output->offset = 0;
    if (pwrite(output->bookmark, &output->offset, sizeof output->offset, 0) < 0)
        return; // on a full disk, the next agent repeats some lines
}
