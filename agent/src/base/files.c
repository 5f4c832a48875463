#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sodium.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// Returns 0 or an errno.
static int read_all(int file, size_t expected, size_t most, Bytes *bytes) {
    if (expected > most)
        return EFBIG;
    for (size_t room = 0; bytes->size <= most;) {
        if (bytes->size == room) {
            room = room ? 2 * room : expected + 4096;
            bytes->data = allocated(realloc(bytes->data, room));
        }
        ssize_t got = read(file, bytes->data + bytes->size, room - bytes->size);
        if (got <= 0)
            return got ? errno : 0;
        bytes->size += got;
    }
    return EFBIG;
}

bool read_file(const char *path, size_t most_mib, bool again, Bytes *bytes, Error *error) {
    *bytes = (Bytes){0};
    int file = open(path, O_RDONLY | O_CLOEXEC | (again ? O_NONBLOCK : 0));
    if (file < 0)
        return error_set(error, "%s", strerror(errno));
    struct stat status = {0};
    bool is_fit = fstat(file, &status) == 0 && (!again || S_ISREG(status.st_mode));
    int problem = is_fit ? read_all(file, status.st_size, most_mib << 20, bytes) : EINVAL;
    close(file);
    if (!problem)
        return true;
    free(bytes->data);
    *bytes = (Bytes){0};
    if (problem == EFBIG)
        return error_set(error, "the file is larger than the limit of %zu MiB", most_mib);
    return error_set(error, "%s", is_fit ? strerror(problem) : "this is not a regular file");
}

static bool sync_folder_of(const char *path) {
    char *copy = allocated(strdup(path));
    int folder = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool ok = folder >= 0 && fsync(folder) == 0;
    if (folder >= 0)
        close(folder);
    free(copy);
    return ok;
}

static bool write_all(int file, Bytes bytes) {
    for (size_t done = 0; done < bytes.size;) {
        ssize_t written = write(file, bytes.data + done, bytes.size - done);
        if (written < 0)
            return false;
        done += written;
    }
    return true;
}

bool create_file(const char *path, Bytes bytes, Error *error) {
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0)
        return error_set(error, "%s", strerror(errno));
    bool ok = write_all(file, bytes) && fsync(file) == 0 && sync_folder_of(path);
    if (!ok) {
        error_set(error, "%s", strerror(errno));
        unlink(path);
    }
    close(file);
    return ok;
}

bool move_file(const char *from, const char *to, Error *error) {
    return (rename(from, to) == 0 && sync_folder_of(to)) || error_set(error, "%s", strerror(errno));
}

bool replace_file(const char *path, Bytes bytes, Error *error) {
    Arena arena = {0};
    const char *draft = formatted(&arena, "%s.new", path);
    unlink(draft);
    bool ok = create_file(draft, bytes, error) && move_file(draft, path, error);
    arena_free(&arena);
    return ok;
}

Digest digest_of(const void *data, size_t size) {
    unsigned char hash[crypto_generichash_BYTES];
    Digest digest;
    crypto_generichash(hash, sizeof hash, data, size, NULL, 0);
    sodium_bin2hex(digest.hex, sizeof digest.hex, hash, sizeof hash);
    return digest;
}

Digest digest_of_json(const json_t *value) {
    char *text = allocated(json_dumps(value, JSON_COMPACT | JSON_SORT_KEYS));
    Digest digest = digest_of(text, strlen(text));
    free(text);
    return digest;
}

const char *absolute(Arena *arena, const char *path) {
    char *here = path[0] == '/' ? NULL : getcwd(NULL, 0);
    const char *whole = here ? formatted(arena, "%s/%s", here, path) : path;
    free(here);
    return whole;
}
