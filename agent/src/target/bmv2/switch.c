#include "target/bmv2/switch.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "target/bmv2/copies.h"

bool switch_load(Switch *self, const SwitchOptions *options, Error *error) {
    *self = (Switch){0};
    return switch_session_load(&self->session, options, error);
}

static void forget_rows(Switch *self, Table table) {
    for (unsigned bank = 0; bank < BANKS; bank++)
        rows_free(&self->rows[table][bank]);
    self->is_read[table] = false;
}

void switch_free(Switch *self) {
    for (Table table = 0; table < KEYED_TABLES; table++)
        forget_rows(self, table);
    switch_session_free(&self->session);
}

static const TableInfo *info_of(const Switch *self, Table table) {
    return &self->session.pipeline.tables[table];
}

typedef struct {
    Switch *self;
    Table table;
} Reading;

static void take_row(void *taker, const P4Entity *entity) {
    const Reading *reading = taker;
    Row row = pipeline_decode(&reading->self->session.pipeline, reading->table, entity);
    bool bank = reading->table < BANKED_TABLES && row.key[KEY_BANK].first;
    rows_add(&reading->self->rows[reading->table][bank], &row);
}

// Those of the tables that are not known.
static bool read_rows(Switch *self, Error *error) {
    for (Table table = 0; table < KEYED_TABLES; table++) {
        if (self->is_read[table])
            continue;
        forget_rows(self, table);
        if (!switch_session_read(&self->session, P4_ROW, info_of(self, table)->id, take_row,
                                 &(Reading){self, table}, error))
            return false;
        for (unsigned bank = 0; bank < BANKS; bank++)
            rows_sort(&self->rows[table][bank]);
        self->is_read[table] = true;
    }
    return true;
}

static void take_entity(void *taker, const P4Entity *entity) {
    *(P4Entity *)taker = *entity;
}

static bool read_default(Switch *self, Table table, P4Entity *entity, Row *row, Error *error) {
    *entity = (P4Entity){0};
    bool ok = switch_session_read(&self->session, P4_DEFAULT_ROW, info_of(self, table)->id,
                                  take_entity, entity, error);
    *row = pipeline_decode(&self->session.pipeline, table, entity);
    return ok;
}

// The switch cannot work without these, so a refusal ends the session too.
static bool write_default(Switch *self, Table table, const Row *row, Error *error) {
    P4Entity entity;
    size_t refused = 0;
    bool ok = pipeline_encode(&self->session.pipeline, table, P4_MODIFY, row, &entity, error);
    if (table == TABLE_SETTINGS)
        entity.params[SETTING_HASH_KEY].first = self->hash_key;
    if (ok && switch_session_write(&self->session, &entity, 1, &refused, error))
        return true;
    if (refused == 0) {
        error_set(error, "it refuses table %s: %s", info_of(self, table)->name, error->text);
        switch_session_lose(&self->session, error->text, error);
    }
    return false;
}

static bool read_settings(Switch *self, bool *has_key, Error *error) {
    P4Entity entity;
    if (!read_default(self, TABLE_SETTINGS, &entity, &self->settings, error))
        return false;
    P4Number *key = &self->hash_key;
    *has_key = self->settings.params[SETTING_HASH_KEY] & 1;
    self->settings.params[SETTING_HASH_KEY] = 0;
    for (size_t i = 0; *has_key && i < entity.param_count; i++)
        if (entity.params[i].id ==
            info_of(self, TABLE_SETTINGS)->actions[0].params[SETTING_HASH_KEY].id)
            *key = entity.params[i].first;
    if (!*has_key) {
        key->size = sizeof key->bytes;
        randombytes_buf(key->bytes, key->size);
        // Without a leading zero, it is read back as it was written.
        key->bytes[0] |= 0x80;
        key->bytes[key->size - 1] |= 1;
        self->settings = (Row){0};
    }
    return true;
}

static bool run_clock(Switch *self, Error *error) {
    P4Entity entity;
    Row clock, running = {.action = ACTION_RUN_CLOCK};
    return read_default(self, TABLE_CLOCK, &entity, &clock, error) &&
           (row_equal(&clock, &running) || write_default(self, TABLE_CLOCK, &running, error));
}

