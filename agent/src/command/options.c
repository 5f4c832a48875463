#include "command/options.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "command/run_options.h"
#include "command/shell_words.h"
#include "policy/chain.h"

enum {
    POLICY = 256,
    CONTROLLER,
    ENROL_TOKEN,
    SPOOL_SIZE,
    INSIDE,
    OUTSIDE,
    WATCHDOG,
    LINK_STATE,
    TARGET,
    LINK,
    SWITCH,
    SWITCH_ID,
    SWITCH_CA,
    SWITCH_CERT,
    SWITCH_KEY,
    PIPELINE,
    CARD,
    RULE_SET,
    DATASET,
    STRICT,
    FUNCTION,
    STATE,
    USER,
    WORKERS,
    SET,
    ENGINE,
    FLOW,
    JSON,
    STREAM
};

static const struct option LONG_OPTIONS[] = {
    {"policy", required_argument, NULL, POLICY},
    {"controller", required_argument, NULL, CONTROLLER},
    {"enrol-token", required_argument, NULL, ENROL_TOKEN},
    {"spool-size", required_argument, NULL, SPOOL_SIZE},
    {"inside", required_argument, NULL, INSIDE},
    {"outside", required_argument, NULL, OUTSIDE},
    {"queue", required_argument, NULL, 'q'},
    {"watchdog", no_argument, NULL, WATCHDOG},
    {"link-state", no_argument, NULL, LINK_STATE},
    {"target", required_argument, NULL, TARGET},
    {"link", required_argument, NULL, LINK},
    {"switch", required_argument, NULL, SWITCH},
    {"switch-id", required_argument, NULL, SWITCH_ID},
    {"switch-ca", required_argument, NULL, SWITCH_CA},
    {"switch-cert", required_argument, NULL, SWITCH_CERT},
    {"switch-key", required_argument, NULL, SWITCH_KEY},
    {"pipeline", required_argument, NULL, PIPELINE},
    {"card", required_argument, NULL, CARD},
    {"rule-set", required_argument, NULL, RULE_SET},
    {"dataset", required_argument, NULL, DATASET},
    {"strict", no_argument, NULL, STRICT},
    {"function", required_argument, NULL, FUNCTION},
    {"state", required_argument, NULL, STATE},
    {"user", required_argument, NULL, USER},
    {"workers", required_argument, NULL, WORKERS},
    {"set", required_argument, NULL, SET},
    {"engine", required_argument, NULL, ENGINE},
    {"flow", required_argument, NULL, FLOW},
    {"json", no_argument, NULL, JSON},
    {"stream", no_argument, NULL, STREAM},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'V'},
    {0},
};

// In the order of Command.
static Words COMMANDS = WORDS("run", "compile", "trace", "apply", "status", "stats", "self-test",
                              "detach", "backup", "restore", "help");

static Named *named(Arena *arena, NamedList *list, const char *name) {
    EACH (each, *list)
        if (equal(each->name, name))
            return each;
    PUSH(arena, *list, (Named){.name = name});
    return &list->items[list->count - 1];
}

// Splits NAME=VALUE, and returns the name or NULL.
static const char *name_of(Arena *arena, const char *form, const char **text, Error *error) {
    size_t length = strcspn(*text, "=");
    const char *name = arena_copy(arena, *text, length);
    if (!(*text)[length] || !(*text)[length + 1] || !is_name(name)) {
        error_set(error, "expected %s with a name of " NAME_RULE ", found %s", form,
                  quoted(arena, *text));
        return NULL;
    }
    *text += length + 1;
    return name;
}

static bool add_rules(Options *options, const char *name, const char *path) {
    if (!name)
        return false;
    Named *set = named(&options->arena, &options->sources.rule_sets, name);
    PUSH(&options->arena, set->words, path);
    return true;
}

static bool add_dataset(Options *options, const char *text, Error *error) {
    Arena *arena = &options->arena;
    const char *equals = strchrnul(text, '='), *colon = strchrnul(equals, ':');
    const char *name = arena_copy(arena, text, equals - text);
    name = is_dataset(name) ? name : formatted(arena, "/%s", name);
    json_t *as_text = json_string(name);
    bool is_well_formed = as_text && is_name(strrchr(name, '/') + 1) && *colon && colon[1];
    json_decref(as_text);
    const char *type = is_well_formed ? arena_copy(arena, equals + 1, colon - equals - 1) : "";
    if (!is_name(type))
        return error_set(error,
                         "expected --dataset [TENANT/]NAME=TYPE:FILE with a name of " NAME_RULE
                         ", found %s",
                         quoted(arena, text));
    Named *set = named(arena, &options->sources.datasets, name);
    if (set->words.count)
        return error_set(error, "--dataset %s is given twice", name + (*name == '/'));
    PUSH(arena, set->words, type);
    PUSH(arena, set->words, colon + 1);
    return true;
}

