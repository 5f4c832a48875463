#include "policy/compile.h"

#include <stdlib.h>

#include "policy/scopes.h"

enum { MOST_TABLE_MIB = 128 };

// Counts before anything is made, since a few short lists can multiply into billions.
static bool fits(Reader *reader, const Document *document) {
    double total = 0, bytes = 0;
    EACH (owner, document->owners) {
        double own = 0;
        total += owner->fallback != NULL;
        EACH (policy, owner->policies) {
            double count = match_count(&policy->match);
            own += count;
            total += count;
            bytes += count * (double)json_dumpb(policy->treatment, NULL, 0, JSON_COMPACT);
            if (total > MOST_ENTRIES)
                return report_error(reader->report, policy->place,
                                    "policy %s takes %.0f entries (the product of its lists), "
                                    "which brings the document over the limit of %d",
                                    quoted(reader->arena, policy->name), count, MOST_ENTRIES);
            if (bytes > MOST_TABLE_MIB << 20)
                return report_error(reader->report, policy->place,
                                    "each entry has a copy of its chain, and with policy %s they "
                                    "pass the limit of %d MiB",
                                    quoted(reader->arena, policy->name), MOST_TABLE_MIB);
        }
        if (own > owner->quota)
            report_error(reader->report, owner->place,
                         "the policies of tenant %s take %.0f entries, and its quota is %u",
                         quoted(reader->arena, owner->name), own, owner->quota);
    }
    if (total > MOST_ENTRIES)
        report_error(reader->report, (Place){0},
                     "the document takes %.0f entries, and the limit is %d", total, MOST_ENTRIES);
    return reader->report->error_count == 0;
}

static void report_strays(Reader *reader, const Document *document, const Order *order) {
    EACH (ranked, order->policies) {
        bool is_reached = !ranked->owner->name;
        for (size_t i = 0; i < ranked->count && !is_reached; i++)
            is_reached = scopes_reach(document, ranked->owner, &order->boxes[ranked->first + i]);
        if (!is_reached)
            report_warning(reader->report, ranked->policy->place,
                           "policy %s can never match: its segment or its inside end is not in the "
                           "scope of tenant %s",
                           quoted(reader->arena, ranked->policy->name),
                           quoted(reader->arena, ranked->owner->name));
    }
}

static json_t *entry(const Owner *owner, const char *policy, uint32_t priority, json_t *match,
                     json_t *treatment) {
    json_t *made = json_pack("{si ss? ss so}", "priority", priority, "tenant", owner->name,
                             "policy", policy, "match", match);
    json_object_update(made, treatment);
    return made;
}

static Wanted emit(Arena *arena, const Document *document, const Order *order) {
    Wanted wanted = {json_incref(document->device), json_array(), json_array()};
    EACH (ranked, order->policies)
        for (size_t i = ranked->first; i < ranked->first + ranked->count; i++)
            json_array_append_new(wanted.entries,
                                  entry(ranked->owner, ranked->policy->name, ranked->priority,
                                        match_json(&order->boxes[i]), ranked->policy->treatment));
    for (size_t i = 1; i < document->owners.count; i++) {
        const Owner *tenant = &document->owners.items[i];
        json_t *overrides = json_array_size(tenant->overrides) ? tenant->overrides : NULL;
        json_array_append_new(wanted.tenants,
                              json_pack("{ss si sO so ss* sO*}", "name", tenant->name, "weight",
                                        tenant->weight, "variables", tenant->variables, "scope",
                                        scopes_json(arena, tenant), "ruleSet", tenant->rules,
                                        "overrides", overrides));
        if (tenant->fallback)
            json_array_append_new(wanted.entries,
                                  entry(tenant, DEFAULT_POLICY, TENANT_DEFAULT_PRIORITY,
                                        json_object(), tenant->fallback));
    }
    const Owner *device = document->owners.items;
    json_array_append_new(wanted.entries, entry(device, DEFAULT_POLICY, DEVICE_DEFAULT_PRIORITY,
                                                json_object(), device->fallback));
    return wanted;
}

bool policy_settle(Reader *reader, Document *document, Order *order) {
    if (reader->report->error_count)
        return false;
    scopes_settle(reader, document);
    if (!fits(reader, document))
        return false;
    *order = order_new(reader, document);
    return reader->report->error_count == 0;
}

static bool translate(Reader *reader, Document *document, bool warns, Wanted *wanted) {
    Order order;
    if (!policy_settle(reader, document, &order))
        return false;
    if (warns) {
        report_strays(reader, document, &order);
        order_report_shadows(reader, &order);
    }
    *wanted = emit(reader->arena, document, &order);
    return true;
}

bool policy_compile(const char *bytes, size_t size, const Offer *offer, Report *report,
                    Wanted *wanted) {
    Arena arena = {0};
    Reader reader = {&arena, report};
    *wanted = (Wanted){0};
    Document document = document_read(&reader, tree_parse(&reader, bytes, size), offer);
    bool ok = translate(&reader, &document, true, wanted);
    json_decref(document.held);
    arena_free(&arena);
    return ok;
}

bool policy_compile_json(json_t *value, const Offer *offer, Report *report, Wanted *wanted) {
    Arena arena = {0};
    Reader reader = {&arena, report};
    *wanted = (Wanted){0};
    Document document = document_read(&reader, tree_of_json(&reader, value), offer);
    bool ok = translate(&reader, &document, false, wanted);
    json_decref(document.held);
    arena_free(&arena);
    return ok;
}

bool policy_read_file(bool again, Report *report, Bytes *bytes) {
    Error error;
    const char *path = equal(report->file, "-") ? "/dev/stdin" : report->file;
    return read_file(path, MOST_DOCUMENT_MIB, again, bytes, &error) ||
           report_error(report, (Place){0}, "%s", error.text);
}

bool policy_compile_file(const Offer *offer, Report *report, Wanted *wanted) {
    Bytes bytes;
    *wanted = (Wanted){0};
    if (!policy_read_file(offer != NULL, report, &bytes))
        return false;
    bool ok = policy_compile(bytes.data, bytes.size, offer, report, wanted);
    free(bytes.data);
    return ok;
}

void wanted_free(Wanted *wanted) {
    json_decref(wanted->device);
    json_decref(wanted->tenants);
    json_decref(wanted->entries);
    *wanted = (Wanted){0};
}
