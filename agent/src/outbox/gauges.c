#include "outbox/gauges.h"

#include <sys/param.h>

static double real_at(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

// Takes `name` and `value`.
static void put(json_t *gauges, json_t *name, json_t *value) {
    json_object_set_new(gauges, json_string_value(name), value);
    json_decref(name);
}

void gauges_add_table(json_t *gauges, const char *name, json_int_t used, json_int_t size) {
    put(gauges, json_formatted("table.%s.used", name), json_integer(used));
    put(gauges, json_formatted("table.%s.size", name), json_integer(size));
}

// Returns how long they have all been busy.
static double read_workers(const json_t *stats, json_t *earlier, json_t *gauges) {
    // A new engine counts from zero.
    if (real_at(stats, "seconds") < real_at(earlier, "seconds"))
        json_object_clear(earlier);
    double seconds = real_at(stats, "seconds") - real_at(earlier, "seconds"), total = 0;
    json_t *workers = json_object_get(stats, "workers"), *worker;
    size_t i;
    json_array_foreach (workers, i, worker) {
        const json_t *before = json_array_get(json_object_get(earlier, "workers"), i);
        double busy = real_at(worker, "busy_seconds");
        double load = seconds > 0 ? (busy - real_at(before, "busy_seconds")) / seconds : 0;
        put(gauges, json_formatted("worker.%zu.load", i), json_real(MIN(MAX(load, 0), 1)));
        put(gauges, json_formatted("worker.%zu.packets", i),
            json_integer(number_at(worker, "packets")));
        total += busy;
    }
    json_object_update_new(
        earlier, json_pack("{sf sO*}", "seconds", real_at(stats, "seconds"), "workers", workers));
    return total;
}

void gauges_read(const json_t *stats, json_t *earlier, json_t *gauges) {
    static const char *const plain[] = {"epoch", "flows", "rule_sets_alive", "cpu_seconds"};
    for (size_t i = 0; i < COUNT_OF(plain); i++)
        if (json_is_number(json_object_get(stats, plain[i])))
            json_object_set(gauges, plain[i], json_object_get(stats, plain[i]));
    double busy = read_workers(stats, earlier, gauges);
    json_int_t workers = (json_int_t)json_array_size(json_object_get(stats, "workers"));
    json_object_update_new(gauges, json_pack("{sI sf sI}", "workers", workers,
                                             "worker_busy_seconds", busy, "rules_loaded",
                                             number_at(json_object_get(stats, "rules"), "loaded")));
    const char *name;
    json_t *table;
    json_object_foreach (json_object_get(stats, "tables"), name, table)
        gauges_add_table(gauges, name, number_at(table, "used"), number_at(table, "size"));
}

void gauges_read_elephants(const json_t *stats, Uids *uids, const char *history,
                           json_t *elephants) {
    static const char *const members[][2] = {
        {"policy", "policy"},           {"protocol", "protocol"},
        {"source", "source"},           {"source_port", "sourcePort"},
        {"destination", "destination"}, {"destination_port", "destinationPort"},
        {"packets", "packets"},         {"bytes", "bytes"},
        {"seconds", "seconds"}};
    json_t *flow;
    size_t i;
    json_array_foreach (json_object_get(stats, "elephants"), i, flow) {
        const char *tenant = text_at(flow, "tenant");
        json_int_t uid =
            *tenant ? uids_find(uids, history, tenant, number_at(stats, "epoch")).uid : 0;
        if (*tenant && !uid)
            continue;
        json_t *row = json_pack("{so*}", "tenant", uid ? json_integer(uid) : NULL);
        for (size_t j = 0; j < COUNT_OF(members); j++) {
            json_t *value = json_object_get(flow, members[j][0]);
            if (value && !json_is_null(value))
                json_object_set(row, members[j][1], value);
        }
        json_array_append_new(elephants, row);
    }
}
