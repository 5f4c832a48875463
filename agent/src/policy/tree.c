#include "policy/tree.h"

#include <string.h>
#include <sys/param.h>
#include <yaml.h>

// The weight bounds all later work, however the aliases multiply.
enum { MOST_DEPTH = 32, MOST_WEIGHT = 64 << 20, NODE_WEIGHT = 16 };

typedef struct {
    Reader *reader;
    const char *bytes;
    size_t size;
    yaml_parser_t yaml;
    yaml_event_t event;
    json_t *anchors; // name to index in `anchored`
    Nodes anchored;
    size_t weight;
} Parser;

static Place place_of(yaml_mark_t mark) {
    return (Place){mark.line + 1, mark.column + 1};
}

static Place place_of_offset(const Parser *parser, size_t offset) {
    Place place = {1, 1};
    for (size_t i = 0; i < offset && i < parser->size; i++)
        place = parser->bytes[i] == '\n' ? (Place){place.line + 1, 1}
                                         : (Place){place.line, place.column + 1};
    return place;
}

static bool has_leading_tab(const Parser *parser, unsigned line) {
    size_t at = 0;
    for (; at < parser->size && line > 1; at++)
        line -= parser->bytes[at] == '\n';
    // The zeros are UTF-16's.
    while (at < parser->size && (parser->bytes[at] == ' ' || parser->bytes[at] == 0))
        at++;
    return at < parser->size && parser->bytes[at] == '\t';
}

// The parser reports these far from their place, and most cannot be seen.
static bool refuse_stray_text(const Parser *parser) {
    static const struct {
        const char *text, *message;
    } strays[] = {
        {":\xc2\xa0", "a no-break space follows this colon; YAML needs a plain space"},
        {"\n\xc2\xa0", "this line is indented with no-break spaces; YAML needs plain ones"},
        {"\n\xef\xbb\xbf", "this line starts with a byte order mark; remove it"},
    };
    for (size_t i = 0; i < COUNT_OF(strays); i++) {
        const char *at =
            memmem(parser->bytes, parser->size, strays[i].text, strlen(strays[i].text));
        Place place = place_of_offset(parser, at ? at + 1 - parser->bytes : 0);
        if (at && place.line <= place_of(parser->yaml.problem_mark).line)
            return report_error(parser->reader->report, place, "%s", strays[i].message);
    }
    return true;
}

static bool refuse_syntax(const Parser *parser) {
    const yaml_parser_t *yaml = &parser->yaml;
    Report *report = parser->reader->report;
    const char *problem = yaml->problem ? yaml->problem : "out of memory";
    if (yaml->error == YAML_READER_ERROR)
        return report_error(report, place_of_offset(parser, yaml->problem_offset),
                            "%s (save the file as UTF-8)", problem);
    Place place = place_of(yaml->problem_mark);
    if (yaml->error == YAML_SCANNER_ERROR && has_leading_tab(parser, place.line))
        return report_error(report, place, "this line is indented with a tab; YAML needs spaces");
    if (!refuse_stray_text(parser))
        return false;
    if (yaml->context)
        return report_error(report, place, "%s, %s that starts on line %u", problem, yaml->context,
                            place_of(yaml->context_mark).line);
    return report_error(report, place, "%s (check the indentation, and the colon after each key)",
                        problem);
}

static bool advance(Parser *parser) {
    yaml_event_delete(&parser->event);
    return yaml_parser_parse(&parser->yaml, &parser->event) || refuse_syntax(parser);
}

static bool add_weight(Parser *parser, const Node *node) {
    parser->weight += node->weight;
    return parser->weight <= MOST_WEIGHT ||
           report_error(parser->reader->report, node->place,
                        "with its aliases written out, the document is over the limit of %d MiB",
                        MOST_WEIGHT >> 20);
}

static bool refuse_depth(const Parser *parser, Place place) {
    return report_error(parser->reader->report, place,
                        "this is nested deeper than the limit of %d levels", MOST_DEPTH);
}

static const Node *parse_node(Parser *parser, unsigned depth);

static bool parse_scalar(Parser *parser, Node *node) {
    const char *text = (const char *)parser->event.data.scalar.value;
    size_t length = parser->event.data.scalar.length;
    if (strlen(text) != length)
        return report_error(parser->reader->report, node->place, "this text has a zero byte");
    bool is_plain = parser->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    if (is_plain && (!*text || equal(text, "~") || strcasecmp(text, "null") == 0))
        return true;
    node->kind = NODE_TEXT;
    node->text = arena_copy(parser->reader->arena, text, length);
    node->weight += length;
    parser->weight += length;
    return true;
}

