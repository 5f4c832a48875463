// The alerts that the controller has yet to store, in SQLite, with the notes that must change
// together with them. The caller makes the transactions.
#pragma once

#include "base/buffer.h"
#include "base/database.h"

#define SPOOL_FILE "spool.db"

typedef struct {
    Database database;
    sqlite3_stmt *insert;
    json_int_t suspect; // alerts up to this number are checked before they are sent
    json_int_t unsound; // one that has failed that check, or zero
} Spool;

// The EVE record in a line, or NULL if the controller would refuse that.
json_t *spool_read_event(const char *line, size_t size);

// To be closed even after an error.
bool spool_open(Spool *spool, const char *path, Error *error);
// After an open that has failed.
bool spool_reopen(Spool *spool, Error *error);
void spool_close(Spool *spool);

// Adds the notes to an object.
bool spool_load_notes(Spool *spool, json_t *notes, Error *error);
bool spool_note(Spool *spool, const char *key, const json_t *note, Error *error);

// `tenant` is a uid, or zero for the operator.
bool spool_add(Spool *spool, json_int_t number, json_int_t tenant, const char *event, size_t size,
               Error *error);
// Must follow the adding of the alerts numbered above `after`.
// Drops the newest alerts of whoever has the most, until the rest fit. So a tenant loses none while
// it is within an equal share. Those up to `sent` are on their way, and stay.
bool spool_trim(Spool *spool, json_int_t after, json_int_t most_bytes, json_int_t sent,
                Error *error);
bool spool_count_drops(Spool *spool, json_int_t tenant, json_int_t count, Error *error);
// Adds {"tenant", "count"} to a list for each who has lost alerts since the last call.
bool spool_take_drops(Spool *spool, json_t *drops, Error *error);
bool spool_forget(Spool *spool, json_int_t last, Error *error);
// Drops the `unsound` alert, and counts it.
bool spool_drop_unsound(Spool *spool, Error *error);
// Adds `shift` to the number of each alert above `after`.
bool spool_renumber(Spool *spool, json_int_t after, json_int_t shift, Error *error);
// Makes every alert the operator's.
bool spool_disown(Spool *spool, Error *error);
// Adds `spool_alerts` and `spool_bytes` to an object.
bool spool_measure(Spool *spool, json_t *gauges, Error *error);

// Writes the body of an `alerts` message with those after `*sent`, which it moves. False if none.
// It stops before an alert that is damaged, and sets `unsound` or the database's `is_damaged`.
bool spool_next_message(Spool *spool, json_int_t *sent, Buffer *body);
