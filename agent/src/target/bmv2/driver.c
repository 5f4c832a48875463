#include "target/bmv2/driver.h"

#include <pass_contract.h>
#include <stdlib.h>

#include "policy/document.h"

typedef struct {
    Hardware hardware;
    Switch device;
} Driver;

Switch *switch_of(const Hardware *hardware) {
    return &((Driver *)hardware)->device;
}

static bool connect_to(Hardware *self, Error *error) {
    return switch_connect(switch_of(self), false, error);
}

static bool holds(Hardware *self, Error *error) {
    return switch_session_holds(&switch_of(self)->session, error);
}

static bool check(Hardware *self, Error *error) {
    return switch_check(switch_of(self), error);
}

static bool configure(Hardware *self, const json_t *target, Error *error) {
    return switch_configure(switch_of(self), target, false, error);
}

static json_int_t epoch(const Hardware *self) {
    return switch_epoch(switch_of(self));
}

static bool runs(const Hardware *self, const Tables *tables) {
    return switch_runs(switch_of(self), tables);
}

static bool prepare(Hardware *self, const Tables *tables, Error *error) {
    return switch_prepare(switch_of(self), tables, error);
}

static bool flip(Hardware *self, Error *error) {
    return switch_flip(switch_of(self), error);
}

static bool sweep(Hardware *self, Error *error) {
    return switch_sweep(switch_of(self), error);
}

static bool halt(Hardware *self, Error *error) {
    return switch_halt(switch_of(self), error);
}

static Digest run(const Hardware *self) {
    const P4Number *key = &switch_of(self)->hash_key;
    return digest_of(key->bytes, key->size);
}

static bool count(Hardware *self, Counts counts, Error *error) {
    return switch_session_count(&switch_of(self)->session, counts, error);
}

static void free_driver(Hardware *self) {
    switch_free(switch_of(self));
    free(self);
}

static const HardwareKind BMV2 = {
    .name = "bmv2",
    .noun = "switch",
    .connect = connect_to,
    .holds = holds,
    .check = check,
    .configure = configure,
    .epoch = epoch,
    .runs = runs,
    .prepare = prepare,
    .flip = flip,
    .sweep = sweep,
    .halt = halt,
    .run = run,
    .count = count,
    .free = free_driver,
};

Hardware *bmv2_open(const SwitchOptions *options, Error *error) {
    Driver *self = allocate(1, sizeof *self);
    self->hardware = (Hardware){&BMV2, {PASS_BMV2_FIDS, MOST_TENANTS}, PASS_BMV2_FIDS};
    if (switch_load(&self->device, options, error))
        return &self->hardware;
    free_driver(&self->hardware);
    return NULL;
}
