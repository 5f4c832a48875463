#include "policy/chain.h"

#include <ctype.h>

enum { MOST_STEPS = 8 };

typedef void StepReader(Reader *reader, const Node *map, const Offer *offer, json_t *step);

static const char *did_you_mean(Reader *reader, const char *typed, const json_t *names) {
    const char *name;
    json_t *unused;
    json_object_foreach ((json_t *)names, name, unused)
        if (is_slip(typed, name))
            return formatted(reader->arena, " (did you mean \"%s\"?)", name);
    return "";
}

static void read_mode(Reader *reader, const Node *map, json_t *step) {
    if (read_word(reader, tree_get(map, "mode"), "mode", WORDS("inline", "mirror"), 0) == 1)
        json_object_set_new(step, "mode", json_string("mirror"));
}

static void read_pfw(Reader *reader, const Node *map, const Offer *offer, json_t *step) {
    (void)offer;
    read_map(reader, map, "a step", WORDS("function", "action"));
    Words actions = WORDS("allow", "deny");
    int action = read_word(reader, required(reader, map, "pfw", "action"), "action", actions, 1);
    json_object_set_new(step, "action", json_string(actions[action]));
}

static void read_sfw(Reader *reader, const Node *map, const Offer *offer, json_t *step) {
    (void)offer;
    read_map(reader, map, "a step", WORDS("function", "loose"));
    if (read_flag(reader, tree_get(map, "loose"), false))
        json_object_set_new(step, "loose", json_true());
}

static bool lacks_rule_set(const Offer *offer, const char *name) {
    return offer && offer->rule_sets && *name && !json_object_get(offer->rule_sets, name);
}

const char *rule_set_read(Reader *reader, const Node *node, const Offer *offer) {
    const char *name = read_name(reader, node, "a rule set's name");
    if (lacks_rule_set(offer, name))
        report_error(reader->report, node->place,
                     "the agent was started with no --rule-set %s=PATH%s", name,
                     did_you_mean(reader, name, offer->rule_sets));
    return name;
}

static void read_rule_set(Reader *reader, const Node *map, const Offer *offer, json_t *step) {
    const Node *node = tree_get(map, "ruleSet");
    if (node && !equal(node->text, DEFAULT_RULE_SET))
        json_object_set_new(step, "ruleSet", json_string(rule_set_read(reader, node, offer)));
    else if (lacks_rule_set(offer, DEFAULT_RULE_SET) && !offer->has_own_rules)
        report_error(reader->report, map->place,
                     "this ids step uses the rules of -S, but the agent was started with none");
}

static int read_severity(Reader *reader, const Node *node) {
    if (isdigit((unsigned char)node->text[0]))
        return (int)read_number(reader, node, "a severity", 1, 4, 1);
    return 1 + read_word(reader, node, "severity",
                         WORDS("critical", "major", "minor", "informational"), 0);
}

static void read_ids(Reader *reader, const Node *map, const Offer *offer, json_t *step) {
    read_map(reader, map, "a step", WORDS("function", "mode", "ruleSet", "categories", "dropFrom"));
    read_mode(reader, map, step);
    read_rule_set(reader, map, offer, step);

    Nodes categories = read_filled_list(reader, tree_get(map, "categories"), "categories");
    if (categories.count)
        json_object_set_new(step, "categories", json_array());
    EACH (category, categories)
        json_array_append_new(json_object_get(step, "categories"),
                              json_string(read_label(reader, *category, "a category")));

    const Node *severity = tree_get(map, "dropFrom");
    if (severity)
        json_object_set_new(step, "dropFrom", json_integer(read_severity(reader, severity)));
    if (severity && json_object_get(step, "mode"))
        report_warning(reader->report, severity->place,
                       "a mirror drops nothing, whatever dropFrom says");
}

static void read_outside(Reader *reader, const Node *map, const Offer *offer, json_t *step) {
    const char *name = text_at(step, "function"), *meant = NULL;
    for (Words word = BUILT_IN_FUNCTIONS; *word && !meant; word++)
        if (is_slip(name, *word))
            meant = formatted(reader->arena, " (did you mean \"%s\"?)", *word);
    if (offer && !json_object_get(offer->functions, name))
        report_error(reader->report, map->place,
                     "the agent was started with no --function %s=COMMAND%s", name,
                     meant ? meant : did_you_mean(reader, name, offer->functions));
    else if (!offer && meant)
        report_warning(reader->report, map->place, "\"%s\" is taken for an outside function%s",
                       name, meant);

    read_map(reader, map, "a step", WORDS("function", "mode", "config"));
    read_mode(reader, map, step);
    const Node *config = tree_get(map, "config");
    if (!config || (config->kind != NODE_MAP && !expected(reader, config, "a mapping of settings")))
        return;
    json_t *settings = json_object();
    for (size_t i = 0; i < config->keys.count; i++) {
        const Node *value = config->items.items[i];
        if (value->kind == NODE_TEXT || expected(reader, value, "a word, a number or a text"))
            json_object_set_new(settings, config->keys.items[i]->text, json_string(value->text));
    }
    json_object_set_new(step, "config", settings);
}

// NULL after an error in its name.
static json_t *read_step(Reader *reader, const Node *node, const Offer *offer) {
    static StepReader *const built_in[] = {read_pfw, read_sfw, read_ids};
    // A bare name is a step with no settings.
    const Node bare = {.kind = NODE_MAP, .place = node->place, .text = ""};
    const Node *map = node->kind == NODE_MAP ? node : &bare;
    const Node *function = map == node ? tree_get(map, "function") : node;
    if (!function || find_word(function->text, WORDS("allow", "deny", "drop")) >= 0) {
        report_error(reader->report, node->place,
                     "a step names its function, as in {function: pfw, action: deny}");
        return NULL;
    }
    const char *name = read_name(reader, function, "a function's name");
    if (!*name)
        return NULL;
    int index = find_word(name, BUILT_IN_FUNCTIONS);
    json_t *step = json_pack("{ss}", "function", index < 0 ? name : BUILT_IN_FUNCTIONS[index]);
    (index < 0 ? read_outside : built_in[index])(reader, map, offer, step);
    return step;
}

json_t *chain_read(Reader *reader, const Node *node, const Offer *offer) {
    json_t *chain = json_array();
    Nodes steps = read_list(reader, node);
    if (node && node->kind == NODE_NOTHING)
        report_error(reader->report, node->place,
                     "\"chain\" has no value; write [] to allow with no inspection");
    if (node && steps.count > MOST_STEPS) {
        report_error(reader->report, node->place, "a chain has at most %d functions", MOST_STEPS);
        return chain;
    }
    EACH (each, steps) {
        json_t *step = read_step(reader, *each, offer), *earlier;
        if (!step)
            continue;
        size_t i;
        json_array_foreach (chain, i, earlier)
            if (equal(text_at(earlier, "function"), text_at(step, "function")))
                report_error(reader->report, (*each)->place, "%s is already in this chain",
                             text_at(step, "function"));
        json_array_append_new(chain, step);
    }
    return chain;
}