// A push makes BMv2's server forget its groups, though they go on copying. One that is made again
// then copies twice, until it is deleted. So they go before a push, and in case somebody else has
// pushed, they are made and deleted once after it. The settings come last, and show that this was
// done.
static bool set_up(Switch *self, bool must_push, Error *error) {
    SwitchSession *session = &self->session;
    uint64_t cookie = 0;
    bool has_settings = false;
    if (!switch_session_open(session, &cookie, error))
        return false;
    if ((must_push || cookie != session->pipeline.files.cookie) &&
        !((!cookie || copies_remove(session, error)) && switch_session_push(session, error)))
        return false;
    return read_settings(self, &has_settings, error) && copies_set_up(session, error) &&
           (has_settings || (copies_remove(session, error) && copies_set_up(session, error)));
}

bool switch_connect(Switch *self, bool must_push, Error *error) {
    P4Entity entity;
    for (Table table = 0; table < KEYED_TABLES; table++)
        forget_rows(self, table);
    self->prepared = (Row){0};
    return set_up(self, must_push, error) && run_clock(self, error) &&
           read_default(self, TABLE_DEVICE, &entity, &self->device, error) &&
           read_rows(self, error);
}

typedef struct {
    P4Operation operation;
    const Row *row;
} Edit;

typedef LIST(Edit) Edits;

// The deletions come first, and make room.
static Edits edits_between(Arena *arena, const Rows *from, const Rows *to) {
    Edits edits = {0};
    EACH (row, *from)
        if (!rows_find(to, row))
            PUSH(arena, edits, ((Edit){P4_DELETE, row}));
    EACH (row, *to) {
        const Row *old = rows_find(from, row);
        if (!old || !row_equal(old, row))
            PUSH(arena, edits, ((Edit){old ? P4_MODIFY : P4_INSERT, row}));
    }
    return edits;
}

// In the engine's words, by which the agent finds the policy or the tenant.
static bool blame(const Switch *self, Table table, Edit edit, const Tables *tables, Error *error) {
    const uint64_t *params = edit.row->params;
    error_set(error, "the switch refuses a row of %s: %s", info_of(self, table)->name, error->text);
    if (!tables || edit.operation == P4_DELETE)
        return false;
    if (table != TABLE_SCOPES)
        return error_set(error, "fid %ju: %s", (uintmax_t)params[ENTRY_FID], error->text);
    const json_t *tenant = tables_find(tables->tenants, "id", (json_int_t)params[OWNER_TENANT]);
    return tenant && error_set(error, "tenant %s: %s", text_at(tenant, "name"), error->text);
}

// P4Runtime keeps no order within a batch, so each is of one table and has deletions or none.
static size_t batch_size(const Edit *edits, size_t left) {
    size_t size = 1;
    while (size < left && size < MOST_BATCH &&
           (edits[size].operation == P4_DELETE) == (edits->operation == P4_DELETE))
        size++;
    return size;
}

static bool write_batch(Switch *self, Table table, const Edit *edits, size_t size,
                        const Tables *tables, Error *error) {
    P4Entity *batch = allocate(size, sizeof *batch);
    size_t culprit = 0;
    while (culprit < size &&
           pipeline_encode(&self->session.pipeline, table, edits[culprit].operation,
                           edits[culprit].row, &batch[culprit], error))
        culprit++;
    bool ok = culprit == size && switch_session_write(&self->session, batch, size, &culprit, error);
    free(batch);
    return culprit < size ? blame(self, table, edits[culprit], tables, error) : ok;
}

// Takes `wanted`. `tables`, if there are any, are what it was made from.
static bool replace_rows(Switch *self, Table table, unsigned bank, Rows *wanted,
                         const Tables *tables, Error *error) {
    Arena arena = {0};
    Rows *rows = &self->rows[table][bank];
    Edits edits = edits_between(&arena, rows, wanted);
    bool ok = true;
    for (size_t at = 0, size = 0; ok && at < edits.count; at += size) {
        size = batch_size(edits.items + at, edits.count - at);
        ok = write_batch(self, table, edits.items + at, size, tables, error);
    }
    arena_free(&arena);
    rows_free(rows);
    *rows = *wanted;
    *wanted = (Rows){0};
    self->is_read[table] = ok;
    return ok;
}

