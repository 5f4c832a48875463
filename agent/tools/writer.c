#include "writer.h"

#include <stdlib.h>

#include "target/hardware/outcomes.h"

static bool prepare(Hardware *self, const json_t *request, Error *error) {
    Tables tables = tables_of_document(json_object_get(request, "tables"));
    tables.epoch = number_at(request, "epoch");
    bool ok = self->kind->prepare(self, &tables, error);
    tables_free(&tables);
    return ok;
}

static bool flip(Hardware *self, Error *error) {
    return self->kind->flip(self, error) && (!self->kind->sweep || self->kind->sweep(self, error));
}

static bool read_outcomes(Hardware *self, Arena *arena, json_t *sums, Error *error) {
    Counts activity = {0}, outcomes = {0}, ports = {0}, tallies = {0};
    for (uint32_t fid = 0; fid <= self->fids; fid++)
        PUSH(arena, activity, ((Count){COUNTER_ACTIVITY, .index = fid}));
    if (!self->kind->count(self, activity, error))
        return false;
    EACH (fid, activity)
        for (uint32_t i = 0; fid->packets && i < OUTCOMES; i++)
            PUSH(arena, outcomes,
                 ((Count){COUNTER_OUTCOMES, .index = fid->index * PASS_BMV2_OUTCOMES + i}));
    for (uint32_t port = 0; port <= PASS_BMV2_TRACE_PORT; port++) {
        PUSH(arena, ports, ((Count){COUNTER_QUEUED, .index = port}));
        PUSH(arena, ports, ((Count){COUNTER_SENT, .index = port}));
    }
    for (const Tally *tally = self->kind->tallies; tally && tally->name; tally++)
        PUSH(arena, tallies, ((Count){COUNTER_TALLY, .index = tally->index}));
    if (!self->kind->count(self, outcomes, error) || !self->kind->count(self, tallies, error) ||
        !self->kind->count(self, ports, error))
        return false;
    for (uint32_t i = 0; i <= OUTCOMES; i++)
        json_object_set_new(sums, i < OUTCOMES ? outcome_name(i) : "lost", json_integer(0));
    EACH (count, outcomes)
        account_add(sums, NULL, outcome_name(count->index % PASS_BMV2_OUTCOMES), count->packets);
    for (size_t i = 0; i < ports.count; i += 2)
        account_add(sums, NULL, "lost", ports.items[i].packets - ports.items[i + 1].packets);
    for (size_t i = 0; i < tallies.count; i++) {
        const Tally *tally = &self->kind->tallies[i];
        json_object_set_new(sums, tally->name, json_integer(tallies.items[i].packets));
        if (tally_is_of_frames(tally))
            account_add(sums, NULL, "lost", tallies.items[i].packets);
    }
    return true;
}

static bool obey(Writer writer, Hardware *self, const json_t *request, json_t *reply,
                 Error *error) {
    const char *op = text_at(request, "op");
    if (equal(op, "reset"))
        return writer.reset(self, request, error);
    if (!self->kind->holds(self, error) && !self->kind->connect(self, error))
        return false;
    if (equal(op, "prepare"))
        return prepare(self, request, error);
    if (equal(op, "flip"))
        return flip(self, error);
    if (equal(op, "tables"))
        return prepare(self, request, error) && flip(self, error);
    if (equal(op, "clock"))
        return writer.stop_clock(self, number_at(request, "now"), error);
    if (!equal(op, "outcomes"))
        return error_set(
            error, "expected JSON with the op reset, prepare, flip, tables, clock or outcomes");
    Arena arena = {0};
    json_object_set_new(reply, "outcomes", json_object());
    bool ok = read_outcomes(self, &arena, json_object_get(reply, "outcomes"), error);
    arena_free(&arena);
    return ok;
}

static void serve(Writer writer, Hardware *self) {
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, stdin) >= 0;) {
        json_t *request = json_loads(line, 0, NULL), *reply = json_object();
        Error error;
        bool ok = obey(writer, self, request, reply, &error);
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

int writer_serve(Writer writer, Hardware *hardware, const Error *error) {
    if (!hardware) {
        say("error: %s", error->text);
        return EXIT_FAILURE;
    }
    serve(writer, hardware);
    hardware->kind->free(hardware);
    return EXIT_SUCCESS;
}
