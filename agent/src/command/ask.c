#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "command/commands.h"
#include "target/control.h"

enum { STATUS_PATIENCE_S = 30, LABEL_WIDTH = 16 };

static json_t *ask(const char *state, const char *op, int patience_s, Error *error) {
    Arena arena = {0};
    Control control = {.socket = -1};
    json_t *reply = NULL;
    int folder = open(state, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0 &&
        control_open(&control, "the agent", socket_path(&arena, folder, AGENT_SOCKET), error))
        reply = control_exchange(&control, json_pack("{ss}", "op", op), NULL, 0, patience_s, error);
    else if (errno == ENOENT || errno == ECONNREFUSED)
        error_set(error, "no agent is running with the state folder %s (see --state)", state);
    else
        error_set(error, "cannot reach the agent of %s: %s%s", state, strerror(errno),
                  errno == EACCES ? " (only its own user may)" : "");
    control_close(&control);
    if (folder >= 0)
        close(folder);
    arena_free(&arena);
    return reply;
}

static void show_apply(const json_t *reply) {
    if (!json_is_true(json_object_get(reply, "changed"))) {
        printf("epoch %lld is live: nothing has changed\n", number_at(reply, "epoch"));
        return;
    }
    printf("epoch %lld is live (entries: %lld written, %lld deleted; rule sets: %lld sent)\n",
           number_at(reply, "epoch"), number_at(reply, "written"), number_at(reply, "deleted"),
           number_at(reply, "ruleSetsSent"));
}

static void show_process(const char *label, const char *name, const json_t *process) {
    printf("%-*s%s%s%s", LABEL_WIDTH, label, name, *name ? ": " : "", text_at(process, "state"));
    if (number_at(process, "pid"))
        printf(", pid %lld", number_at(process, "pid"));
    printf(", restarts: %lld\n", number_at(process, "restarts"));
}

static void show_controller(const json_t *controller) {
    const char *trouble = text_at(controller, "trouble");
    printf("%-*s%s, %s%s%s\n", LABEL_WIDTH, "Controller", text_at(controller, "address"),
           text_at(controller, "state"), *trouble ? ": " : "", trouble);
    if (*text_at(controller, "device"))
        printf("%-*s%s\n", LABEL_WIDTH, "Device", text_at(controller, "device"));
    const json_t *received = json_object_get(controller, "received");
    if (json_is_null(received))
        printf("%-*snone yet\n", LABEL_WIDTH, "Revision");
    else if (json_equal(received, json_object_get(controller, "applied")))
        printf("%-*s%lld, applied\n", LABEL_WIDTH, "Revision", json_integer_value(received));
    else
        printf("%-*s%lld, HELD BACK (rule sets awaited: %lld)\n", LABEL_WIDTH, "Revision",
               json_integer_value(received), number_at(controller, "ruleSetsAwaited"));
}

static void show_path(const json_t *reply) {
    const json_t *watchdog = json_object_get(reply, "watchdog");
    const json_t *links = json_object_get(reply, "links");
    if (watchdog)
        printf("%-*s%s, epoch %lld (entries left out: %lld)\n", LABEL_WIDTH, "Watchdog",
               json_is_true(json_object_get(watchdog, "engaged")) ? "ENGAGED" : "standing by",
               number_at(watchdog, "epoch"), number_at(watchdog, "entriesLeftOut"));
    if (links)
        printf("%-*sinside %s, outside %s\n", LABEL_WIDTH, "Links", text_at(links, "inside"),
               text_at(links, "outside"));
}

