// What the device enforces, in SQLite: the tables, and the text of their rules.
#pragma once

#include "base/files.h"
#include "table/tables.h"

typedef struct Store Store;

// Makes the file if it is missing. One of a newer format is refused, and left as it is.
Store *store_open(const char *path, Error *error);
void store_close(Store *store);

// The tables are to be freed even after an error. Their epoch is zero if none were ever saved.
bool store_load(Store *store, Tables *tables, Error *error);
// Applies a `tables_change` whole or not at all, and returns once it is on the disk.
bool store_save(Store *store, json_int_t epoch, const json_t *change, Error *error);

// Contents, by their digest: rule files, and for each rule set a list of {"name", "digest"}.
bool store_has(Store *store, const char *digest);
bool store_put(Store *store, Bytes bytes, Digest *digest, Error *error);
bool store_get(Store *store, const char *digest, Bytes *bytes, Error *error);
// Forgets the contents that no saved rule set needs.
bool store_prune(Store *store, Error *error);
