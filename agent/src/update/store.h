// What the device enforces, in SQLite: the tables, and the text of their rules.
#pragma once

#include "base/database.h"
#include "base/files.h"
#include "table/tables.h"

typedef Database Store;

// Makes the file if it is missing. One of a newer format is refused, and left as it is.
Store *store_open(const char *path, Error *error);
void store_close(Store *store);

// The tables are to be freed even after an error. Their epoch is zero if none were ever saved.
bool store_load(Store *store, Tables *tables, Error *error);
// Adds what a controller has sent, by key.
bool store_load_objects(Store *store, json_t *objects, Error *error);
// Applies a `tables_change` and `objects`, in which null deletes, whole or not at all. Either may
// be NULL. Returns once they are on the disk.
bool store_save(Store *store, json_int_t epoch, const json_t *change, json_t *objects,
                Error *error);
// From now on a save returns once the kernel has it. It then outlives the agent, and after
// store_sync the machine.
bool store_defer_syncs(Store *store, Error *error);
void store_sync(const Store *store);

// Contents, by their digest: rule files, and for each rule set a list of {"name", "digest"}.
bool store_has(Store *store, const char *digest);
bool store_put(Store *store, Bytes bytes, Digest *digest, Error *error);
bool store_get(Store *store, const char *digest, Bytes *bytes, Error *error);

// A rule set from a controller, which has a digest of its own for it.
typedef struct {
    Digest manifest;
    size_t size;
} Fetched;

bool store_put_fetched(Store *store, const char *digest, Fetched fetched, Error *error);
bool store_find_fetched(Store *store, const char *digest, Fetched *fetched);

// Forgets the contents that no saved rule set needs, nor one of the list `wanted`, if there is one.
bool store_prune(Store *store, const json_t *wanted, Error *error);
