// The simulator's socket, as protocol/opennic.md has it.
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "target/opennic/bar.h"

enum { READ, WRITE };
// A reset takes a million cycles, which are minutes of simulation.
enum { ANSWER_PATIENCE_S = 900, COMMAND_PATIENCE_MS = 900000, MOST_UNSENT = 256 };

typedef struct {
    uint32_t kind, address, value;
} Request;

typedef struct {
    Bar bar;
    int socket;
    Request unsent[MOST_UNSENT];
    size_t count;
} Simulator;

static void transfer(Simulator *self, bool sends, void *bytes, size_t size) {
    for (char *at = bytes; size > 0 && !self->bar.loss;) {
        ssize_t done = TEMP_FAILURE_RETRY(sends ? send(self->socket, at, size, MSG_NOSIGNAL)
                                                : recv(self->socket, at, size, 0));
        if (done <= 0) {
            self->bar.loss = done < 0 && errno == EAGAIN ? "the simulator does not answer"
                                                         : "the simulator went away";
            return;
        }
        at += done;
        size -= done;
    }
}

static void flush(Simulator *self) {
    transfer(self, true, self->unsent, self->count * sizeof(Request));
    self->count = 0;
}

static void request(Simulator *self, uint32_t kind, uint32_t address, uint32_t value) {
    if (self->count == MOST_UNSENT)
        flush(self);
    self->unsent[self->count++] = (Request){htole32(kind), htole32(address), htole32(value)};
}

static void read_words(Bar *bar, uint32_t address, uint32_t *words, size_t count) {
    Simulator *self = (Simulator *)bar;
    for (uint32_t i = 0; i < count; i++)
        request(self, READ, address + 4 * i, 0);
    flush(self);
    transfer(self, false, words, 4 * count);
    for (size_t i = 0; i < count; i++)
        words[i] = bar->loss ? UINT32_MAX : le32toh(words[i]);
}

static void write_words(Bar *bar, uint32_t address, const uint32_t *words, size_t count) {
    for (uint32_t i = 0; i < count; i++)
        request((Simulator *)bar, WRITE, address + 4 * i, words[i]);
}

static void hang_up(Bar *bar) {
    Simulator *self = (Simulator *)bar;
    if (self->socket >= 0)
        close(self->socket);
    if (bar->lock >= 0)
        close(bar->lock);
    free(self);
}

static bool reach(Simulator *self, const char *path, Error *error) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (strlen(path) >= sizeof address.sun_path)
        return error_set(error, "a socket's path has at most %zu bytes",
                         sizeof address.sun_path - 1);
    memcpy(address.sun_path, path, strlen(path));
    struct timeval patience = {.tv_sec = ANSWER_PATIENCE_S};
    setsockopt(self->socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(self->socket, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    if (TEMP_FAILURE_RETRY(connect(self->socket, (struct sockaddr *)&address, sizeof address)) != 0)
        return error_set(
            error,
            "this is no PCI address such as 0000:3b:00.0, and no simulator listens there: %s",
            strerror(errno));

    // A socket cannot be opened, and so not be locked.
    char lock[sizeof address.sun_path + 8];
    snprintf(lock, sizeof lock, "%s.lock", path);
    self->bar.lock = open(lock, O_RDONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
    return self->bar.lock >= 0 || error_set(error, "%s: %s", lock, strerror(errno));
}

Bar *bar_connect(const char *path, Error *error) {
    Simulator *self = allocate(1, sizeof *self);
    self->bar = (Bar){read_words, write_words, hang_up, COMMAND_PATIENCE_MS, .lock = -1};
    self->socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (reach(self, path, error))
        return &self->bar;
    hang_up(&self->bar);
    return NULL;
}
