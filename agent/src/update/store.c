#include "update/store.h"

#include <errno.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// "PASS" in ASCII. A change of the schema raises the format, and converts the older ones on
// opening.
#define APPLICATION_ID 1346458451
#define FORMAT 1
#define SPELT(number) #number
#define PRAGMA(name, value) "PRAGMA " name " = " SPELT(value) ";"

static const char SCHEMA[] =
    "BEGIN;"
    "CREATE TABLE device (epoch INTEGER NOT NULL, body TEXT NOT NULL);"
    "CREATE TABLE tenants (id INTEGER PRIMARY KEY, body TEXT NOT NULL);"
    "CREATE TABLE entries (fid INTEGER PRIMARY KEY, body TEXT NOT NULL);"
    "CREATE TABLE rule_sets (name TEXT PRIMARY KEY, digest TEXT NOT NULL);"
    "CREATE TABLE contents (digest TEXT PRIMARY KEY, bytes BLOB NOT NULL);"
    "INSERT INTO device VALUES (0, '{}');" PRAGMA("application_id", APPLICATION_ID)
        PRAGMA("user_version", FORMAT) "COMMIT;";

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

struct Store {
    sqlite3 *db;
    char *path;
};

static bool failed(const Store *store, Error *error) {
    int code = sqlite3_errcode(store->db);
    bool is_damaged = code == SQLITE_CORRUPT || code == SQLITE_NOTADB;
    return error_set(error, "%s: %s%s", store->path, sqlite3_errmsg(store->db),
                     is_damaged ? " (move it away to start afresh from the policy file)" : "");
}

static bool execute(Store *store, const char *sql, Error *error) {
    return sqlite3_exec(store->db, sql, NULL, NULL, NULL) == SQLITE_OK || failed(store, error);
}

// NULL after an error, which the first step then reports.
static sqlite3_stmt *statement(Store *store, const char *sql, const char *parameter) {
    sqlite3_stmt *made = NULL;
    if (sqlite3_prepare_v2(store->db, sql, -1, &made, NULL) == SQLITE_OK && parameter)
        sqlite3_bind_text(made, 1, parameter, -1, SQLITE_STATIC);
    return made;
}

static bool finish(Store *store, sqlite3_stmt *change, Error *error) {
    bool ok = (change && sqlite3_step(change) == SQLITE_DONE) || failed(store, error);
    sqlite3_finalize(change);
    return ok;
}

// Adds to `into` the JSON that each row consists of.
static bool select_json(Store *store, const char *sql, json_t *into, Error *error) {
    sqlite3_stmt *query = statement(store, sql, NULL);
    int result = SQLITE_ERROR;
    while (query && (result = sqlite3_step(query)) == SQLITE_ROW) {
        json_t *row = json_loads((const char *)sqlite3_column_text(query, 0), 0, NULL);
        if ((json_is_array(into) ? json_array_append_new : json_object_update_new)(into, row) != 0)
            break;
    }
    if (result == SQLITE_ROW)
        error_set(error,
                  "%s: a row is damaged (move the file away to start afresh from the policy file)",
                  store->path);
    else if (result != SQLITE_DONE)
        failed(store, error);
    sqlite3_finalize(query);
    return result == SQLITE_DONE;
}

static bool check_format(Store *store, bool *is_new, Error *error) {
    json_t *found = json_object();
    bool ok = select_json(
        store,
        "SELECT json_object('id', application_id, 'format', user_version, 'tables', (SELECT "
        "count(*) FROM sqlite_schema)) FROM pragma_application_id, pragma_user_version",
        found, error);
    json_int_t id = number_at(found, "id"), format = number_at(found, "format");
    *is_new = number_at(found, "tables") == 0 && format == 0;
    json_decref(found);
    if (!ok || *is_new)
        return ok;
    if (id != APPLICATION_ID)
        return error_set(error, "%s is another program's database; choose another --state",
                         store->path);
    return format == FORMAT ||
           error_set(error,
                     "%s has format %lld, from a newer pass-agent; this one knows "
                     "format %d. Upgrade, or choose another --state",
                     store->path, format, FORMAT);
}

