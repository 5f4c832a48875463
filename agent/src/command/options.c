#include "command/options.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "policy/chain.h"

const char USAGE[] =
    "Turns policies into table entries, and keeps an engine enforcing them.\n"
    "\n"
    "Usage:\n"
    "  pass-agent --policy POLICY (--inside IF --outside IF | -q N | -i IF) [OPTION]...\n"
    "  pass-agent --controller ADDRESS (--inside IF --outside IF | -q N | -i IF) [OPTION]...\n"
    "  pass-agent (--policy POLICY | --controller ADDRESS) --target bmv2 --link IF\n"
    "             --switch ADDRESS [OPTION]...\n"
    "  pass-agent (--policy POLICY | --controller ADDRESS) --target opennic --link IF\n"
    "             --card DEVICE [OPTION]...\n"
    "  pass-agent apply|status|stats [--state DIR] [--json]\n"
    "  pass-agent detach [--state DIR]\n"
    "  pass-agent backup|restore FILE [--state DIR] [--json]\n"
    "  pass-agent compile (POLICY [--json] | --stream)\n"
    "  pass-agent trace POLICY --flow FLOW... [--json]\n"
    "  pass-agent self-test --card DEVICE [--link IF]\n"
    "\n"
    "Commands:\n"
    "  apply      Have the running agent reread its policy and rules; wait until they are live\n"
    "  status     Show the epoch, the rule sets, the engine and the functions\n"
    "  stats      Show the counters\n"
    "  detach     Take the watchdog of a stopped agent off its ports\n"
    "  backup     Write the tables, the rules and the device's identity to a new file\n"
    "  restore    Fill a state folder that has none of those from such a file\n"
    "  compile    Check a policy, and print the entries that `pass-engine --tables` reads\n"
    "  trace      Print, as JSON, which policy a flow would meet, and why\n"
    "  self-test  Try an FPGA card and its link, without disturbing the traffic\n"
    "\n"
    "Options:\n"
    "  --policy POLICY          The policy document, in YAML or JSON\n"
    "  --controller ADDRESS     HOST:PORT of a controller; commas separate its replicas\n"
    "  --enrol-token TOKEN      The one-time token from it [default: $PASS_ENROL_TOKEN]\n"
    "  --spool-size SIZE        The most disk for alerts that it has yet to store [default: 256M]\n"
    "  --inside IF              The interface towards the protected hosts\n"
    "  --outside IF             The interface towards everything else\n"
    "  -q, --queue N            Judge the packets of this NFQUEUE, or of FIRST:LAST\n"
    "  -i IF                    Only watch this interface\n"
    "  --watchdog               Have the kernel apply onFailure whenever there is no engine\n"
    "  --link-state             Hold one port down while the other has no carrier\n"
    "  --target NAME            Where packets are classified: soft (the default), bmv2 or opennic\n"
    "  --link IF                The interface towards the switch's function port, or the card's "
    "own\n"
    "  --switch ADDRESS         Its P4Runtime server: HOST:PORT or unix:PATH\n"
    "  --switch-id N            Its device id [default: 1]\n"
    "  --switch-ca FILE         Use TLS, and trust this authority\n"
    "  --switch-cert FILE       The agent's own certificate, for mutual TLS\n"
    "  --switch-key FILE        The key of that certificate\n"
    "  --pipeline DIR           The P4 program [default: ../share/pass/p4 from this program]\n"
    "  --card DEVICE            The card's PCI address, or the path of its simulator's socket\n"
    "  -S RULES                 A rule file or a folder of them, for the rule set \"default\"\n"
    "  --rule-set NAME=PATH     The same for a named rule set\n"
    "  --dataset NAME=TYPE:FILE Values for rules to look up; TENANT/NAME makes them a tenant's\n"
    "  --strict                 Refuse a rule set if any of its rules is rejected\n"
    "  --function NAME=COMMAND  Run an outside function\n"
    "  -l DIR                   Where eve.json goes [default: log, in the state folder]\n"
    "  --state DIR              [default: /var/lib/pass for root, else ~/.local/state/pass]\n"
    "  --user NAME              Whom the engine and the functions run as [default: nobody]\n"
    "  --workers N              The engine's threads [default: one for each core]\n"
    "  --set KEY=VALUE          A setting of the engine\n"
    "  --engine PATH            [default: pass-engine beside this program, else on the PATH]\n"
    "  --flow FLOW              {protocol: tcp, source: A, destination: B, destinationPort: N}\n"
    "  --json                   Print results and diagnostics for a program\n"
    "  --stream                 Compile the documents on standard input, each ended by a zero "
    "byte\n"
    "  -h, --help               Print this\n"
    "  -V, --version            Print the version\n";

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
// In the order of TargetName.
static Words TARGETS = WORDS("soft", "bmv2", "opennic");

