#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fake_card.h"
#include "target/hardware/ledger.h"
#include "target/opennic/driver.h"
#include "target/opennic/self_test.h"
#include "tests.h"

#define assert_says(text, part)                                                                    \
    if (!strstr(text, part))                                                                       \
    fail_msg("no \"%s\" in: %s", part, text)

static Error error;

static Hardware *connected(void) {
    Hardware *card = opennic_open("fake", fake_open, &error);
    assert_non_null(card);
    assert_true(card->kind->connect(card, &error));
    return card;
}

static Hardware *fresh(void) {
    fake_power_on();
    return connected();
}

static Tables tables_from(json_int_t epoch, const char *text) {
    json_t *document = json_loads(text, 0, NULL);
    assert_non_null(document);
    Tables tables = tables_of_document(document);
    tables.epoch = epoch;
    json_decref(document);
    return tables;
}

// An entry for each fid whose bit is set.
static Tables tables_with(json_int_t epoch, uint64_t fids) {
    Tables tables = tables_empty();
    tables.epoch = epoch;
    for (int fid = 0; fid < FAKE_FIDS; fid++)
        if (fids >> fid & 1)
            json_array_append_new(tables.entries, json_pack("{si si ss}", "fid", fid, "priority",
                                                            1 + fid, "policy", "p"));
    return tables;
}

// Takes `tables`.
static bool install(Hardware *card, Tables tables) {
    bool ok = card->kind->prepare(card, &tables, &error) && card->kind->flip(card, &error);
    tables_free(&tables);
    return ok;
}

static uint64_t fids_in(bool bank) {
    uint64_t fids = 0;
    for (size_t i = 0; i < FAKE_SLOTS; i++) {
        const uint32_t *words = fake.banks[bank][SHELF_RULES][i].words;
        uint64_t bit =
            !words[0] ? 0 : 1ULL << words[(PASS_REG_RULE_FID - PASS_REG_RULE_EXISTS) / 4];
        assert_false(fids & bit);
        fids |= bit;
    }
    return fids;
}