bool switch_configure(Switch *self, const json_t *target, bool trace, Error *error) {
    Row settings;
    if (!row_of_settings(target, trace, &settings, error) || !read_rows(self, error))
        return false;
    for (Table table = TABLE_TUNNEL_PORTS; table <= TABLE_INNER_TUNNEL_PORTS; table++) {
        Rows ports = rows_of_tunnels(target);
        if (!replace_rows(self, table, 0, &ports, NULL, error))
            return false;
    }
    if (!row_equal(&settings, &self->settings) &&
        !write_default(self, TABLE_SETTINGS, &settings, error))
        return false;
    self->settings = settings;
    return true;
}

bool switch_check(Switch *self, Error *error) {
    P4Entity entity;
    Row device;
    return read_default(self, TABLE_DEVICE, &entity, &device, error) &&
           (row_equal(&device, &self->device) ||
            switch_session_lose(&self->session, "another program has changed its tables", error));
}

json_int_t switch_epoch(const Switch *self) {
    return (json_int_t)self->device.params[DEVICE_EPOCH];
}

static unsigned running_bank(const Switch *self) {
    return self->device.params[DEVICE_BANK] != 0;
}

static bool rows_of(const Tables *tables, Table table, unsigned bank, Rows *rows, Error *error) {
    return (table == TABLE_SCOPES ? rows_of_scopes : rows_of_entries)(tables, bank, rows, error);
}

bool switch_runs(const Switch *self, const Tables *tables) {
    unsigned bank = running_bank(self);
    bool is_same = true;
    for (Table table = 0; is_same && table < BANKED_TABLES; table++) {
        Rows rows;
        Error unused;
        is_same = rows_of(tables, table, bank, &rows, &unused) &&
                  rows_equal(&rows, &self->rows[table][bank]);
        rows_free(&rows);
    }
    return is_same;
}

bool switch_prepare(Switch *self, const Tables *tables, Error *error) {
    self->prepared = (Row){0};
    if (!switch_session_holds(&self->session, error) || !read_rows(self, error))
        return false;
    bool stays = switch_runs(self, tables), ok = true;
    unsigned bank = running_bank(self) ^ !stays;
    for (Table table = 0; ok && !stays && table < BANKED_TABLES; table++) {
        Rows rows;
        ok = rows_of(tables, table, bank, &rows, error) &&
             replace_rows(self, table, bank, &rows, tables, error);
        rows_free(&rows);
    }
    if (ok)
        self->prepared = row_of_device(tables, bank);
    return ok;
}

static bool write_device(Switch *self, Row device, Error *error) {
    if (row_equal(&device, &self->device))
        return switch_session_holds(&self->session, error);
    if (!write_default(self, TABLE_DEVICE, &device, error))
        return false;
    self->device = device;
    return true;
}

bool switch_flip(Switch *self, Error *error) {
    return self->prepared.params[DEVICE_EPOCH]
               ? write_device(self, self->prepared, error)
               : error_set(error, "the switch has no bank prepared");
}

bool switch_halt(Switch *self, Error *error) {
    return write_device(self, (Row){.params[DEVICE_BANK] = running_bank(self)}, error);
}

// The rows that both banks have stay, so that the next update writes only a difference.
bool switch_sweep(Switch *self, Error *error) {
    unsigned bank = running_bank(self);
    bool ok = read_rows(self, error);
    for (Table table = 0; ok && table < BANKED_TABLES; table++) {
        Rows kept = {0};
        EACH (row, self->rows[table][!bank]) {
            Row twin = *row;
            twin.key[KEY_BANK].first = bank;
            if (rows_find(&self->rows[table][bank], &twin))
                rows_add(&kept, row);
        }
        ok = replace_rows(self, table, !bank, &kept, NULL, error);
    }
    return ok;
}

bool switch_stop_clock(Switch *self, json_int_t now, Error *error) {
    return write_default(self, TABLE_CLOCK, &(Row){.action = ACTION_STOP_CLOCK, .params = {now}},
                         error);
}