static bool start(Store *store, Error *error) {
    // SQLite would let everyone read it, and gives its journal the same mode.
    int file = open(store->path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (file < 0)
        return error_set(error, "%s: %s", store->path, strerror(errno));
    close(file);
    if (sqlite3_open_v2(store->path, &store->db, SQLITE_OPEN_READWRITE, NULL) != SQLITE_OK)
        return failed(store, error);
    sqlite3_busy_timeout(store->db, 5000);

    // Closing writes to the file, which is not ours until its format is known.
    bool is_new;
    sqlite3_db_config(store->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    if (!check_format(store, &is_new, error))
        return false;
    sqlite3_db_config(store->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    return execute(store,
                   "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA "
                   "journal_size_limit = 4194304",
                   error) &&
           (!is_new || execute(store, SCHEMA, error));
}

Store *store_open(const char *path, Error *error) {
    Store *store = allocate(1, sizeof *store);
    store->path = allocated(strdup(path));
    if (start(store, error))
        return store;
    store_close(store);
    return NULL;
}

void store_close(Store *store) {
    if (!store)
        return;
    sqlite3_close(store->db);
    free(store->path);
    free(store);
}

bool store_load(Store *store, Tables *tables, Error *error) {
    *tables = tables_empty();
    json_t *head = json_object();
    bool ok = select_json(store, "SELECT json_object('epoch', epoch) FROM device", head, error) &&
              select_json(store, "SELECT body FROM device", tables->device, error) &&
              select_json(store, "SELECT body FROM tenants ORDER BY id", tables->tenants, error) &&
              select_json(store, "SELECT body FROM entries ORDER BY fid", tables->entries, error) &&
              select_json(store, "SELECT json_object(name, digest) FROM rule_sets",
                          tables->rule_sets, error);
    tables->epoch = number_at(head, "epoch");
    json_decref(head);
    return ok;
}

static bool save_rows(Store *store, json_int_t epoch, const json_t *change, Error *error) {
    sqlite3_stmt *update = statement(store, "UPDATE device SET epoch = ?1", NULL);
    sqlite3_bind_int64(update, 1, epoch);
    bool ok = finish(store, update, error);
    for (size_t i = 0; ok && i < COUNT_OF(SAVES); i++) {
        const json_t *member = json_object_get(change, SAVES[i][0]);
        char *text = member ? allocated(json_dumps(member, JSON_COMPACT)) : NULL;
        ok = !text || finish(store, statement(store, SAVES[i][1], text), error);
        free(text);
    }
    return ok;
}

bool store_save(Store *store, json_int_t epoch, const json_t *change, Error *error) {
    if (execute(store, "BEGIN IMMEDIATE", error) && save_rows(store, epoch, change, error) &&
        execute(store, "COMMIT", error))
        return true;
    sqlite3_exec(store->db, "ROLLBACK", NULL, NULL, NULL);
    return false;
}

bool store_has(Store *store, const char *digest) {
    sqlite3_stmt *query = statement(store, "SELECT 1 FROM contents WHERE digest = ?1", digest);
    bool has = sqlite3_step(query) == SQLITE_ROW;
    sqlite3_finalize(query);
    return has;
}

bool store_put(Store *store, Bytes bytes, Digest *digest, Error *error) {
    *digest = digest_of(bytes.data, bytes.size);
    if (store_has(store, digest->hex))
        return true;
    sqlite3_stmt *insert = statement(store, "INSERT INTO contents VALUES (?1, ?2)", digest->hex);
    sqlite3_bind_blob64(insert, 2, bytes.data, bytes.size, SQLITE_STATIC);
    return finish(store, insert, error);
}

bool store_get(Store *store, const char *digest, Bytes *bytes, Error *error) {
    sqlite3_stmt *query = statement(store, "SELECT bytes FROM contents WHERE digest = ?1", digest);
    int result = sqlite3_step(query);
    *bytes = (Bytes){0};
    bool ok = result == SQLITE_ROW || result == SQLITE_DONE || failed(store, error);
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
    // Without the row, the next reading of the rule files stores them again.
    finish(store, statement(store, "DELETE FROM contents WHERE digest = ?1", digest), error);
    return error_set(
        error, "%s: the stored copy of a rule file is damaged; `pass-agent apply` stores it again",
        store->path);
}

bool store_prune(Store *store, Error *error) {
    return execute(store,
                   "DELETE FROM contents WHERE digest NOT IN (SELECT digest FROM rule_sets UNION "
                   "SELECT file.value ->> 'digest' FROM rule_sets JOIN contents USING (digest), "
                   "json_each(CAST(bytes AS TEXT)) AS file)",
                   error);
}
