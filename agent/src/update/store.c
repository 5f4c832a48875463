#include "update/store.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char SCHEMA[] =
    "CREATE TABLE device (epoch INTEGER NOT NULL, body TEXT NOT NULL);"
    "CREATE TABLE tenants (id INTEGER PRIMARY KEY, body TEXT NOT NULL);"
    "CREATE TABLE entries (fid INTEGER PRIMARY KEY, body TEXT NOT NULL);"
    "CREATE TABLE rule_sets (name TEXT PRIMARY KEY, digest TEXT NOT NULL);"
    "CREATE TABLE contents (digest TEXT PRIMARY KEY, bytes BLOB NOT NULL);"
    // From a controller: the manifest of each set that it named by a digest, and its other objects.
    "CREATE TABLE fetched (digest TEXT PRIMARY KEY, manifest TEXT NOT NULL, size INTEGER NOT NULL) "
    "WITHOUT ROWID;"
    "CREATE TABLE objects (key TEXT PRIMARY KEY, body TEXT NOT NULL);"
    "INSERT INTO device VALUES (0, '{}');";

// Each reads the change, which is bound as JSON, and is run only if the change has that member.
static const char *const SAVES[][2] = {
    {"device", "UPDATE device SET body = ?1"},
    {"deleteTenants", "DELETE FROM tenants WHERE id IN (SELECT value FROM json_each(?1))"},
    {"putTenants", "REPLACE INTO tenants SELECT value ->> 'id', value FROM json_each(?1)"},
    {"delete", "DELETE FROM entries WHERE fid IN (SELECT value FROM json_each(?1))"},
    {"put", "REPLACE INTO entries SELECT value ->> 'fid', value FROM json_each(?1)"},
    {"ruleSets", "DELETE FROM rule_sets WHERE name IN (SELECT key FROM json_each(?1))"},
    {"ruleSets", "INSERT INTO rule_sets SELECT key, value FROM json_each(?1) WHERE value NOT NULL"},
};

Store *store_open(const char *path, Error *error) {
    Store *store = allocate(1, sizeof *store);
    if (database_open(store, path, SCHEMA, error))
        return store;
    store_close(store);
    return NULL;
}

void store_close(Store *store) {
    if (!store)
        return;
    database_close(store);
    free(store);
}

bool store_load(Store *store, Tables *tables, Error *error) {
    *tables = tables_empty();
    json_t *head = json_object();
    bool ok = database_select_json(store, "SELECT json_object('epoch', epoch) FROM device", head,
                                   error) &&
              database_select_json(store, "SELECT body FROM device", tables->device, error) &&
              database_select_json(store, "SELECT body FROM tenants ORDER BY id", tables->tenants,
                                   error) &&
              database_select_json(store, "SELECT body FROM entries ORDER BY fid", tables->entries,
                                   error) &&
              database_select_json(store, "SELECT json_object(name, digest) FROM rule_sets",
                                   tables->rule_sets, error);
    tables->epoch = number_at(head, "epoch");
    json_decref(head);
    return ok;
}

bool store_load_objects(Store *store, json_t *objects, Error *error) {
    return database_select_json(
        store, "SELECT '{' || json_quote(key) || ':' || body || '}' FROM objects", objects, error);
}

static bool save_tables(Store *store, json_int_t epoch, const json_t *change, Error *error) {
    sqlite3_stmt *update = database_statement(store, "UPDATE device SET epoch = ?1", NULL);
    sqlite3_bind_int64(update, 1, epoch);
    bool ok = database_finish(store, update, error);
    for (size_t i = 0; ok && i < COUNT_OF(SAVES); i++) {
        const json_t *member = json_object_get(change, SAVES[i][0]);
        ok = !member || database_run_json(store, SAVES[i][1], member, error);
    }
    return ok;
}

static bool save_object(Store *store, const char *key, const json_t *body, Error *error) {
    if (json_is_null(body))
        return database_finish(
            store, database_statement(store, "DELETE FROM objects WHERE key = ?1", key), error);
    sqlite3_stmt *put = database_statement(
        store, "INSERT INTO objects VALUES (?1, ?2) ON CONFLICT DO UPDATE SET body = ?2", key);
    sqlite3_bind_text(put, 2, allocated(json_dumps(body, JSON_COMPACT)), -1, free);
    return database_finish(store, put, error);
}

bool store_save(Store *store, json_int_t epoch, const json_t *change, json_t *objects,
                Error *error) {
    bool ok = database_begin(store, error) && save_tables(store, epoch, change, error);
    const char *key;
    json_t *body;
    json_object_foreach (objects, key, body)
        ok = ok && save_object(store, key, body, error);
    return database_end(store, ok, error);
}

