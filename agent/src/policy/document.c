#include "policy/document.h"
#include "policy/applications.h"

#include <time.h>

#include "policy/overrides.h"

enum { USUAL_PRIORITY = 1000, MOST_WEIGHT = 1000, MOST_MEMORY_MIB = 512 };
enum { UNSAID = -1, ALLOW, DENY };

static Words ACTIONS = WORDS("allow", "deny");

typedef struct {
    Reader *reader;
    const Offer *offer;
    json_t *held;
    bool audit;
} Context;

static json_t *hold(const Context *context, json_t *value) {
    json_array_append_new(context->held, value);
    return value;
}

static json_t *treatment(const Context *context, json_t *chain, const char *on_failure,
                         bool audit) {
    return hold(context,
                json_pack("{so ss sb}", "chain", chain, "onFailure", on_failure, "audit", audit));
}

static json_t *fallback(const Context *context, int action) {
    if (action == UNSAID)
        return NULL;
    json_t *chain =
        action == DENY ? json_pack("[{ss ss}]", "function", "pfw", "action", "deny") : json_array();
    return treatment(context, chain, "closed", context->audit);
}

static int read_action(Reader *reader, const Node *map, const char *key, int otherwise) {
    return read_word(reader, tree_get(map, key), "action", ACTIONS, otherwise);
}

static json_t *read_variables(const Context *context, const Node *node) {
    Reader *reader = context->reader;
    json_t *variables = hold(context, json_object());
    if (!node || node->kind == NODE_NOTHING ||
        (node->kind != NODE_MAP &&
         !expected(reader, node, "variables such as \"HTTP_PORTS: [80, 8080]\"")))
        return variables;
    for (size_t i = 0; i < node->keys.count; i++) {
        Node key = *node->keys.items[i];
        key.text += key.text[0] == '$';
        const char *name = read_name(reader, &key, "a variable's name");
        if (*name && json_object_get(variables, name))
            report_error(reader->report, key.place, "the variable %s is defined twice", name);
        json_object_set_new(variables, name, read_group(reader, node->items.items[i]));
    }
    return variables;
}

// `taken` maps the names so far to their lines.
static const char *read_unique_name(Reader *reader, const Node *map, const char *what,
                                    json_t *taken) {
    const Node *node = required(reader, map, what, "name");
    const char *name = read_label(reader, node, "a name");
    if (!node || !*name)
        return name;
    if (json_object_get(taken, name))
        report_error(reader->report, node->place, "%s on line %lld is also named %s", what,
                     number_at(taken, name), quoted(reader->arena, name));
    else
        json_object_set_new(taken, name, json_integer(node->place.line));
    return name;
}

static void read_policy(const Context *context, const Node *node, json_t *names, Owner *owner) {
    Reader *reader = context->reader;
    Words keys = WORDS("name", "priority", "match", "chain", "applications", "onFailure", "audit",
                       "enabled", "expires", "description");
    if (!read_map(reader, node, "a policy", keys))
        return;
    Policy policy = {.name = read_unique_name(reader, node, "a policy", names),
                     .place = node->place};
    if (equal(policy.name, DEFAULT_POLICY))
        report_error(reader->report, node->place,
                     "the name \"default\" is kept for what no policy matches; choose another");
    const Node *priority = tree_get(node, "priority");
    policy.has_priority = priority != NULL;
    policy.priority = read_number(reader, priority, "a priority", 0, MOST_PRIORITY, USUAL_PRIORITY);
    policy.match = match_read(reader, tree_get(node, "match"));

    // A policy that is switched off may name what this device lacks.
    uint32_t expires =
        read_number(reader, tree_get(node, "expires"), "seconds since 1970", 1, UINT32_MAX, 0);
    policy.has_expired = expires && expires <= time(NULL);
    bool is_enabled = read_flag(reader, tree_get(node, "enabled"), true) && !policy.has_expired;
    json_t *chain = chain_read(reader, required(reader, node, "a policy", "chain"),
                               is_enabled ? context->offer : NULL);
    Words fates = WORDS("closed", "open");
    int fate = read_word(reader, tree_get(node, "onFailure"), "onFailure", fates, 0);
    bool audit = read_flag(reader, tree_get(node, "audit"), context->audit);
    policy.treatment = treatment(context, chain, fates[fate], audit);
    json_t *applications = applications_read(reader, tree_get(node, "applications"));
    if (applications)
        json_object_set_new(policy.treatment, "applications", applications);
    if (expires)
        json_object_set_new(policy.treatment, "expires", json_integer(expires));
    if (is_enabled)
        PUSH(reader->arena, owner->policies, policy);
    else
        PUSH(reader->arena, owner->idle, policy);
}

// A short address range can be hundreds of prefixes, and an alias repeats it for nothing.
static bool has_room(Reader *reader, const Node *node) {
    if (reader->arena->total <= (size_t)MOST_MEMORY_MIB << 20)
        return true;
    if (reader->report->error_count == 0)
        report_error(reader->report, node->place,
                     "up to here, the document takes more than the limit of %d MiB of memory",
                     MOST_MEMORY_MIB);
    return false;
}

