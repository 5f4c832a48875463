#include "target/hardware/tandem.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>
#include <uv.h>

#include "target/hardware/ledger.h"

enum {
    SAMPLE_MS = 1000,
    SAMPLE_SHARE = 50, // sampling takes at most one part in so many of the time
    LONGEST_SAMPLE_MS = 10000,
    SWEEP_MS = 1000,
    LOCK_PATIENCE_S = 1,
    MOST_LEDGER_MIB = 256,
};

typedef struct {
    Target target;
    const HardwareKind *kind;
    Arena arena;
    const char *ledger_path;
    Tables running, prepared; // the engine's. Only the updates touch them

    pthread_mutex_t lock; // of the rest, but for the report
    Hardware *hardware;
    bool is_in_step; // it has been given the engine's tables in this session
    Ledger ledger;
    bool has_complained;          // of the disk
    uint64_t sample_at, sweep_at; // with zero, no sweep is due

    pthread_mutex_t report_lock;
    json_t *report; // never changed, only replaced
} Tandem;

static uint64_t now_ms(void) {
    return uv_hrtime() / 1000000;
}

static Tandem *tandem_of(const Target *target) {
    return (Tandem *)target;
}

static Tandem *lock(const Target *target) {
    pthread_mutex_lock(&tandem_of(target)->lock);
    return tandem_of(target);
}

// Passes `ok` on. Hardware that is lost takes the connection to the engine with it: see Target.
static bool unlock(Tandem *self, Control *engine, bool ok) {
    Error unused;
    if (!ok && engine && !self->kind->holds(self->hardware, &unused))
        control_close(engine);
    pthread_mutex_unlock(&self->lock);
    return ok;
}

// Nothing is reported before it is on the disk, so no counter steps back after a crash.
static void publish(Tandem *self) {
    if (!self->ledger.has_changed)
        return;
    Error error;
    Bytes text = {.data = allocated(json_dumps(self->ledger.books, JSON_COMPACT))};
    text.size = strlen(text.data);
    bool is_saved = replace_file(self->ledger_path, text, &error);
    free(text.data);
    if (!is_saved && !self->has_complained)
        say("warning: the %s's counters are not saved: %s: %s", self->kind->noun, self->ledger_path,
            error.text);
    self->ledger.has_changed = self->has_complained = !is_saved;

    json_t *report = ledger_report(&self->ledger), *old = self->report;
    pthread_mutex_lock(&self->report_lock);
    self->report = report;
    pthread_mutex_unlock(&self->report_lock);
    json_decref(old);
}

static bool sample(Tandem *self, Error *error) {
    uint64_t start = now_ms();
    bool ok = ledger_sample(&self->ledger, start, error);
    publish(self);
    self->sample_at =
        start + MIN(LONGEST_SAMPLE_MS, MAX(SAMPLE_MS, SAMPLE_SHARE * (now_ms() - start)));
    return ok;
}

static bool reach(Tandem *self, Error *error) {
    if (self->kind->check(self->hardware, error))
        return true;
    self->is_in_step = false;
    if (!self->kind->connect(self->hardware, error))
        return false;
    ledger_meet(&self->ledger, self->kind->run(self->hardware).hex);
    return true;
}

static Allocator *new_fid_allocator(const Target *target) {
    return smallest_free_allocator(0, tandem_of(target)->hardware->fids - 1);
}

static bool running_epoch(const Target *target, Control *engine, json_int_t *epoch, Error *error) {
    json_t *status = SOFT_TARGET.epoch(&SOFT_TARGET, engine, epoch, error)
                         ? control_ask(engine, "status", error)
                         : NULL;
    if (!status)
        return false;
    const json_t *settings = json_object_get(status, "target");
    Tandem *self = lock(target);
    bool ok = (equal(text_at(settings, "name"), target->name) ||
               error_set(error, "the engine does not run with --target %s", target->name)) &&
              reach(self, error) && self->kind->configure(self->hardware, settings, error);
    if (!self->is_in_step || self->kind->epoch(self->hardware) != *epoch)
        *epoch = 0;
    json_decref(status);
    return unlock(self, engine, ok);
}

static bool read_back(const Target *target, Control *engine, Tables *tables, Error *error) {
    Tandem *self = tandem_of(target);
    bool ok = SOFT_TARGET.read_back(&SOFT_TARGET, engine, tables, error);
    tables_free(&self->running);
    self->running = tables_share(tables);
    return ok;
}

// The engine serves a bank once it is prepared, and knows a frame's bank by 16 bits of its epoch.
// So the hardware must not be running other tables under that number, as after a loss of the state
// folder.
static bool free_epoch(Tandem *self, const Tables *tables, Error *error) {
    return self->kind->holds(self->hardware, error) &&
           ((uint16_t)self->kind->epoch(self->hardware) != (uint16_t)tables->epoch ||
            self->kind->runs(self->hardware, tables) || self->kind->halt(self->hardware, error));
}