bool store_defer_syncs(Store *store, Error *error) {
    return database_execute(store, "PRAGMA synchronous = NORMAL", error);
}

// SQLite keeps no lock on this file, so closing it does no harm.
void store_sync(const Store *store) {
    int log =
        open(sqlite3_filename_wal(sqlite3_db_filename(store->db, "main")), O_RDONLY | O_CLOEXEC);
    if (log < 0)
        return;
    fdatasync(log);
    close(log);
}

bool store_has(Store *store, const char *digest) {
    sqlite3_stmt *query =
        database_statement(store, "SELECT 1 FROM contents WHERE digest = ?1", digest);
    bool has = sqlite3_step(query) == SQLITE_ROW;
    sqlite3_finalize(query);
    return has;
}

bool store_put(Store *store, Bytes bytes, Digest *digest, Error *error) {
    *digest = digest_of(bytes.data, bytes.size);
    if (store_has(store, digest->hex))
        return true;
    sqlite3_stmt *insert =
        database_statement(store, "INSERT INTO contents VALUES (?1, ?2)", digest->hex);
    sqlite3_bind_blob64(insert, 2, bytes.data, bytes.size, SQLITE_STATIC);
    return database_finish(store, insert, error);
}

bool store_get(Store *store, const char *digest, Bytes *bytes, Error *error) {
    sqlite3_stmt *query =
        database_statement(store, "SELECT bytes FROM contents WHERE digest = ?1", digest);
    int result = sqlite3_step(query);
    *bytes = (Bytes){0};
    bool ok = result == SQLITE_ROW || result == SQLITE_DONE || database_failed(store, error);
    if (result == SQLITE_ROW) {
        const void *blob = sqlite3_column_blob(query, 0);
        bytes->size = sqlite3_column_bytes(query, 0);
        bytes->data = memcpy(allocate(bytes->size, 1), blob ? blob : "", bytes->size);
    }
    sqlite3_finalize(query);
    if (!ok || (bytes->data && equal(digest_of(bytes->data, bytes->size).hex, digest)))
        return ok;
    free(bytes->data);
    *bytes = (Bytes){0};
    // Without the rows, the next reading of the rule files stores them again, or the next fetch.
    database_finish(
        store,
        database_statement(store,
                           "DELETE FROM fetched WHERE manifest = ?1 OR instr((SELECT CAST(bytes AS "
                           "TEXT) FROM contents WHERE digest = manifest), ?1)",
                           digest),
        error);
    database_finish(
        store, database_statement(store, "DELETE FROM contents WHERE digest = ?1", digest), error);
    return error_set(
        error, "%s: the stored copy of a rule file is damaged; `pass-agent apply` stores it again",
        store->path);
}

bool store_put_fetched(Store *store, const char *digest, Fetched fetched, Error *error) {
    sqlite3_stmt *put =
        database_statement(store, "REPLACE INTO fetched VALUES (?1, ?2, ?3)", digest);
    sqlite3_bind_text(put, 2, fetched.manifest.hex, -1, SQLITE_STATIC);
    sqlite3_bind_int64(put, 3, (sqlite3_int64)fetched.size);
    return database_finish(store, put, error);
}

bool store_find_fetched(Store *store, const char *digest, Fetched *fetched) {
    sqlite3_stmt *query =
        database_statement(store, "SELECT manifest, size FROM fetched WHERE digest = ?1", digest);
    bool has = sqlite3_step(query) == SQLITE_ROW;
    if (has) {
        snprintf(fetched->manifest.hex, sizeof fetched->manifest.hex, "%s",
                 sqlite3_column_text(query, 0));
        fetched->size = sqlite3_column_int64(query, 1);
    }
    sqlite3_finalize(query);
    return has;
}

bool store_prune(Store *store, const json_t *wanted, Error *error) {
    return database_run_json(
               store,
               "DELETE FROM fetched WHERE digest NOT IN (SELECT digest FROM rule_sets UNION SELECT "
               "value FROM json_each(?1) WHERE value NOT NULL)",
               wanted ? wanted : json_null(), error) &&
           database_execute(
               store,
               "WITH manifests AS (SELECT digest FROM rule_sets UNION SELECT manifest FROM "
               "fetched) "
               "DELETE FROM contents WHERE digest NOT IN (SELECT digest FROM manifests UNION "
               "SELECT file.value ->> 'digest' FROM manifests JOIN contents USING (digest), "
               "json_each(CAST(bytes AS TEXT)) AS file)",
               error);
}
