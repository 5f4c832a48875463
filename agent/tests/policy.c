// The compiler against a plain model, in a world so small that every flow can be tried.
#include <stdlib.h>
#include <string.h>

#include "tests.h"

enum { POLICIES = 8, VALUES = 5, OTHER = VALUES - 1 };
enum { SOURCE, DESTINATION, PORT, VLAN, FIELDS };
enum { FLOWS = VALUES * VALUES * VALUES * VALUES, ANY = (1 << VALUES) - 1 };

// A field is a set of the values 0 to 3, or ANY, which also has the OTHER that nobody names.
typedef struct {
    unsigned priority, allowed[FIELDS];
} Model;

static const char *write_policy(Arena *arena, unsigned number, const Model *model) {
    static const char *const keys[] = {"source", "destination", "destinationPorts", "vlan"};
    const char *text =
        formatted(arena, "- {name: %u, priority: %u, chain: [], match: {protocol: tcp", number,
                  model->priority);
    for (unsigned field = 0; field < FIELDS; field++) {
        if (model->allowed[field] == ANY)
            continue;
        text = formatted(arena, "%s, %s: [", text, keys[field]);
        for (unsigned value = 0; value < OTHER; value++)
            if (model->allowed[field] >> value & 1)
                text = formatted(arena, "%s%s%u,", text, field < PORT ? "10.0.0." : "", value);
        text = formatted(arena, "%s]", text);
    }
    return formatted(arena, "%s}}\n", text);
}

static unsigned value_of(unsigned flow, unsigned field) {
    while (field--)
        flow /= VALUES;
    return flow % VALUES;
}

// POLICIES stands for the default.
static unsigned winner_by_model(const Model *models, unsigned flow) {
    unsigned winner = POLICIES;
    for (unsigned i = 0; i < POLICIES; i++) {
        bool matches = true;
        for (unsigned field = 0; field < FIELDS; field++)
            matches &= models[i].allowed[field] >> value_of(flow, field) & 1;
        if (matches && (winner == POLICIES || models[i].priority < models[winner].priority))
            winner = i;
    }
    return winner;
}

static unsigned span(unsigned long long first, unsigned long long last) {
    return (2U << last) - (1U << first);
}

static unsigned addresses_in(const char *prefix) {
    if (!*prefix)
        return ANY;
    char *slash;
    unsigned long first = strtoul(prefix + strlen("10.0.0."), &slash, 10);
    return span(first, first + (1U << (32 - strtoul(slash + 1, NULL, 10))) - 1);
}

static Model model_of(const json_t *entry) {
    const json_t *match = json_object_get(entry, "match"),
                 *ports = json_object_get(match, "serverPorts");
    return (Model){(unsigned)number_at(entry, "priority"),
                   {addresses_in(text_at(match, "client")), addresses_in(text_at(match, "server")),
                    ports ? span(json_integer_value(json_array_get(ports, 0)),
                                 json_integer_value(json_array_get(ports, 1)))
                          : ANY,
                    json_object_get(match, "vlan") ? 1U << number_at(match, "vlan") : ANY}};
}

static void find_winners_by_entries(const json_t *entries, unsigned winners[FLOWS]) {
    unsigned best[FLOWS] = {0};
    size_t i;
    json_t *entry;
    json_array_foreach (entries, i, entry) {
        Model model = model_of(entry);
        const char *name = text_at(entry, "policy");
        for (unsigned flow = 0; flow < FLOWS; flow++) {
            bool matches = true;
            for (unsigned field = 0; field < FIELDS; field++)
                matches &= model.allowed[field] >> value_of(flow, field) & 1;
            assert_false(matches && model.priority == best[flow]);
            if (matches && (!best[flow] || model.priority < best[flow])) {
                best[flow] = model.priority;
                winners[flow] = equal(name, "default") ? POLICIES : strtoul(name, NULL, 10);
            }
        }
    }
}

static bool is_called_shadowed(const json_t *warnings, unsigned line) {
    size_t i;
    json_t *warning;
    json_array_foreach (warnings, i, warning)
        if (number_at(warning, "line") == line && strstr(text_at(warning, "message"), "shadowed"))
            return true;
    return false;
}

