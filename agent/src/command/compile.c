#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "command/commands.h"
#include "table/rule_table.h"

static void print_tables(const Wanted *wanted, Report *report) {
    RuleTable table = rule_table_new(smallest_free_allocator(0, MOST_FID));
    Tables plan;
    Error error;
    if (rule_table_plan(&table, wanted, NULL, 1, (Capacity){MOST_FID + 1, MOST_TENANT_ID}, &plan,
                        &error))
        tables_print(&plan, stdout);
    else
        report_error(report, (Place){0}, "%s", error.text);
    if (fflush(stdout) != 0 || ferror(stdout))
        report_error(report, (Place){0}, "cannot write its tables: %s", strerror(errno));
    tables_free(&plan);
    rule_table_free(&table);
}

// For a controller, to which a process for each document would cost more than the compile.
static int compile_stream(void) {
    char *text = NULL;
    size_t capacity = 0;
    for (ssize_t size; !ferror(stdout) && (size = getdelim(&text, &capacity, 0, stdin)) > 0;) {
        Report report = report_new("-");
        Wanted wanted = {0};
        size_t length = (size_t)size - (text[size - 1] == 0);
        if (length > (size_t)MOST_DOCUMENT_MIB << 20)
            report_error(&report, (Place){0}, "a document has at most %d MiB", MOST_DOCUMENT_MIB);
        else if (policy_compile(text, length, NULL, &report, &wanted))
            print_tables(&wanted, &report);
        fputc(0, stdout);
        report_dump(&report, stdout);
        fputc(0, stdout);
        fflush(stdout);
        wanted_free(&wanted);
        report_free(&report);
    }
    free(text);
    return ferror(stdin) || ferror(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}

int command_compile(const Options *options) {
    if (options->stream)
        return compile_stream();
    Report report = report_new(options->sources.policy);
    Wanted wanted;
    if (policy_compile_file(NULL, &report, &wanted))
        print_tables(&wanted, &report);
    report_print(&report, options->json);
    int status = report.error_count ? EXIT_FAILURE : EXIT_SUCCESS;
    wanted_free(&wanted);
    report_free(&report);
    return status;
}
