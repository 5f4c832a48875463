// A policy document. It is refused with a message, or becomes tables that can be written.
#include <assert.h>
#include <stdlib.h>

#include "table/rule_table.h"
#include "targets.h"

static void number_and_print(const Wanted *wanted, FILE *out) {
    RuleTable table = rule_table_new(smallest_free_allocator(0, MOST_FID));
    Tables plan;
    Error error;
    if (rule_table_plan(&table, wanted, NULL, 1, (Capacity){MOST_FID + 1, MOST_TENANT_ID}, &plan,
                        &error))
        tables_print(&plan, out);
    tables_free(&plan);
    rule_table_free(&table);
}

void fuzz_policy(const uint8_t *bytes, size_t size) {
    char *text = NULL;
    size_t length = 0;
    FILE *out = allocated(open_memstream(&text, &length));
    Report report = report_new("-");
    Wanted wanted = {0};
    bool ok = policy_compile((const char *)bytes, size, NULL, &report, &wanted);
    assert(ok == (json_array_size(report.errors) == 0));
    if (ok)
        number_and_print(&wanted, out);
    report_dump(&report, out);
    fclose(out);
    free(text);
    wanted_free(&wanted);
    report_free(&report);
}
