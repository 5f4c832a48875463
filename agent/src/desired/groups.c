#include "desired/groups.h"

#include <string.h>

static bool is_whole_text(const json_t *text) {
    return json_string_length(text) > 0 &&
           strlen(json_string_value(text)) == json_string_length(text);
}

// The name of the member that is wrong, or NULL.
static const char *bad_member(const struct pass_frame *frame) {
    const json_t *body = frame->body, *tenant = json_object_get(body, "tenant");
    const char *digest = text_at(body, "digest");
    uint8_t type = frame->part.type;
    if (type == PASS_OBJECT_SETTINGS)
        return NULL;
    if (!is_whole_text(json_object_get(body, "name")))
        return "name";
    if (type == PASS_OBJECT_POLICY && tenant && !json_is_null(tenant) && !is_whole_text(tenant))
        return "tenant";
    if (frame->part.operation == PASS_DELETE)
        return NULL;
    if (type == PASS_OBJECT_TENANT && number_at(body, "uid") < 1)
        return "uid";
    if (type == PASS_OBJECT_RULE_SET && (strspn(digest, "0123456789abcdef") != 64 || digest[64]))
        return "digest";
    return NULL;
}

json_t *groups_read_part(const struct pass_frame *frame, Error *error) {
    const struct pass_part *part = &frame->part;
    const char *member = bad_member(frame);
    if (part->id >= ANY_REVISION)
        error_set(error, "the revision is too large");
    else if (part->operation >= PASS_CLEAR &&
             (part->type != PASS_OBJECT_SETTINGS ||
              (part->operation == PASS_CLEAR && part->current != 1)))
        error_set(error, "`clear` and `keep` have type 1, and `clear` comes first");
    else if (member)
        error_set(error, "a part of type %u lacks a proper `%s`", part->type, member);
    else
        return json_pack("{si si sO}", "type", part->type, "operation", part->operation, "body",
                         frame->body);
    return NULL;
}

bool groups_clears(const json_t *parts) {
    return number_at(json_array_get(parts, 0), "operation") == PASS_CLEAR;
}

// Either may be NULL.
static json_t *owner(json_t *members, json_t *policies) {
    return json_pack("{so so}", "members", members ? json_incref(members) : json_object(),
                     "policies", policies ? json_incref(policies) : json_object());
}

// Any of their steps may stand on a function's `config`.
static void make_owners_due(Units *units, json_int_t since) {
    Unit *unit;
    TAILQ_FOREACH (unit, &units->all, among_all)
        if (unit->kind != UNIT_RULE_SET)
            units_make_due(units, unit, since);
}

static void clear(Units *units) {
    Unit *unit;
    TAILQ_FOREACH (unit, &units->all, among_all)
        units_desire(units, unit, NULL, NO_REVISION);
    units_desire(units, units_get(units, UNIT_OPERATOR, ""), owner(NULL, NULL), NO_REVISION);
    json_object_clear(units->functions);
    json_object_set(units->unsaved, FUNCTIONS_KEY, units->functions);
}

// In these `put` is NULL for a delete.
static void change_function(Units *units, const char *name, json_t *put, json_int_t since) {
    const json_t *old = json_object_get(json_object_get(units->functions, name), "config");
    const json_t *new = json_object_get(put, "config");
    if ((json_object_size(old) || json_object_size(new)) && !json_equal(old, new))
        make_owners_due(units, since);
    if (put)
        json_object_set(units->functions, name, put);
    else
        json_object_del(units->functions, name);
    json_object_set(units->unsaved, FUNCTIONS_KEY, units->functions);
}

// A namesake must not inherit them.
static void drop_datasets(Units *units, const char *tenant, json_int_t since) {
    Unit *unit;
    TAILQ_FOREACH (unit, &units->all, among_all)
        if (unit->kind == UNIT_RULE_SET && dataset_is_of(unit->name, tenant))
            units_desire(units, unit, NULL, since);
}

static void change_tenant(Units *units, const char *name, json_t *put, json_int_t since) {
    Unit *unit = units_get(units, UNIT_TENANT, name);
    bool is_same = unit_desired_uid(unit) == number_at(put, "uid");
    if (unit->desired && !is_same)
        drop_datasets(units, name, since);
    json_t *policies = is_same ? json_object_get(unit->desired, "policies") : NULL;
    units_desire(units, unit, put ? owner(put, policies) : NULL, since);
}

static void change_policy(Units *units, const json_t *key, json_t *put, json_int_t since) {
    const char *tenant = text_at(key, "tenant");
    Unit *unit = units_find(units, *tenant ? UNIT_TENANT : UNIT_OPERATOR, tenant);
    if (!unit || !unit->desired)
        return;
    json_t *policies = json_object_get(unit->desired, "policies");
    if (put)
        json_object_set(policies, text_at(key, "name"), put);
    else
        json_object_del(policies, text_at(key, "name"));
    units_desire(units, unit, json_incref(unit->desired), since);
}

static void apply_part(Units *units, const json_t *part, json_int_t since) {
    json_t *body = json_object_get(part, "body");
    json_t *put = number_at(part, "operation") == PASS_PUT ? body : NULL;
    const char *name = text_at(body, "name");
    Unit *top = units_get(units, UNIT_OPERATOR, "");
    switch (number_at(part, "type")) {
    case PASS_OBJECT_SETTINGS:
        units_desire(units, top, owner(put, json_object_get(top->desired, "policies")), since);
        break;
    case PASS_OBJECT_TENANT:
        change_tenant(units, name, put, since);
        break;
    case PASS_OBJECT_POLICY:
        change_policy(units, body, put, since);
        break;
    case PASS_OBJECT_RULE_SET:
        units_desire(units, units_get(units, UNIT_RULE_SET, name), json_incref(put), since);
        break;
    default:
        change_function(units, name, put, since);
    }
}

bool groups_apply(Units *units, const json_t *parts, json_int_t since) {
    if (groups_clears(parts))
        clear(units);
    Unit *top = units_get(units, UNIT_OPERATOR, "");
    if (!top->desired)
        units_desire(units, top, owner(NULL, NULL), since);
    bool is_shared = false;
    size_t i;
    json_t *part;
    // Policies and datasets come last, since a tenant that is new starts with none.
    for (int pass = 0; pass < 2; pass++)
        json_array_foreach (parts, i, part) {
            json_int_t type = number_at(part, "type");
            bool is_last = type == PASS_OBJECT_POLICY ||
                           (type == PASS_OBJECT_RULE_SET &&
                            is_dataset(text_at(json_object_get(part, "body"), "name")));
            if (number_at(part, "operation") >= PASS_CLEAR || is_last != pass)
                continue;
            apply_part(units, part, since);
            is_shared |= !is_last && type != PASS_OBJECT_TENANT;
        }
    return is_shared;
}
