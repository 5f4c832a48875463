#include "device/backup.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/buffer.h"
#include "device/state.h"
#include "update/store.h"
#include "uplink/identity.h"

#define MARK "pass-agent backup "

enum { FORMAT = 1, MOST_MIB = 2048 };

typedef struct {
    Bytes identity, store; // the first is empty if the device has none
} Parts;

static bool exists(const char *path) {
    return access(path, F_OK) == 0 || errno != ENOENT;
}

static bool add_identity(const char *path, Buffer *body, Error *error) {
    json_t *record = identity_read(path, error);
    if (json_object_size(record)) {
        char *text = allocated(json_dumps(record, JSON_COMPACT));
        buffer_add(body, text, strlen(text));
        free(text);
    }
    buffer_add(body, "\n", 1);
    bool ok = record != NULL;
    json_decref(record);
    return ok;
}

static bool add_store(const char *path, Buffer *body, Error *error) {
    if (!exists(path))
        return error_set(error, "there is no %s (see --state)", path);
    Store *store = store_open(path, error);
    bool ok = store && database_check(store, error) && database_copy(store, body, error);
    store_close(store);
    return ok;
}

bool backup_write(const char *state, const char *file, Error *error) {
    Arena arena = {0};
    Buffer body = {0}, whole = {0};
    bool ok = add_identity(formatted(&arena, "%s/" IDENTITY_FILE, state), &body, error) &&
              add_store(formatted(&arena, "%s/" STORE_FILE, state), &body, error);
    if (ok) {
        const char *head =
            formatted(&arena, MARK "%d %s\n", FORMAT, digest_of(body.data, body.size).hex);
        buffer_add(&whole, head, strlen(head));
        buffer_add(&whole, body.data, body.size);
        ok = create_file(file, (Bytes){whole.data, whole.size}, error) ||
             error_set(error, "cannot write %s: %s", file, error->text);
    }
    buffer_free(&body);
    buffer_free(&whole);
    arena_free(&arena);
    return ok;
}

// Takes the first line off `rest`, without its end.
static bool take_line(Bytes *rest, Bytes *line) {
    char *end = memchr(rest->data, '\n', rest->size);
    if (!end)
        return false;
    *end = 0;
    *line = (Bytes){rest->data, end - rest->data};
    *rest = (Bytes){end + 1, rest->size - line->size - 1};
    return true;
}

static bool split(Bytes rest, Parts *parts, Error *error) {
    Bytes head;
    if (!take_line(&rest, &head) || strncmp(head.data, MARK, strlen(MARK)) != 0)
        return error_set(error, "this is no backup of pass-agent");
    char *digest;
    long format = strtol(head.data + strlen(MARK), &digest, 10);
    if (format > FORMAT)
        return error_set(error, "it has format %ld, from a newer pass-agent; restore it with that",
                         format);
    if (*digest != ' ' || !equal(digest + 1, digest_of(rest.data, rest.size).hex) ||
        !take_line(&rest, &parts->identity))
        return error_set(error, "it is damaged or cut short");
    parts->store = rest;
    return true;
}

static bool is_vacant(Arena *arena, const char *state, Error *error) {
    static const char *const names[] = {STORE_FILE, STORE_FILE "-wal", IDENTITY_FILE};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *path = formatted(arena, "%s/%s", state, names[i]);
        if (exists(path))
            return error_set(error, "a restore replaces nothing, so move %s away first", path);
    }
    return true;
}

static bool is_usable_store(const char *path, Error *error) {
    Store *store = store_open(path, error);
    Tables tables = {0};
    bool ok = store && store_load(store, &tables, error);
    tables_free(&tables);
    store_close(store);
    return ok;
}

static bool is_usable_identity(const char *path, Error *error) {
    json_t *record = identity_read(path, error);
    bool ok = record != NULL;
    json_decref(record);
    return ok;
}

// The tables come last, and by a rename, so that no agent starts on a part of the backup.
static bool put_in_place(Arena *arena, const char *state, Parts parts, Error *error) {
    const char *identity = formatted(arena, "%s/" IDENTITY_FILE, state);
    const char *store = formatted(arena, "%s/" STORE_FILE, state);
    const char *draft = formatted(arena, "%s/restored.db", state);
    bool ok = replace_file(draft, parts.store, error) && is_usable_store(draft, error) &&
              (!parts.identity.size || (replace_file(identity, parts.identity, error) &&
                                        is_usable_identity(identity, error))) &&
              move_file(draft, store, error);
    if (!ok) {
        unlink(identity);
        unlink(draft);
        unlink(formatted(arena, "%s-wal", draft));
        unlink(formatted(arena, "%s-shm", draft));
    }
    return ok;
}

bool backup_restore(const char *state, const char *file, Error *error) {
    Arena arena = {0};
    Bytes whole;
    Parts parts = {0};
    State folder = {.folder = -1};
    bool ok = read_file(file, MOST_MIB, false, &whole, error) && split(whole, &parts, error) &&
              state_open(&arena, state, &folder, error) && is_vacant(&arena, state, error) &&
              put_in_place(&arena, state, parts, error);
    if (!ok)
        error_set(error, "cannot restore %s: %s", file, error->text);
    state_close(&folder);
    free(whole.data);
    arena_free(&arena);
    return ok;
}
