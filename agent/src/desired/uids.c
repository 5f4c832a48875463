#include "desired/uids.h"

#include "policy/document.h"

enum { MOST_TENANCIES = 64, MOST_NAMES = 4 * MOST_TENANTS };

void uids_open(Uids *uids, const char *history, json_t *by_name) {
    *uids = (Uids){.history = json_string(history), .by_name = by_name, .ended = json_object()};
    uv_mutex_init(&uids->lock);
}

void uids_close(Uids *uids) {
    uv_mutex_destroy(&uids->lock);
    json_decref(uids->history);
    json_decref(uids->by_name);
    json_decref(uids->ended);
}

// Takes `body`.
static void note(json_t *unsaved, const char *name, json_t *body) {
    json_t *key = json_formatted(UIDS_KEY "%s", name);
    json_object_set_new(unsaved, json_string_value(key), body);
    json_decref(key);
}

void uids_add(Uids *uids, const char *name, Tenancy tenancy, json_t *unsaved) {
    uv_mutex_lock(&uids->lock);
    json_t *list = json_array();
    json_array_extend(list, json_object_get(uids->by_name, name));
    json_array_append_new(list, json_pack("[II]", tenancy.generation, tenancy.uid));
    if (json_array_size(list) > MOST_TENANCIES)
        json_array_remove(list, 0);
    json_object_set(uids->by_name, name, list);
    note(unsaved, name, list);
    uv_mutex_unlock(&uids->lock);
}

static void keep_only(Uids *uids, const json_t *tenants, json_t *unsaved) {
    json_t *kept = json_object(), *each;
    const char *name;
    size_t i;
    json_array_foreach (tenants, i, each)
        json_object_set(kept, text_at(each, "name"),
                        json_object_get(uids->by_name, text_at(each, "name")));
    json_object_foreach (uids->by_name, name, each)
        if (!json_object_get(kept, name))
            note(unsaved, name, json_null());
    json_decref(uids->by_name);
    uids->by_name = kept;
}

void uids_restart(Uids *uids, const char *history, json_t *unsaved) {
    uv_mutex_lock(&uids->lock);
    json_string_set(uids->history, history);
    keep_only(uids, NULL, unsaved);
    uv_mutex_unlock(&uids->lock);
}

void uids_prune(Uids *uids, const json_t *tenants, json_t *unsaved) {
    uv_mutex_lock(&uids->lock);
    if (json_object_size(uids->by_name) > MOST_NAMES)
        keep_only(uids, tenants, unsaved);
    uv_mutex_unlock(&uids->lock);
}

Tenancy uids_find(Uids *uids, const char *history, const char *name, json_int_t epoch) {
    Tenancy found = {0};
    json_t *pair;
    size_t i;
    uv_mutex_lock(&uids->lock);
    json_array_foreach (json_object_get(uids->by_name, name), i, pair)
        if (json_integer_value(json_array_get(pair, 0)) <= epoch)
            found = (Tenancy){json_integer_value(json_array_get(pair, 0)),
                              json_integer_value(json_array_get(pair, 1))};
    if (!equal(history, json_string_value(uids->history)))
        found.uid = 0;
    uv_mutex_unlock(&uids->lock);
    return found;
}

// No name has a control character.
char *account_key(Arena *arena, const char *tenant, json_int_t generation, const char *policy) {
    return formatted(arena, "%s\n%lld\n%s", tenant, generation, policy);
}

void uids_end_account(Uids *uids, const char *key, json_int_t epoch) {
    uv_mutex_lock(&uids->lock);
    json_object_set_new(uids->ended, key, json_integer(epoch));
    uv_mutex_unlock(&uids->lock);
}

void uids_drop_ended(Uids *uids, json_int_t epoch, json_t *accounts) {
    json_t *later = json_object(), *end;
    const char *key;
    uv_mutex_lock(&uids->lock);
    json_object_foreach (uids->ended, key, end)
        if (json_integer_value(end) <= epoch)
            json_object_del(accounts, key);
        else
            json_object_set(later, key, end);
    json_decref(uids->ended);
    uids->ended = later;
    uv_mutex_unlock(&uids->lock);
}