static bool parse_members(Parser *parser, Node *node, unsigned depth) {
    while (advance(parser)) {
        if (parser->event.type == YAML_SEQUENCE_END_EVENT ||
            parser->event.type == YAML_MAPPING_END_EVENT)
            return true;
        const Node *member = parse_node(parser, depth + 1);
        if (!member)
            return false;
        node->weight += member->weight;
        node->height = MAX(node->height, member->height + 1);
        if (node->kind == NODE_MAP && node->keys.count == node->items.count)
            PUSH(parser->reader->arena, node->keys, member);
        else
            PUSH(parser->reader->arena, node->items, member);
    }
    return false;
}

// Adds the pairs of `source` that `map` lacks, as the merge key "<<" asks.
static bool merge(Reader *reader, Node *map, const Node *source, json_t *seen) {
    if (source->kind == NODE_LIST) {
        EACH (each, source->items)
            if (!merge(reader, map, *each, seen))
                return false;
        return true;
    }
    if (source->kind != NODE_MAP)
        return report_error(reader->report, source->place, "\"<<\" takes the alias of a mapping");
    for (size_t i = 0; i < source->keys.count; i++) {
        const Node *key = source->keys.items[i];
        if (json_object_get(seen, key->text))
            continue;
        json_object_set_new(seen, key->text, json_null());
        PUSH(reader->arena, map->keys, key);
        PUSH(reader->arena, map->items, source->items.items[i]);
    }
    return true;
}

static bool settle_keys(Reader *reader, Node *map) {
    json_t *seen = json_object();
    const Node *merged = NULL;
    size_t kept = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < MIN(map->keys.count, map->items.count); i++) {
        const Node *key = map->keys.items[i], *value = map->items.items[i];
        if (key->kind != NODE_TEXT)
            ok = report_error(reader->report, key->place, "a key must be a word");
        else if (json_object_get(seen, key->text))
            ok = report_error(reader->report, key->place,
                              "the key %s is already on line %lld (is a \"-\" missing?)",
                              quoted(reader->arena, key->text), number_at(seen, key->text));
        json_object_set_new(seen, key->text, json_integer(key->place.line));
        if (equal(key->text, "<<")) {
            merged = value;
        } else {
            map->keys.items[kept] = key;
            map->items.items[kept++] = value;
        }
    }
    map->keys.count = map->items.count = kept;
    ok = ok && (!merged || merge(reader, map, merged, seen));
    json_decref(seen);
    return ok;
}

static bool parse_alias(Parser *parser, Node *node, unsigned depth) {
    const char *name = (const char *)parser->event.data.alias.anchor;
    const json_t *index = json_object_get(parser->anchors, name);
    if (!index || !parser->anchored.items)
        return report_error(parser->reader->report, node->place,
                            "no anchor %s ends before this alias",
                            quoted(parser->reader->arena, name));
    Place place = node->place;
    *node = *parser->anchored.items[json_integer_value(index)];
    node->place = place;
    return depth + node->height > MOST_DEPTH ? refuse_depth(parser, place)
                                             : add_weight(parser, node);
}

static bool parse_value(Parser *parser, Node *node, unsigned depth) {
    Reader *reader = parser->reader;
    const yaml_event_t *event = &parser->event;
    const yaml_char_t *anchor = event->data.scalar.anchor, *tag = event->data.scalar.tag;
    if (event->type == YAML_SEQUENCE_START_EVENT) {
        node->kind = NODE_LIST;
        anchor = event->data.sequence_start.anchor, tag = event->data.sequence_start.tag;
    } else if (event->type == YAML_MAPPING_START_EVENT) {
        node->kind = NODE_MAP;
        anchor = event->data.mapping_start.anchor, tag = event->data.mapping_start.tag;
    }
    // To YAML, `!80` is a tag on an empty value: the negation would be lost.
    if (tag && !equal((const char *)tag, YAML_STR_TAG))
        return report_error(reader->report, node->place,
                            "YAML reads %s as a tag; a value that starts with \"!\" needs quotes",
                            quoted(reader->arena, (const char *)tag));
    if (depth > MOST_DEPTH)
        return refuse_depth(parser, node->place);
    const char *name = anchor ? formatted(reader->arena, "%s", anchor) : NULL;
    if (!add_weight(parser, node) ||
        !(node->kind == NODE_NOTHING ? parse_scalar(parser, node)
                                     : parse_members(parser, node, depth)) ||
        (node->kind == NODE_MAP && !settle_keys(reader, node)))
        return false;
    if (name) {
        json_object_set_new(parser->anchors, name,
                            json_integer((json_int_t)parser->anchored.count));
        PUSH(reader->arena, parser->anchored, node);
    }
    return true;
}

static const Node *parse_node(Parser *parser, unsigned depth) {
    Node *node = arena_take(parser->reader->arena, sizeof *node);
    *node = (Node){.place = place_of(parser->event.start_mark), .text = "", .weight = NODE_WEIGHT};
    bool is_alias = parser->event.type == YAML_ALIAS_EVENT;
    return (is_alias ? parse_alias : parse_value)(parser, node, depth) ? node : NULL;
}