TEST(entries_decide_as_the_policies_do_and_shadows_are_exact) {
    unsigned shadows = 0;
    for (unsigned seed = 0; seed < 3 * seeds(); seed++) {
        seed_with(seed);
        Arena arena = {0};
        Model models[POLICIES];
        const char *text = "policies:\n";
        for (unsigned i = 0; i < POLICIES; i++) {
            models[i].priority = below(3);
            for (unsigned field = 0; field < FIELDS; field++)
                models[i].allowed[field] = below(2) ? ANY : 1 + below((1 << OTHER) - 1);
            text = formatted(&arena, "%s%s", text, write_policy(&arena, i, &models[i]));
        }
        json_t *warnings = json_array();
        Wanted wanted = compiled(text, warnings);
        unsigned winners[FLOWS] = {0};
        bool wins[POLICIES + 1] = {0};
        find_winners_by_entries(wanted.entries, winners);
        for (unsigned flow = 0; flow < FLOWS; flow++) {
            if (winners[flow] != winner_by_model(models, flow))
                fail_msg("flow %u goes to policy %u of\n%s", flow, winners[flow], text);
            wins[winners[flow]] = true;
        }
        for (unsigned i = 0; i < POLICIES; i++) {
            if (is_called_shadowed(warnings, 2 + i) == wins[i])
                fail_msg("the shadow of policy %u is misjudged in\n%s", i, text);
            shadows += !wins[i];
        }
        json_decref(warnings);
        wanted_free(&wanted);
        arena_free(&arena);
    }
    assert_true(shadows > 0);
}

TEST(a_damaged_document_is_compiled_or_refused_with_a_place) {
    static const char sound[] =
        "variables: {A: [1, [2, '!3']]}\n"
        "x-web: &web {protocol: [tcp, 17], destinationPorts: [80, 8000-8099]}\n"
        "policies:\n"
        "- {name: a, match: {<<: *web, source: [10.0.0.1-10.0.0.9, 'fd00::/8']}, chain: sfw}\n"
        "tenants:\n"
        "- name: t\n"
        "  quota: {entries: 9}\n"
        "  scope: [{prefix: 10.1.0.0/24, vlan: 10}, 10.2.0.0/16]\n"
        "  policies:\n"
        "  - name: b\n"
        "    priority: 5\n"
        "    match: {vni: 7, direction: inbound}\n"
        "    chain: [{function: ids, dropFrom: 2, categories: x}, {function: f, config: {k: v}}]\n"
        "default: deny\n";
    static const char marks[] = "[]{}:,-&*!#'\"~?|\n\t 019/.\xff";
    unsigned accepted = 0;
    for (unsigned seed = 0; seed < 30 * seeds(); seed++) {
        seed_with(seed);
        char text[sizeof sound];
        size_t size = sizeof sound - 1;
        memcpy(text, sound, sizeof sound);
        for (unsigned edits = 1 + below(2); edits > 0; edits--) {
            size_t at = below(size - 12), cut = below(2) ? 0 : 1 + below(11);
            if (!cut)
                text[at] = marks[below(sizeof marks)];
            size -= cut;
            memmove(text + at, text + at + cut, size - at);
        }
        Report report = report_new("test");
        Wanted wanted;
        bool ok = policy_compile(text, size, NULL, &report, &wanted);
        assert_true(ok ? report.error_count == 0 && json_array_size(wanted.entries)
                       : number_at(json_array_get(report.errors, 0), "line") > 0);
        accepted += ok;
        wanted_free(&wanted);
        report_free(&report);
    }
    assert_true(accepted > 0);
}

int test_policy(void) {
    const struct CMUnitTest policy[] = {
        cmocka_unit_test(entries_decide_as_the_policies_do_and_shadows_are_exact),
        cmocka_unit_test(a_damaged_document_is_compiled_or_refused_with_a_place),
    };
    return cmocka_run_group_tests(policy, NULL, NULL);
}
