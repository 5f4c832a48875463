#include "watchdog/counters.h"

#include <bpf/bpf.h>

#include "target/accounts.h"

// By Fate: the group and the name.
static const char *const COUNTERS[FATES][2] = {
    {"not_inspected", "open.engine_down"},
    {"dropped", "drop.engine_down"},
    {"dropped", "drop.policy"},
    {"dropped", "drop.spoofed"},
    {"dropped", "drop.unjudged"},
    {"dropped", "drop.send"},
};

typedef struct {
    char text[17];
} Key;

typedef LIST(__u64) Ids;

static Key key_of(__u64 id) {
    Key key;
    snprintf(key.text, sizeof key.text, "%llx", id);
    return key;
}

static void enter(json_t *directory, const json_t *tenant, const char *policy) {
    Key key = key_of(account_of(tenant, policy));
    if (!json_object_get(directory, key.text))
        json_object_set_new(
            directory, key.text,
            json_pack("{ss ss}", "tenant", text_at(tenant, "name"), "policy", policy));
}

json_t *counters_directory(const Tables *tables) {
    json_t *directory = json_object(), *each;
    size_t i;
    json_array_foreach (tables->tenants, i, each)
        enter(directory, each, "");
    json_array_foreach (tables->entries, i, each)
        enter(directory, tables_find(tables->tenants, "id", number_at(each, "tenant")),
              text_at(each, "policy"));
    return directory;
}

static Ids open_accounts(Arena *arena, const Kernel *kernel) {
    Ids ids = {0};
    for (__u64 id; !bpf_map_get_next_key(kernel->accounts,
                                         ids.count ? &ids.items[ids.count - 1] : NULL, &id);)
        PUSH(arena, ids, id);
    return ids;
}

static json_t *filled(json_t *account, const KernelAccount *counted) {
    json_object_set_new(account, "since", json_integer((json_int_t)counted->since));
    account_add(account, NULL, "bytes", (json_int_t)counted->bytes);
    for (size_t fate = 0; fate < FATES; fate++) {
        account_add(account, NULL, "packets", (json_int_t)counted->frames[fate]);
        account_add(account, COUNTERS[fate][0], COUNTERS[fate][1],
                    (json_int_t)counted->frames[fate]);
    }
    return account;
}

json_t *counters_read(const Kernel *kernel, const json_t *directory, json_int_t epoch) {
    Arena arena = {0};
    json_t *tenants = json_object(), *policies = json_array();
    json_t *device = json_pack("{ss sI so so}", "name", "watchdog", "epoch", epoch, "tenants",
                               tenants, "policies", policies);
    Ids ids = open_accounts(&arena, kernel);
    EACH (id, ids) {
        KernelAccount counted;
        json_t *owner = json_object_get(directory, key_of(*id).text);
        if (bpf_map_lookup_elem(kernel->accounts, id, &counted) != 0)
            continue;
        if (*id == DEVICE_ACCOUNT)
            account_add(device, "target", "alone", number_at(filled(device, &counted), "packets"));
        else if (*text_at(owner, "policy"))
            json_array_append_new(policies, filled(json_copy(owner), &counted));
        else if (owner)
            json_object_set_new(tenants, text_at(owner, "tenant"), filled(json_object(), &counted));
    }
    arena_free(&arena);
    return device;
}

void counters_prune(const Kernel *kernel, const json_t *directory) {
    Arena arena = {0};
    Ids ids = open_accounts(&arena, kernel);
    EACH (id, ids)
        if (*id != DEVICE_ACCOUNT && !json_object_get(directory, key_of(*id).text))
            bpf_map_delete_elem(kernel->accounts, id);
    arena_free(&arena);
}