TEST(what_is_not_this_plugin_is_named_and_never_written_to) {
    static const struct {
        uint32_t offset, word;
        const char *message;
    } cases[] = {
        {PASS_REG_CARD_ID, 0xdeadbeef, "its id is 0xdeadbeef and not 0x50415353"},
        {PASS_REG_CARD_ID, UINT32_MAX, "reads as all ones"},
        {PASS_REG_CARD_VERSION, 99, "has version 99 of the registers"},
        {PASS_REG_CARD_RULES, 1 << 30, "which no plugin has"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        fake_power_on();
        fake.busy_polls = 0;
        fake.words[cases[i].offset / 4] = cases[i].word;
        FakeCard before = fake;
        assert_null(opennic_open("fake", fake_open, &error));
        assert_says(error.text, cases[i].message);
        assert_memory_equal(before.words, fake.words, sizeof fake.words);
    }
}

TEST(an_entry_a_scope_and_the_device_reach_their_registers) {
    Hardware *card = fresh();
    assert_true(install(
        card,
        tables_from(
            0x100000002,
            "{\"device\": {\"otherFrames\": \"deny\"},"
            " \"tenants\": [{\"id\": 3, \"generation\": 9, \"name\": \"t\", \"scope\": "
            "[{\"prefix\": \"fd00::/72\", \"vni\": 7}]}],"
            " \"entries\": [{\"fid\": 5, \"priority\": 8, \"tenant\": 3, \"onFailure\": \"open\","
            " \"match\": {\"vlan\": 0, \"protocol\": 6, \"server\": \"10.1.0.0/16\", "
            "\"serverPorts\": [80, 89], \"opener\": \"outside\"},"
            " \"chain\": [{\"function\": \"sfw\"}, {\"function\": \"ids\"}]}]}")));
    static const uint32_t rule[RULE_WORDS] = {1,
                                              8,
                                              5,
                                              PASS_PATH_SFW | PASS_PATH_IDS,
                                              0,
                                              1,
                                              0,
                                              1,
                                              1,
                                              0,
                                              2,
                                              3,
                                              0xffff,
                                              0,
                                              0,
                                              0,
                                              0xfff,
                                              6,
                                              0xff,
                                              0,
                                              1,
                                              1,
                                              1,
                                              [31] = 0x0a010000,
                                              [35] = 0xffff0000,
                                              [39] = 0,
                                              65535,
                                              80,
                                              89};
    static const uint32_t scope[SCOPE_WORDS] = {
        3, 9, 7, 0, 1, 0, 0, 0, 0xfd000000, 0, 0xff000000, UINT32_MAX, UINT32_MAX};
    static const uint32_t heading[HEADING_WORDS] = {2, 1, true, false, false};
    assert_memory_equal(fake.banks[fake.running][SHELF_RULES][0].words, rule, sizeof rule);
    assert_memory_equal(fake.banks[fake.running][SHELF_SCOPES][0].words, scope, sizeof scope);
    assert_memory_equal(&FAKE(RUNNING_EPOCH), heading, sizeof heading);
    card->kind->free(card);
}

static uint64_t random_fids(uint64_t old) {
    uint64_t fids = below(8) ? old : 0;
    for (unsigned i = below(40); i > 0; i--) {
        uint64_t changed = fids ^ 1ULL << below(FAKE_FIDS);
        fids = __builtin_popcountll(changed) <= FAKE_SLOTS ? changed : fids;
    }
    return fids;
}

TEST(an_update_takes_the_fewest_writes_and_only_its_flip_shows_whatever_restarts) {
    for (unsigned seed = 0; seed < seeds(); seed++) {
        seed_with(seed);
        Hardware *card = fresh();
        for (json_int_t epoch = 1; epoch < 8; epoch++) {
            uint64_t running = fids_in(fake.running), idle = fids_in(!fake.running),
                     wanted = random_fids(running);
            int missing = __builtin_popcountll(wanted & ~idle),
                stale = __builtin_popcountll(idle & ~wanted);
            Tables tables = tables_with(epoch, wanted);
            fake.commands[PASS_COMMAND_WRITE_RULE] = 0;
            assert_int_equal(card->kind->runs(card, &tables), wanted == running);
            assert_true(card->kind->prepare(card, &tables, &error));
            assert_int_equal(fake.commands[PASS_COMMAND_WRITE_RULE],
                             missing > stale ? missing : stale);
            assert_int_equal(fids_in(fake.running), running);
            if (epoch == 1 || below(4)) {
                assert_true(card->kind->flip(card, &error));
                assert_int_equal(fids_in(fake.running), wanted);
            }
            tables_free(&tables);
            if (below(3) == 0) {
                card->kind->free(card);
                card = connected();
            }
            assert_int_equal(card->kind->epoch(card), FAKE(RUNNING_EPOCH));
        }
        assert_int_equal(fake.commands[PASS_COMMAND_RESET], 1);
        card->kind->free(card);
    }
}

TEST(a_card_that_already_runs_the_tables_is_left_alone_and_a_halted_one_has_no_entry) {
    Hardware *card = fresh();
    assert_true(install(card, tables_with(4, 0xf0)));
    Digest run = card->kind->run(card);
    card->kind->free(card);
    card = connected();
    assert_true(install(card, tables_with(4, 0xf0)));
    assert_int_equal(fake.commands[PASS_COMMAND_FLIP], 1);
    assert_string_equal(card->kind->run(card).hex, run.hex);

    assert_true(install(card, tables_with(5, 0xf0)));
    assert_true(card->kind->halt(card, &error));
    assert_int_equal(
        fids_in(fake.running) | FAKE(RUNNING_EPOCH) | FAKE(RUNNING_ALLOWS_OTHER_FRAMES), 0);
    card->kind->free(card);
}

TEST(tables_that_do_not_fit_are_refused_before_any_write) {
    Hardware *card = fresh();
    assert_false(install(card, tables_with(1, (1ULL << 33) - 1)));
    assert_says(error.text, "take 33 entries, and the card holds 32");
    assert_false(install(card, tables_from(1, "{\"entries\": [{\"fid\": 64, \"priority\": 1}]}")));
    assert_says(error.text, "fid 64: the card has only 64 fids");
    assert_false(install(
        card,
        tables_from(
            1, "{\"entries\": [{\"fid\": 1, \"priority\": 1, \"match\": {\"vlan\": 4096}}]}")));
    assert_says(error.text, "fid 1: a number is too wide");

    Tables tables = tables_with(1, 1);
    json_t *scope = json_array();
    for (int vlan = 1; vlan <= 33; vlan++)
        json_array_append_new(scope, json_pack("{ss si}", "prefix", "10.0.0.0/8", "vlan", vlan));
    json_array_append_new(tables.tenants, json_pack("{si so}", "id", 1, "scope", scope));
    assert_false(install(card, tables));
    assert_says(error.text, "have 33 prefixes, and the card holds 32");
    assert_false(card->kind->flip(card, &error));
    assert_int_equal(fake.commands[PASS_COMMAND_WRITE_RULE] + fake.commands[PASS_COMMAND_FLIP], 0);
    assert_true(card->kind->check(card, &error));
    card->kind->free(card);
}

static bool configure(Hardware *card, const char *text) {
    json_t *target = json_loads(text, 0, NULL);
    bool ok = card->kind->configure(card, target, &error);
    json_decref(target);
    return ok;
}

TEST(the_engines_settings_are_written_unless_the_card_cannot_hold_them) {
    Hardware *card = fresh();
    assert_true(configure(
        card, "{\"deadline\": 50, \"grace\": 7, \"verifyChecksums\": true, \"linkMtu\": 1572,"
              " \"tcpTimeouts\": {\"new\": 1, \"established\": 2, \"closed\": 3},"
              " \"otherTimeouts\": {\"new\": 4, \"established\": 5},"
              " \"vxlanPorts\": [1], \"genevePorts\": [2], \"teredoPorts\": [3]}"));
    assert_false(configure(
        card, "{\"deadline\": 9, \"vxlanPorts\": [1, 2, 3, 4, 5, 6, 7, 8], \"teredoPorts\": [9]}"));
    assert_says(error.text, "name 9 ports for VXLAN, Geneve and Teredo, and the card holds 8");
    assert_false(configure(card, "{\"deadline\": 1}"));
    assert_says(error.text, "inline.deadline is 1 ms");
    assert_false(configure(card, "{\"deadline\": 9, \"grace\": 4294967296}"));
    static const uint32_t words[SETTINGS_WORDS] = {50,   7,   1,    2,       3,       4,      5,
                                                   true, 255, 1522, 0x60001, 0x40002, 0x50003};
    assert_memory_equal(&FAKE(SETTINGS_DEADLINE), words, sizeof words);
    card->kind->free(card);
}

TEST(a_card_that_is_reset_during_an_update_never_runs_a_part_of_it) {
    for (unsigned commands = 1; commands <= 5; commands++) {
        Hardware *card = fresh();
        assert_true(install(card, tables_with(1, 1)));
        Digest run = card->kind->run(card);
        fake.reboots_after = commands;
        assert_false(install(card, tables_with(2, 0xf0)));
        assert_says(error.text, "the card fake: it has been reset");
        assert_int_equal(FAKE(RUNNING_EPOCH), 0);
        assert_false(card->kind->holds(card, &error));

        assert_true(card->kind->connect(card, &error));
        assert_true(install(card, tables_with(2, 0xf0)));
        assert_int_equal(fids_in(fake.running), 0xf0);
        assert_string_not_equal(card->kind->run(card).hex, run.hex);
        card->kind->free(card);
    }
}

TEST(a_card_that_is_gone_stalled_or_replaced_is_let_go) {
    Hardware *card = fresh();
    fake.is_gone = true;
    assert_false(install(card, tables_with(1, 1)));
    assert_says(error.text, "all ones");
    fake.is_gone = false;
    fake.is_stalled = true;
    assert_false(card->kind->connect(card, &error));
    assert_says(error.text, "busy for 5 ms");
    fake_power_on();
    FAKE(CARD_RULES) = 16;
    assert_false(card->kind->connect(card, &error));
    assert_says(error.text, "other sizes");
    card->kind->free(card);
}

TEST(the_ledger_gets_outcomes_and_counters_that_wrap_but_nothing_from_a_lost_card) {
    Hardware *card = fresh();
    Tables tables = tables_with(1, 0x10);
    Ledger ledger = {.hardware = card};
    ledger_open(&ledger, NULL);
    FAKE(TRAFFIC_LATE_VERDICTS) = UINT32_MAX - 1;
    fake.shell_drops = 1000;
    assert_true(ledger_assign(&ledger, &tables, 1, &error));
    assert_true(install(card, tables));

    fake.packets[4][PASS_OUTCOME_DROP_POLICY] = 5000000000;
    fake.packets[FAKE_FIDS][PASS_OUTCOME_DROP_NOT_IP] = 2;
    FAKE(TRAFFIC_LATE_VERDICTS) = 5;
    fake.shell_drops += 3;
    assert_true(ledger_sample(&ledger, 2, &error));
    fake.is_gone = true;
    assert_false(ledger_sample(&ledger, 3, &error));

    json_t *report = ledger_report(&ledger);
    const json_t *dropped = json_object_get(report, "dropped"),
                 *policy = json_array_get(json_object_get(report, "policies"), 0);
    assert_int_equal(number_at(policy, "bytes"), 500000000000);
    assert_int_equal(number_at(report, "packets"), 5000000005);
    assert_int_equal(number_at(report, "late_verdicts"), 7);
    assert_int_equal(number_at(dropped, "drop.not_ip"), 2);
    assert_int_equal(number_at(dropped, "drop.ring"), 3);
    json_decref(report);
    ledger_close(&ledger);
    card->kind->free(card);
}

static void assert_self_test(bool passes, const char *line) {
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    FAKE(SETTINGS_STOPS_CLOCK) = true; // which saves the wait
    assert_int_equal(self_test((Card){"fake", .open = fake_open}, NULL, out), passes);
    fclose(out);
    assert_says(text, line);
    free(text);
}

TEST(the_self_test_gives_no_command_beside_an_agent_and_leaves_the_banks_as_they_were) {
    Hardware *card = fresh();
    assert_true(install(card, tables_with(1, 0xff)) && install(card, tables_with(2, 0xf)));
    FakeCard before = fake;
    assert_self_test(true, "skipped  rows        an agent is using the card");
    assert_memory_equal(before.commands, fake.commands, sizeof fake.commands);
    card->kind->free(card);

    assert_self_test(true, "ok       rows        12 slots");
    assert_int_equal(fids_in(fake.running), 0xf);
    assert_int_equal(fids_in(!fake.running), 0xff);
    fake.forgets_rows = true;
    assert_self_test(false, "FAILED   rows        slot 0 of the entries");
    FAKE(CARD_ID) = 0;
    assert_self_test(false, "FAILED   plugin ");
}

TEST(a_pci_address_names_a_file_of_sysfs_and_nothing_else_does) {
    Arena arena = {0};
    assert_string_equal(bar_file_of(&arena, "3B:00.1"),
                        "/sys/bus/pci/devices/0000:3b:00.1/resource2");
    assert_string_equal(bar_file_of(&arena, "0001:3b:00.0"),
                        "/sys/bus/pci/devices/0001:3b:00.0/resource2");
    assert_null(bar_file_of(&arena, "./3b:00.0"));
    assert_null(bar_file_of(&arena, "3b:00.0/../x"));
    arena_free(&arena);
}

TEST(a_file_is_mapped_as_a_card_is_and_a_mapping_that_is_taken_away_is_a_loss) {
    char path[] = "/tmp/pass-bar-XXXXXX";
    int file = mkstemp(path);
    Card card = {path, .open = bar_map};
    assert_false(card_open(&card, &error));
    assert_says(error.text, "has only 0 bytes");

    fake_power_on();
    assert_int_equal(ftruncate(file, 4 << 20), 0);
    assert_int_equal(pwrite(file, fake.words, sizeof fake.words, 0), sizeof fake.words);
    assert_false(card_open(&card, &error));
    assert_says(error.text, "does not run the PASS plugin");

    assert_int_equal(pwrite(file, fake.words, sizeof fake.words, PASS_OPENNIC_BASE),
                     sizeof fake.words);
    assert_true(card_open(&card, &error) && card_lock(&card, 0, &error));
    assert_int_equal(card.sizes.fids, FAKE_FIDS);
    card_set(&card, PASS_REG_SETTINGS_SCRATCH, 0x01020304);
    uint32_t word = 0;
    assert_int_equal(pread(file, &word, 4, PASS_OPENNIC_BASE + PASS_REG_SETTINGS_SCRATCH), 4);
    assert_int_equal(word, 0x01020304);

    Card second = {path, .open = bar_map};
    assert_true(card_open(&second, &error));
    assert_false(card_lock(&second, 0, &error));
    assert_says(error.text, "another pass-agent");
    card_close(&second);

    assert_int_equal(ftruncate(file, 0), 0);
    assert_false(card_command(&card, PASS_COMMAND_FLIP, 0, &error));
    assert_says(error.text, "removed from the bus");
    close(file);
    unlink(path);
}

int test_card(void) {
    const struct CMUnitTest card[] = {
        cmocka_unit_test(what_is_not_this_plugin_is_named_and_never_written_to),
        cmocka_unit_test(an_entry_a_scope_and_the_device_reach_their_registers),
        cmocka_unit_test(
            an_update_takes_the_fewest_writes_and_only_its_flip_shows_whatever_restarts),
        cmocka_unit_test(
            a_card_that_already_runs_the_tables_is_left_alone_and_a_halted_one_has_no_entry),
        cmocka_unit_test(tables_that_do_not_fit_are_refused_before_any_write),
        cmocka_unit_test(the_engines_settings_are_written_unless_the_card_cannot_hold_them),
        cmocka_unit_test(a_card_that_is_reset_during_an_update_never_runs_a_part_of_it),
        cmocka_unit_test(a_card_that_is_gone_stalled_or_replaced_is_let_go),
        cmocka_unit_test(
            the_ledger_gets_outcomes_and_counters_that_wrap_but_nothing_from_a_lost_card),
        cmocka_unit_test(
            the_self_test_gives_no_command_beside_an_agent_and_leaves_the_banks_as_they_were),
        cmocka_unit_test(a_pci_address_names_a_file_of_sysfs_and_nothing_else_does),
        cmocka_unit_test(a_file_is_mapped_as_a_card_is_and_a_mapping_that_is_taken_away_is_a_loss),
    };
    return cmocka_run_group_tests(card, NULL, NULL);
}