static bool add_function(Options *options, const char *text, Error *error) {
    const char *name = name_of(&options->arena, "--function NAME=COMMAND", &text, error);
    if (!name)
        return false;
    if (find_word(name, BUILT_IN_FUNCTIONS) >= 0)
        return error_set(error, "--function %s: that is the name of a built-in function", name);
    Named *function = named(&options->arena, &options->sources.functions, name);
    if (function->words.count)
        return error_set(error, "--function %s is given twice", name);
    return split_command(&options->arena, text, &function->words, error) ||
           error_set(error, "--function %s: %s", name, error->text);
}

static bool take_token(Options *options, char *text, Error *error) {
    bool ok = token_parse(text, &options->uplink.token, error);
    memset(text, 'x', strlen(text));
    return ok;
}

// Even one that is not needed must not reach the engine or a function.
static bool take_token_of_environment(Options *options, Error *error) {
    char *text = getenv(TOKEN_VARIABLE);
    bool is_needed =
        text && *text && options->uplink.controllers.count && !*options->uplink.token.secret;
    bool ok = !is_needed || take_token(options, text, error) ||
              error_set(error, TOKEN_VARIABLE ": %s", error->text);
    unsetenv(TOKEN_VARIABLE);
    return ok;
}

static bool take_spool_size(Options *options, const char *text, Error *error) {
    static const char units[] = "KMGT";
    char *end;
    double size = strtod(text, &end);
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit)
        size *= (double)(1LL << 10 * (unit - units + 1));
    if (find_word(end + (unit != NULL), WORDS("", "b", "ib")) < 0 ||
        !(size >= LEAST_SPOOL_BYTES && size <= 0x1p50))
        return error_set(
            error, "--spool-size: expected a size of at least 1M, such as 500M or 2G, found %s",
            quoted(&options->arena, text));
    options->uplink.spool_bytes = (json_int_t)size;
    return true;
}

static bool take_target(Options *options, const char *name, Error *error) {
    int target = find_word(name, TARGETS);
    if (target < 0)
        return error_set(error, "--target: expected soft, bmv2 or opennic, found %s",
                         quoted(&options->arena, name));
    options->target.name = target;
    return true;
}

static bool take_switch(Options *options, const char *text, Error *error) {
    options->target.p4.address = text;
    bool is_local = strncmp(text, "unix:", 5) == 0;
    return (is_local ? text[5] != 0 : is_address_with_port(&options->arena, text)) ||
           error_set(error, "--switch: expected HOST:PORT, [IPV6]:PORT or unix:PATH, found %s",
                     quoted(&options->arena, text));
}

static bool take_switch_id(Options *options, const char *text, Error *error) {
    char *end;
    errno = 0;
    options->target.p4.device = strtoull(text, &end, 10);
    return (isdigit((unsigned char)*text) && !*end && !errno && options->target.p4.device) ||
           error_set(error, "--switch-id: expected a number from 1, found %s",
                     quoted(&options->arena, text));
}

static bool take_option(Options *options, int option, const char *value, Error *error) {
    switch (option) {
    case POLICY:
        options->sources.policy = value;
        break;
    case CONTROLLER:
        return controllers_parse(&options->arena, value, &options->uplink.controllers, error);
    case ENROL_TOKEN:
        return take_token(options, (char *)value, error);
    case SPOOL_SIZE:
        return take_spool_size(options, value, error);
    case STATE:
        options->state = value;
        break;
    case 'l':
        options->engine.log_dir = value;
        break;
    case ENGINE:
        options->engine.program = value;
        break;
    case USER:
        options->engine.user = value;
        break;
    case FLOW:
        PUSH(&options->arena, options->flows, value);
        break;
    case STREAM:
        options->stream = true;
        break;
    case JSON:
        options->json = true;
        break;
    case STRICT:
        options->sources.strict = true;
        break;
    case INSIDE:
        options->engine.ports[0] = value;
        options->engine.keeps_flows = true;
        hand_on(options, "--inside", value);
        break;
    case OUTSIDE:
        options->engine.ports[1] = value;
        hand_on(options, "--outside", value);
        break;
    case 'q':
        options->engine.keeps_flows = true;
        hand_on(options, "--queue", value);
        break;
    case WATCHDOG:
        options->engine.has_watchdog = true;
        break;
    case LINK_STATE:
        options->engine.passes_link_state = true;
        break;
    case 'i':
        hand_on(options, "-i", value);
        break;
    case TARGET:
        return take_target(options, value, error);
    case LINK:
        options->link = value;
        hand_on(options, "--link", value);
        break;
    case SWITCH:
        return take_switch(options, value, error);
    case SWITCH_ID:
        return take_switch_id(options, value, error);
    case SWITCH_CA:
        options->target.p4.authority = value;
        break;
    case SWITCH_CERT:
        options->target.p4.certificate = value;
        break;
    case SWITCH_KEY:
        options->target.p4.key = value;
        break;
    case PIPELINE:
        options->target.p4.pipeline = value;
        break;
    case CARD:
        options->target.card = value;
        break;
    case WORKERS:
        hand_on(options, "--workers", value);
        break;
    case SET:
        hand_on_setting(options, value);
        break;
    case DATASET:
        return add_dataset(options, value, error);
    case FUNCTION:
        return add_function(options, value, error);
    case 'S':
        return add_rules(options, DEFAULT_RULE_SET, value);
    default: {
        const char *name = name_of(&options->arena, "--rule-set NAME=PATH", &value, error);
        return add_rules(options, name, value);
    }
    }
    return true;
}

