#include "watchdog/watchdog.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/job.h"
#include "watchdog/counters.h"

#define RECORD "%s/watchdog.json"

enum { RETRY_MS = 5000 };

typedef struct {
    Tables tables;
    json_t *settings;
} Errand;

struct Watchdog {
    Target target;
    Kernel kernel;

    // The loop's.
    uv_loop_t *loop;
    Errand next;      // has no entries if there is none
    json_int_t epoch; // of the last bank that was asked for
    uint64_t retry_at;
    size_t left_out;

    // The job's, while it runs.
    Job job;
    Errand errand;
    struct {
        Error error;
        size_t left_out;
    } result;

    pthread_mutex_t lock; // for these two
    json_t *directory;
    json_int_t directory_epoch;
};

static void errand_free(Errand *errand) {
    tables_free(&errand->tables);
    json_decref(errand->settings);
    *errand = (Errand){0};
}

static json_t *read_counters(const Target *self, bool must_ask) {
    (void)must_ask;
    Watchdog *watchdog = (Watchdog *)self;
    pthread_mutex_lock(&watchdog->lock);
    json_t *counters =
        counters_read(&watchdog->kernel, watchdog->directory, watchdog->directory_epoch);
    pthread_mutex_unlock(&watchdog->lock);
    return counters;
}

static void close_watchdog(const Target *self) {
    Watchdog *watchdog = (Watchdog *)self;
    kernel_close(&watchdog->kernel);
    errand_free(&watchdog->next);
    json_decref(watchdog->directory);
    free(watchdog);
}

// Detaches from the ports that are on record, unless they are `kept`.
static bool detach_recorded(const char *path, const json_t *kept, bool *was_attached,
                            Error *error) {
    json_t *record = json_load_file(path, 0, NULL), *port;
    bool ok = true;
    size_t i;
    if (!json_equal(record, kept))
        json_array_foreach (record, i, port)
            if (ok && json_is_string(port))
                ok = kernel_detach(json_string_value(port), was_attached, error);
    json_decref(record);
    return ok;
}

bool watchdog_detach(const char *const ports[2], const char *state_path, bool *was_attached,
                     Error *error) {
    Arena arena = {0};
    const char *path = formatted(&arena, RECORD, state_path);
    bool ok = detach_recorded(path, NULL, was_attached, error);
    for (size_t i = 0; ok && i < 2 && ports[i]; i++)
        ok = kernel_detach(ports[i], was_attached, error);
    if (ok)
        unlink(path);
    arena_free(&arena);
    return ok;
}

// A full disk must not keep the watchdog from its ports.
static bool record_ports(const char *const ports[2], const char *state_path, Error *error) {
    Arena arena = {0};
    const char *path = formatted(&arena, RECORD, state_path);
    json_t *record =
        json_pack("[oo]", json_formatted("%s", ports[0]), json_formatted("%s", ports[1]));
    char *text = allocated(json_dumps(record, 0));
    bool was_attached = false, ok = detach_recorded(path, record, &was_attached, error);
    Error trouble;
    if (ok && !replace_file(path, (Bytes){text, strlen(text)}, &trouble))
        say("warning: %s; pass-agent detach may not find the watchdog", trouble.text);
    free(text);
    json_decref(record);
    arena_free(&arena);
    return ok;
}

Watchdog *watchdog_open(const char *const ports[2], const char *state_path, Error *error) {
    Watchdog *watchdog = allocate(1, sizeof *watchdog);
    watchdog->target = SOFT_TARGET;
    watchdog->target.counters = read_counters;
    watchdog->target.close = close_watchdog;
    pthread_mutex_init(&watchdog->lock, NULL);
    if (record_ports(ports, state_path, error) && kernel_attach(&watchdog->kernel, ports, error))
        return watchdog;
    close_watchdog(&watchdog->target);
    return NULL;
}

const Target *watchdog_target(const Watchdog *watchdog) {
    return &watchdog->target;
}

void watchdog_descriptors(const Watchdog *watchdog, int descriptors[2]) {
    descriptors[0] = watchdog->kernel.lease;
    descriptors[1] = watchdog->kernel.gate;
}

uint64_t watchdog_identity(const Watchdog *watchdog) {
    return watchdog->kernel.identity;
}

bool watchdog_has_lost_a_port(const Watchdog *watchdog) {
    return kernel_has_lost_a_port(&watchdog->kernel);
}

void watchdog_name_counters(Watchdog *watchdog, const Tables *tables) {
    json_t *directory = counters_directory(tables);
    pthread_mutex_lock(&watchdog->lock);
    json_decref(watchdog->directory);
    watchdog->directory = directory;
    watchdog->directory_epoch = tables->epoch;
    pthread_mutex_unlock(&watchdog->lock);
}

static void write_on_worker(void *owner) {
    Watchdog *watchdog = owner;
    const Errand *errand = &watchdog->errand;
    watchdog_name_counters(watchdog, &errand->tables);
    watchdog->result.error.text[0] = 0;
    Arena arena = {0};
    KernelBank bank = bank_build(&arena, &errand->tables, errand->settings);
    watchdog->result.left_out = bank.left_out;
    if (kernel_flip(&watchdog->kernel, &bank, &watchdog->result.error)) {
        pthread_mutex_lock(&watchdog->lock);
        counters_prune(&watchdog->kernel, watchdog->directory);
        pthread_mutex_unlock(&watchdog->lock);
    }
    arena_free(&arena);
}

static void start_next(Watchdog *watchdog);

static void on_written(void *owner) {
    Watchdog *watchdog = owner;
    if (*watchdog->result.error.text) {
        say("error: %s; for now it lets nothing pass", watchdog->result.error.text);
        watchdog->retry_at = uv_now(watchdog->loop) + RETRY_MS;
    }
    if (watchdog->result.left_out && !watchdog->left_out)
        say("warning: the watchdog knows only the first %d entries of a tenant or of the operator, "
            "and keeps the flows of %zu later ones closed",
            MOST_SEARCHED_ENTRIES, watchdog->result.left_out);
    watchdog->left_out = watchdog->result.left_out;
    errand_free(&watchdog->errand);
    start_next(watchdog);
}

static void start_next(Watchdog *watchdog) {
    if (watchdog->job.is_busy || !watchdog->next.tables.entries)
        return;
    watchdog->errand = watchdog->next;
    watchdog->next = (Errand){0};
    job_start(&watchdog->job, watchdog->loop, write_on_worker, on_written, watchdog);
}

void watchdog_follow(Watchdog *watchdog, uv_loop_t *loop, const Tables *tables, json_t *settings) {
    bool is_retry = watchdog->retry_at && uv_now(loop) >= watchdog->retry_at;
    if (tables->epoch == watchdog->epoch && !is_retry)
        return;
    watchdog->loop = loop;
    watchdog->epoch = tables->epoch;
    watchdog->retry_at = 0;
    errand_free(&watchdog->next);
    watchdog->next = (Errand){tables_share(tables), json_incref(settings)};
    start_next(watchdog);
}

void watchdog_describe(const Watchdog *watchdog, bool has_engine, json_t *status) {
    json_object_set_new(status, "watchdog",
                        json_pack("{sb sI sI}", "engaged",
                                  !has_engine || !kernel_is_leased(&watchdog->kernel), "epoch",
                                  kernel_epoch(&watchdog->kernel), "entriesLeftOut",
                                  (json_int_t)watchdog->left_out));
}
