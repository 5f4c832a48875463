#include "table/rule_table.h"

#include "tests.h"

enum { FIDS = 44, ENTRIES = 30, TENANTS = 4 };

static const char *tenant_name(const Tables *tables, const json_t *entry) {
    return text_at(tables_find(tables->tenants, "id", number_at(entry, "tenant")), "name");
}

// The entry of `tables` that is the same one as `wanted`, or NULL.
static json_t *same_entry(const Tables *tables, const json_t *wanted) {
    size_t i;
    json_t *entry;
    json_array_foreach (tables->entries, i, entry)
        if (equal(tenant_name(tables, entry), text_at(wanted, "tenant")) &&
            equal(text_at(entry, "policy"), text_at(wanted, "policy")) &&
            json_equal(json_object_get(entry, "match"), json_object_get(wanted, "match")))
            return entry;
    return NULL;
}

// The model: an entry keeps its fid, and a new one gets the smallest that the old tables lack.
static bool expect_fids(const Tables *old, const Wanted *wanted, json_int_t fids[ENTRIES]) {
    if (json_array_size(wanted->entries) > ENTRIES)
        return false;
    size_t i;
    json_t *entry;
    json_int_t next = 0;
    json_array_foreach (wanted->entries, i, entry) {
        const json_t *kept = same_entry(old, entry);
        while (tables_find(old->entries, "fid", next))
            next++;
        fids[i] = kept ? number_at(kept, "fid") : next++;
        if (fids[i] >= FIDS)
            return false;
    }
    return true;
}

// A target that is given only the change ends with the new entries, and gets none that it has.
static void check_change(const Tables *old, const Tables *new) {
    json_t *change = tables_change(old, new), *bank[FIDS] = {0}, *item;
    size_t i;
    json_array_foreach (old->entries, i, item)
        bank[number_at(item, "fid")] = item;
    json_array_foreach (json_object_get(change, "put"), i, item) {
        assert_false(json_equal(bank[number_at(item, "fid")], item));
        bank[number_at(item, "fid")] = item;
    }
    json_array_foreach (json_object_get(change, "delete"), i, item) {
        assert_non_null(bank[json_integer_value(item)]);
        bank[json_integer_value(item)] = NULL;
    }
    for (json_int_t fid = 0; fid < FIDS; fid++)
        assert_int_equal(!bank[fid], !tables_find(new->entries, "fid", fid));
    json_array_foreach (new->entries, i, item)
        assert_true(json_equal(bank[number_at(item, "fid")], item));
    Tables changed = tables_changed(old, change, new->epoch);
    assert_true(json_equal(changed.entries, new->entries) &&
                json_equal(changed.tenants, new->tenants) &&
                json_equal(changed.device, new->device));
    tables_free(&changed);
    json_decref(change);
}

// `highest` has the highest generation that each id has had.
static void check_tenants(const Tables *old, const Tables *new, json_int_t *highest) {
    size_t i, j;
    json_t *tenant, *before;
    json_array_foreach (new->tenants, i, tenant) {
        json_int_t id = number_at(tenant, "id"), generation = number_at(tenant, "generation");
        assert_in_range(id, 1, 2 * TENANTS);
        json_array_foreach (old->tenants, j, before)
            assert_int_equal(equal(text_at(before, "name"), text_at(tenant, "name")),
                             number_at(before, "id") == id);
        assert_true(tables_find(old->tenants, "id", id) ? generation == highest[id]
                                                        : generation > highest[id]);
    }
}

TEST(fids_and_tenant_ids_follow_the_model_through_commits_and_refusals) {
    unsigned refusals = 0;
    for (unsigned seed = 0; seed < seeds(); seed++) {
        seed_with(seed);
        RuleTable table = rule_table_new(smallest_free_allocator(0, FIDS - 1));
        json_int_t highest[2 * TENANTS + 1] = {0};
        for (unsigned round = 0; round < 10; round++) {
            Wanted wanted = random_wanted();
            json_int_t fids[ENTRIES] = {0};
            Tables plan;
            Error error;
            bool fits = expect_fids(&table.tables, &wanted, fids);
            assert_int_equal(fits, rule_table_plan(&table, &wanted, NULL, table.tables.epoch + 1,
                                                   (Capacity){ENTRIES, TENANTS}, &plan, &error));
            refusals += !fits;
            size_t i;
            json_t *item;
            if (fits) {
                assert_int_equal(json_array_size(plan.entries), json_array_size(wanted.entries));
                json_array_foreach (wanted.entries, i, item)
                    assert_int_equal(number_at(same_entry(&plan, item), "fid"), fids[i]);
                check_change(&table.tables, &plan);
                check_tenants(&table.tables, &plan, highest);
                (below(4) ? rule_table_commit : rule_table_abandon)(&table, &plan);
            }
            json_array_foreach (table.tables.tenants, i, item)
                highest[number_at(item, "id")] = number_at(item, "generation");
            wanted_free(&wanted);
        }
        rule_table_free(&table);
    }
    assert_in_range(refusals, 1, 5 * seeds());
}

static bool take_next_hundred(Allocator *self, uint32_t *id) {
    *id = 100;
    while (!self->claim(self, *id))
        *id += 100;
    return true;
}

TEST(the_allocator_can_be_replaced) {
    Allocator *sparse = smallest_free_allocator(0, MOST_FID);
    sparse->take = take_next_hundred;
    RuleTable table = rule_table_new(sparse);
    Wanted wanted = compiled("policies: {name: a, chain: []}", NULL);
    Tables plan;
    Error error;
    assert_false(rule_table_plan(&table, &wanted, NULL, 1, (Capacity){1, 0}, &plan, &error));
    assert_string_equal(error.text, "the policies take 2 entries, and the target holds 1");
    assert_true(rule_table_plan(&table, &wanted, NULL, 1, (Capacity){2, 0}, &plan, &error));
    assert_string_equal(text_at(tables_find(plan.entries, "fid", 100), "policy"), "a");
    assert_string_equal(text_at(tables_find(plan.entries, "fid", 200), "policy"), "default");
    rule_table_commit(&table, &plan);
    wanted_free(&wanted);
    rule_table_free(&table);
}

int test_rule_table(void) {
    const struct CMUnitTest rule_table[] = {
        cmocka_unit_test(fids_and_tenant_ids_follow_the_model_through_commits_and_refusals),
        cmocka_unit_test(the_allocator_can_be_replaced),
    };
    return cmocka_run_group_tests(rule_table, NULL, NULL);
}
