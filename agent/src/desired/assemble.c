#include "desired/assemble.h"

#include <stdlib.h>
#include <string.h>

static int by_name(const void *a, const void *b) {
    return strcmp(text_at(*(json_t *const *)a, "name"), text_at(*(json_t *const *)b, "name"));
}

// By name, which then decides between equal priorities. Each has its place in the list for a line.
static json_t *policy_list(json_t *policies) {
    json_t **sorted = allocate(json_object_size(policies), sizeof(json_t *)), *list = json_array(),
           *policy;
    size_t count = 0;
    const char *name;
    json_object_foreach (policies, name, policy)
        sorted[count++] = policy;
    qsort(sorted, count, sizeof(json_t *), by_name);
    for (size_t i = 0; i < count; i++) {
        policy = json_copy(sorted[i]);
        json_object_del(policy, "tenant");
        json_object_set_new(policy, "x-line", json_integer((json_int_t)i + 1));
        json_array_append_new(list, policy);
    }
    free(sorted);
    return list;
}

static json_t *document_of(const Unit *unit, json_t *policies, json_t *audit) {
    json_t *owner = json_copy(json_object_get(unit->desired, "members"));
    json_object_set(owner, "policies", policies);
    json_object_del(owner, "uid");
    json_object_del(owner, "tenants");
    if (unit->kind == UNIT_OPERATOR)
        return owner;
    return json_pack("{ss sO* s[o]}", "default", "deny", "audit", audit, "tenants", owner);
}

static void explain(const Report *report, const json_t *policies, Error *error) {
    const json_t *first = json_array_get(report->errors, 0);
    const json_t *policy = json_array_get(policies, (size_t)number_at(first, "line") - 1);
    Arena arena = {0};
    error_set(error, "%s", text_at(first, "message"));
    if (policy)
        error_set(error, "policy %s: %s", quoted(&arena, text_at(policy, "name")), error->text);
    arena_free(&arena);
}

// The entries of a policy share its steps, so this may come to one twice.
static void finish_step(Unit *unit, json_t *step, const json_t *functions) {
    const char *function = text_at(step, "function"), *set = text_at(step, "ruleSet");
    if (equal(function, "ids")) {
        bool has_own = json_object_get(json_array_get(unit->wanted.tenants, 0), "ruleSet") != NULL;
        json_object_set_new(unit->rule_sets, *set ? set : DEFAULT_RULE_SET,
                            json_boolean(*set || !has_own));
    }
    json_t *common = json_object_get(json_object_get(functions, function), "config");
    if (!json_object_size(common) || find_word(function, BUILT_IN_FUNCTIONS) >= 0)
        return;
    json_t *config = json_copy(common);
    json_object_update(config, json_object_get(step, "config"));
    json_object_set_new(step, "config", config);
}

static void finish(Unit *unit, const json_t *functions) {
    Wanted *wanted = &unit->wanted;
    if (unit->kind == UNIT_TENANT) {
        // The device's settings and its default, the last entry, are the operator's.
        json_object_clear(wanted->device);
        json_array_remove(wanted->entries, json_array_size(wanted->entries) - 1);
    }
    unit->rule_sets = json_object();
    size_t i, j;
    json_t *entry, *step;
    json_array_foreach (wanted->entries, i, entry)
        json_array_foreach (json_object_get(entry, "chain"), j, step)
            finish_step(unit, step, functions);
    const char *own = text_at(json_array_get(wanted->tenants, 0), "ruleSet");
    if (*own)
        json_object_set_new(unit->rule_sets, own, json_true());
}

bool assemble(Unit *unit, const Surroundings *surroundings, Error *error) {
    json_t *policies = policy_list(json_object_get(unit->desired, "policies"));
    json_t *document = document_of(unit, policies, surroundings->audit);
    Report report = report_new(unit->key);
    bool ok = policy_compile_json(document, &(Offer){.functions = surroundings->catalogue}, &report,
                                  &unit->wanted);
    if (ok)
        finish(unit, surroundings->functions);
    else
        explain(&report, policies, error);
    report_free(&report);
    json_decref(document);
    json_decref(policies);
    return ok;
}
