#include "target/bmv2/pipeline.h"

#include <pass_contract.h>
#include <stdlib.h>
#include <string.h>

#include "policy/fields.h"

#define INFO_FILE "pass.p4info.txtpb"
#define PROGRAM_FILE "pass.json"

enum { MOST_FILE_MIB = 128 };

typedef struct {
    const char *name;
    P4Match match;
} FieldName;

typedef struct {
    const char *name;
    Words params;
} ActionName;

// In the order of the enums in rows.h.
static const FieldName NO_KEY[] = {{0}};
static const FieldName SCOPE_KEY[] = {{"bank", P4_EXACT},      {"vni", P4_TERNARY},
                                      {"vlan", P4_TERNARY},    {"ipv6", P4_TERNARY},
                                      {"address", P4_TERNARY}, {0}};
static const FieldName ENTRY_KEY[] = {{"bank", P4_EXACT},
                                      {"tenant", P4_TERNARY},
                                      {"vlan", P4_TERNARY},
                                      {"vni", P4_TERNARY},
                                      {"ipv6", P4_TERNARY},
                                      {"protocol", P4_TERNARY},
                                      {"client", P4_TERNARY},
                                      {"server", P4_TERNARY},
                                      {"has_ports", P4_TERNARY},
                                      {"client_port", P4_RANGE},
                                      {"server_port", P4_RANGE},
                                      {"opener_outside", P4_TERNARY},
                                      {0}};
static const FieldName TUNNEL_KEY[] = {{"destination", P4_TERNARY}, {"source", P4_TERNARY}, {0}};

#define ENTRY_PARAMS                                                                               \
    WORDS("fid", "priority", "path", "denies", "strict", "loose", "is_inline", "fails_open",       \
          "audit")

static const struct {
    const char *name;
    const FieldName *fields;
    ActionName actions[MOST_ACTIONS];
} TABLE_NAMES[TABLES] = {
    {"scopes", SCOPE_KEY, {{"set_owner", WORDS("tenant", "generation")}}},
    {"entries", ENTRY_KEY, {{"set_entry", ENTRY_PARAMS}}},
    {"second_entries", ENTRY_KEY, {{"set_entry", ENTRY_PARAMS}}},
    {"tunnel_ports", TUNNEL_KEY, {{"vxlan", NULL}, {"other_tunnel", NULL}}},
    {"inner_tunnel_ports", TUNNEL_KEY, {{"vxlan", NULL}, {"other_tunnel", NULL}}},
    {"device",
     NO_KEY,
     {{"set_device",
       WORDS("epoch", "bank", "denies_link_control", "denies_other_frames", "passes_unjudged")}}},
    {"settings",
     NO_KEY,
     {{"set_settings", WORDS("hash_key", "bucket_mask", "mark_mask", "verifies_checksums", "trace",
                             "deadline", "grace", "tcp_new", "tcp_established", "tcp_closed",
                             "other_new", "other_established")}}},
    {"clock", NO_KEY, {{"run_clock", NULL}, {"stop_clock", WORDS("now")}}},
};

static const struct {
    const char *name;
    long long least_size;
} COUNTER_NAMES[COUNTERS] = {
    {"outcomes", (PASS_BMV2_FIDS + 1) * PASS_BMV2_OUTCOMES},
    {"activity", PASS_BMV2_FIDS + 1},
    {"unmatched", MOST_TENANT_ID + 1},
    {"queued", PASS_BMV2_TRACE_PORT + 1},
    {"sent", PASS_BMV2_TRACE_PORT + 1},
};

static const char *const MATCH_NAMES[] = {"EXACT", "TERNARY", "RANGE"};

static const json_t *head_of(const json_t *item) {
    const json_t *preamble = json_object_get(item, "preamble");
    return preamble ? preamble : item;
}

static uint32_t id_of(const json_t *item) {
    return (uint32_t)number_at(head_of(item), "id");
}

// By the last part of its name, since the compiler puts those of the controls in front.
static bool is_called(const json_t *item, const char *name) {
    const char *whole = text_at(head_of(item), "name"), *dot = strrchr(whole, '.');
    return id_of(item) && equal(dot ? dot + 1 : whole, name);
}

static const json_t *find(const json_t *parent, const char *list, const char *name) {
    size_t i;
    json_t *item;
    json_array_foreach (json_object_get(parent, list), i, item)
        if (is_called(item, name))
            return item;
    return NULL;
}

static const json_t *find_action(const json_t *info, const json_t *table, const char *name) {
    size_t i, j;
    json_t *action, *reference;
    json_array_foreach (json_object_get(info, "actions"), i, action)
        json_array_foreach (json_object_get(table, "actionRefs"), j, reference)
            if (id_of(reference) == id_of(action) && is_called(action, name))
                return action;
    return NULL;
}

