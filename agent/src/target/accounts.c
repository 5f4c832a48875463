#include "target/accounts.h"

#include <sys/param.h>

void account_add(json_t *account, const char *group, const char *counter, json_int_t growth) {
    if (!account || growth == 0)
        return;
    if (group && !json_is_object(json_object_get(account, group)))
        json_object_set_new(account, group, json_object());
    json_t *holder = group ? json_object_get(account, group) : account;
    json_object_set_new(holder, counter, json_integer(number_at(holder, counter) + growth));
}

// Takes `defaults`.
static void fill(json_t *object, json_t *defaults) {
    json_object_update_missing(object, defaults);
    json_decref(defaults);
}

static void join(json_t *into, const json_t *account) {
    static const char *const plain[] = {"packets", "bytes", "late_verdicts"};
    static const char *const groups[] = {"dropped", "audited", "not_inspected", "target"};
    const char *name;
    json_t *count;
    fill(into, json_pack("{si si s{} s{} s{}}", "packets", 0, "bytes", 0, "dropped", "audited",
                         "not_inspected"));
    for (size_t i = 0; i < COUNT_OF(plain); i++)
        account_add(into, NULL, plain[i], number_at(account, plain[i]));
    for (size_t i = 0; i < COUNT_OF(groups); i++)
        json_object_foreach (json_object_get(account, groups[i]), name, count)
            account_add(into, groups[i], name, json_integer_value(count));
}

static const char *policy_key(Arena *arena, const json_t *account) {
    return formatted(arena, "%s\n%s", text_at(account, "tenant"), text_at(account, "policy"));
}

static void join_policies(json_t *into, const json_t *accounts) {
    Arena arena = {0};
    json_t *known = json_object(), *account;
    size_t i;
    json_array_foreach (into, i, account)
        json_object_set(known, policy_key(&arena, account), account);
    json_array_foreach (accounts, i, account) {
        json_t *row = json_object_get(known, policy_key(&arena, account));
        const char *tenant = text_at(account, "tenant");
        if (!row) {
            row = json_pack("{ss? ss}", "tenant", *tenant ? tenant : NULL, "policy",
                            text_at(account, "policy"));
            if (json_array_append_new(into, row) != 0)
                continue;
        }
        join(row, account);
    }
    json_decref(known);
    arena_free(&arena);
}

void accounts_join(json_t *stats, const json_t *counters) {
    fill(stats, json_pack("{s{} s[] s{}}", "tenants", "policies", "target"));
    fill(json_object_get(stats, "target"), json_pack("{si si}", "alone", 0, "to_host", 0));
    join(stats, counters);
    join_policies(json_object_get(stats, "policies"), json_object_get(counters, "policies"));

    json_t *tenants = json_object_get(stats, "tenants"), *value;
    const char *name;
    json_object_foreach (json_object_get(counters, "tenants"), name, value) {
        fill(tenants, json_pack("{s{}}", name));
        join(json_object_get(tenants, name), value);
    }
    json_int_t forwarded = number_at(stats, "forwarded") + number_at(counters, "packets");
    json_object_foreach (json_object_get(counters, "dropped"), name, value)
        forwarded -= json_integer_value(value);
    json_object_set_new(stats, "forwarded", json_integer(MAX(0, forwarded)));
}
