#include "target/hardware/ledger.h"

#include "table/rule_table.h"
#include "target/hardware/outcomes.h"
#include "tests.h"

enum { FIDS = 128 };

// A switch that only drops by policy, and loses frames on its inside port.
typedef struct {
    Hardware hardware;
    int64_t dropped[FIDS], queued, sent;
    unsigned fails_after; // so many reads, unless it is zero
} Counters;

static bool read_counts(Hardware *hardware, Counts counts, Error *error) {
    Counters *it = (Counters *)hardware;
    if (it->fails_after && --it->fails_after == 0)
        return error_set(error, "it does not answer");
    EACH (each, counts) {
        uint32_t index = each->index, fid = index / PASS_BMV2_OUTCOMES;
        if (each->counter == COUNTER_ACTIVITY && index < FIDS)
            each->packets = it->dropped[index];
        else if (each->counter == COUNTER_OUTCOMES && fid < FIDS &&
                 index % PASS_BMV2_OUTCOMES == PASS_OUTCOME_DROP_POLICY)
            each->packets = it->dropped[fid];
        else if (each->counter >= COUNTER_QUEUED && index == PASS_BMV2_INSIDE_PORT)
            each->packets = each->counter == COUNTER_QUEUED ? it->queued : it->sent;
    }
    return true;
}

static const HardwareKind COUNTING = {.count = read_counts};
static const Hardware BLANK = {&COUNTING, .fids = FIDS};

static const char *name_of(Arena *arena, const Tables *tables, const json_t *entry) {
    const json_t *tenant = tables_find(tables->tenants, "id", number_at(entry, "tenant"));
    return formatted(arena, "%s/%s", text_at(tenant, "name"), text_at(entry, "policy"));
}

typedef struct {
    Arena arena;
    Counters counters;
    Ledger ledger;
    RuleTable table;
    json_t *saved;
    json_t *truth; // the packets of each policy that there is
    json_int_t total;
} World;

static void save(World *world) {
    if (!world->ledger.has_changed)
        return;
    json_decref(world->saved);
    world->saved = json_deep_copy(world->ledger.books);
    world->ledger.has_changed = false;
}

static void assign(World *world) {
    Error error;
    world->counters.fails_after = below(8);
    while (!ledger_assign(&world->ledger, &world->table.tables, 1, &error))
        save(world);
    world->counters.fails_after = 0;
    save(world);
}

static void change_policies(World *world) {
    Wanted wanted = random_wanted();
    json_t *rule_sets = json_object(), *truth = json_object(), *entry;
    Tables plan;
    Error error;
    assert_true(rule_table_plan(&world->table, &wanted, rule_sets, world->table.tables.epoch + 1,
                                (Capacity){FIDS, FIDS}, &plan, &error));
    rule_table_commit(&world->table, &plan);
    assign(world);
    size_t i;
    json_array_foreach (world->table.tables.entries, i, entry) {
        const char *name = name_of(&world->arena, &world->table.tables, entry);
        json_object_set_new(truth, name, json_integer(number_at(world->truth, name)));
    }
    json_decref(world->truth);
    world->truth = truth;
    json_decref(rule_sets);
    wanted_free(&wanted);
}

static void send_packets(World *world) {
    const Tables *tables = &world->table.tables;
    const json_t *entry = json_array_get(tables->entries, below(json_array_size(tables->entries)));
    unsigned packets = 1 + below(9);
    world->counters.dropped[number_at(entry, "fid")] += packets;
    world->total += packets;
    account_add(world->truth, NULL, name_of(&world->arena, tables, entry), packets);
}

static void check(World *world) {
    Error error;
    assert_true(ledger_sample(&world->ledger, 1, &error));
    save(world);
    json_t *report = ledger_report(&world->ledger), *found = json_object(), *account;
    size_t i;
    json_array_foreach (json_object_get(report, "policies"), i, account)
        json_object_set_new(found,
                            formatted(&world->arena, "%s/%s", text_at(account, "tenant"),
                                      text_at(account, "policy")),
                            json_integer(number_at(account, "packets")));
    assert_true(json_equal(found, world->truth));
    assert_int_equal(number_at(report, "packets"), world->total);
    json_decref(found);
    json_decref(report);
}

TEST(each_count_goes_once_to_its_owner_whatever_restarts_and_whoever_gets_the_fid) {
    for (unsigned seed = 0; seed < seeds(); seed++) {
        seed_with(seed);
        World world = {.table = rule_table_new(smallest_free_allocator(0, FIDS - 1))};
        world.counters.hardware = BLANK;
        world.ledger.hardware = &world.counters.hardware;
        // What an earlier agent has left on the switch is nobody's.
        world.counters.dropped[0] = world.counters.dropped[5] = 1000;
        assert_false(ledger_open(&world.ledger, NULL));
        ledger_meet(&world.ledger, "first");
        change_policies(&world);
        for (unsigned step = 0; step < 30; step++) {
            send_packets(&world);
            unsigned event = below(8);
            if (event < 2) {
                change_policies(&world);
            } else if (event == 2) {
                ledger_close(&world.ledger);
                assert_true(ledger_open(&world.ledger, json_deep_copy(world.saved)));
            } else if (event == 3) {
                check(&world);
                world.counters = (Counters){.hardware = BLANK};
                ledger_meet(&world.ledger, formatted(&world.arena, "%u", step));
                assign(&world);
            }
        }
        check(&world);
        ledger_close(&world.ledger);
        rule_table_free(&world.table);
        json_decref(world.saved);
        json_decref(world.truth);
        arena_free(&world.arena);
    }
}

TEST(a_frame_that_may_still_be_in_a_queue_is_not_counted_as_lost) {
    static const struct {
        unsigned now, queued, sent, lost;
    } samples[] = {
        {1, 7, 0, 0}, // lost before this ledger's time
        {10, 57, 0, 0},
        {1000, 57, 50, 0},
        {1010, 67, 55, 0},
        {2000, 67, 55, 0},
        {3000, 67, 55, 5},
        {3010, 1067, 55, 1005 - 3 * 66},
        {4000, 1067, 155, 1005 - 3 * 66},
        {5000, 1067, 155, 905},
    };
    Counters counters = {.hardware = BLANK};
    Ledger ledger = {.hardware = &counters.hardware};
    ledger_open(&ledger, NULL);
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        Error error;
        counters.queued = samples[i].queued;
        counters.sent = samples[i].sent;
        assert_true(ledger_sample(&ledger, samples[i].now, &error));
        json_t *report = ledger_report(&ledger);
        assert_int_equal(number_at(json_object_get(report, "dropped"), "drop.send"),
                         samples[i].lost);
        json_decref(report);
    }
    ledger_close(&ledger);
}

int test_ledger(void) {
    const struct CMUnitTest ledger[] = {
        cmocka_unit_test(
            each_count_goes_once_to_its_owner_whatever_restarts_and_whoever_gets_the_fid),
        cmocka_unit_test(a_frame_that_may_still_be_in_a_queue_is_not_counted_as_lost),
    };
    return cmocka_run_group_tests(ledger, NULL, NULL);
}
