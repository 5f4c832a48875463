#include "policy/fields.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_LABEL_BYTES = 128 };

// What other firewalls call it, and what PASS does.
static const char *const HABITS[][2] = {
    {"accept", "allow"},
    {"pass", "allow"},
    {"permit", "allow"},
    {"drop", "deny"},
    {"block", "deny"},
    {"reject", "deny"},
    {"src", "source"},
    {"from", "source"},
    {"dst", "destination"},
    {"dest", "destination"},
    {"to", "destination"},
    {"port", "destinationPorts"},
    {"ports", "destinationPorts"},
    {"dport", "destinationPorts"},
    {"sport", "sourcePorts"},
    {"proto", "protocol"},
    {"rules", "policies"},
    {"policy", "policies"},
    {"vars", "variables"},
    {"in", "inbound"},
    {"ingress", "inbound"},
    {"out", "outbound"},
    {"egress", "outbound"},
    {"passive", "mirror"},
    {"high", "major"},
    {"medium", "minor"},
    {"low", "informational"},
    {"info", "informational"},
};

bool expected(Reader *reader, const Node *node, const char *what) {
    static const char *const kinds[] = {
        [NODE_NOTHING] = "nothing", [NODE_LIST] = "a list", [NODE_MAP] = "a mapping"};
    bool is_text = node->kind == NODE_TEXT;
    return report_error(reader->report, node->place, "expected %s, found %s%s", what,
                        is_text ? quoted(reader->arena, node->text) : kinds[node->kind],
                        strchr(node->text, ',') ? " (a list is written [a, b])" : "");
}

static const char *likely(const char *typed, Words words) {
    for (size_t i = 0; i < COUNT_OF(HABITS); i++)
        if (strcasecmp(typed, HABITS[i][0]) == 0 && find_word(HABITS[i][1], words) >= 0)
            return HABITS[i][1];
    for (Words word = words; *word; word++)
        if (is_slip(typed, *word))
            return *word;
    return NULL;
}

void unknown(Reader *reader, const Node *node, const char *what, Words words) {
    // It would only be counted, and a guess is costly.
    if (reader->report->error_count >= MOST_REPORTED) {
        reader->report->error_count++;
        return;
    }
    const char *meant = likely(node->text, words), *hint = "expected ";
    if (meant)
        hint = formatted(reader->arena, "did you mean \"%s\"?", meant);
    else
        for (Words word = words; *word; word++)
            hint = formatted(reader->arena, "%s%s%s", hint,
                             word == words ? ""
                             : word[1]     ? ", "
                                           : " or ",
                             *word);
    report_error(reader->report, node->place, "unknown %s %s (%s)", what,
                 quoted(reader->arena, node->text), hint);
}

bool read_map(Reader *reader, const Node *node, const char *what, Words keys) {
    if (!node)
        return false;
    if (node->kind != NODE_MAP)
        return expected(
            reader, node,
            formatted(reader->arena, "%s with keys such as \"%s: ...\"", what, keys[0]));
    EACH (key, node->keys) {
        int known = find_word((*key)->text, keys);
        if ((known < 0 || !equal((*key)->text, keys[known])) && strncmp((*key)->text, "x-", 2) != 0)
            unknown(reader, *key, "key", keys);
    }
    return true;
}

const Node *required(Reader *reader, const Node *map, const char *what, const char *key) {
    const Node *value = tree_get(map, key);
    if (value)
        return value;
    EACH (typed, map->keys)
        if (is_slip((*typed)->text, key) && reader->report->error_count)
            return NULL; // read_map has said so
    report_error(reader->report, map->place, "%s needs \"%s\"", what, key);
    return NULL;
}

// Lists within the list come from aliases: [*web-servers, *mail-servers].
static void flatten(Arena *arena, const Node *node, Nodes *list) {
    if (node->kind != NODE_LIST) {
        PUSH(arena, *list, node);
        return;
    }
    EACH (item, node->items)
        flatten(arena, *item, list);
}

Nodes read_list(Reader *reader, const Node *node) {
    Nodes list = {0};
    if (node && node->kind != NODE_NOTHING)
        flatten(reader->arena, node, &list);
    return list;
}

Nodes read_filled_list(Reader *reader, const Node *node, const char *what) {
    Nodes list = read_list(reader, node);
    if (node && list.count == 0)
        report_error(reader->report, node->place, "\"%s\" is empty; give it a value", what);
    return list;
}

int find_word(const char *text, Words words) {
    for (int i = 0; words[i]; i++)
        if (strcasecmp(text, words[i]) == 0)
            return i;
    return -1;
}

int read_word(Reader *reader, const Node *node, const char *what, Words words, int otherwise) {
    if (!node)
        return otherwise;
    int index = find_word(node->text, words);
    if (index >= 0)
        return index;
    if (node->kind == NODE_TEXT)
        unknown(reader, node, what, words);
    else
        expected(reader, node, formatted(reader->arena, "a word such as \"%s\"", words[0]));
    return otherwise;
}

bool read_flag(Reader *reader, const Node *node, bool otherwise) {
    if (!node)
        return otherwise;
    int index = find_word(node->text, WORDS("false", "true", "no", "yes", "off", "on"));
    return index < 0 ? expected(reader, node, "true or false") : index % 2 == 1;
}

bool parse_number(const char *text, uint32_t least, uint32_t most, uint32_t *number) {
    if (!isdigit((unsigned char)text[0]) || (text[0] == '0' && text[1]))
        return false;
    char *end;
    unsigned long long value = strtoull(text, &end, 10);
    if (*end || value < least || value > most)
        return false;
    *number = value;
    return true;
}

uint32_t read_number(Reader *reader, const Node *node, const char *what, uint32_t least,
                     uint32_t most, uint32_t otherwise) {
    uint32_t number = otherwise;
    if (node && !parse_number(node->text, least, most, &number)) {
        bool is_padded = node->text[0] == '0' && isdigit((unsigned char)node->text[1]);
        expected(reader, node,
                 formatted(reader->arena, "%s from %u to %u%s", what, least, most,
                           is_padded ? " with no leading zero" : ""));
    }
    return number;
}

const char *read_name(Reader *reader, const Node *node, const char *what) {
    if (node && is_name(node->text))
        return node->text;
    if (node)
        expected(reader, node, formatted(reader->arena, "%s (" NAME_RULE ")", what));
    return "";
}

const char *read_label(Reader *reader, const Node *node, const char *what) {
    if (!node)
        return "";
    size_t length = 0;
    while (node->text[length] && !iscntrl((unsigned char)node->text[length]))
        length++;
    if (length > 0 && length <= MOST_LABEL_BYTES && !node->text[length])
        return node->text;
    expected(reader, node,
             formatted(reader->arena, "%s (one line of 1 to %d bytes)", what, MOST_LABEL_BYTES));
    return "";
}

static void write_group(Reader *reader, const Node *node, FILE *out) {
    if (node->kind == NODE_TEXT && *node->text) {
        fputs(node->text, out);
    } else if (node->kind == NODE_LIST && node->items.count) {
        EACH (item, node->items) {
            fputc(item == node->items.items ? '[' : ',', out);
            write_group(reader, *item, out);
        }
        fputc(']', out);
    } else {
        expected(reader, node, "at least one address or port");
    }
}

json_t *read_group(Reader *reader, const Node *node) {
    char *text = NULL;
    size_t size;
    FILE *out = allocated(open_memstream(&text, &size));
    write_group(reader, node, out);
    fclose(out);
    json_t *group = json_string(text);
    free(text);
    return group;
}
