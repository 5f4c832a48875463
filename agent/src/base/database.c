#include "base/database.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// "PASS" in ASCII. A change of the schema raises the format, and converts the older ones on
// opening.
#define APPLICATION_ID 1346458451
#define FORMAT 1
#define SPELT(number) #number
#define PRAGMA(name, value) "PRAGMA " name " = " SPELT(value) ";"

bool database_failed(Database *database, Error *error) {
    int code = sqlite3_errcode(database->db);
    database->is_damaged = code == SQLITE_CORRUPT || code == SQLITE_NOTADB;
    return error_set(error, "%s: %s%s", database->path, sqlite3_errmsg(database->db),
                     database->is_damaged ? " (move it away to start afresh)" : "");
}

static bool found_damage(Database *database, const char *what, Error *error) {
    database->is_damaged = true;
    return error_set(error, "%s: %s is damaged (move the file away to start afresh)",
                     database->path, what);
}

bool database_execute(Database *database, const char *sql, Error *error) {
    return sqlite3_exec(database->db, sql, NULL, NULL, NULL) == SQLITE_OK ||
           database_failed(database, error);
}

sqlite3_stmt *database_statement(Database *database, const char *sql, const char *parameter) {
    sqlite3_stmt *made = NULL;
    if (sqlite3_prepare_v2(database->db, sql, -1, &made, NULL) == SQLITE_OK && parameter)
        sqlite3_bind_text(made, 1, parameter, -1, SQLITE_STATIC);
    return made;
}

bool database_finish(Database *database, sqlite3_stmt *change, Error *error) {
    bool ok = (change && sqlite3_step(change) == SQLITE_DONE) || database_failed(database, error);
    sqlite3_finalize(change);
    return ok;
}

bool database_select_json(Database *database, const char *sql, json_t *into, Error *error) {
    sqlite3_stmt *query = database_statement(database, sql, NULL);
    int result = SQLITE_ERROR;
    while (query && (result = sqlite3_step(query)) == SQLITE_ROW) {
        json_t *row = json_loads((const char *)sqlite3_column_text(query, 0), JSON_ALLOW_NUL, NULL);
        if ((json_is_array(into) ? json_array_append_new : json_object_update_new)(into, row) != 0)
            break;
    }
    if (result == SQLITE_ROW)
        found_damage(database, "a row", error);
    else if (result != SQLITE_DONE)
        database_failed(database, error);
    sqlite3_finalize(query);
    return result == SQLITE_DONE;
}

static bool check_format(Database *database, bool *is_new, Error *error) {
    json_t *found = json_object();
    bool ok = database_select_json(
        database,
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
                         database->path);
    return format == FORMAT ||
           error_set(error,
                     "%s has format %lld, from a newer pass-agent; this one knows "
                     "format %d. Upgrade, or choose another --state",
                     database->path, format, FORMAT);
}

static bool create(Database *database, const char *schema, Error *error) {
    const char *marks = PRAGMA("application_id", APPLICATION_ID) PRAGMA("user_version", FORMAT);
    return database_end(database,
                        database_begin(database, error) &&
                            database_execute(database, schema, error) &&
                            database_execute(database, marks, error),
                        error);
}

bool database_open(Database *database, const char *path, const char *schema, Error *error) {
    *database = (Database){.path = allocated(strdup(path))};
    // SQLite would let everyone read it, and gives its journal the same mode. A file that is there
    // is not opened, since closing it would drop the locks of the other connections.
    int file = open(database->path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0 && errno != EEXIST)
        return error_set(error, "%s: %s", database->path, strerror(errno));
    if (file >= 0)
        close(file);
    if (sqlite3_open_v2(database->path, &database->db, SQLITE_OPEN_READWRITE, NULL) != SQLITE_OK)
        return database_failed(database, error);
    sqlite3_busy_timeout(database->db, 5000);

    // Closing writes to the file, which is not ours until its format is known.
    bool is_new;
    sqlite3_db_config(database->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    if (!check_format(database, &is_new, error))
        return false;
    sqlite3_db_config(database->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    return database_execute(database,
                            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA "
                            "journal_size_limit = 4194304",
                            error) &&
           (!is_new || create(database, schema, error));
}

void database_close(Database *database) {
    sqlite3_close(database->db);
    free(database->path);
}

bool database_check(Database *database, Error *error) {
    json_t *verdicts = json_array();
    bool ok =
        database_select_json(database, "SELECT json_array(quick_check) FROM pragma_quick_check",
                             verdicts, error) &&
        (equal(json_string_value(json_array_get(json_array_get(verdicts, 0), 0)), "ok") ||
         found_damage(database, "a page", error));
    json_decref(verdicts);
    return ok;
}

bool database_copy(Database *database, Buffer *into, Error *error) {
    sqlite3_int64 size = 0;
    // It reads all pages within one statement, and so at one moment.
    unsigned char *image = sqlite3_serialize(database->db, "main", &size, 0);
    if (!image)
        return error_set(error, "%s: cannot copy it into memory; the limit is 2 GiB",
                         database->path);
    buffer_add(into, image, size);
    sqlite3_free(image);
    return true;
}

bool database_run_json(Database *database, const char *sql, const json_t *value, Error *error) {
    char *text = allocated(json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY));
    bool ok = database_finish(database, database_statement(database, sql, text), error);
    free(text);
    return ok;
}

bool database_begin(Database *database, Error *error) {
    return database_execute(database, "BEGIN IMMEDIATE", error);
}

bool database_end(Database *database, bool ok, Error *error) {
    if (ok && database_execute(database, "COMMIT", error))
        return true;
    sqlite3_exec(database->db, "ROLLBACK", NULL, NULL, NULL);
    return false;
}