static Member member_of(const json_t *found, const char *name, P4Match match) {
    return (Member){name, id_of(found), (unsigned)number_at(found, "bitwidth"), match};
}

static bool resolve_fields(const json_t *table, const FieldName *names, TableInfo *into,
                           Error *error) {
    size_t i = 0;
    for (; names[i].name; i++) {
        const json_t *field = find(table, "matchFields", names[i].name);
        if (!equal(text_at(field, "matchType"), MATCH_NAMES[names[i].match]))
            return error_set(error, "table %s has no %s field \"%s\"", into->name,
                             MATCH_NAMES[names[i].match], names[i].name);
        into->fields[i] = member_of(field, names[i].name, names[i].match);
    }
    return i == json_array_size(json_object_get(table, "matchFields")) ||
           error_set(error, "table %s has a field that this agent does not know", into->name);
}

static bool resolve_action(const json_t *action, ActionName name, ActionInfo *into, Error *error) {
    into->id = id_of(action);
    size_t i = 0;
    for (; name.params && name.params[i]; i++) {
        const json_t *param = find(action, "params", name.params[i]);
        if (!param)
            return error_set(error, "action %s has no parameter \"%s\"", name.name, name.params[i]);
        into->params[i] = member_of(param, name.params[i], P4_EXACT);
    }
    return i == json_array_size(json_object_get(action, "params")) ||
           error_set(error, "action %s has a parameter that this agent does not know", name.name);
}

static bool resolve_table(const json_t *info, Table which, TableInfo *into, Error *error) {
    into->name = TABLE_NAMES[which].name;
    const json_t *table = find(info, "tables", into->name);
    if (!table)
        return error_set(error, "there is no table \"%s\"", into->name);
    into->id = id_of(table);
    for (size_t i = 0; i < MOST_ACTIONS && TABLE_NAMES[which].actions[i].name; i++) {
        ActionName name = TABLE_NAMES[which].actions[i];
        const json_t *action = find_action(info, table, name.name);
        if (!action)
            return error_set(error, "table %s has no action \"%s\"", into->name, name.name);
        if (!resolve_action(action, name, &into->actions[i], error))
            return false;
    }
    return resolve_fields(table, TABLE_NAMES[which].fields, into, error);
}

static bool resolve(Pipeline *pipeline, const json_t *info, Error *error) {
    for (Table table = 0; table < TABLES; table++)
        if (!resolve_table(info, table, &pipeline->tables[table], error))
            return false;
    for (size_t i = 0; i < COUNTERS; i++) {
        const json_t *counter = find(info, "counters", COUNTER_NAMES[i].name);
        if (strtoll(text_at(counter, "size"), NULL, 10) < COUNTER_NAMES[i].least_size)
            return error_set(error, "there is no counter \"%s\" of size %lld",
                             COUNTER_NAMES[i].name, COUNTER_NAMES[i].least_size);
        pipeline->counters[i] = id_of(counter);
    }
    const Member *key = &pipeline->tables[TABLE_SETTINGS].actions[0].params[SETTING_HASH_KEY];
    return key->bits == 8 * P4_MOST_BYTES ||
           error_set(error, "%s does not have %d bits", key->name, 8 * P4_MOST_BYTES);
}

static bool read_info(Pipeline *pipeline, const P4Runtime *p4, Error *error) {
    Bytes *text = &pipeline->info;
    text->data = allocated(realloc(text->data, text->size + 1));
    text->data[text->size] = 0;
    P4Failure failure;
    char *json = p4->info_as_json(text->data, &failure);
    if (!json)
        return error_set(error, "%s", failure.text);
    json_t *info = json_loads(json, JSON_ALLOW_NUL, NULL);
    bool ok = resolve(pipeline, info, error) ||
              error_set(error, "%s; it must be of the same release as this agent", error->text);
    json_decref(info);
    free(json);
    return ok;
}

static uint64_t cookie_of(const Pipeline *pipeline) {
    Digest both[] = {digest_of(pipeline->info.data, pipeline->info.size),
                     digest_of(pipeline->program.data, pipeline->program.size)};
    Digest digest = digest_of(both, sizeof both);
    digest.hex[2 * sizeof(uint64_t)] = 0;
    // Zero is that of a switch without a program.
    return strtoull(digest.hex, NULL, 16) | 1;
}