static bool refuse_option(Options *options, const char *word, Error *error) {
    // Its value may be a token.
    word = arena_copy(&options->arena, word, strcspn(word, "="));
    const char *name = word + strspn(word, "-");
    for (const struct option *known = LONG_OPTIONS; known->name; known++)
        if (is_slip(name, known->name))
            return error_set(error, "unknown option %s (did you mean --%s?)", word, known->name);
    return error_set(error, "unknown option %s", word);
}

static bool take_command(Options *options, const char *word, Error *error) {
    int command = find_word(word, COMMANDS);
    if (command > COMMAND_RUN) {
        options->command = command;
        return true;
    }
    for (Words known = COMMANDS + 1; *known; known++)
        if (is_slip(word, *known))
            return error_set(error, "unknown command \"%s\" (did you mean \"%s\"?)", word, *known);
    return error_set(error, "unknown command \"%s\"", word);
}

static const char *usual_state(Arena *arena) {
    const char *states = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
    if (geteuid() != 0 && states && *states)
        return formatted(arena, "%s/pass", states);
    if (geteuid() != 0 && home && *home)
        return formatted(arena, "%s/.local/state/pass", home);
    return "/var/lib/pass";
}

bool options_parse(int count, char **words, Options *options, Error *error) {
    *options = (Options){0};
    options->state = usual_state(&options->arena);
    bool has_run_options = false, is_all_for_card = true;
    optind = 0;
    for (int option;
         (option = getopt_long(count, words, ":i:q:S:l:hV", LONG_OPTIONS, NULL)) != -1;) {
        if (option == 'h' || option == 'V') {
            options->command = option == 'h' ? COMMAND_HELP : COMMAND_VERSION;
            return true;
        }
        if (option == '?')
            return optopt > 0 && optopt < POLICY ? error_set(error, "unknown option -%c", optopt)
                                                 : refuse_option(options, words[optind - 1], error);
        if (option == ':')
            return error_set(error, "%s needs a value", words[optind - 1]);
        const char *value = optarg ? optarg : "";
        if (optarg && !*value)
            return error_set(error, "an option has an empty value");
        if (!take_option(options, option, value, error))
            return false;
        has_run_options |= option != STATE && option != JSON && option != STREAM && option != FLOW;
        is_all_for_card &= option == CARD || option == LINK;
    }
    if (options->stream && (optind == count || !equal(words[optind], "compile")))
        return error_set(error, "--stream goes with compile");
    if ((options->flows.count > 0) !=
        (optind < count && find_word(words[optind], COMMANDS) == COMMAND_TRACE))
        return error_set(error, "trace and --flow go together");
    if (optind == count)
        return check_run(options, error) && take_token_of_environment(options, error);
    if (!take_command(options, words[optind++], error))
        return false;
    const char *command = COMMANDS[options->command];
    bool is_self_test = options->command == COMMAND_SELF_TEST;
    if (is_self_test && !(is_all_for_card && options->target.card))
        return error_set(error,
                         "self-test needs --card DEVICE, and takes no other option but --link IF");
    if (has_run_options && !is_self_test)
        return error_set(error, "%s takes no option but --state and --json", command);
    if ((options->command == COMMAND_COMPILE && !options->stream) ||
        options->command == COMMAND_TRACE) {
        if (optind == count)
            return error_set(error, "%s needs a policy file, or - for standard input", command);
        options->sources.policy = words[optind++];
    }
    if (options->command == COMMAND_BACKUP || options->command == COMMAND_RESTORE) {
        if (optind == count)
            return error_set(error, "%s needs the name of a file", command);
        options->backup = words[optind++];
    }
    if (optind < count && options->command == COMMAND_APPLY)
        return error_set(error,
                         "apply takes no file: the agent rereads the one that it was started with");
    return optind == count || error_set(error, "%s does not take \"%s\"", command, words[optind]);
}
