#include "update/sources.h"

#include "update/rule_sets.h"

static json_t *names_of(const NamedList *list) {
    json_t *names = json_object();
    EACH (each, *list)
        json_object_set_new(names, each->name, json_true());
    return names;
}

static bool has_owner(const Wanted *wanted, const char *dataset, Error *error) {
    bool has = dataset_is_of(dataset, "");
    size_t i;
    json_t *tenant;
    json_array_foreach (wanted->tenants, i, tenant)
        has |= dataset_is_of(dataset, text_at(tenant, "name"));
    return has || error_set(error, "--dataset %s: the policy has no such tenant", dataset);
}

bool sources_read(const Sources *sources, Store *store, json_t *seen, Wanted *wanted,
                  json_t *rule_sets, json_t *errors, json_t *warnings) {
    json_t *functions = names_of(&sources->functions), *sets = names_of(&sources->rule_sets);
    Report report = report_new(sources->policy);
    bool ok =
        policy_compile_file(&(Offer){.functions = functions, .rule_sets = sets}, &report, wanted);
    report_lines(&report, errors, warnings);
    report_free(&report);
    json_decref(functions);
    json_decref(sets);

    EACH (set, sources->rule_sets) {
        Digest digest;
        Error error;
        if (rule_set_gather(store, seen, &set->words, &digest, &error)) {
            json_object_set_new(rule_sets, set->name, json_string(digest.hex));
        } else {
            json_array_append_new(errors, json_formatted("%s", error.text));
            ok = false;
        }
    }
    EACH (set, sources->datasets) {
        Digest digest;
        Error error;
        if ((!ok || has_owner(wanted, set->name, &error)) &&
            dataset_gather(store, seen, set->words.items[0], set->words.items[1], &digest,
                           &error)) {
            json_object_set_new(rule_sets, set->name, json_string(digest.hex));
        } else {
            json_array_append_new(errors, json_formatted("%s", error.text));
            ok = false;
        }
    }
    if (!ok)
        wanted_free(wanted);
    return ok;
}
