#include "command/run_options.h"

#include <string.h>
#include <unistd.h>

const Words TARGETS = WORDS("soft", "bmv2", "opennic");

void hand_on(Options *options, const char *flag, const char *value) {
    PUSH(&options->arena, options->engine.flags, flag);
    PUSH(&options->arena, options->engine.flags, value);
}

static bool is_path_from_here(const char *key, const char *value) {
    // If it is not here, the engine looks in default-rule-path.
    if (strncmp(key, "datasets.", strlen("datasets.")) == 0)
        return ends_with(key, ".load") && access(value, F_OK) == 0;
    return ends_with(key, "-file") || ends_with(key, "-path") || equal(key, "default-data-dir");
}

void hand_on_setting(Options *options, const char *setting) {
    Arena *arena = &options->arena;
    size_t length = strcspn(setting, "=");
    const char *key = arena_copy(arena, setting, length), *value = setting + length + 1;
    if (setting[length] && *value && is_path_from_here(key, value))
        setting = formatted(arena, "%s=%s", key, absolute(arena, value));
    hand_on(options, "--set", setting);
}

static bool is_set(const Options *options, const char *key_and_sign) {
    EACH (word, options->engine.flags)
        if (strncmp(*word, key_and_sign, strlen(key_and_sign)) == 0)
            return true;
    return false;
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
    return true;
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

bool check_run(Options *options, Error *error) {
    if (!check_source(options, error) || !check_target(options, error))
        return false;
    if (is_set(options, "reputation-files=") && !is_set(options, "default-reputation-path="))
        hand_on_setting(options, "default-reputation-path=.");
    const EngineOptions *engine = &options->engine;
    if ((engine->has_watchdog || engine->passes_link_state) && !engine->ports[0])
        return error_set(error, "--watchdog and --link-state go with --inside and --outside");
    return !options->json || error_set(error, "--json goes with a command, such as status");
}
