#include "policy/applications.h"

#include <ctype.h>
#include <string.h>

#include "pass_applications.h"

enum { MOST_RULES = 256, LONGEST_HOST = 253 };

typedef const char *NameReader(Reader *reader, const Node *node);

static const char *read_known(Reader *reader, const Node *node, const char *what, Words words) {
    int index = find_word(node->text, words);
    if (index >= 0)
        return words[index];
    // There are too many to list.
    const char *hint = "docs/applications.md lists them";
    for (Words word = words; *word && reader->report->error_count < MOST_REPORTED; word++)
        if (is_slip(node->text, *word))
            hint = formatted(reader->arena, "did you mean \"%s\"?", *word);
    report_error(reader->report, node->place, "unknown %s %s (%s)", what,
                 quoted(reader->arena, node->text), hint);
    return "";
}

static const char *read_application(Reader *reader, const Node *node) {
    static const char *const names[] = {PASS_APPLICATIONS, "unknown", NULL};
    return read_known(reader, node, "application", names);
}

static const char *read_category(Reader *reader, const Node *node) {
    static const char *const names[] = {PASS_CATEGORIES, "unknown", NULL};
    return names[read_word(reader, node, "category", names, 0)];
}

static bool is_host_name(const char *name) {
    if (strlen(name) > LONGEST_HOST)
        return false;
    for (;;) {
        size_t label = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-_");
        if (label == 0 || name[label] != '.')
            return label > 0 && !name[label];
        name += label + 1;
    }
}

static const char *read_host(Reader *reader, const Node *node) {
    char *host = (char *)formatted(reader->arena, "%s", node->text);
    size_t length = 0;
    for (; host[length]; length++)
        host[length] = (char)tolower((unsigned char)host[length]);
    if (length > 2 && host[length - 1] == '.')
        host[length - 1] = '\0';
    if (equal(host, "*") || is_host_name(strncmp(host, "*.", 2) == 0 ? host + 2 : host))
        return host;
    expected(reader, node, "a host name in ASCII, such as example.com, \"*.example.com\" or \"*\"");
    return "";
}

static void copy_names(Reader *reader, const Node *map, const char *key, NameReader *read,
                       json_t *rule) {
    Nodes names = read_filled_list(reader, tree_get(map, key), key);
    if (names.count)
        json_object_set_new(rule, key, json_array());
    EACH (name, names)
        json_array_append_new(json_object_get(rule, key), json_string(read(reader, *name)));
}

static json_t *read_rule(Reader *reader, const Node *map) {
    const char *what = "an application rule";
    Words actions = WORDS("allow", "deny", "bypass");
    json_t *rule = json_object();
    if (!read_map(reader, map, what, WORDS("application", "category", "host", "action")))
        return rule;
    copy_names(reader, map, "application", read_application, rule);
    copy_names(reader, map, "category", read_category, rule);
    copy_names(reader, map, "host", read_host, rule);
    int action = read_word(reader, required(reader, map, what, "action"), "action", actions, 0);
    json_object_set_new(rule, "action", json_string(actions[action]));
    return rule;
}

json_t *applications_read(Reader *reader, const Node *node) {
    Nodes nodes = read_list(reader, node);
    if (node && nodes.count > MOST_RULES)
        report_error(reader->report, node->place,
                     "a policy has at most %d application rules; one rule can list many names",
                     MOST_RULES);
    if (nodes.count == 0 || nodes.count > MOST_RULES)
        return NULL;
    json_t *rules = json_array();
    bool is_shadowed = false;
    EACH (each, nodes) {
        if (is_shadowed && reader->report->error_count == 0)
            report_warning(reader->report, (*each)->place,
                           "this rule never applies: one before it matches every flow");
        json_t *rule = read_rule(reader, *each);
        is_shadowed |= json_object_size(rule) == 1;
        json_array_append_new(rules, rule);
    }
    return rules;
}
