#include "table/rule_table.h"

#include <stdlib.h>

RuleTable rule_table_new(Allocator *fids) {
    return (RuleTable){tables_empty(), fids, smallest_free_allocator(1, MOST_TENANT_ID)};
}

void rule_table_free(RuleTable *table) {
    tables_free(&table->tables);
    table->fids->destroy(table->fids);
    table->tenant_ids->destroy(table->tenant_ids);
}

static bool claim_all(Allocator *allocator, const json_t *objects, const char *key, Error *error) {
    size_t i;
    json_t *object;
    json_array_foreach (objects, i, object) {
        json_int_t id = number_at(object, key);
        if (id != (uint32_t)id || !allocator->claim(allocator, (uint32_t)id))
            return error_set(error, "the %s %lld is out of range, or used twice", key, id);
    }
    return true;
}

bool rule_table_restore(RuleTable *table, Tables *stored, Error *error) {
    tables_free(&table->tables);
    table->tables = *stored;
    *stored = (Tables){0};
    return claim_all(table->fids, table->tables.entries, "fid", error) &&
           claim_all(table->tenant_ids, table->tables.tenants, "id", error);
}

// Fills `ids`, which maps the names to the ids.
static bool number_tenants(RuleTable *table, const Wanted *wanted, Tables *plan, json_t *ids) {
    json_t *known = json_object(), *tenant;
    size_t i;
    json_array_foreach (table->tables.tenants, i, tenant)
        json_object_set(known, text_at(tenant, "name"), tenant);
    json_array_foreach (wanted->tenants, i, tenant) {
        const json_t *old = json_object_get(known, text_at(tenant, "name"));
        uint32_t id = (uint32_t)number_at(old, "id");
        if (!old && !table->tenant_ids->take(table->tenant_ids, &id))
            break;
        // Epochs only rise, so the one that a tenant came in is a generation that its id never had.
        json_t *numbered = json_pack("{si sI}", "id", id, "generation",
                                     old ? number_at(old, "generation") : plan->epoch);
        json_object_update(numbered, tenant);
        json_array_append_new(plan->tenants, numbered);
        json_object_set_new(ids, text_at(tenant, "name"), json_integer(id));
    }
    json_decref(known);
    return i == json_array_size(wanted->tenants);
}

// An entry stays the same one, whatever becomes of its priority and its chain. To be freed.
static char *identity(json_int_t tenant, const json_t *entry) {
    char match[512] = {0}, *text;
    json_dumpb(json_object_get(entry, "match"), match, sizeof match - 1,
               JSON_COMPACT | JSON_SORT_KEYS);
    return allocated(
        asprintf(&text, "%lld%s%s", tenant, match, text_at(entry, "policy")) < 0 ? NULL : text);
}

static bool number_entries(RuleTable *table, const Wanted *wanted, Tables *plan,
                           const json_t *tenant_ids) {
    json_t *known = json_object(), *entry;
    size_t i;
    json_array_foreach (table->tables.entries, i, entry) {
        char *key = identity(number_at(entry, "tenant"), entry);
        json_object_set(known, key, entry);
        free(key);
    }
    json_array_foreach (wanted->entries, i, entry) {
        json_int_t tenant = number_at(tenant_ids, text_at(entry, "tenant"));
        char *key = identity(tenant, entry);
        const json_t *old = json_object_get(known, key);
        free(key);
        uint32_t fid = (uint32_t)number_at(old, "fid");
        if (!old && !table->fids->take(table->fids, &fid))
            break;
        json_t *numbered = json_pack("{si}", "fid", fid);
        json_object_update(numbered, entry);
        json_object_set_new(numbered, "tenant", json_integer(tenant));
        json_array_append_new(plan->entries, numbered);
    }
    json_decref(known);
    return i == json_array_size(wanted->entries);
}

bool rule_table_plan(RuleTable *table, const Wanted *wanted, json_t *rule_sets, json_int_t epoch,
                     Capacity capacity, Tables *plan, Error *error) {
    size_t entries = json_array_size(wanted->entries), tenants = json_array_size(wanted->tenants);
    *plan = (Tables){0};
    if (entries > capacity.entries)
        return error_set(error, "the policies take %zu entries, and the target holds %zu", entries,
                         capacity.entries);
    if (tenants > capacity.tenants)
        return error_set(error, "there are %zu tenants, and the target holds %zu", tenants,
                         capacity.tenants);

    *plan = (Tables){epoch, json_incref(wanted->device), json_array(), json_array(),
                     json_incref(rule_sets)};
    json_t *ids = json_object();
    bool ok = number_tenants(table, wanted, plan, ids) && number_entries(table, wanted, plan, ids);
    json_decref(ids);
    tables_sort(plan->tenants, "id");
    tables_sort(plan->entries, "fid");
    if (ok)
        return true;
    rule_table_abandon(table, plan);
    return error_set(error,
                     "there are too few fids or tenant ids for the old and the new tables side "
                     "by side; make the change in two steps");
}

// Releases the ids that `going` has and `staying` lacks.
static void release(Allocator *allocator, const json_t *going, const json_t *staying,
                    const char *key) {
    size_t i;
    json_t *object;
    json_array_foreach (going, i, object)
        if (!tables_find(staying, key, number_at(object, key)))
            allocator->release(allocator, (uint32_t)number_at(object, key));
}

void rule_table_abandon(RuleTable *table, Tables *plan) {
    release(table->fids, plan->entries, table->tables.entries, "fid");
    release(table->tenant_ids, plan->tenants, table->tables.tenants, "id");
    tables_free(plan);
}

void rule_table_commit(RuleTable *table, Tables *plan) {
    Tables old = table->tables;
    table->tables = *plan;
    *plan = (Tables){0};
    rule_table_abandon(table, &old);
}
