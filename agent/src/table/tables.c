#include "table/tables.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

bool is_dataset(const char *name) {
    return strchr(name, '/') != NULL;
}

bool dataset_is_of(const char *name, const char *tenant) {
    size_t length = strlen(tenant);
    return strncmp(name, tenant, length) == 0 && strrchr(name, '/') == name + length;
}

json_t *sets_of_kind(json_t *rule_sets, bool datasets) {
    json_t *some = json_object(), *digest;
    const char *name;
    json_object_foreach (rule_sets, name, digest)
        if (is_dataset(name) == datasets)
            json_object_set(some, name, digest);
    return some;
}

Tables tables_empty(void) {
    return (Tables){0, json_object(), json_array(), json_array(), json_object()};
}

Tables tables_share(const Tables *tables) {
    return (Tables){tables->epoch, json_incref(tables->device), json_incref(tables->tenants),
                    json_incref(tables->entries), json_incref(tables->rule_sets)};
}

void tables_free(Tables *tables) {
    json_decref(tables->device);
    json_decref(tables->tenants);
    json_decref(tables->entries);
    json_decref(tables->rule_sets);
    *tables = (Tables){0};
}

typedef struct {
    json_int_t id;
    json_t *object;
} Numbered;

static int by_id(const void *a, const void *b) {
    json_int_t left = ((const Numbered *)a)->id, right = ((const Numbered *)b)->id;
    return (left > right) - (left < right);
}

void tables_sort(json_t *objects, const char *key) {
    size_t count = json_array_size(objects);
    Numbered *sorted = allocate(count, sizeof *sorted);
    for (size_t i = 0; i < count; i++) {
        json_t *object = json_incref(json_array_get(objects, i));
        sorted[i] = (Numbered){number_at(object, key), object};
    }
    qsort(sorted, count, sizeof *sorted, by_id);
    for (size_t i = 0; i < count; i++)
        json_array_set_new(objects, i, sorted[i].object);
    free(sorted);
}

