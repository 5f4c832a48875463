// A SQLite file of the state folder. One thread uses a connection at a time.
#pragma once

#include <sqlite3.h>

#include "base/buffer.h"
#include "base/text.h"

typedef struct {
    sqlite3 *db;
    char *path;
    bool is_damaged; // says the last failure
} Database;

// Makes the file by `schema` if it is missing. One of a newer format is refused, and left as it
// is. To be closed even after an error.
bool database_open(Database *database, const char *path, const char *schema, Error *error);
void database_close(Database *database);

// Reads every page, and fails if one is damaged.
bool database_check(Database *database, Error *error);
// Adds the bytes of a file that holds the database as it is now. Others may be writing.
bool database_copy(Database *database, Buffer *into, Error *error);

// Sets the error from the last call, and returns false.
bool database_failed(Database *database, Error *error);
bool database_execute(Database *database, const char *sql, Error *error);
// Binds `parameter`, unless it is NULL. NULL after an error, which the first step then reports.
sqlite3_stmt *database_statement(Database *database, const char *sql, const char *parameter);
// Runs a statement that gives no rows, and frees it.
bool database_finish(Database *database, sqlite3_stmt *change, Error *error);
// The same with the text of `value` for a parameter.
bool database_run_json(Database *database, const char *sql, const json_t *value, Error *error);
// Adds to `into`, a list or an object, the JSON that each row consists of.
bool database_select_json(Database *database, const char *sql, json_t *into, Error *error);

bool database_begin(Database *database, Error *error);
// Commits if `ok`, and else rolls back. Returns whether it committed.
bool database_end(Database *database, bool ok, Error *error);
