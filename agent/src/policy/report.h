// What is wrong with a policy document, and where.
#pragma once

#include "base/text.h"

// Both count from 1. Zeros stand for the whole file.
typedef struct {
    unsigned line, column;
} Place;

enum { MOST_REPORTED = 100 };

typedef struct {
    const char *file;
    // Of {"file", "line", "column", "message"}. Past MOST_REPORTED they are only counted.
    json_t *errors, *warnings;
    size_t error_count, warning_count;
} Report;

Report report_new(const char *file);
void report_free(Report *report);

// Returns false.
PRINTF(3) bool report_error(Report *report, Place place, const char *format, ...);
PRINTF(3) void report_warning(Report *report, Place place, const char *format, ...);

// Appends them as "file:line:column: message". The warnings of a refused document are left out.
void report_lines(const Report *report, json_t *errors, json_t *warnings);
// As one line of JSON.
void report_dump(const Report *report, FILE *to);
// To standard error.
void report_print(const Report *report, bool as_json);