// What the operator and a tenant both have.
static Owner read_owner(const Context *context, const Node *map) {
    Owner owner = {.place = map->place, .quota = MOST_ENTRIES};
    owner.variables = read_variables(context, tree_get(map, "variables"));
    owner.overrides = hold(context, overrides_read(context->reader, tree_get(map, "overrides")));
    Nodes policies = read_list(context->reader, tree_get(map, "policies"));
    json_t *names = json_object();
    EACH (policy, policies)
        if (has_room(context->reader, *policy))
            read_policy(context, *policy, names, &owner);
    json_decref(names);
    return owner;
}

static Scope read_scope(Reader *reader, const Node *node) {
    Scope scope = {.place = node->place};
    if (node->kind == NODE_MAP) {
        read_map(reader, node, "a scope", WORDS("prefix", "vlan", "vni"));
        scope.segment.vlan = read_number(reader, tree_get(node, "vlan"), "a vlan", 1, MOST_VLAN, 0);
        scope.segment.vni = read_number(reader, tree_get(node, "vni"), "a vni", 1, MOST_VNI, 0);
        if (scope.segment.vlan && scope.segment.vni)
            report_error(reader->report, node->place,
                         "a scope is within a vlan or a vni, not both");
        node = required(reader, node, "a scope", "prefix");
    }
    scope.addresses = addresses_read(reader, node, "prefix");
    return scope;
}

// Only the entries are the agent's to count. The controller keeps a tenant to the others.
static uint32_t read_quota(Reader *reader, const Node *node) {
    if (node && node->kind == NODE_MAP) {
        read_map(reader, node, "a quota", WORDS("entries", "policies", "rules", "datasetBytes"));
        read_number(reader, tree_get(node, "datasetBytes"), "a number of bytes", 0, UINT32_MAX, 0);
        read_number(reader, tree_get(node, "policies"), "a number of policies", 0, UINT32_MAX, 0);
        read_number(reader, tree_get(node, "rules"), "a number of rules", 0, UINT32_MAX, 0);
        node = tree_get(node, "entries");
    }
    return read_number(reader, node, "a number of entries", 0, MOST_ENTRIES, MOST_ENTRIES);
}

static void read_tenant(const Context *context, const Node *node, json_t *names,
                        Document *document) {
    Reader *reader = context->reader;
    Words keys = WORDS("name", "scope", "quota", "weight", "variables", "policies", "default",
                       "rules", "overrides", "description");
    if (!read_map(reader, node, "a tenant", keys))
        return;
    const Node *rules = tree_get(node, "rules");
    Context own = *context;
    Offer offer = context->offer ? *context->offer : (Offer){0};
    offer.has_own_rules = rules != NULL;
    own.offer = context->offer ? &offer : NULL;
    Owner tenant = read_owner(&own, node);
    tenant.rules = rules ? rule_set_read(reader, rules, context->offer) : NULL;
    tenant.name = read_unique_name(reader, node, "a tenant", names);
    tenant.weight = read_number(reader, tree_get(node, "weight"), "a weight", 1, MOST_WEIGHT, 1);
    tenant.fallback = fallback(context, read_action(reader, node, "default", UNSAID));
    tenant.quota = read_quota(reader, tree_get(node, "quota"));

    Nodes scopes = read_filled_list(reader, required(reader, node, "a tenant", "scope"), "scope");
    EACH (scope, scopes)
        PUSH(reader->arena, tenant.scopes, read_scope(reader, *scope));
    PUSH(reader->arena, document->owners, tenant);
}

// Frames without IP have no entry, and so no audit.
static const char *read_frame_action(const Context *context, const Node *root, const char *key,
                                     int otherwise) {
    const Node *node = tree_get(root, key);
    int action = read_action(context->reader, root, key, otherwise);
    if (node && action == DENY && context->audit)
        report_warning(context->reader->report, node->place,
                       "\"%s: deny\" drops frames even under audit", key);
    return ACTIONS[action];
}

Document document_read(Reader *reader, const Node *root, const Offer *offer) {
    Document document = {.held = json_array()};
    Words keys = WORDS("policies", "default", "tenants", "variables", "linkControl", "otherFrames",
                       "audit", "overrides");
    if (!read_map(reader, root, "a document", keys))
        return document;
    Context context = {reader, offer, document.held,
                       read_flag(reader, tree_get(root, "audit"), false)};

    Owner device = read_owner(&context, root);
    if (!tree_get(root, "default"))
        report_warning(reader->report, root->place,
                       "there is no \"default\", so what no policy matches is denied");
    int action = read_action(reader, root, "default", DENY);
    device.fallback = fallback(&context, action);
    PUSH(reader->arena, document.owners, device);

    const char *link_control = read_frame_action(&context, root, "linkControl", ALLOW);
    const char *other_frames =
        read_frame_action(&context, root, "otherFrames", context.audit ? ALLOW : action);
    document.device =
        hold(&context, json_pack("{ss ss sO}", "linkControl", link_control, "otherFrames",
                                 other_frames, "variables", device.variables));
    if (json_array_size(device.overrides))
        json_object_set(document.device, "overrides", device.overrides);

    Nodes tenants = read_list(reader, tree_get(root, "tenants"));
    if (tenants.count > MOST_TENANTS) {
        report_error(reader->report, tenants.items[MOST_TENANTS]->place,
                     "a document has at most %d tenants", MOST_TENANTS);
        return document;
    }
    json_t *names = json_object();
    EACH (tenant, tenants)
        read_tenant(&context, *tenant, names, &document);
    json_decref(names);
    return document;
}
