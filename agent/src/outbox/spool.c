#include "outbox/spool.h"

#include <pass_southbound.h>
#include <string.h>
#include <sys/param.h>

enum { MESSAGE_BYTES = 512 << 10, EVENT_DEPTH = PASS_MAX_DEPTH - 3 };

// What an alert takes, with its row and its place in the index.
#define COST "(length(event) + 48)"

static const char SCHEMA[] =
    "CREATE TABLE notes (key TEXT PRIMARY KEY, body TEXT NOT NULL);"
    "CREATE TABLE alerts (number INTEGER PRIMARY KEY, tenant INTEGER NOT NULL, event BLOB NOT "
    "NULL);"
    "CREATE INDEX alerts_by_tenant ON alerts (tenant);"
    "CREATE TABLE shares (tenant INTEGER PRIMARY KEY, alerts INTEGER NOT NULL, bytes INTEGER NOT "
    "NULL);"
    "CREATE TABLE drops (tenant INTEGER PRIMARY KEY, count INTEGER NOT NULL);";

// Adds to the shares, or takes from them, the alerts that `which` selects.
#define ACCOUNT(sign, which)                                                                       \
    "INSERT INTO shares SELECT tenant, " sign "count(*), " sign "sum(" COST ") FROM alerts " which \
    " GROUP BY +tenant "                                                                           \
    "ON CONFLICT DO UPDATE SET alerts = alerts + excluded.alerts, bytes = bytes + excluded.bytes"

json_t *spool_read_event(const char *line, size_t size) {
    json_t *event = json_loadb(line, size, JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, NULL);
    if (json_is_object(event) && pass_json_depth(line, size) <= EVENT_DEPTH)
        return event;
    json_decref(event);
    return NULL;
}

bool spool_open(Spool *spool, const char *path, Error *error) {
    *spool = (Spool){0};
    if (!database_open(&spool->database, path, SCHEMA, error))
        return false;
    spool->insert =
        database_statement(&spool->database, "INSERT INTO alerts VALUES (?1, ?2, ?3)", NULL);
    return spool->insert || database_failed(&spool->database, error);
}

void spool_close(Spool *spool) {
    sqlite3_finalize(spool->insert);
    database_close(&spool->database);
}

bool spool_reopen(Spool *spool, Error *error) {
    char *path = allocated(strdup(spool->database.path));
    spool_close(spool);
    bool ok = spool_open(spool, path, error);
    free(path);
    return ok;
}

static sqlite3_stmt *with_numbers(Spool *spool, const char *sql, json_int_t first,
                                  json_int_t second) {
    sqlite3_stmt *made = database_statement(&spool->database, sql, NULL);
    sqlite3_bind_int64(made, 1, first);
    if (sqlite3_bind_parameter_count(made) > 1)
        sqlite3_bind_int64(made, 2, second);
    return made;
}

static bool run(Spool *spool, const char *sql, json_int_t first, json_int_t second, Error *error) {
    return database_finish(&spool->database, with_numbers(spool, sql, first, second), error);
}

bool spool_load_notes(Spool *spool, json_t *notes, Error *error) {
    return database_select_json(&spool->database,
                                "SELECT '{' || json_quote(key) || ':' || body || '}' FROM notes",
                                notes, error);
}

bool spool_note(Spool *spool, const char *key, const json_t *note, Error *error) {
    sqlite3_stmt *put =
        database_statement(&spool->database, "REPLACE INTO notes VALUES (?1, ?2)", key);
    sqlite3_bind_text(put, 2, allocated(json_dumps(note, JSON_COMPACT)), -1, free);
    return database_finish(&spool->database, put, error);
}

bool spool_add(Spool *spool, json_int_t number, json_int_t tenant, const char *event, size_t size,
               Error *error) {
    sqlite3_bind_int64(spool->insert, 1, number);
    sqlite3_bind_int64(spool->insert, 2, tenant);
    sqlite3_bind_blob64(spool->insert, 3, event, size, SQLITE_STATIC);
    bool ok =
        sqlite3_step(spool->insert) == SQLITE_DONE || database_failed(&spool->database, error);
    sqlite3_reset(spool->insert);
    return ok;
}

bool spool_count_drops(Spool *spool, json_int_t tenant, json_int_t count, Error *error) {
    return count == 0 ||
           run(spool,
               "INSERT INTO drops VALUES (?1, ?2) ON CONFLICT DO UPDATE SET count = count + ?2",
               tenant, count, error);
}

// Drops the tenant's newest alerts: at least one, and at least that many bytes if it can.
static bool drop_newest(Spool *spool, json_int_t tenant, json_int_t bytes, json_int_t sent,
                        Error *error) {
    sqlite3_stmt *newest =
        with_numbers(spool,
                     "SELECT number, " COST
                     " FROM alerts WHERE tenant = ?1 AND number > ?2 ORDER BY number DESC",
                     tenant, sent);
    json_int_t first = 0, count = 0;
    for (; (count == 0 || bytes > 0) && sqlite3_step(newest) == SQLITE_ROW; count++) {
        first = sqlite3_column_int64(newest, 0);
        bytes -= sqlite3_column_int64(newest, 1);
    }
    sqlite3_finalize(newest);
    return (count > 0 || database_failed(&spool->database, error)) &&
           run(spool, ACCOUNT("-", "WHERE tenant = ?1 AND number >= ?2"), tenant, first, error) &&
           run(spool, "DELETE FROM alerts WHERE tenant = ?1 AND number >= ?2", tenant, first,
               error) &&
           spool_count_drops(spool, tenant, count, error);
}