static void show_status(const json_t *reply) {
    const char *name;
    json_t *value;
    size_t i;
    if (json_object_get(reply, "controller"))
        show_controller(json_object_get(reply, "controller"));
    else
        printf("%-*s%s\n", LABEL_WIDTH, "Policy", text_at(reply, "policy"));
    printf("%-*s%lld, %s (entries: %lld; tenants: %lld)\n", LABEL_WIDTH, "Epoch",
           number_at(reply, "epoch"),
           json_is_true(json_object_get(reply, "live")) ? "live" : "NOT LIVE",
           number_at(reply, "entries"), number_at(reply, "tenants"));
    const char *target = text_at(reply, "target"), *trouble = text_at(reply, "trouble");
    if (!equal(target, "soft"))
        printf("%-*s%s%s%s\n", LABEL_WIDTH, "Target", target, *trouble ? ": " : "", trouble);
    json_object_foreach (json_object_get(reply, "ruleSets"), name, value)
        printf("%-*s%s: %.12s\n", LABEL_WIDTH, "Rule set", name, json_string_value(value));
    json_object_foreach (json_object_get(reply, "datasets"), name, value)
        printf("%-*s%s: %.12s\n", LABEL_WIDTH, "Dataset", name + (*name == '/'),
               json_string_value(value));
    show_process("Engine", "", json_object_get(reply, "engine"));
    show_path(reply);
    json_object_foreach (json_object_get(reply, "functions"), name, value)
        show_process("Function", name, value);
    json_array_foreach (json_object_get(reply, "refused"), i, value)
        printf("%-*s%s\n", LABEL_WIDTH, "REFUSED", json_string_value(value));
}

// A counter to a line, after its whole name, so that grep finds it. Zeros are left out below the
// top.
static void show_counters(Arena *arena, const char *path, json_t *value, unsigned depth) {
    const char *key;
    json_t *member;
    size_t i;
    json_object_foreach (value, key, member)
        if (depth > 0 || !(equal(key, "ok") || equal(key, "warnings")))
            show_counters(arena, formatted(arena, "%s%s%s", path, depth ? "." : "", key), member,
                          depth + 1);
    json_array_foreach (value, i, member) {
        const char *tenant = text_at(member, "tenant"), *policy = text_at(member, "policy");
        if (!*policy)
            policy = formatted(arena, "%zu", i);
        const char *name = formatted(arena, "%s.%s%s%s", path, tenant, *tenant ? "/" : "", policy);
        json_object_del(member, "tenant");
        json_object_del(member, "policy");
        show_counters(arena, name, member, depth + 1);
    }
    if (json_is_string(value))
        printf("%-56s %s\n", path, json_string_value(value));
    else if (json_is_number(value) && (depth == 1 || json_number_value(value) != 0))
        printf("%-56s %.15g\n", path, json_number_value(value));
}

static void show(Command command, json_t *reply) {
    say_each("warning", json_object_get(reply, "warnings"));
    if (json_array_size(json_object_get(reply, "errors"))) {
        say_each("error", json_object_get(reply, "errors"));
        if (!json_is_true(json_object_get(reply, "changed")))
            say("refused: epoch %lld is unchanged", number_at(reply, "epoch"));
    } else if (!json_is_true(json_object_get(reply, "ok"))) {
        say("error: %s", text_at(reply, "error"));
    } else if (command == COMMAND_APPLY) {
        show_apply(reply);
    } else if (command == COMMAND_STATUS) {
        show_status(reply);
    } else {
        Arena arena = {0};
        show_counters(&arena, "", reply, 0);
        arena_free(&arena);
    }
}

int command_ask(const Options *options) {
    static const char *const ops[] = {
        [COMMAND_APPLY] = "apply", [COMMAND_STATUS] = "status", [COMMAND_STATS] = "stats"};
    // A compile takes as long as it takes.
    int patience_s = options->command == COMMAND_APPLY ? 0 : STATUS_PATIENCE_S;
    Error error;
    json_t *reply = ask(options->state, ops[options->command], patience_s, &error);
    if (!reply)
        reply = json_pack("{sb so}", "ok", false, "error", json_formatted("%s", error.text));
    bool ok = json_is_true(json_object_get(reply, "ok"));
    if (options->json) {
        json_dumpf(reply, stdout, JSON_INDENT(2));
        putchar('\n');
    } else {
        show(options->command, reply);
    }
    json_decref(reply);
    return ok && fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