static bool read_part(const char *folder, const char *name, Bytes *bytes, Error *error) {
    Arena arena = {0};
    const char *path = formatted(&arena, "%s/%s", folder, name);
    bool ok =
        read_file(path, MOST_FILE_MIB, true, bytes, error) ||
        error_set(error, "%s: %s (`make build-p4` compiles it; see --pipeline)", path, error->text);
    arena_free(&arena);
    return ok;
}

bool pipeline_load(Pipeline *pipeline, const P4Runtime *p4, const char *folder, Error *error) {
    *pipeline = (Pipeline){0};
    if (!read_part(folder, INFO_FILE, &pipeline->info, error) ||
        !read_part(folder, PROGRAM_FILE, &pipeline->program, error))
        return false;
    if (!read_info(pipeline, p4, error))
        return error_set(error, "%s/" INFO_FILE ": %s", folder, error->text);
    pipeline->files = (P4Pipeline){pipeline->info.data, pipeline->program.data,
                                   pipeline->program.size, cookie_of(pipeline)};
    return true;
}

void pipeline_free(Pipeline *pipeline) {
    free(pipeline->info.data);
    free(pipeline->program.data);
    *pipeline = (Pipeline){0};
}

static Point largest(const Member *member) {
    return member->bits < 128 ? ~(ALL_BITS << member->bits) : ALL_BITS;
}

static Field wildcard(const Member *member) {
    return (Field){0, member->match == P4_RANGE ? largest(member) : 0};
}

static P4Number number_of(Point value) {
    P4Number number = {.size = 1};
    while (number.size < sizeof value && value >> 8 * number.size)
        number.size++;
    for (size_t i = number.size; i-- > 0; value >>= 8)
        number.bytes[i] = (uint8_t)value;
    return number;
}

static Point value_of(const P4Number *number) {
    Point value = 0;
    for (size_t i = 0; i < number->size; i++)
        value = value << 8 | number->bytes[i];
    return value;
}

static bool encode_value(const Member *member, Field field, P4Value *value, Error *error) {
    if (field.second == ALL_BITS)
        field.second = largest(member);
    *value = (P4Value){member->id, member->match, number_of(field.first), number_of(field.second)};
    return (field.first | field.second) <= largest(member) ||
           error_set(error, "its %s does not fit the switch's %u bits", member->name, member->bits);
}

bool pipeline_encode(const Pipeline *pipeline, Table table, P4Operation operation, const Row *row,
                     P4Entity *entity, Error *error) {
    const TableInfo *info = &pipeline->tables[table];
    *entity = (P4Entity){operation, table < KEYED_TABLES ? P4_ROW : P4_DEFAULT_ROW, info->id,
                         .priority = row->priority};
    for (size_t i = 0; info->fields[i].id; i++) {
        Field any = wildcard(&info->fields[i]), field = row->key[i];
        if ((field.first != any.first || field.second != any.second) &&
            !encode_value(&info->fields[i], field, &entity->fields[entity->field_count++], error))
            return false;
    }
    if (operation == P4_DELETE)
        return true;
    const ActionInfo *action = &info->actions[row->action];
    entity->action = action->id;
    for (size_t i = 0; action->params[i].id; i++)
        if (!encode_value(&action->params[i], (Field){row->params[i], 0},
                          &entity->params[entity->param_count++], error))
            return false;
    return true;
}

static const P4Value *value_with(const P4Value *values, size_t count, uint32_t id) {
    for (size_t i = 0; i < count; i++)
        if (values[i].id == id)
            return &values[i];
    return NULL;
}

static Field decode_field(const Member *member, const P4Value *value) {
    if (!value)
        return wildcard(member);
    Field field = {value_of(&value->first), value_of(&value->second)};
    if (member->match == P4_EXACT ||
        (member->match == P4_TERNARY && field.second == largest(member)))
        field.second = ALL_BITS;
    return field;
}

Row pipeline_decode(const Pipeline *pipeline, Table table, const P4Entity *entity) {
    const TableInfo *info = &pipeline->tables[table];
    Row row = {.priority = entity->priority};
    for (size_t i = 0; info->fields[i].id; i++)
        row.key[i] = decode_field(
            &info->fields[i], value_with(entity->fields, entity->field_count, info->fields[i].id));
    while (row.action < MOST_ACTIONS &&
           (!entity->action || info->actions[row.action].id != entity->action))
        row.action++;
    for (size_t i = 0; row.action < MOST_ACTIONS && info->actions[row.action].params[i].id; i++) {
        const P4Value *param =
            value_with(entity->params, entity->param_count, info->actions[row.action].params[i].id);
        row.params[i] = param ? (uint64_t)value_of(&param->first) : 0;
    }
    return row;
}