static bool prepare_hardware(Tandem *self, const Tables *tables, Error *error) {
    bool ok = self->kind->prepare(self->hardware, tables, error);
    self->sweep_at = ok ? 0 : now_ms() + SWEEP_MS;
    return ok;
}

static bool flip_hardware(Tandem *self, const Tables *tables, Error *error) {
    bool ok = ledger_assign(&self->ledger, tables, now_ms(), error);
    publish(self);
    self->is_in_step = ok && self->kind->flip(self->hardware, error);
    self->sweep_at = now_ms() + SWEEP_MS;
    return self->is_in_step;
}

static bool prepare(const Target *target, Control *engine, json_int_t epoch, json_t *change,
                    json_t *warnings, Error *error) {
    Tandem *self = tandem_of(target);
    tables_free(&self->prepared);
    self->prepared = tables_changed(&self->running, change, epoch);
    return unlock(self, engine, free_epoch(lock(target), &self->prepared, error)) &&
           SOFT_TARGET.prepare(&SOFT_TARGET, engine, epoch, change, warnings, error) &&
           unlock(self, engine, prepare_hardware(lock(target), &self->prepared, error));
}

static bool flip(const Target *target, Control *engine, json_int_t epoch, Error *error) {
    Tandem *self = tandem_of(target);
    if (!unlock(self, engine, flip_hardware(lock(target), &self->prepared, error)) ||
        !SOFT_TARGET.flip(&SOFT_TARGET, engine, epoch, error))
        return false;
    tables_free(&self->running);
    self->running = tables_share(&self->prepared);
    return true;
}

static bool catch_up(const Target *target, Error *error) {
    Tandem *self = lock(target);
    return unlock(self, NULL,
                  prepare_hardware(self, &self->running, error) &&
                      flip_hardware(self, &self->running, error));
}

static bool watch(const Target *target, Error *error) {
    Tandem *self = lock(target);
    bool ok = self->kind->check(self->hardware, error) &&
              (self->is_in_step ||
               error_set(error, "the %s lacks the engine's tables", self->kind->noun)) &&
              (now_ms() < self->sample_at || sample(self, error));
    if (ok && self->kind->sweep && self->sweep_at && now_ms() >= self->sweep_at) {
        self->sweep_at = 0;
        ok = self->kind->sweep(self->hardware, error);
    }
    return unlock(self, NULL, ok);
}

static json_t *counters(const Target *target, bool must_ask) {
    Tandem *self = tandem_of(target);
    struct timespec limit;
    clock_gettime(CLOCK_MONOTONIC, &limit);
    limit.tv_sec += LOCK_PATIENCE_S;
    if (must_ask && pthread_mutex_clocklock(&self->lock, CLOCK_MONOTONIC, &limit) == 0) {
        Error unused;
        unlock(self, NULL, self->is_in_step && sample(self, &unused));
    }
    pthread_mutex_lock(&self->report_lock);
    json_t *report = json_incref(self->report);
    pthread_mutex_unlock(&self->report_lock);
    return report;
}

static void close_tandem(const Target *target) {
    Tandem *self = tandem_of(target);
    self->kind->free(self->hardware);
    ledger_close(&self->ledger);
    tables_free(&self->running);
    tables_free(&self->prepared);
    json_decref(self->report);
    arena_free(&self->arena);
    free(self);
}

// Enforcing matters more than the counts of a damaged file.
static void load_ledger(Tandem *self) {
    Bytes text;
    Error unused;
    json_t *saved = read_file(self->ledger_path, MOST_LEDGER_MIB, true, &text, &unused)
                        ? json_loadb(text.data, text.size, 0, NULL)
                        : NULL;
    free(text.data);
    self->ledger = (Ledger){.hardware = self->hardware};
    if (!ledger_open(&self->ledger, saved) && access(self->ledger_path, F_OK) == 0)
        say("warning: %s cannot be read, so the %s's counters start from zero", self->ledger_path,
            self->kind->noun);
    self->report = ledger_report(&self->ledger);
}

Target *tandem_open(Hardware *hardware, const char *state_path) {
    Tandem *self = allocate(1, sizeof *self);
    *self = (Tandem){.target = {.name = hardware->kind->name,
                                .capacity = hardware->capacity,
                                .new_fid_allocator = new_fid_allocator,
                                .epoch = running_epoch,
                                .read_back = read_back,
                                .prepare = prepare,
                                .flip = flip,
                                .catch_up = catch_up,
                                .watch = watch,
                                .counters = counters,
                                .close = close_tandem},
                     .kind = hardware->kind,
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .hardware = hardware,
                     .report_lock = PTHREAD_MUTEX_INITIALIZER};
    self->ledger_path = formatted(&self->arena, "%s/%s.json", state_path, self->kind->noun);
    load_ledger(self);
    return &self->target;
}
