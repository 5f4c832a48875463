#include "desired/units.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "update/rule_sets.h"

enum { MOST_MESSAGE_BYTES = 600 };

// By UnitKind.
static const char *const PREFIXES[] = {"ruleSet/", "operator/", "tenant/"};
static const char *const NOUNS[] = {NULL, "the operator", "tenant"};

static int by_kind_and_name(const void *a, const void *b) {
    const Unit *left = a, *right = b;
    return left->kind != right->kind ? (int)left->kind - (int)right->kind
                                     : strcmp(left->name, right->name);
}

void units_open(Units *units) {
    *units = (Units){.functions = json_object(), .errors = json_object(), .unsaved = json_object()};
    TAILQ_INIT(&units->all);
    TAILQ_INIT(&units->due);
}

void unit_forget_wanted(Unit *unit) {
    wanted_free(&unit->wanted);
    json_decref(unit->rule_sets);
    unit->rule_sets = NULL;
}

static void free_unit(void *pointer) {
    Unit *unit = pointer;
    unit_forget_wanted(unit);
    json_decref(unit->desired);
    tables_free(&unit->tables);
    free(unit);
}

void units_close(Units *units) {
    tdestroy(units->index, free_unit);
    json_decref(units->functions);
    json_decref(units->errors);
    json_decref(units->unsaved);
}

Unit *units_find(const Units *units, UnitKind kind, const char *name) {
    Unit **found = tfind(&(Unit){.kind = kind, .name = name}, &units->index, by_kind_and_name);
    return found ? *found : NULL;
}

Unit *units_get(Units *units, UnitKind kind, const char *name) {
    Unit *unit = units_find(units, kind, name);
    if (unit)
        return unit;
    size_t prefix = strlen(PREFIXES[kind]), size = prefix + strlen(name) + 1;
    unit = allocate(1, sizeof *unit + size);
    char *key = (char *)(unit + 1);
    snprintf(key, size, "%s%s", PREFIXES[kind], name);
    *unit = (Unit){key, kind, key + prefix, .tables = tables_empty()};
    allocated(tsearch(unit, &units->index, by_kind_and_name));
    TAILQ_INSERT_TAIL(&units->all, unit, among_all);
    return unit;
}

Unit *units_of_key(Units *units, const char *key) {
    for (size_t kind = 0; kind < COUNT_OF(PREFIXES); kind++)
        if (strncmp(key, PREFIXES[kind], strlen(PREFIXES[kind])) == 0)
            return units_get(units, kind, key + strlen(PREFIXES[kind]));
    return NULL;
}

void units_restore(Units *units, const char *key, json_t *body) {
    Unit *unit = units_of_key(units, key);
    if (unit)
        unit->desired = json_incref(body);
}

void units_share_out(Units *units, const Tables *tables) {
    Unit *unit, *top = units_get(units, UNIT_OPERATOR, "");
    TAILQ_FOREACH (unit, &units->all, among_all) {
        tables_free(&unit->tables);
        unit->tables = tables_empty();
        unit->stage = SET_UNSEEN;
    }
    const char *name;
    json_t *each;
    size_t i;
    json_object_update(top->tables.device, tables->device);
    json_object_foreach (tables->rule_sets, name, each)
        json_object_set(units_get(units, UNIT_RULE_SET, name)->tables.rule_sets, name, each);
    json_array_foreach (tables->tenants, i, each)
        json_array_append(units_get(units, UNIT_TENANT, text_at(each, "name"))->tables.tenants,
                          each);
    json_array_foreach (tables->entries, i, each) {
        const json_t *tenant = tables_find(tables->tenants, "id", number_at(each, "tenant"));
        unit = tenant ? units_get(units, UNIT_TENANT, text_at(tenant, "name")) : top;
        json_array_append(unit->tables.entries, each);
    }
    TAILQ_FOREACH (unit, &units->all, among_all)
        units_make_due(units, unit, NO_REVISION);
}

void units_make_due(Units *units, Unit *unit, json_int_t since) {
    if (!unit->is_due)
        TAILQ_INSERT_TAIL(&units->due, unit, among_due);
    unit->since = unit->is_due ? MIN(unit->since, since) : since;
    unit->is_due = true;
    unit_forget_wanted(unit);
}

void units_desire(Units *units, Unit *unit, json_t *desired, json_int_t since) {
    if (unit->kind == UNIT_RULE_SET && !json_equal(unit->desired, desired)) {
        unit->stage = SET_UNSEEN;
        unit->losses = 0;
    }
    json_decref(unit->desired);
    unit->desired = desired;
    json_object_set(units->unsaved, unit->key, desired ? desired : json_null());
    units_make_due(units, unit, since);
}

json_int_t unit_desired_uid(const Unit *unit) {
    return number_at(json_object_get(unit->desired, "members"), "uid");
}

json_int_t own_rules_uid(const char *rule_set) {
    const char prefix[] = "tenant.";
    return strncmp(rule_set, prefix, strlen(prefix)) == 0 && !is_dataset(rule_set)
               ? strtoll(rule_set + strlen(prefix), NULL, 10)
               : 0;
}

// Who is to hear of its refusal. NULL is the operator.
static const char *tenant_of(const Units *units, const Unit *unit) {
    if (unit->kind != UNIT_RULE_SET)
        return unit->kind == UNIT_TENANT ? unit->name : NULL;
    json_int_t uid = own_rules_uid(unit->name);
    const Unit *other;
    TAILQ_FOREACH (other, &units->all, among_all)
        if (uid ? unit_desired_uid(other) == uid
                : other->kind == UNIT_TENANT && dataset_is_of(unit->name, other->name))
            return other->name;
    return NULL;
}

void units_settle(Units *units, Unit *unit, const char *error) {
    TAILQ_REMOVE(&units->due, unit, among_due);
    unit->is_due = false;
    unit->stage = SET_UNSEEN;
    unit_forget_wanted(unit);
    if (error) {
        // Its owner has more than one thing that can be refused.
        const char *noun = unit->kind == UNIT_RULE_SET ? set_noun(unit->name) : NOUNS[unit->kind];
        bool needs_name = unit->kind == UNIT_RULE_SET && strncmp(error, noun, strlen(noun)) != 0;
        json_t *message = needs_name ? json_formatted("%s %.130s: %.*s", noun, unit->name,
                                                      MOST_MESSAGE_BYTES, error)
                                     : json_formatted("%.*s", MOST_MESSAGE_BYTES, error);
        json_t *refusal =
            json_pack("{ss* so}", "tenant", tenant_of(units, unit), "message", message);
        if (!json_equal(refusal, json_object_get(units->errors, unit->key)))
            say("error: REFUSED the latest of %s%s%s: %s", noun, *unit->name ? " " : "", unit->name,
                error);
        json_object_set_new(units->errors, unit->key, refusal);
        return;
    }
    json_object_del(units->errors, unit->key);
    if (unit->desired || unit->kind == UNIT_OPERATOR)
        return;
    tdelete(unit, &units->index, by_kind_and_name);
    TAILQ_REMOVE(&units->all, unit, among_all);
    free_unit(unit);
}

void units_retry(Units *units) {
    const char *key;
    json_t *unused;
    json_object_foreach (units->errors, key, unused)
        units_make_due(units, units_of_key(units, key), ANY_REVISION);
}
