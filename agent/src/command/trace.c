#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "command/commands.h"
#include "policy/compile.h"
#include "trace/trace.h"

typedef LIST(Flow) Flows;

static Flows read_flows(Reader *reader, const Texts *texts) {
    Flows flows = {0};
    EACH (text, *texts)
        PUSH(reader->arena, flows, flow_read(reader, tree_parse(reader, *text, strlen(*text))));
    return flows;
}

static void print_traces(Reader *reader, const Flows *flows) {
    Bytes bytes;
    if (!policy_read_file(false, reader->report, &bytes))
        return;
    Document document = document_read(reader, tree_parse(reader, bytes.data, bytes.size), NULL);
    Order order;
    if (policy_settle(reader, &document, &order))
        EACH (flow, *flows) {
            json_t *trace = trace_flow(reader->arena, &document, &order, flow);
            json_dumpf(trace, stdout, JSON_COMPACT);
            fputc('\n', stdout);
            json_decref(trace);
        }
    if (fflush(stdout) != 0 || ferror(stdout))
        report_error(reader->report, (Place){0}, "cannot write its trace");
    json_decref(document.held);
    free(bytes.data);
}

int command_trace(const Options *options) {
    Arena arena = {0};
    Report report = report_new("--flow");
    Reader reader = {&arena, &report};
    Flows flows = read_flows(&reader, &options->flows);
    if (report.error_count == 0) {
        report.file = options->sources.policy;
        print_traces(&reader, &flows);
    }
    report_print(&report, options->json);
    int status = report.error_count ? EXIT_FAILURE : EXIT_SUCCESS;
    report_free(&report);
    arena_free(&arena);
    return status;
}