// Where `id` is, or would be.
static size_t place_of(const json_t *objects, const char *key, json_int_t id) {
    size_t low = 0;
    for (size_t high = json_array_size(objects); low < high;) {
        size_t middle = (low + high) / 2;
        if (number_at(json_array_get(objects, middle), key) < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

json_t *tables_find(const json_t *objects, const char *key, json_int_t id) {
    json_t *object = json_array_get(objects, place_of(objects, key, id));
    return number_at(object, key) == id ? object : NULL;
}

json_int_t tables_next_expiry(const json_t *entries, json_int_t sooner) {
    size_t i;
    json_t *entry;
    json_array_foreach (entries, i, entry) {
        json_int_t expires = number_at(entry, "expires");
        if (expires && (!sooner || expires < sooner))
            sooner = expires;
    }
    return sooner;
}

Tables tables_without_expired(const Tables *tables, json_int_t now) {
    Tables left = tables_share(tables);
    json_decref(left.entries);
    left.entries = json_array();
    size_t i;
    json_t *entry;
    json_array_foreach (tables->entries, i, entry)
        if (!number_at(entry, "expires") || number_at(entry, "expires") > now)
            json_array_append(left.entries, entry);
    return left;
}

// Takes `defaults`.
static void adopt_list(json_t *into, json_t *list, const char *key, json_t *defaults) {
    size_t i;
    json_t *item;
    json_array_foreach (list, i, item) {
        json_object_update_missing(item, defaults);
        json_array_append(into, item);
    }
    tables_sort(into, key);
    json_decref(defaults);
}

Tables tables_of_document(const json_t *document) {
    Tables tables = tables_empty();
    json_object_update_new(tables.device, json_pack("{ss ss s{}}", "linkControl", "allow",
                                                    "otherFrames", "allow", "variables"));
    json_object_update(tables.device, json_object_get(document, "device"));
    adopt_list(tables.tenants, json_object_get(document, "tenants"), "id",
               json_pack("{si s{}}", "weight", 1, "variables"));
    adopt_list(tables.entries, json_object_get(document, "entries"), "fid",
               json_pack("{si ss s{} s[] ss sb}", "tenant", 0, "policy", "", "match", "chain",
                         "onFailure", "closed", "audit", false));
    return tables;
}

json_t *tables_for_target(const json_t *entries) {
    json_t *all = json_array(), *entry;
    size_t i;
    json_array_foreach (entries, i, entry) {
        bool expires = json_object_get(entry, "expires") != NULL;
        json_array_append_new(all, expires ? json_copy(entry) : json_incref(entry));
        if (expires)
            json_object_del(json_array_get(all, i), "expires");
    }
    return all;
}

static void print_list(const char *name, const json_t *list, FILE *out) {
    size_t i;
    json_t *item;
    fprintf(out, ",\n  \"%s\": [", name);
    json_array_foreach (list, i, item) {
        fputs(i ? ",\n    " : "\n    ", out);
        json_dumpf(item, out, 0);
    }
    fputs(json_array_size(list) ? "\n  ]" : "]", out);
}

void tables_print(const Tables *tables, FILE *out) {
    fprintf(out, "{\n  \"format\": %d,\n  \"device\": ", TABLES_FORMAT);
    json_dumpf(tables->device, out, 0);
    print_list("tenants", tables->tenants, out);
    json_t *entries = tables_for_target(tables->entries);
    print_list("entries", entries, out);
    json_decref(entries);
    fputs("\n}\n", out);
}

static void set_unless_empty(json_t *change, const char *key, json_t *value) {
    if (json_array_size(value) || json_object_size(value))
        json_object_set(change, key, value);
    json_decref(value);
}

static void compare_lists(const json_t *from, const json_t *to, const char *key, json_t *change,
                          const char *put_key, const char *delete_key) {
    json_t *put = json_array(), *deleted = json_array();
    for (size_t f = 0, t = 0; f < json_array_size(from) || t < json_array_size(to);) {
        json_t *old = json_array_get(from, f), *new = json_array_get(to, t);
        json_int_t old_id = old ? number_at(old, key) : LLONG_MAX;
        json_int_t new_id = new ? number_at(new, key) : LLONG_MAX;
        if (old_id < new_id)
            json_array_append_new(deleted, json_integer(old_id));
        else if (!json_equal(old, new))
            json_array_append(put, new);
        f += old_id <= new_id;
        t += new_id <= old_id;
    }
    set_unless_empty(change, put_key, put);
    set_unless_empty(change, delete_key, deleted);
}

json_t *tables_change(const Tables *from, const Tables *to) {
    json_t *change = json_object(), *rule_sets = json_object(), *digest;
    if (!json_equal(from->device, to->device))
        json_object_set(change, "device", to->device);
    compare_lists(from->tenants, to->tenants, "id", change, "putTenants", "deleteTenants");
    compare_lists(from->entries, to->entries, "fid", change, "put", "delete");
    const char *name;
    json_object_foreach (from->rule_sets, name, digest)
        if (!json_object_get(to->rule_sets, name))
            json_object_set_new(rule_sets, name, json_null());
    json_object_foreach (to->rule_sets, name, digest)
        if (!json_equal(digest, json_object_get(from->rule_sets, name)))
            json_object_set(rule_sets, name, digest);
    set_unless_empty(change, "ruleSets", rule_sets);
    return change;
}

void tables_join_change(json_t *change, json_t *more) {
    const char *key;
    json_t *member;
    json_object_foreach (more, key, member) {
        json_t *had = json_object_get(change, key);
        if (!had)
            json_object_set_new(change, key, json_copy(member));
        else if (json_is_array(had))
            json_array_extend(had, member);
        else
            json_object_update(had, member);
    }
}

static json_t *changed_list(json_t *from, const char *key, const json_t *put,
                            const json_t *deleted) {
    if (!put && !deleted)
        return json_incref(from);
    json_t *edits = json_array(), *to = json_array(), *edit;
    size_t i, next = 0;
    json_array_foreach (put, i, edit)
        json_array_append(edits, edit);
    json_array_foreach (deleted, i, edit)
        json_array_append_new(edits, json_pack("{sO sb}", key, edit, "isDeleted", true));
    tables_sort(edits, key);
    json_array_foreach (edits, i, edit) {
        json_int_t id = number_at(edit, key);
        for (size_t place = place_of(from, key, id); next < place; next++)
            json_array_append(to, json_array_get(from, next));
        next += next < json_array_size(from) && number_at(json_array_get(from, next), key) == id;
        if (!json_object_get(edit, "isDeleted"))
            json_array_append(to, edit);
    }
    for (; next < json_array_size(from); next++)
        json_array_append(to, json_array_get(from, next));
    json_decref(edits);
    return to;
}

Tables tables_changed(const Tables *from, const json_t *change, json_int_t epoch) {
    json_t *device = json_object_get(change, "device"), *sets = json_object_get(change, "ruleSets"),
           *digest;
    Tables to = {epoch, json_incref(device ? device : from->device),
                 changed_list(from->tenants, "id", json_object_get(change, "putTenants"),
                              json_object_get(change, "deleteTenants")),
                 changed_list(from->entries, "fid", json_object_get(change, "put"),
                              json_object_get(change, "delete")),
                 sets ? json_copy(from->rule_sets) : json_incref(from->rule_sets)};
    const char *name;
    json_object_foreach (sets, name, digest)
        if (json_is_null(digest))
            json_object_del(to.rule_sets, name);
        else
            json_object_set(to.rule_sets, name, digest);
    return to;
}
