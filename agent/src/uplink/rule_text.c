#include "uplink/rule_text.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

bool rule_text_add(RuleText *text, const json_t *body, Error *error) {
    const char *name = text_at(body, "file"), *data = text_at(body, "data");
    if (!equal(text_at(body, "digest"), text->digest.hex))
        return error_set(error, "a group of rule text has more than one digest");
    if (!*name)
        return true; // a set of no files
    if (!text->files.count || !equal(text->files.items[text->files.count - 1].name, name))
        PUSH(&text->arena, text->files,
             (RuleFile){.name = arena_copy(&text->arena, name, strlen(name))});
    Buffer *bytes = &text->files.items[text->files.count - 1].bytes;
    size_t length = strlen(data), size = 0;
    if (sodium_base642bin((unsigned char *)buffer_room(bytes, length), length, data, length, NULL,
                          &size, NULL, sodium_base64_VARIANT_ORIGINAL) != 0)
        return error_set(error, "the `data` of rule text is not base64");
    bytes->size += size;
    return true;
}

static int by_name(const void *a, const void *b) {
    return strcmp(((const RuleFile *)a)->name, ((const RuleFile *)b)->name);
}

Digest rule_text_digest(RuleText *text) {
    if (text->files.count)
        qsort(text->files.items, text->files.count, sizeof(RuleFile), by_name);
    crypto_hash_sha256_state state;
    crypto_hash_sha256_init(&state);
    EACH (file, text->files) {
        const char *size = formatted(&text->arena, "%zu", file->bytes.size);
        crypto_hash_sha256_update(&state, (const unsigned char *)file->name,
                                  strlen(file->name) + 1);
        crypto_hash_sha256_update(&state, (const unsigned char *)size, strlen(size) + 1);
        crypto_hash_sha256_update(&state, (const unsigned char *)file->bytes.data,
                                  file->bytes.size);
    }
    unsigned char hash[crypto_hash_sha256_BYTES];
    Digest digest;
    crypto_hash_sha256_final(&state, hash);
    sodium_bin2hex(digest.hex, sizeof digest.hex, hash, sizeof hash);
    return digest;
}

bool rule_text_store(RuleText *text, Store *store, Error *error) {
    json_t *manifest = json_array();
    Fetched fetched = {0};
    bool ok = true;
    EACH (file, text->files) {
        Digest digest = {0};
        ok = ok && store_put(store, (Bytes){file->bytes.data, file->bytes.size}, &digest, error);
        json_array_append_new(manifest,
                              json_pack("{ss ss}", "name", file->name, "digest", digest.hex));
        fetched.size += file->bytes.size;
    }
    char *list = allocated(json_dumps(manifest, JSON_COMPACT));
    ok = ok && store_put(store, (Bytes){list, strlen(list)}, &fetched.manifest, error) &&
         store_put_fetched(store, text->digest.hex, fetched, error);
    free(list);
    json_decref(manifest);
    return ok;
}

void rule_text_free(RuleText *text) {
    EACH (file, text->files)
        buffer_free(&file->bytes);
    arena_free(&text->arena);
    *text = (RuleText){0};
}
