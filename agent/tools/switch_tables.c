// switch-tables ADDRESS PIPELINE_DIR: the bmv2 driver's writes without an engine, for tests.
//
// Each line of standard input is a request in JSON, and gets a line with "ok" in reply:
//
//   {"op": "reset", "target": {...}, "trace": true}  pushes the program anew, and the settings
//   {"op": "tables", "epoch": N, "tables": {...}}    fills the idle bank, and flips
//   {"op": "clock", "now": MS}                       stops the flows' clock there
//   {"op": "outcomes"}                               the packets of each outcome, and those "lost"
#include <sodium.h>
#include <stdlib.h>

#include "target/bmv2/switch.h"
#include "target/hardware/outcomes.h"

static bool write_tables(Switch *self, const json_t *request, Error *error) {
    Tables tables = tables_of_document(json_object_get(request, "tables"));
    tables.epoch = number_at(request, "epoch");
    bool ok = switch_prepare(self, &tables, error) && switch_flip(self, error) &&
              switch_sweep(self, error);
    tables_free(&tables);
    return ok;
}

static bool read_outcomes(Switch *self, Arena *arena, json_t *sums, Error *error) {
    Counts activity = {0}, outcomes = {0}, ports = {0};
    for (uint32_t fid = 0; fid <= PASS_BMV2_FIDS; fid++)
        PUSH(arena, activity, ((Count){COUNTER_ACTIVITY, .index = fid}));
    if (!switch_session_count(&self->session, activity, error))
        return false;
    EACH (fid, activity)
        for (uint32_t i = 0; fid->packets && i < OUTCOMES; i++)
            PUSH(arena, outcomes,
                 ((Count){COUNTER_OUTCOMES, .index = fid->index * PASS_BMV2_OUTCOMES + i}));
    for (uint32_t port = 0; port <= PASS_BMV2_TRACE_PORT; port++) {
        PUSH(arena, ports, ((Count){COUNTER_QUEUED, .index = port}));
        PUSH(arena, ports, ((Count){COUNTER_SENT, .index = port}));
    }
    if (!switch_session_count(&self->session, outcomes, error) ||
        !switch_session_count(&self->session, ports, error))
        return false;
    for (uint32_t i = 0; i <= OUTCOMES; i++)
        json_object_set_new(sums, i < OUTCOMES ? outcome_name(i) : "lost", json_integer(0));
    EACH (count, outcomes)
        account_add(sums, NULL, outcome_name(count->index % PASS_BMV2_OUTCOMES), count->packets);
    for (size_t i = 0; i < ports.count; i += 2)
        account_add(sums, NULL, "lost", ports.items[i].packets - ports.items[i + 1].packets);
    return true;
}

static bool obey(Switch *self, const json_t *request, json_t *reply, Error *error) {
    const char *op = text_at(request, "op");
    if (equal(op, "reset"))
        return switch_connect(self, true, error) &&
               switch_configure(self, json_object_get(request, "target"),
                                json_is_true(json_object_get(request, "trace")), error);
    if (!self->session.open && !switch_connect(self, false, error))
        return false;
    if (equal(op, "tables"))
        return write_tables(self, request, error);
    if (equal(op, "clock"))
        return switch_stop_clock(self, number_at(request, "now"), error);
    if (!equal(op, "outcomes"))
        return error_set(error, "expected JSON with the op reset, tables, clock or outcomes");
    Arena arena = {0};
    json_object_set_new(reply, "outcomes", json_object());
    bool ok = read_outcomes(self, &arena, json_object_get(reply, "outcomes"), error);
    arena_free(&arena);
    return ok;
}

static void serve(Switch *self) {
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, stdin) >= 0;) {
        json_t *request = json_loads(line, 0, NULL), *reply = json_object();
        Error error;
        bool ok = obey(self, request, reply, &error);
        json_object_set_new(reply, "ok", json_boolean(ok));
        if (!ok)
            json_object_set_new(reply, "error", json_formatted("%s", error.text));
        json_dumpf(reply, stdout, JSON_COMPACT);
        putchar('\n');
        fflush(stdout);
        json_decref(request);
        json_decref(reply);
    }
    free(line);
}

int main(int count, char **words) {
    if (count != 3 || sodium_init() < 0) {
        say("usage: switch-tables ADDRESS PIPELINE_DIR");
        return 2;
    }
    SwitchOptions options = {words[1], .device = 1, .pipeline = words[2]};
    Switch self;
    Error error;
    bool ok = switch_load(&self, &options, &error);
    if (ok)
        serve(&self);
    else
        say("error: %s", error.text);
    switch_free(&self);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
