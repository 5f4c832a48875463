#include "outbox/deltas.h"

enum { MOST_ROWS = 10000 };

typedef struct {
    Arena arena;
    json_t *ledger, *source, *seen; // `source` holds the last sample
    Uids *uids;
    const char *history;
    json_int_t epoch;
    bool has_grown;
} Sample;

json_t *deltas_new_ledger(void) {
    return json_pack("{ss s{} s{} si}", "engine", "", "seen", "owed", "number", 0);
}

void deltas_owe(json_t *ledger, json_int_t tenant, const char *policy, const char *counter,
                json_int_t growth) {
    json_t *owed = json_object_get(ledger, "owed"),
           *key = json_formatted("%lld %s", tenant, policy);
    json_t *row = json_object_get(owed, json_string_value(key));
    if (!row) {
        row = json_pack("{so* ss* s{}}", "tenant", tenant ? json_integer(tenant) : NULL, "policy",
                        *policy ? policy : NULL, "add");
        json_object_set_new(owed, json_string_value(key), row);
    }
    json_t *add = json_object_get(row, "add");
    json_object_set_new(add, counter, json_integer(number_at(add, counter) + growth));
    json_decref(key);
}

// The counters of an account that are not zero, by their names in `deltas`.
static json_t *flatten(Arena *arena, const json_t *account) {
    static const char *const plain[] = {"packets", "bytes", "alerts", "late_verdicts"};
    static const char *const nested[][2] = {{"dropped", ""},
                                            {"audited", "audited."},
                                            {"not_inspected", ""},
                                            {"inspected", "inspected."},
                                            {"target", "target."}};
    json_t *flat = json_object(), *count;
    const char *name;
    for (size_t i = 0; i < COUNT_OF(plain); i++)
        if (number_at(account, plain[i]) > 0)
            json_object_set(flat, plain[i], json_object_get(account, plain[i]));
    for (size_t i = 0; i < COUNT_OF(nested); i++)
        json_object_foreach (json_object_get(account, nested[i][0]), name, count)
            if (json_integer_value(count) > 0)
                json_object_set(flat, formatted(arena, "%s%s", nested[i][1], name), count);
    return flat;
}

static void take_account(Sample *sample, const char *tenant, const char *policy,
                         const json_t *account) {
    // Hardware's accounts say when they were opened, and may have drops without packets.
    json_int_t since = number_at(account, "since");
    if ((*tenant || *policy) && !since && number_at(account, "packets") == 0)
        return;
    Tenancy tenancy =
        *tenant ? uids_find(sample->uids, sample->history, tenant, sample->epoch) : (Tenancy){0};
    const char *key = account_key(&sample->arena, tenant, tenancy.generation, policy), *name;
    if (since)
        key = formatted(&sample->arena, "%s\n%lld", key, since);
    json_t *now = flatten(&sample->arena, account), *count;
    json_t *before = json_object_get(json_object_get(sample->source, "seen"), key);
    // A policy that went and came back while no agent was looking.
    if (*policy && !since && number_at(now, "packets") < number_at(before, "packets"))
        before = NULL;
    json_object_foreach (now, name, count) {
        json_int_t growth = json_integer_value(count) - number_at(before, name);
        if (growth > 0 && (!*tenant || tenancy.uid))
            deltas_owe(sample->ledger, tenancy.uid, policy, name, growth);
        else if (growth < 0)
            json_object_set(now, name, json_object_get(before, name));
        sample->has_grown |= growth > 0;
    }
    json_object_update_missing(now, before);
    json_object_set_new(sample->seen, key, now);
}

// `run` names the start of `stats` from zero.
static bool take_sample(json_t *ledger, json_t *source, const char *run, json_t *stats, Uids *uids,
                        const char *history) {
    Sample sample = {
        .ledger = ledger, source, json_object(), uids, history, .epoch = number_at(stats, "epoch")};
    if (!equal(text_at(source, "engine"), run))
        json_object_clear(json_object_get(source, "seen"));
    const char *name;
    json_t *account;
    size_t i;
    take_account(&sample, "", "", stats);
    json_object_foreach (json_object_get(stats, "tenants"), name, account)
        take_account(&sample, name, "", account);
    json_array_foreach (json_object_get(stats, "policies"), i, account)
        if (*text_at(account, "policy"))
            take_account(&sample, text_at(account, "tenant"), text_at(account, "policy"), account);
    json_object_set_new(source, "engine", json_string(run));
    json_object_set_new(source, "seen", sample.seen);
    arena_free(&sample.arena);
    return sample.has_grown;
}

bool deltas_take_sample(json_t *ledger, const char *engine, json_t *stats, Uids *uids,
                        const char *history) {
    uids_drop_ended(uids, number_at(stats, "epoch"), json_object_get(ledger, "seen"));
    return take_sample(ledger, ledger, engine, stats, uids, history);
}

bool deltas_take_target_sample(json_t *ledger, json_t *counters, Uids *uids, const char *history) {
    if (!json_object_get(ledger, "target"))
        json_object_set_new(ledger, "target", json_object());
    return take_sample(ledger, json_object_get(ledger, "target"), text_at(counters, "name"),
                       counters, uids, history);
}

void deltas_seal(json_t *ledger, json_t *gauges, json_t *elephants, json_int_t now) {
    json_t *rows = json_array(), *later = json_object(), *row;
    const char *key;
    json_object_foreach (json_object_get(ledger, "owed"), key, row)
        if (json_array_size(rows) < MOST_ROWS)
            json_array_append(rows, row);
        else
            json_object_set(later, key, row);
    json_int_t number = number_at(ledger, "number") + 1;
    json_object_set_new(ledger, "owed", later);
    json_object_set_new(ledger, "number", json_integer(number));
    json_object_set_new(ledger, "sealed",
                        json_pack("{sI sI so sO so}", "number", number, "time", now, "counters",
                                  rows, "gauges", gauges, "elephants", json_copy(elephants)));
}

void deltas_note_counted(json_t *ledger, json_int_t number) {
    if (number < number_at(ledger, "number"))
        return;
    json_object_del(ledger, "sealed");
    json_object_set_new(ledger, "number", json_integer(number));
}
