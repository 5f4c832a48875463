#include "update/store.h"

#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "table/rule_table.h"
#include "tests.h"

static char path[32];
static Store *store;
static Error error;

static int open_store(__attribute__((unused)) void **state) {
    snprintf(path, sizeof path, "/tmp/pass-store-XXXXXX");
    close(mkstemp(path));
    store = store_open(path, &error);
    return store == NULL;
}

static int remove_store(__attribute__((unused)) void **state) {
    store_close(store);
    return unlink(path);
}

static void behind_its_back(const char *sql) {
    sqlite3 *db;
    assert_int_equal(sqlite3_open(path, &db), SQLITE_OK);
    assert_int_equal(sqlite3_exec(db, sql, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(db);
}

static void assert_holds(const Tables *expected) {
    Tables loaded;
    assert_true(store_load(store, &loaded, &error));
    json_t *change = tables_change(expected, &loaded);
    assert_int_equal(json_object_size(change), 0);
    assert_int_equal(loaded.epoch, expected->epoch);
    json_decref(change);
    tables_free(&loaded);
}

// Returns whether it was saved.
static bool save_random_change(RuleTable *table) {
    Wanted wanted = random_wanted();
    json_t *sets = json_pack("{ss}", below(2) ? "a" : "b", below(2) ? "1" : "2");
    Tables plan;
    assert_true(rule_table_plan(table, &wanted, sets, table->tables.epoch + 1, (Capacity){100, 10},
                                &plan, &error));
    json_t *change = tables_change(&table->tables, &plan);
    bool is_saved = store_save(store, plan.epoch, change, NULL, &error);
    (is_saved ? rule_table_commit : rule_table_abandon)(table, &plan);
    json_decref(change);
    json_decref(sets);
    wanted_free(&wanted);
    return is_saved;
}

TEST(saved_changes_add_up_to_the_tables_and_a_failed_one_leaves_no_trace) {
    seed_with(1);
    RuleTable table = rule_table_new(smallest_free_allocator(0, MOST_FID));
    for (unsigned round = 0; round < 30; round++) {
        assert_true(save_random_change(&table));
        assert_holds(&table.tables);
    }
    behind_its_back(
        "CREATE TRIGGER full BEFORE INSERT ON entries BEGIN SELECT raise(FAIL, 'no room'); END");
    assert_false(save_random_change(&table));
    assert_non_null(strstr(error.text, "no room"));
    assert_holds(&table.tables);
    behind_its_back("DROP TRIGGER full");
    assert_true(save_random_change(&table));
    rule_table_free(&table);
}

TEST(damaged_contents_are_noticed_and_can_be_stored_again) {
    char text[] = "a\0rule";
    Digest digest;
    Bytes got;
    assert_true(store_put(store, (Bytes){text, sizeof text}, &digest, &error));
    behind_its_back("UPDATE contents SET bytes = 'another'");
    assert_false(store_get(store, digest.hex, &got, &error));
    assert_true(store_put(store, (Bytes){text, sizeof text}, &digest, &error));
    assert_true(store_get(store, digest.hex, &got, &error));
    assert_int_equal(got.size, sizeof text);
    assert_memory_equal(got.data, text, sizeof text);
    free(got.data);
}

TEST(an_empty_rule_file_is_kept) {
    char none[1];
    Digest digest;
    Bytes got;
    assert_true(store_put(store, (Bytes){none, 0}, &digest, &error));
    assert_true(store_get(store, digest.hex, &got, &error));
    assert_int_equal(got.size, 0);
    free(got.data);
}

#define STORE_TEST(name) cmocka_unit_test_setup_teardown(name, open_store, remove_store)

int test_store(void) {
    const struct CMUnitTest stores[] = {
        STORE_TEST(saved_changes_add_up_to_the_tables_and_a_failed_one_leaves_no_trace),
        STORE_TEST(damaged_contents_are_noticed_and_can_be_stored_again),
        STORE_TEST(an_empty_rule_file_is_kept),
    };
    return cmocka_run_group_tests(stores, NULL, NULL);
}
