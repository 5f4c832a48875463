#include "device/launches.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <pwd.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define ENGINE_NAME "pass-engine"

static const char *find_engine(Arena *arena, const char *chosen) {
    if (chosen)
        return strchr(chosen, '/') ? absolute(arena, chosen) : chosen;
    char own[PATH_MAX];
    size_t size = sizeof own;
    if (uv_exepath(own, &size) != 0)
        return ENGINE_NAME;
    const char *beside = formatted(arena, "%.*s" ENGINE_NAME, (int)(basename(own) - own), own);
    return access(beside, X_OK) == 0 ? beside : ENGINE_NAME;
}

static bool find_user(const char *name, Launch *launch, Error *error) {
    if (geteuid() != 0)
        return true;
    const struct passwd *user = getpwnam(name);
    if (!user)
        return error_set(error, "there is no user \"%s\" (see --user)", name);
    *launch = (Launch){.changes_user = true, .uid = user->pw_uid, .gid = user->pw_gid};
    return true;
}

static bool make_cache(const char *path, const Launch *user, Error *error) {
    struct stat status;
    if (!make_folder(path, error))
        return false;
    if (lstat(path, &status) != 0 || !S_ISDIR(status.st_mode))
        return error_set(error, "%s must be a folder, and no link", path);
    return !user->changes_user || lchown(path, user->uid, user->gid) == 0 ||
           error_set(error, "cannot give %s to the engine's user: %s", path, strerror(errno));
}

static void add(Arena *arena, Texts *command, const char *flag, const char *value) {
    PUSH(arena, *command, flag);
    PUSH(arena, *command, value);
}

// The engine does not read the variable. It makes the launch differ from one under another
// watchdog.
static void put_under(Arena *arena, const Watchdog *watchdog, Launch *engine) {
    int *descriptors = arena_take(arena, 2 * sizeof *descriptors);
    watchdog_descriptors(watchdog, descriptors);
    engine->descriptors = descriptors;
    PUSH(arena, engine->command, "--under-watchdog");
    PUSH(arena, engine->environment,
         formatted(arena, "PASS_WATCHDOG=%" PRIx64, watchdog_identity(watchdog)));
}

const char *log_folder(Arena *arena, const EngineOptions *options, const State *state) {
    return options->log_dir ? absolute(arena, options->log_dir)
                            : formatted(arena, "%s/log", state->path);
}

bool launches_prepare(Arena *arena, const EngineOptions *options, const State *state,
                      Launches *launches, Error *error) {
    *launches = (Launches){.user = options->user ? options->user : "nobody"};
    const char *cache = formatted(arena, "%s/cache", state->path);
    if (!find_user(launches->user, &launches->function, error) ||
        !make_cache(cache, &launches->function, error))
        return false;

    // The engine runs in its cache. So it reaches the cache whatever its user may do in the
    // folders above, and its socket's path is short however long the state folder's is.
    launches->engine.folder = cache;
    Texts *command = &launches->engine.command;
    add(arena, command, find_engine(arena, options->program), "--await-tables");
    add(arena, command, "--control", "../" ENGINE_SOCKET);
    add(arena, command, "--cache-dir", "/proc/self/cwd/.");
    add(arena, command, "-l", log_folder(arena, options, state));
    if (options->user)
        add(arena, command, "--user", options->user);
    if (options->shows_matches)
        add(arena, command, "--set", "outputs.eve-log.types.alert.match=yes");
    if (options->keeps_flows)
        add(arena, command, "--set", "inline.connections-file=connections");
    if (options->watchdog)
        put_under(arena, options->watchdog, &launches->engine);
    EACH (flag, options->flags)
        PUSH(arena, *command, *flag);
    return true;
}

// An abstract socket needs no folder that the functions can reach. Anyone may take such a name,
// so it must not be known beforehand.
const char *new_function_socket(Arena *arena) {
    return formatted(arena, "@pass-%08x%08x", randombytes_random(), randombytes_random());
}

Launch engine_launch(Arena *arena, const Launches *launches, const char *function_socket) {
    Launch launch = launches->engine;
    launch.command = (Texts){0};
    EACH (word, launches->engine.command)
        PUSH(arena, launch.command, *word);
    add(arena, &launch.command, "--function-socket", function_socket);
    return launch;
}

Launch function_launch(Arena *arena, const Launches *launches, const Named *function,
                       const char *function_socket) {
    Launch launch = launches->function;
    launch.command = function->words;
    add(arena, &launch.environment, formatted(arena, "PASS_FUNCTION_SOCKET=%s", function_socket),
        formatted(arena, "PASS_FUNCTION_NAME=%s", function->name));
    return launch;
}

Digest launch_digest(const Launch *launch) {
    // The same interface names mean other interfaces in another network namespace.
    struct stat network = {0};
    stat("/proc/self/ns/net", &network);
    json_t *all = json_pack("[II]", (json_int_t)launch->uid, (json_int_t)network.st_ino);
    EACH (word, launch->command)
        json_array_append_new(all, json_formatted("%s", *word));
    EACH (word, launch->environment)
        json_array_append_new(all, json_formatted("%s", *word));
    Digest digest = digest_of_json(all);
    json_decref(all);
    return digest;
}
