#include "target/hardware/ledger.h"

#include <sodium.h>
#include <sys/param.h>

#include "policy/fields.h"
#include "target/hardware/outcomes.h"

#define DEVICE_ACCOUNT ""

enum {
    FORMAT = 1,
    PORTS = PASS_BMV2_FUNCTION_PORT - PASS_BMV2_INSIDE_PORT + 1,
    // BMv2's queue of a port, and a frame on its way in and one on its way out.
    MOST_UNDER_WAY = PORTS * (64 + 2),
    LONGEST_WAY_MS = 900,
};

static json_t *part(const Ledger *ledger, const char *name) {
    return json_object_get(ledger->books, name);
}

static json_t *device_account(const Ledger *ledger) {
    return json_object_get(part(ledger, "accounts"), DEVICE_ACCOUNT);
}

bool ledger_open(Ledger *ledger, json_t *saved) {
    ledger->books = saved;
    if (number_at(saved, "format") == FORMAT && json_is_object(device_account(ledger)) &&
        json_is_object(part(ledger, "fids")) && json_is_object(part(ledger, "tenants")))
        return true;
    json_decref(saved);
    ledger->books =
        json_pack("{si so s{s{}} s{} s{}}", "format", FORMAT, "name",
                  json_formatted("%08x%08x", randombytes_random(), randombytes_random()),
                  "accounts", DEVICE_ACCOUNT, "fids", "tenants");
    return false;
}

void ledger_close(Ledger *ledger) {
    json_decref(ledger->books);
}

void ledger_meet(Ledger *ledger, const char *run) {
    if (equal(text_at(ledger->books, "run"), run))
        return;
    json_object_update_new(ledger->books, json_pack("{ss s{} s{}}", "run", run, "fids", "tenants"));
    json_object_del(ledger->books, "lost");
    json_object_del(ledger->books, "tallies");
    ledger->queued_at = 0;
    ledger->has_changed = true;
}

typedef struct {
    char text[24];
} Key;

static Key key_of(json_int_t number) {
    Key key;
    snprintf(key.text, sizeof key.text, "%lld", number);
    return key;
}

static json_t *record_at(const Ledger *ledger, const char *records, json_int_t index) {
    return json_object_get(part(ledger, records), key_of(index).text);
}

// One for each of the records.
static Counts counts_of(Arena *arena, json_t *records, Counter counter, uint32_t most) {
    Counts counts = {0};
    const char *key;
    json_t *record;
    json_object_foreach (records, key, record) {
        uint32_t index;
        if (parse_number(key, 0, most, &index))
            PUSH(arena, counts, ((Count){counter, .index = index}));
    }
    return counts;
}

static void credit(Ledger *ledger, json_t *record, enum pass_outcome outcome, Count count) {
    json_t *seen = json_object_get(record, "seen"), *key;
    const json_t *before = json_object_get(seen, outcome_name(outcome));
    json_int_t packets = count.packets - json_integer_value(json_array_get(before, 0)),
               bytes = count.bytes - json_integer_value(json_array_get(before, 1));
    if (packets == 0 && bytes == 0)
        return;
    json_object_set_new(seen, outcome_name(outcome),
                        json_pack("[II]", (json_int_t)count.packets, (json_int_t)count.bytes));
    ledger->has_changed = true;
    // Somebody has cleared the counter.
    if (packets < 0 || bytes < 0) {
        packets = count.packets;
        bytes = count.bytes;
    }
    size_t i;
    json_array_foreach (json_object_get(record, "accounts"), i, key) {
        json_t *account = json_object_get(part(ledger, "accounts"), json_string_value(key));
        outcome_credit(outcome, packets, bytes, account, account == device_account(ledger));
    }
}

static bool read_counts(const Ledger *ledger, Counts counts, Error *error) {
    return ledger->hardware->kind->count(ledger->hardware, counts, error);
}

