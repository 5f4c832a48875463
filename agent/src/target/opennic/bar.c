#include "target/opennic/bar.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <regex.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAPPED_BYTES = PASS_OPENNIC_BASE + PASS_OPENNIC_SIZE, PATIENCE_MS = 2000 };

typedef struct {
    Bar bar;
    volatile uint32_t *words;
} Mapping;

// The kernel takes the mapping away with the device, as when the card is programmed anew.
static _Thread_local sigjmp_buf *volatile rescue;

static void on_bus_error(int number) {
    if (rescue)
        siglongjmp(*rescue, 1); // NOLINT(bugprone-signal-handler): it only leaves a load or a store
    signal(number, SIG_DFL);
    raise(number);
}

static void copy(Bar *self, volatile uint32_t *to, const volatile uint32_t *from, size_t count) {
    sigjmp_buf here;
    if (sigsetjmp(here, false) == 0) {
        rescue = &here;
        for (size_t i = 0; i < count; i++)
            to[i] = from[i];
    } else {
        self->loss = "it has been removed from the bus";
    }
    rescue = NULL;
}

static void read_words(Bar *self, uint32_t address, uint32_t *words, size_t count) {
    copy(self, words, ((Mapping *)self)->words + address / 4, count);
    if (self->loss)
        memset(words, 0xff, 4 * count);
}

static void write_words(Bar *self, uint32_t address, const uint32_t *words, size_t count) {
    copy(self, ((Mapping *)self)->words + address / 4, words, count);
}

static void unmap(Bar *self) {
    munmap((void *)((Mapping *)self)->words, MAPPED_BYTES);
    close(self->lock);
    free(self);
}

static void *map_file(int file, const char *path, Error *error) {
    struct stat status;
    if (file < 0 || fstat(file, &status) != 0) {
        const char *advice = errno == ENOENT   ? "; `lspci -D -d 10ee:` lists the cards"
                             : errno == EACCES ? "; only root may map a card"
                                               : "";
        error_set(error, "%s: %s%s", path, strerror(errno), advice);
        return MAP_FAILED;
    }
    if (status.st_size < MAPPED_BYTES) {
        error_set(error, "%s has only %jd bytes, so this is no OpenNIC shell", path,
                  (intmax_t)status.st_size);
        return MAP_FAILED;
    }
    void *words = mmap(NULL, MAPPED_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (words == MAP_FAILED)
        error_set(error, "cannot map %s: %s%s", path, strerror(errno),
                  errno == EPERM ? "; kernel lockdown, as under Secure Boot, forbids it" : "");
    return words;
}

Bar *bar_map(const char *path, Error *error) {
    int file = open(path, O_RDWR | O_SYNC | O_CLOEXEC);
    void *words = map_file(file, path, error);
    if (words == MAP_FAILED) {
        if (file >= 0)
            close(file);
        return NULL;
    }
    sigaction(SIGBUS, &(struct sigaction){.sa_handler = on_bus_error, .sa_flags = SA_NODEFER},
              NULL);
    Mapping *self = allocate(1, sizeof *self);
    *self = (Mapping){{read_words, write_words, unmap, PATIENCE_MS, .lock = file}, words};
    return &self->bar;
}

const char *bar_file_of(Arena *arena, const char *device) {
    regex_t form;
    if (regcomp(&form, "^([0-9a-f]{4,8}:)?[0-9a-f]{2}:[0-9a-f]{2}\\.[0-7]$",
                REG_EXTENDED | REG_ICASE | REG_NOSUB) != 0)
        return NULL;
    bool is_address = regexec(&form, device, 0, NULL, 0) == 0;
    regfree(&form);
    if (!is_address)
        return NULL;
    bool has_domain = strchr(device, ':') != strrchr(device, ':');
    char *path =
        formatted(arena, "/sys/bus/pci/devices/%s%s/resource2", has_domain ? "" : "0000:", device);
    for (char *at = path; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return path;
}

Bar *bar_open(const char *device, Error *error) {
    Arena arena = {0};
    const char *file = bar_file_of(&arena, device);
    Bar *bar = file ? bar_map(file, error) : bar_connect(device, error);
    arena_free(&arena);
    return bar;
}
