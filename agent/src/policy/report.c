#include "policy/report.h"

#include <stdarg.h>

Report report_new(const char *file) {
    return (Report){.file = file, .errors = json_array(), .warnings = json_array()};
}

void report_free(Report *report) {
    json_decref(report->errors);
    json_decref(report->warnings);
}

static void add(json_t *list, const char *file, Place place, const char *format,
                va_list arguments) {
    if (json_array_size(list) == MOST_REPORTED)
        return;
    char message[1024];
    vsnprintf(message, sizeof message, format, arguments);
    // They are found pass by pass, and read from the top of the file.
    size_t at = json_array_size(list);
    while (at > 0 && number_at(json_array_get(list, at - 1), "line") > place.line)
        at--;
    json_array_insert_new(list, at,
                          json_pack("{so si si so}", "file", json_formatted("%s", file), "line",
                                    place.line, "column", place.column, "message",
                                    json_formatted("%s", message)));
}

bool report_error(Report *report, Place place, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add(report->errors, report->file, place, format, arguments);
    va_end(arguments);
    report->error_count++;
    return false;
}

void report_warning(Report *report, Place place, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add(report->warnings, report->file, place, format, arguments);
    va_end(arguments);
    report->warning_count++;
}

static void add_lines(const char *file, const json_t *list, size_t count, json_t *lines) {
    size_t i;
    json_t *item;
    json_array_foreach (list, i, item) {
        const char *message = text_at(item, "message");
        json_int_t line = number_at(item, "line"), column = number_at(item, "column");
        json_array_append_new(lines,
                              line ? json_formatted("%s:%lld:%lld: %s", file, line, column, message)
                                   : json_formatted("%s: %s", file, message));
    }
    if (count > MOST_REPORTED)
        json_array_append_new(lines,
                              json_formatted("%s: and %zu more", file, count - MOST_REPORTED));
}

void report_lines(const Report *report, json_t *errors, json_t *warnings) {
    if (report->error_count)
        add_lines(report->file, report->errors, report->error_count, errors);
    else
        add_lines(report->file, report->warnings, report->warning_count, warnings);
}

void report_dump(const Report *report, FILE *to) {
    json_t *all = json_pack("{sO sO}", "errors", report->errors, "warnings", report->warnings);
    json_dumpf(all, to, JSON_COMPACT);
    fputc('\n', to);
    json_decref(all);
}

void report_print(const Report *report, bool as_json) {
    if (as_json) {
        report_dump(report, stderr);
        return;
    }
    json_t *lines = json_array();
    report_lines(report, lines, lines);
    say_each(report->error_count ? "error" : "warning", lines);
    json_decref(lines);
}