static bool sample_fids(Ledger *ledger, Arena *arena, Error *error) {
    Counts activity =
        counts_of(arena, part(ledger, "fids"), COUNTER_ACTIVITY, ledger->hardware->fids);
    Counts active = {0}, outcomes = {0};
    if (!read_counts(ledger, activity, error))
        return false;
    EACH (fid, activity)
        if (fid->packets != number_at(record_at(ledger, "fids", fid->index), "activity"))
            PUSH(arena, active, *fid);
    EACH (fid, active)
        for (uint32_t i = 0; i < OUTCOMES; i++)
            PUSH(arena, outcomes,
                 ((Count){COUNTER_OUTCOMES, .index = fid->index * PASS_BMV2_OUTCOMES + i}));
    if (!read_counts(ledger, outcomes, error))
        return false;
    EACH (count, outcomes)
        credit(ledger, record_at(ledger, "fids", count->index / PASS_BMV2_OUTCOMES),
               count->index % PASS_BMV2_OUTCOMES, *count);
    EACH (fid, active)
        json_object_set_new(record_at(ledger, "fids", fid->index), "activity",
                            json_integer(fid->packets));
    return true;
}

static bool sample_tenants(Ledger *ledger, Arena *arena, Error *error) {
    Counts counts = counts_of(arena, part(ledger, "tenants"), COUNTER_UNMATCHED, MOST_TENANT_ID);
    if (!read_counts(ledger, counts, error))
        return false;
    EACH (count, counts)
        credit(ledger, record_at(ledger, "tenants", count->index), PASS_OUTCOME_DROP_NO_ENTRY,
               *count);
    return true;
}

static bool sample_tallies(Ledger *ledger, Arena *arena, Error *error) {
    const Tally *tallies = ledger->hardware->kind->tallies;
    if (!tallies)
        return true;
    Counts counts = {0};
    while (tallies[counts.count].name)
        PUSH(arena, counts, ((Count){COUNTER_TALLY, .index = tallies[counts.count].index}));
    if (!read_counts(ledger, counts, error))
        return false;
    json_t *before = part(ledger, "tallies"), *seen = json_object();
    for (size_t i = 0; i < counts.count; i++) {
        const char *name = tallies[i].name;
        json_object_set_new(seen, name, json_integer(counts.items[i].packets));
        if (json_object_get(before, name))
            tally_credit(&tallies[i], (uint32_t)(counts.items[i].packets - number_at(before, name)),
                         device_account(ledger));
    }
    ledger->has_changed |= !json_equal(before, seen);
    json_object_set_new(ledger->books, "tallies", seen);
    return true;
}

static bool sum_ports(const Ledger *ledger, Counter counter, json_int_t *sum, Error *error) {
    Count counts[PORTS];
    for (uint32_t i = 0; i < PORTS; i++)
        counts[i] = (Count){counter, .index = PASS_BMV2_INSIDE_PORT + i};
    bool ok = read_counts(ledger, (Counts){counts, .count = PORTS}, error);
    for (size_t i = 0; i < PORTS; i++)
        *sum += counts[i].packets;
    return ok;
}

// A frame that was queued and is not sent may only be waiting. It is lost for sure if the queues
// cannot hold it, or if it was queued a while ago.
static bool sample_losses(Ledger *ledger, uint64_t now, Error *error) {
    json_int_t queued = 0, sent = 0;
    if (!sum_ports(ledger, COUNTER_QUEUED, &queued, error) ||
        !sum_ports(ledger, COUNTER_SENT, &sent, error))
        return false;
    bool is_first = !part(ledger, "lost"),
         has_waited = ledger->queued_at && now - ledger->queued_at >= LONGEST_WAY_MS;
    json_int_t known = number_at(ledger->books, "lost");
    json_int_t lost =
        MAX(queued - (is_first ? 0 : MOST_UNDER_WAY), has_waited ? ledger->queued : 0);
    lost = MAX(known, lost - sent);
    account_add(device_account(ledger), "dropped", "drop.send", is_first ? 0 : lost - known);
    json_object_set_new(ledger->books, "lost", json_integer(lost));
    ledger->has_changed |= is_first || lost > known;
    if (has_waited || !ledger->queued_at) {
        ledger->queued = queued;
        ledger->queued_at = now;
    }
    return true;
}

