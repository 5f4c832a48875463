#include "policy/document.h"
#include "target/target.h"

enum { PATIENCE_S = 120 };

static json_t *call(Control *engine, json_t *request, Error *error) {
    return control_accepted(control_exchange(engine, request, NULL, 0, PATIENCE_S, error), error);
}

static Allocator *new_fid_allocator(const Target *self) {
    (void)self;
    return smallest_free_allocator(0, MOST_FID);
}

static bool running_epoch(const Target *self, Control *engine, json_int_t *epoch, Error *error) {
    (void)self;
    json_t *status = control_ask(engine, "status", error);
    if (!status)
        return false;
    json_int_t format = number_at(status, "format");
    *epoch = number_at(status, "epoch");
    json_decref(status);
    return format == TABLES_FORMAT ||
           error_set(error,
                     "the engine takes tables of format %lld, and this agent writes format %d",
                     format, TABLES_FORMAT);
}

static bool read_back(const Target *self, Control *engine, Tables *tables, Error *error) {
    (void)self;
    json_t *reply = call(engine, json_pack("{ss}", "op", "tables"), error);
    *tables = tables_of_document(json_object_get(reply, "tables"));
    tables->epoch = number_at(reply, "epoch");
    json_object_update(tables->rule_sets, json_object_get(reply, "ruleSets"));
    json_object_update(tables->rule_sets, json_object_get(reply, "datasets"));
    json_decref(reply);
    return reply != NULL;
}

static bool prepare(const Target *self, Control *engine, json_int_t epoch, json_t *change,
                    json_t *warnings, Error *error) {
    (void)self;
    json_t *request = json_pack("{ss sI}", "op", "prepare", "epoch", epoch);
    json_object_update(request, change);
    json_t *sets = json_object_get(change, "ruleSets"), *datasets = sets_of_kind(sets, true);
    if (json_object_size(datasets))
        json_object_update_new(request, json_pack("{so sO}", "ruleSets", sets_of_kind(sets, false),
                                                  "datasets", datasets));
    json_decref(datasets);
    json_t *reply = call(engine, request, error);
    json_array_extend(warnings, json_object_get(reply, "warnings"));
    json_decref(reply);
    return reply != NULL;
}

static bool flip(const Target *self, Control *engine, json_int_t epoch, Error *error) {
    (void)self;
    json_t *reply = call(engine, json_pack("{ss sI}", "op", "flip", "epoch", epoch), error);
    json_decref(reply);
    return reply != NULL;
}

const Target SOFT_TARGET = {
    .name = "soft",
    .capacity = {MOST_ENTRIES, MOST_TENANTS},
    .new_fid_allocator = new_fid_allocator,
    .epoch = running_epoch,
    .read_back = read_back,
    .prepare = prepare,
    .flip = flip,
};
