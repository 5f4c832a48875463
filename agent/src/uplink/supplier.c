#include "uplink/supplier.h"

#include "update/rule_sets.h"

enum { PATIENCE_MS = 120000 };

static uv_loop_t *loop_of(const Supplier *supplier) {
    return supplier->session->link.loop;
}

bool supplier_open(Supplier *supplier, const char *store_path, Error *error) {
    supplier->asked = json_object();
    supplier->keep.store = store_open(store_path, error);
    supplier->compile.store = supplier->keep.store ? store_open(store_path, error) : NULL;
    return supplier->compile.store && store_defer_syncs(supplier->keep.store, error);
}

static void delivery_free(Delivery *delivery) {
    while (delivery->count)
        rule_text_free(&delivery->texts[--delivery->count]);
}

void supplier_close(Supplier *supplier) {
    rule_text_free(&supplier->open);
    delivery_free(&supplier->arrived);
    json_decref(supplier->asked);
    store_close(supplier->keep.store);
    store_close(supplier->compile.store);
}

static void keep_on_worker(void *owner) {
    Supplier *supplier = owner;
    Store *store = supplier->keep.store;
    Delivery *delivery = &supplier->keep.delivery;
    for (RuleText *text = delivery->texts; text < delivery->texts + delivery->count; text++) {
        Error error;
        json_t *result = json_true();
        if (!equal(rule_text_digest(text).hex, text->digest.hex))
            result = json_string("the text that the controller sent has another digest");
        else if (!database_end(
                     store, database_begin(store, &error) && rule_text_store(text, store, &error),
                     &error))
            result = json_formatted("it cannot be stored: %s", error.text);
        json_object_set_new(supplier->keep.results, text->digest.hex, result);
    }
    delivery_free(delivery);
    if (supplier->keep.syncs)
        store_sync(store);
}

static void start_keeping(Supplier *supplier);

static void on_kept(void *owner) {
    Supplier *supplier = owner;
    json_t *results = supplier->keep.results, *unused;
    const char *digest;
    json_object_foreach (results, digest, unused) {
        json_object_del(supplier->asked, digest);
        json_object_del(supplier->progress->lacking, digest);
    }
    bool has_news = json_object_size(results) > 0;
    json_object_update_new(supplier->news->fetched, results);
    start_keeping(supplier);
    if (has_news)
        supplier->on_news(supplier->owner);
}

static void start_keeping(Supplier *supplier) {
    if (supplier->keep.job.is_busy || !(supplier->arrived.count || supplier->wants_sync))
        return;
    supplier->keep.delivery = supplier->arrived;
    supplier->keep.syncs = supplier->wants_sync;
    supplier->keep.results = json_object();
    supplier->arrived.count = 0;
    supplier->wants_sync = false;
    job_start(&supplier->keep.job, loop_of(supplier), keep_on_worker, on_kept, supplier);
}

void supplier_sync(Supplier *supplier) {
    supplier->wants_sync = true;
    start_keeping(supplier);
}

static void compile_on_worker(void *owner) {
    Supplier *supplier = owner;
    Store *store = supplier->compile.store;
    const char *digest = json_string_value(supplier->compile.digest);
    Control engine;
    Error error;
    if (control_open(&engine, "the engine", supplier->control_path, &error) &&
        rule_set_send(store, &engine, json_string_value(supplier->compile.name), digest, false,
                      supplier->compile.warnings, &error))
        supplier->compile.result = json_true();
    else if (engine.socket < 0 || !store_find_fetched(store, digest, &(Fetched){0}))
        supplier->compile.result = json_false();
    else
        supplier->compile.result = json_formatted("%s", error.text);
    control_close(&engine);
}

static void on_compiled(void *owner) {
    Supplier *supplier = owner;
    const char *digest = json_string_value(supplier->compile.digest);
    say_each("warning", supplier->compile.warnings);
    json_object_del(supplier->progress->large, digest);
    json_object_set_new(supplier->news->compiled, digest, supplier->compile.result);
    json_decref(supplier->compile.digest);
    json_decref(supplier->compile.name);
    json_decref(supplier->compile.warnings);
    supplier->on_news(supplier->owner);
}

// What is in the news has been dealt with, though the reconciler has yet to hear.
void supplier_advance(Supplier *supplier, bool has_engine) {
    const char *digest;
    json_t *name;
    json_object_foreach (supplier->news->fetched, digest, name)
        json_object_del(supplier->progress->lacking, digest);
    json_object_foreach (supplier->news->compiled, digest, name)
        json_object_del(supplier->progress->large, digest);

    json_object_foreach (supplier->progress->lacking, digest, name) {
        if (!supplier->session->is_welcome || json_object_size(supplier->asked) >= MOST_FETCHES)
            break;
        if (json_object_get(supplier->asked, digest))
            continue;
        if (!has_value(supplier->asked, json_true()))
            supplier->heard_at = uv_now(loop_of(supplier));
        json_object_set_new(supplier->asked, digest, json_true());
        link_send(&supplier->session->link, PASS_FETCH, json_pack("{ss}", "digest", digest));
    }
    json_object_foreach (supplier->progress->large, digest, name) {
        if (supplier->compile.job.is_busy || !has_engine)
            break;
        supplier->compile.digest = json_string(digest);
        supplier->compile.name = json_incref(name);
        supplier->compile.warnings = json_array();
        job_start(&supplier->compile.job, loop_of(supplier), compile_on_worker, on_compiled,
                  supplier);
    }
}

bool supplier_take(Supplier *supplier, const struct pass_frame *frame, Error *error) {
    const char *digest = text_at(frame->body, "digest");
    bool is_awaited = json_is_true(json_object_get(supplier->asked, digest));
    supplier->heard_at = uv_now(loop_of(supplier));
    if (frame->message == PASS_MISSING) {
        if (is_awaited) {
            json_object_del(supplier->asked, digest);
            json_object_del(supplier->progress->lacking, digest);
            json_object_set_new(supplier->news->fetched, digest,
                                json_string("the controller does not have its text"));
            supplier->on_news(supplier->owner);
        }
        return true;
    }
    if (frame->part.current == 1)
        snprintf(supplier->open.digest.hex, sizeof supplier->open.digest.hex, "%s", digest);
    if (!rule_text_add(&supplier->open, frame->body, error))
        return false;
    if (frame->part.current < frame->part.total)
        return true;
    if (is_awaited) {
        json_object_set_new(supplier->asked, digest, json_false());
        supplier->arrived.texts[supplier->arrived.count++] = supplier->open;
        supplier->open = (RuleText){0};
        start_keeping(supplier);
    }
    rule_text_free(&supplier->open);
    return true;
}

void supplier_note_loss(Supplier *supplier) {
    const char *digest;
    json_t *is_awaited;
    void *next;
    json_object_foreach_safe (supplier->asked, next, digest, is_awaited)
        if (json_is_true(is_awaited))
            json_object_del(supplier->asked, digest);
    rule_text_free(&supplier->open);
}

bool supplier_is_neglected(const Supplier *supplier) {
    return has_value(supplier->asked, json_true()) &&
           uv_now(loop_of(supplier)) - supplier->heard_at > PATIENCE_MS;
}