bool ledger_sample(Ledger *ledger, uint64_t now, Error *error) {
    Arena arena = {0};
    bool ok = sample_fids(ledger, &arena, error) && sample_tenants(ledger, &arena, error) &&
              sample_tallies(ledger, &arena, error) && sample_losses(ledger, now, error);
    arena_free(&arena);
    return ok;
}

// A new one feeds no account, so its first sample only notes where its counters stand.
static void add_record(Ledger *ledger, const char *records, json_int_t index) {
    if (!record_at(ledger, records, index))
        json_object_set_new(part(ledger, records), key_of(index).text, json_pack("{s{}}", "seen"));
}

// Takes `keys`.
static void feed(Ledger *ledger, const char *records, json_int_t index, json_t *keys) {
    json_t *record = record_at(ledger, records, index);
    ledger->has_changed |= !json_equal(keys, json_object_get(record, "accounts"));
    json_object_set_new(record, "accounts", keys);
}

// Carries the account over into `accounts`, or opens it there. Returns its key, or NULL for none.
static json_t *keep_account(const Ledger *ledger, json_t *accounts, const Tables *tables,
                            const json_t *tenant, const char *policy) {
    if (!tenant && !*policy)
        return NULL;
    json_t *key = json_formatted("%s\n%lld\n%s", text_at(tenant, "name"),
                                 number_at(tenant, "generation"), policy);
    json_t *old = json_object_get(part(ledger, "accounts"), json_string_value(key));
    json_object_set_new(accounts, json_string_value(key),
                        old ? json_incref(old)
                            : json_pack("{ss ss sI}", "tenant", text_at(tenant, "name"), "policy",
                                        policy, "since", tables->epoch));
    return key;
}

bool ledger_assign(Ledger *ledger, const Tables *tables, uint64_t now, Error *error) {
    size_t i;
    json_t *entry, *tenant;
    add_record(ledger, "fids", ledger->hardware->fids);
    json_array_foreach (tables->entries, i, entry)
        add_record(ledger, "fids", number_at(entry, "fid"));
    json_array_foreach (tables->tenants, i, tenant)
        add_record(ledger, "tenants", number_at(tenant, "id"));
    if (!ledger_sample(ledger, now, error))
        return false;

    json_t *accounts = json_pack("{sO}", DEVICE_ACCOUNT, device_account(ledger));
    feed(ledger, "fids", ledger->hardware->fids, json_pack("[s]", DEVICE_ACCOUNT));
    json_array_foreach (tables->tenants, i, tenant)
        feed(ledger, "tenants", number_at(tenant, "id"),
             json_pack("[o]", keep_account(ledger, accounts, tables, tenant, "")));
    json_array_foreach (tables->entries, i, entry) {
        const json_t *owner = tables_find(tables->tenants, "id", number_at(entry, "tenant"));
        const char *policy = text_at(entry, "policy");
        feed(ledger, "fids", number_at(entry, "fid"),
             json_pack("[so*o*]", DEVICE_ACCOUNT, keep_account(ledger, accounts, tables, owner, ""),
                       *policy ? keep_account(ledger, accounts, tables, owner, policy) : NULL));
    }
    ledger->has_changed |= number_at(ledger->books, "epoch") != tables->epoch;
    json_object_update_new(ledger->books,
                           json_pack("{so sI}", "accounts", accounts, "epoch", tables->epoch));
    return true;
}

json_t *ledger_report(const Ledger *ledger) {
    json_t *report = json_deep_copy(device_account(ledger)), *tenants = json_object(),
           *policies = json_array(), *account;
    const char *key;
    json_object_foreach (part(ledger, "accounts"), key, account)
        if (*text_at(account, "policy"))
            json_array_append_new(policies, json_deep_copy(account));
        else if (*text_at(account, "tenant"))
            json_object_set_new(tenants, text_at(account, "tenant"), json_deep_copy(account));
    json_object_update_new(report,
                           json_pack("{ss sI so so}", "name", text_at(ledger->books, "name"),
                                     "epoch", number_at(ledger->books, "epoch"), "tenants", tenants,
                                     "policies", policies));
    return report;
}