bool split_command(Arena *arena, const char *command, Texts *words, Error *error) {
    char *out = arena_take(arena, strlen(command) + 1), *word = NULL, quote = 0;
    for (const char *at = command; *at; at++) {
        if (!quote && strchr(" \t\n", *at)) {
            out += word != NULL;
            word = NULL;
            continue;
        }
        if (!word) {
            word = out;
            PUSH(arena, *words, word);
        }
        if (*at == quote)
            quote = 0;
        else if (!quote && (*at == '"' || *at == '\''))
            quote = *at;
        else if (*at == '\\' && at[1] && (!quote || (quote == '"' && strchr("\"\\", at[1]))))
            *out++ = *++at;
        else
            *out++ = *at;
    }
    if (quote)
        return error_set(error, "the command %s lacks a closing %c", quoted(arena, command), quote);
    return words->count > 0 || error_set(error, "the command is empty");
}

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

static void hand_on(Options *options, const char *flag, const char *value) {
    PUSH(&options->arena, options->engine.flags, flag);
    PUSH(&options->arena, options->engine.flags, value);
}

// The engine runs in another folder, so the settings that are paths must not be relative.
static const char *portable_setting(Arena *arena, const char *setting) {
    size_t length = strcspn(setting, "=");
    const char *key = arena_copy(arena, setting, length);
    if (!setting[length] || !(ends_with(key, "-file") || ends_with(key, "-path")))
        return setting;
    return formatted(arena, "%s=%s", key, absolute(arena, setting + length + 1));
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
        hand_on(options, "--set", portable_setting(&options->arena, value));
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

static size_t times_given(const Options *options, const char *flag) {
    size_t count = 0;
    for (size_t i = 0; i < options->engine.flags.count; i += 2)
        count += equal(options->engine.flags.items[i], flag);
    return count;
}

static bool check_source(Options *options, Error *error) {
    const Sources *sources = &options->sources;
    UplinkOptions *uplink = &options->uplink;
    if (!sources->policy && !uplink->controllers.count)
        return error_set(
            error, "give a command, or --policy POLICY or --controller ADDRESS to run a device");
    if (uplink->controllers.count &&
        (sources->policy || sources->rule_sets.count || sources->datasets.count || sources->strict))
        return error_set(error, "with --controller, policies and rules come from there: leave out "
                                "--policy, -S, --rule-set, --dataset and --strict");
    if (sources->policy && (*uplink->token.secret || uplink->spool_bytes))
        return error_set(error, "--enrol-token and --spool-size go with --controller");
    if (!uplink->spool_bytes)
        uplink->spool_bytes = USUAL_SPOOL_BYTES;
    options->engine.shows_matches = uplink->controllers.count > 0;
    return take_token_of_environment(options, error);
}

static bool check_soft(const Options *options, Error *error) {
    size_t inside = times_given(options, "--inside"), outside = times_given(options, "--outside");
    if (options->link)
        return error_set(error, "--link goes with --target bmv2 or opennic");
    if (times_given(options, "--queue"))
        return inside + outside + times_given(options, "-i") == 0 ||
               error_set(error, "with -q, leave out --inside, --outside and -i: --set "
                                "nfq.inside=IF names the inside");
    return (inside == outside && inside + times_given(options, "-i") == 1) ||
           error_set(error, "give --inside IF and --outside IF to run inline, or -i IF to watch");
}

static bool check_switch(SwitchOptions *p4, Error *error) {
    if (!p4->certificate != !p4->key || (p4->key && !p4->authority))
        return error_set(error, "--switch-cert and --switch-key go together, and with --switch-ca");
    if (!p4->device)
        p4->device = 1;
    return true;
}

static bool check_hardware(Options *options, Error *error) {
    TargetChoice *target = &options->target;
    const char *name = TARGETS[target->name];
    bool is_switch = target->name == TARGET_BMV2;
    if (times_given(options, "--queue"))
        return error_set(error, "-q goes with the soft target");
    if (times_given(options, "--inside") || times_given(options, "--outside") ||
        times_given(options, "-i"))
        return error_set(
            error, "with --target %s the %s has the ports: leave out --inside, --outside and -i",
            name, is_switch ? "switch" : "card");
    if (times_given(options, "--link") != 1 || !(target->p4.address || target->card))
        return error_set(error, "--target %s needs one --link IF, and %s", name,
                         is_switch ? "--switch ADDRESS" : "--card DEVICE");
    hand_on(options, "--target", name);
    return !is_switch || check_switch(&target->p4, error);
}

static bool check_target(Options *options, Error *error) {
    const TargetChoice *target = &options->target;
    const SwitchOptions *p4 = &target->p4;
    if (target->name != TARGET_BMV2 &&
        (p4->address || p4->device || p4->authority || p4->certificate || p4->key || p4->pipeline))
        return error_set(error, "--pipeline and the --switch options go with --target bmv2");
    if (target->name != TARGET_OPENNIC && target->card)
        return error_set(error, "--card goes with --target opennic");
    return target->name == TARGET_SOFT ? check_soft(options, error)
                                       : check_hardware(options, error);
}

static bool check_run(Options *options, Error *error) {
    if (!check_source(options, error) || !check_target(options, error))
        return false;
    const EngineOptions *engine = &options->engine;
    if ((engine->has_watchdog || engine->passes_link_state) && !engine->ports[0])
        return error_set(error, "--watchdog and --link-state go with --inside and --outside");
    return !options->json || error_set(error, "--json goes with compile, apply, status and stats");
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
        return check_run(options, error);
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