static const Node *parse_stream(Parser *parser) {
    Report *report = parser->reader->report;
    const Node *root = NULL;
    while (advance(parser)) {
        if (parser->event.type == YAML_STREAM_END_EVENT) {
            if (!root)
                report_error(report, (Place){1, 1},
                             "the document is empty; the shortest is \"default: allow\"");
            return root;
        }
        if (parser->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        const Node *node = advance(parser) ? parse_node(parser, 0) : NULL;
        if (!node)
            return NULL;
        if (node->kind == NODE_NOTHING)
            continue;
        if (root) {
            report_error(report, node->place,
                         "a second document starts here; remove the \"---\" before it");
            return NULL;
        }
        root = node;
    }
    return NULL;
}

static unsigned long escape_at(const char *text) {
    return text[0] == '\\' && text[1] == 'u'
               ? strtoul((char[5]){text[2], text[3], text[4], text[5]}, NULL, 16)
               : 0;
}

// JSON writes a character such as an emoji as two escapes, which libyaml knows only as one.
static const char *with_pairs_joined(Arena *arena, const char *bytes, size_t *size) {
    enum { HALF = 6, PAIR = 2 * HALF };
    bool may_have_one = memmem(bytes, *size, "\\ud", 3) || memmem(bytes, *size, "\\uD", 3);
    json_t *json = may_have_one ? json_loadb(bytes, *size, 0, NULL) : NULL;
    if (!json)
        return bytes;
    json_decref(json);
    char *joined = arena_take(arena, *size), *out = joined;
    for (const char *at = bytes, *end = bytes + *size; at < end;) {
        unsigned long high = end - at >= PAIR ? escape_at(at) : 0;
        if (high >> 10 == 0xD800 >> 10) {
            out += snprintf(out, PAIR, "\\U%08lX",
                            0x10000 + ((high & 0x3FF) << 10 | (escape_at(at + HALF) & 0x3FF)));
            at += PAIR;
            continue;
        }
        if (*at == '\\')
            *out++ = *at++;
        *out++ = *at++;
    }
    *size = out - joined;
    return joined;
}

const Node *tree_parse(Reader *reader, const char *bytes, size_t size) {
    bytes = with_pairs_joined(reader->arena, bytes, &size);
    Parser parser = {.reader = reader, .bytes = bytes, .size = size, .anchors = json_object()};
    allocated(yaml_parser_initialize(&parser.yaml) ? &parser : NULL);
    yaml_parser_set_input_string(&parser.yaml, (const unsigned char *)bytes, size);
    const Node *root = parse_stream(&parser);
    yaml_event_delete(&parser.event);
    yaml_parser_delete(&parser.yaml);
    json_decref(parser.anchors);
    return root;
}

static const Node *node_of_json(Reader *reader, json_t *value, Place place) {
    Arena *arena = reader->arena;
    if (json_object_get(value, "x-line"))
        place.line = (unsigned)number_at(value, "x-line");
    Node *node = arena_take(arena, sizeof *node);
    *node = (Node){.kind = NODE_TEXT, .place = place, .text = ""};
    const char *key;
    json_t *member;
    size_t i;
    if (json_is_object(value)) {
        node->kind = NODE_MAP;
        json_object_foreach (value, key, member) {
            Node *word = arena_take(arena, sizeof *word);
            *word = (Node){.kind = NODE_TEXT, .place = place, .text = key};
            PUSH(arena, node->keys, word);
            PUSH(arena, node->items, node_of_json(reader, member, place));
        }
    } else if (json_is_array(value)) {
        node->kind = NODE_LIST;
        json_array_foreach (value, i, member)
            PUSH(arena, node->items, node_of_json(reader, member, place));
    } else if (json_is_string(value)) {
        node->text = json_string_value(value);
        if (strlen(node->text) != json_string_length(value))
            report_error(reader->report, place, "this text has a zero byte");
    } else if (json_is_integer(value)) {
        node->text = formatted(arena, "%lld", json_integer_value(value));
    } else if (json_is_real(value)) {
        node->text = formatted(arena, "%.15g", json_real_value(value));
    } else if (json_is_boolean(value)) {
        node->text = json_is_true(value) ? "true" : "false";
    } else {
        node->kind = NODE_NOTHING;
    }
    return node;
}

const Node *tree_of_json(Reader *reader, json_t *value) {
    return node_of_json(reader, value, (Place){0});
}

const Node *tree_get(const Node *map, const char *key) {
    for (size_t i = 0; i < map->keys.count; i++)
        if (equal(map->keys.items[i]->text, key))
            return map->items.items[i];
    return NULL;
}
