#include "update/rule_sets.h"

#include <dirent.h>
#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

enum {
    MOST_FILE_MIB = 256,
    MOST_SET_MIB = 1024,
    MOST_REJECTS_SHOWN = 20,
    COMPILE_PATIENCE_S = 3600
};
// A file that is younger could be written again without a change in its times.
enum { SETTLED_AFTER_S = 3 };

// Hidden files are left out: editors and macOS keep their own beside each real one.
static int is_rule_file(const struct dirent *entry) {
    const char *name = entry->d_name;
    return name[0] != '.' && (ends_with(name, ".rules") || ends_with(name, ".rules.gz") ||
                              ends_with(name, ".rules.xz"));
}

static bool list_folder(Arena *arena, const char *path, Texts *files, Error *error) {
    struct dirent **entries;
    int count = scandir(path, &entries, is_rule_file, alphasort);
    if (count < 0)
        return error_set(error, "%s: %s", path, strerror(errno));
    for (int i = 0; i < count; i++) {
        PUSH(arena, *files, formatted(arena, "%s/%s", path, entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
    return count > 0 || error_set(error, "%s: this folder has no .rules file", path);
}

static bool list_matches(Arena *arena, const char *pattern, Texts *files, Error *error) {
    glob_t found = {0};
    bool ok = glob(pattern, 0, NULL, &found) == 0;
    for (size_t i = 0; i < found.gl_pathc; i++)
        PUSH(arena, *files, formatted(arena, "%s", found.gl_pathv[i]));
    globfree(&found);
    return ok || error_set(error, "%s: no file matches", pattern);
}

static bool list(Arena *arena, const char *path, Texts *files, Error *error) {
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists && S_ISDIR(status.st_mode))
        return list_folder(arena, path, files, error);
    if (!exists && strchr(path, '*'))
        return list_matches(arena, path, files, error);
    PUSH(arena, *files, path);
    return true;
}

static bool gather_file(Store *store, json_t *seen, const char *path, size_t *total, Digest *digest,
                        Error *error) {
    struct stat status;
    if (stat(path, &status) != 0)
        return error_set(error, "%s", strerror(errno));
    *total += status.st_size;
    if (*total > (size_t)MOST_SET_MIB << 20)
        return error_set(error, "with this file the rule set is over the limit of %d MiB",
                         MOST_SET_MIB);

    char stamp[128];
    snprintf(stamp, sizeof stamp, "%ju %ju %jd %jd.%ld", (uintmax_t)status.st_dev,
             (uintmax_t)status.st_ino, (intmax_t)status.st_size, (intmax_t)status.st_ctim.tv_sec,
             status.st_ctim.tv_nsec);
    const json_t *known = json_object_get(seen, path);
    snprintf(digest->hex, sizeof digest->hex, "%s", text_at(known, "digest"));
    if (equal(text_at(known, "stamp"), stamp) && store_has(store, digest->hex))
        return true;

    bool is_settled = time(NULL) - status.st_ctim.tv_sec >= SETTLED_AFTER_S;
    Bytes bytes;
    bool ok = read_file(path, MOST_FILE_MIB, true, &bytes, error) &&
              store_put(store, bytes, digest, error);
    free(bytes.data);
    if (ok && is_settled)
        json_object_set_new_nocheck(seen, path,
                                    json_pack("{ss ss}", "stamp", stamp, "digest", digest->hex));
    return ok;
}

// Takes `manifest`.
static bool put_manifest(Store *store, json_t *manifest, Digest *digest, Error *error) {
    char *text = allocated(json_dumps(manifest, JSON_COMPACT));
    bool ok = store_put(store, (Bytes){text, strlen(text)}, digest, error);
    free(text);
    json_decref(manifest);
    return ok;
}

bool dataset_gather(Store *store, json_t *seen, const char *type, const char *path, Digest *digest,
                    Error *error) {
    size_t total = 0;
    if (!gather_file(store, seen, path, &total, digest, error))
        return error_set(error, "%s: %s", path, error->text);
    return put_manifest(
        store, json_pack("[{ss ss sb}]", "name", type, "digest", digest->hex, "isDataset", true),
        digest, error);
}

bool rule_set_gather(Store *store, json_t *seen, const Texts *paths, Digest *digest, Error *error) {
    Arena arena = {0};
    Texts files = {0};
    bool ok = true;
    EACH (path, *paths)
        ok = ok && list(&arena, *path, &files, error);

    json_t *manifest = json_array();
    size_t total = 0;
    for (size_t i = 0; ok && i < files.count; i++) {
        const char *path = files.items[i];
        ok = gather_file(store, seen, path, &total, digest, error) ||
             error_set(error, "%s: %s", path, error->text);
        // The name counts too: it is the category of its rules.
        if (ok)
            json_array_append_new(manifest,
                                  json_pack("{so ss}", "name", json_formatted("%s", basename(path)),
                                            "digest", digest->hex));
    }
    ok = ok && put_manifest(store, json_incref(manifest), digest, error);
    json_decref(manifest);
    arena_free(&arena);
    return ok;
}

static void note_rejects(const char *name, const json_t *reply, json_t *warnings) {
    const json_t *rejected = json_object_get(reply, "rejected");
    size_t count = json_array_size(rejected);
    for (size_t i = 0; i < count && i < MOST_REJECTS_SHOWN; i++)
        json_array_append(warnings, json_array_get(rejected, i));
    if (count || number_at(reply, "loaded") == 0)
        json_array_append_new(
            warnings,
            json_formatted("rule set %s: %lld rules loaded, %zu rejected%s", name,
                           number_at(reply, "loaded"), count,
                           count > MOST_REJECTS_SHOWN ? " (pass-engine -T lists them all)" : ""));
}

const char *set_noun(const char *name) {
    return is_dataset(name) ? "dataset" : "rule set";
}

// A dataset's one file is named for its type.
static json_t *request_for(const char *name, const char *digest, json_t *files, bool strict) {
    const json_t *first = json_array_get(files, 0);
    if (is_dataset(name))
        return json_pack("{ss ss ss sI}", "op", "dataset", "digest", digest, "type",
                         text_at(first, "name"), "size", number_at(first, "size"));
    return json_pack("{ss ss sO sb}", "op", "rules", "digest", digest, "files", files, "strict",
                     strict);
}

bool rule_set_send(Store *store, Control *engine, const char *name, const char *digest, bool strict,
                   json_t *warnings, Error *error) {
    Bytes text;
    Fetched fetched;
    if (!store_get(store,
                   store_find_fetched(store, digest, &fetched) ? fetched.manifest.hex : digest,
                   &text, error))
        return false;
    json_t *manifest = json_loadb(text.data, text.size, 0, NULL), *files = json_array(),
           *reply = NULL;
    free(text.data);
    size_t count = json_array_size(manifest), got = 0;
    Bytes *contents = allocate(count, sizeof *contents);
    for (; got < count; got++) {
        const json_t *file = json_array_get(manifest, got);
        if (!store_get(store, text_at(file, "digest"), &contents[got], error))
            break;
        json_array_append_new(files, json_pack("{ss sI}", "name", text_at(file, "name"), "size",
                                               (json_int_t)contents[got].size));
    }
    if (is_dataset(name) && count != 1) {
        error_set(error, "it is not one file");
    } else if (got == count) {
        json_t *request = request_for(name, digest, files, strict);
        reply = control_accepted(
            control_exchange(engine, request, contents, count, COMPILE_PATIENCE_S, error), error);
    }
    if (reply && !is_dataset(name))
        note_rejects(name, reply, warnings);
    while (got > 0)
        free(contents[--got].data);
    free(contents);
    json_decref(manifest);
    json_decref(files);
    json_decref(reply);
    return reply != NULL ||
           error_set(error, "%s %s: %s", set_noun(name), name + (*name == '/'), error->text);
}
