#include "policy/overrides.h"

enum { MOST_OVERRIDES = 100000, USUAL_GID = 1 };

static void copy_word(Reader *reader, const Node *node, const char *key, Words words, json_t *to) {
    if (node)
        json_object_set_new(to, key, json_string(words[read_word(reader, node, key, words, 0)]));
}

static void copy_number(Reader *reader, const Node *node, const char *key, json_t *to) {
    if (!node)
        return;
    const char *what = formatted(reader->arena, "\"%s\" as a number", key);
    json_object_set_new(to, key, json_integer(read_number(reader, node, what, 1, UINT32_MAX, 1)));
}

static json_t *read_suppression(Reader *reader, const Node *node) {
    json_t *suppression = json_object();
    if (!read_map(reader, node, "a suppression", WORDS("track", "ip")))
        return suppression;
    const Node *track = tree_get(node, "track"), *ip = tree_get(node, "ip");
    if (track && !ip)
        required(reader, node, "a suppression with \"track\"", "ip");
    copy_word(reader, track, "track", WORDS("by_src", "by_dst", "by_either"), suppression);
    if (ip)
        json_object_set_new(suppression, "ip", read_group(reader, ip));
    return suppression;
}

static json_t *read_threshold(Reader *reader, const Node *node) {
    const char *what = "a threshold";
    json_t *threshold = json_object();
    if (!read_map(reader, node, what, WORDS("type", "track", "count", "seconds")))
        return threshold;
    copy_word(reader, required(reader, node, what, "type"), "type",
              WORDS("limit", "threshold", "both"), threshold);
    copy_word(reader, required(reader, node, what, "track"), "track",
              WORDS("by_src", "by_dst", "by_rule", "by_both"), threshold);
    copy_number(reader, required(reader, node, what, "count"), "count", threshold);
    copy_number(reader, required(reader, node, what, "seconds"), "seconds", threshold);
    return threshold;
}

static json_t *read_override(Reader *reader, const Node *node) {
    json_t *override = json_object();
    Words keys = WORDS("sid", "gid", "disabled", "action", "suppress", "threshold", "description");
    if (!read_map(reader, node, "an override", keys))
        return override;
    copy_number(reader, required(reader, node, "an override", "sid"), "sid", override);
    copy_number(reader, tree_get(node, "gid"), "gid", override);
    if (number_at(override, "gid") == USUAL_GID)
        json_object_del(override, "gid");
    if (read_flag(reader, tree_get(node, "disabled"), false))
        json_object_set_new(override, "disabled", json_true());
    copy_word(reader, tree_get(node, "action"), "action", WORDS("alert", "drop", "reject", "pass"),
              override);

    Nodes suppressions = read_list(reader, tree_get(node, "suppress"));
    if (suppressions.count)
        json_object_set_new(override, "suppress", json_array());
    EACH (each, suppressions)
        json_array_append_new(json_object_get(override, "suppress"),
                              read_suppression(reader, *each));
    const Node *threshold = tree_get(node, "threshold");
    if (threshold)
        json_object_set_new(override, "threshold", read_threshold(reader, threshold));
    return override;
}

json_t *overrides_read(Reader *reader, const Node *node) {
    json_t *overrides = json_array();
    Nodes list = read_list(reader, node);
    if (node && list.count > MOST_OVERRIDES) {
        report_error(reader->report, node->place, "a list has at most %d overrides",
                     MOST_OVERRIDES);
        return overrides;
    }
    json_t *lines = json_object();
    EACH (each, list) {
        size_t errors = reader->report->error_count;
        json_t *override = read_override(reader, *each);
        json_int_t sid = number_at(override, "sid");
        const char *key = formatted(reader->arena, "%lld:%lld", number_at(override, "gid"), sid);
        if (errors == reader->report->error_count && json_object_get(lines, key))
            report_error(reader->report, (*each)->place,
                         "sid %lld already has an override on line %lld", sid,
                         number_at(lines, key));
        json_object_set_new(lines, key, json_integer((*each)->place.line));
        json_array_append_new(overrides, override);
    }
    json_decref(lines);
    return overrides;
}
