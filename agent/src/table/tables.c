#include "table/tables.h"

#include <limits.h>
#include <stdlib.h>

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

json_t *tables_find(const json_t *objects, const char *key, json_int_t id) {
    for (size_t low = 0, high = json_array_size(objects); low < high;) {
        size_t middle = (low + high) / 2;
        json_t *object = json_array_get(objects, middle);
        if (number_at(object, key) == id)
            return object;
        if (number_at(object, key) < id)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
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
