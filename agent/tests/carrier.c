#include "device/carrier.h"

#include "tests.h"

enum { STEP_MS = 100 };

// Two cables, each of which takes `negotiation_ms` to come up.
typedef struct {
    uint64_t negotiation_ms, now;
    bool is_plugged[2];
    uint64_t usable_since[2];
    Carriers carriers;
    unsigned changes; // of which port is held
} Cables;

static void run_for(Cables *cables, uint64_t ms) {
    for (uint64_t end = cables->now + ms; cables->now < end; cables->now += STEP_MS) {
        int held = cables->carriers.held;
        bool has[2];
        for (int port = 0; port < 2; port++) {
            if (!cables->is_plugged[port] || held == port)
                cables->usable_since[port] = cables->now;
            has[port] = cables->now > cables->usable_since[port] + cables->negotiation_ms;
        }
        cables->changes += carriers_decide(&cables->carriers, has, cables->now) != held;
    }
}

static Cables running(uint64_t negotiation_ms) {
    Cables cables = {negotiation_ms, .is_plugged = {true, true}, .carriers.held = NONE_HELD};
    run_for(&cables, NEGOTIATION_MS);
    return cables;
}

TEST(a_slow_port_comes_back_without_flapping) {
    Cables cables = running(NEGOTIATION_MS / 2);
    cables.is_plugged[0] = false;
    run_for(&cables, LOSS_MS + STEP_MS);
    assert_int_equal(cables.carriers.held, 1);
    cables.is_plugged[0] = true;
    run_for(&cables, 10 * NEGOTIATION_MS);
    assert_int_equal(cables.carriers.held, NONE_HELD);
    assert_int_equal(cables.changes, 2);
}

TEST(a_blip_is_not_passed_on_and_a_loose_cable_only_once) {
    Cables cables = running(0);
    for (unsigned round = 0; round < 20; round++) {
        cables.is_plugged[1] = false;
        run_for(&cables, round < 10 ? STEP_MS : 2 * LOSS_MS);
        cables.is_plugged[1] = true;
        run_for(&cables, RECOVERY_MS / 2);
        assert_int_equal(cables.changes, round >= 10);
    }
}

TEST(whatever_has_happened_it_ends_as_the_cables_are) {
    for (unsigned seed = 0; seed < 10 * seeds(); seed++) {
        seed_with(seed);
        Cables cables = running(below(NEGOTIATION_MS / 2));
        for (unsigned event = below(12); event > 0; event--) {
            cables.is_plugged[below(2)] = below(2);
            run_for(&cables, below(below(2) ? RECOVERY_MS : 2 * NEGOTIATION_MS));
        }
        run_for(&cables, 4 * NEGOTIATION_MS);
        unsigned changes = cables.changes;
        run_for(&cables, 4 * NEGOTIATION_MS);
        assert_int_equal(cables.changes, changes);
        const bool *is = cables.is_plugged;
        if (is[0] || is[1])
            assert_int_equal(cables.carriers.held, is[0] && is[1] ? NONE_HELD : is[1]);
    }
}

int test_carrier(void) {
    const struct CMUnitTest carrier[] = {
        cmocka_unit_test(a_slow_port_comes_back_without_flapping),
        cmocka_unit_test(a_blip_is_not_passed_on_and_a_loose_cable_only_once),
        cmocka_unit_test(whatever_has_happened_it_ends_as_the_cables_are),
    };
    return cmocka_run_group_tests(carrier, NULL, NULL);
}