static json_int_t select_number(Spool *spool, const char *sql) {
    sqlite3_stmt *query = database_statement(&spool->database, sql, NULL);
    json_int_t number = sqlite3_step(query) == SQLITE_ROW ? sqlite3_column_int64(query, 0) : 0;
    sqlite3_finalize(query);
    return number;
}

bool spool_trim(Spool *spool, json_int_t after, json_int_t most_bytes, json_int_t sent,
                Error *error) {
    bool ok = run(spool, ACCOUNT("", "WHERE number > ?1"), after, 0, error);
    for (json_int_t excess;
         ok && (excess = select_number(spool, "SELECT sum(bytes) FROM shares") - most_bytes) > 0;) {
        json_int_t holders = select_number(spool, "SELECT count(*) FROM shares");
        json_int_t share = most_bytes / MAX(1, holders);
        sqlite3_stmt *largest = with_numbers(
            spool,
            "SELECT tenant, bytes FROM shares WHERE bytes > ?2 AND EXISTS (SELECT 1 FROM alerts "
            "WHERE alerts.tenant = shares.tenant AND number > ?1) ORDER BY bytes DESC LIMIT 2",
            sent, share);
        bool has_any = sqlite3_step(largest) == SQLITE_ROW;
        json_int_t tenant = sqlite3_column_int64(largest, 0),
                   bytes = sqlite3_column_int64(largest, 1);
        json_int_t second = has_any && sqlite3_step(largest) == SQLITE_ROW
                                ? sqlite3_column_int64(largest, 1)
                                : share;
        sqlite3_finalize(largest);
        if (!has_any)
            break;
        ok = drop_newest(spool, tenant, MIN(excess, bytes - second), sent, error);
    }
    return ok;
}

bool spool_take_drops(Spool *spool, json_t *drops, Error *error) {
    return database_select_json(
        &spool->database,
        "DELETE FROM drops RETURNING json_object('tenant', tenant, 'count', count)", drops, error);
}

bool spool_forget(Spool *spool, json_int_t last, Error *error) {
    return run(spool, ACCOUNT("-", "WHERE number <= ?1"), last, 0, error) &&
           run(spool, "DELETE FROM alerts WHERE number <= ?1", last, 0, error) &&
           database_execute(&spool->database, "DELETE FROM shares WHERE alerts = 0", error);
}

bool spool_drop_unsound(Spool *spool, Error *error) {
    return run(spool,
               "INSERT INTO drops SELECT tenant, 1 FROM alerts WHERE number = ?1 ON CONFLICT DO "
               "UPDATE SET count = count + 1",
               spool->unsound, 0, error) &&
           run(spool, ACCOUNT("-", "WHERE number = ?1"), spool->unsound, 0, error) &&
           run(spool, "DELETE FROM alerts WHERE number = ?1", spool->unsound, 0, error);
}

// By way of negative numbers, so that no two are ever the same.
bool spool_renumber(Spool *spool, json_int_t after, json_int_t shift, Error *error) {
    return run(spool, "UPDATE alerts SET number = -number WHERE number > ?1", after, 0, error) &&
           run(spool, "UPDATE alerts SET number = ?1 - number WHERE number < 0", shift, 0, error);
}

bool spool_disown(Spool *spool, Error *error) {
    return database_execute(
        &spool->database,
        "UPDATE alerts SET tenant = 0 WHERE tenant > 0; DELETE FROM shares;" ACCOUNT(
            "", "WHERE true") ";"
                              "REPLACE INTO drops SELECT 0, sum(count) FROM drops HAVING count(*) "
                              "> 0; DELETE FROM drops WHERE tenant > 0",
        error);
}

bool spool_measure(Spool *spool, json_t *gauges, Error *error) {
    return database_select_json(&spool->database,
                                "SELECT json_object('spool_alerts', ifnull(sum(alerts), 0), "
                                "'spool_bytes', ifnull(sum(bytes), 0)) FROM shares",
                                gauges, error);
}

static bool is_sound(Spool *spool, sqlite3_stmt *row) {
    json_int_t number = sqlite3_column_int64(row, 0);
    if (number > spool->suspect)
        return true;
    const char *line = sqlite3_column_blob(row, 2);
    json_t *event = spool_read_event(line, sqlite3_column_bytes(row, 2));
    spool->unsound = event ? 0 : number;
    json_decref(event);
    return !spool->unsound;
}

bool spool_next_message(Spool *spool, json_int_t *sent, Buffer *body) {
    sqlite3_stmt *query = with_numbers(
        spool,
        "SELECT number, tenant, event FROM alerts WHERE number > ?1 ORDER BY number LIMIT ?2",
        *sent, PASS_MAX_ALERTS);
    int result = SQLITE_DONE;
    while (body->size < MESSAGE_BYTES && (result = sqlite3_step(query)) == SQLITE_ROW &&
           is_sound(spool, query)) {
        char head[128], owner[48] = "";
        *sent = sqlite3_column_int64(query, 0);
        if (sqlite3_column_int64(query, 1))
            snprintf(owner, sizeof owner, "\"tenant\":%lld,", sqlite3_column_int64(query, 1));
        snprintf(head, sizeof head,
                 "%s{\"number\":%lld,%s\"event\":", body->size ? "}," : "{\"alerts\":[", *sent,
                 owner);
        buffer_add(body, head, strlen(head));
        const void *event = sqlite3_column_blob(query, 2);
        buffer_add(body, event, sqlite3_column_bytes(query, 2));
    }
    spool->database.is_damaged |= result == SQLITE_CORRUPT;
    sqlite3_finalize(query);
    if (body->size)
        buffer_add(body, "}]}", 3);
    return body->size > 0;
}
