#include <stdlib.h>
#include <string.h>

#include "tests.h"

static unsigned short dice[3];

unsigned seeds(void) {
    const char *asked = getenv("PASS_SEEDS");
    return asked ? strtoul(asked, NULL, 10) : 100;
}

void seed_with(unsigned seed) {
    memcpy(dice, (unsigned short[]){0x330e, seed, seed >> 16}, sizeof dice);
}

unsigned below(unsigned bound) {
    return (unsigned)(erand48(dice) * bound);
}

Wanted compiled(const char *text, json_t *warnings) {
    Report report = report_new("test");
    Wanted wanted;
    if (!policy_compile(text, strlen(text), NULL, &report, &wanted))
        fail_msg("%s in\n%s", text_at(json_array_get(report.errors, 0), "message"), text);
    json_array_extend(warnings, report.warnings);
    report_free(&report);
    return wanted;
}

static const char *random_policies(Arena *arena) {
    const char *text = "";
    for (unsigned i = 0; i < 4; i++)
        if (below(3))
            text = formatted(
                arena, "%s{name: p%u, priority: %u, match: {vlan: [%u, %u]}, chain: [%s]},", text,
                i, 2 * i + below(2), below(3), below(3), below(4) ? "sfw" : "ids");
    return text;
}

Wanted random_wanted(void) {
    Arena arena = {0};
    const char *tenants = "";
    for (unsigned i = 0; i < 4; i++)
        if (below(3))
            tenants = formatted(
                &arena, "%s{name: 't%u \"é', weight: %u, scope: 10.%u.0.0/16, policies: [%s]},",
                tenants, i, 1 + below(2), i, random_policies(&arena));
    Wanted wanted =
        compiled(formatted(&arena, "{default: %s, policies: [%s], tenants: [%s]}",
                           below(2) ? "allow" : "deny", random_policies(&arena), tenants),
                 NULL);
    arena_free(&arena);
    return wanted;
}

int main(void) {
    int failures = test_ranges() + test_policy() + test_rule_table() + test_store() +
                   test_options() + test_uplink() + test_follower() + test_spool() + test_rows() +
                   test_ledger() + test_card() + test_carrier();
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
