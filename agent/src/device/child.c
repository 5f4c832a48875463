#include "device/child.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/pidfd.h>
#include <unistd.h>

enum { FIRST_BACK_OFF_MS = 50, LONGEST_BACK_OFF_MS = 5000, HEALTHY_AFTER_MS = 10000 };

// libuv frees a handle later than the child is done with it.
typedef struct Watch {
    union {
        uv_handle_t handle;
        uv_process_t process; // of one that we started
        uv_poll_t poll;       // of one that we adopted
    };
    int pidfd;
} Watch;

static void free_watch(uv_handle_t *handle) {
    Watch *watch = (Watch *)handle;
    if (watch->pidfd >= 0)
        close(watch->pidfd);
    free(watch);
}

static Watch *new_watch(Child *child, int pidfd) {
    child->watch = allocate(1, sizeof(Watch));
    child->watch->pidfd = pidfd;
    child->watch->handle.data = child;
    return child->watch;
}

static void unwatch(Child *child) {
    if (child->watch)
        uv_close(&child->watch->handle, free_watch);
    json_decref(child->note);
    child->watch = NULL;
    child->note = NULL;
    child->pid = 0;
}

static void read_line(const char *path, char *line, int size) {
    FILE *file = fopen(path, "re");
    if (!file || !fgets(line, size, file))
        line[0] = 0;
    if (file)
        fclose(file);
}

// The boot and the moment of its start, which tell a process from a later one with its pid.
static json_t *birth_of(pid_t pid) {
    enum { NAME_FIELD = 2, START_FIELD = 22 };
    char path[64], boot[64], status[1024];
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    read_line(path, status, sizeof status);
    read_line("/proc/sys/kernel/random/boot_id", boot, sizeof boot);
    const char *at = strrchr(status, ')');
    for (int field = NAME_FIELD; at && field < START_FIELD; field++)
        at = strchr(at + 1, ' ');
    return at ? json_formatted("%.36s%.*s", boot, (int)strcspn(at + 1, " ") + 1, at) : NULL;
}

typedef struct {
    char text[PATH_MAX];
} Path;

static Path record_path(const Child *child) {
    Path path;
    snprintf(path.text, sizeof path.text, "%s.json", child->stem);
    return path;
}

// It need not reach the disk: no process outlives the machine.
static void write_record(const Child *child) {
    json_t *record = json_pack("{si so? sO}", "pid", child->pid, "birth", birth_of(child->pid),
                               "note", child->note);
    if (json_dump_file(record, record_path(child).text, 0) != 0)
        say("warning: %s: %s; the next agent cannot adopt %s", record_path(child).text,
            strerror(errno), child->label);
    json_decref(record);
}

static void back_off(Child *child) {
    uint64_t now = uv_now(child->loop);
    if (now - child->started_at >= HEALTHY_AFTER_MS)
        child->failures = 0;
    child->start_at =
        now + MIN(LONGEST_BACK_OFF_MS, (uint64_t)FIRST_BACK_OFF_MS << MIN(child->failures, 16));
    child->failures++;
}

static void ended(Child *child, const char *how, bool is_clean) {
    // What a wrapper script started must not linger beside the next one.
    kill(-child->pid, SIGKILL);
    unlink(record_path(child).text);
    output_relay(&child->output, child->label, true);
    unwatch(child);
    if (!child->is_stopping)
        back_off(child);
    child->on_exit(child, how, is_clean);
}

static void on_process_exit(uv_process_t *process, int64_t status, int signal) {
    Child *child = process->data;
    char how[64];
    if (signal)
        snprintf(how, sizeof how, "died of signal %d (%s)", signal, strsignal(signal));
    else
        snprintf(how, sizeof how, "exited with status %d", (int)status);
    ended(child, how, signal ? signal == SIGTERM : status == 0);
}

static void on_pidfd(uv_poll_t *poll, int status, int events) {
    (void)status, (void)events;
    ended(poll->data, "ended", true);
}

static void began(Child *child, pid_t pid) {
    child->pid = pid;
    child->starts++;
    child->is_stopping = false;
    child->kill_at = UINT64_MAX;
    child->started_at = uv_now(child->loop);
}

void child_adopt(Child *child, pid_t pid) {
    int pidfd = pid > 1 ? pidfd_open(pid, 0) : -1;
    if (pidfd < 0)
        return;
    Watch *watch = new_watch(child, pidfd);
    uv_poll_init(child->loop, &watch->poll, pidfd);
    uv_poll_start(&watch->poll, UV_READABLE, on_pidfd);
    began(child, pid);
}

bool child_open(Child *child, Error *error) {
    if (!output_open(&child->output, child->stem, error))
        return false;
    json_t *record = json_load_file(record_path(child).text, 0, NULL);
    pid_t pid = (pid_t)number_at(record, "pid");
    json_t *birth = birth_of(pid);
    if (json_equal(birth, json_object_get(record, "birth")))
        child_adopt(child, pid);
    if (child->pid)
        child->note = json_incref(json_object_get(record, "note"));
    else
        unlink(record_path(child).text);
    json_decref(birth);
    json_decref(record);
    output_relay(&child->output, child->label, !child->pid);
    return true;
}

void child_close(Child *child) {
    unwatch(child);
    output_close(&child->output);
}

static char **as_vector(Arena *arena, const Texts *first, char **inherited) {
    Texts all = {0};
    EACH (word, *first)
        PUSH(arena, all, *word);
    for (; inherited && *inherited; inherited++) {
        bool is_replaced = false;
        EACH (word, *first)
            is_replaced |= strncmp(*word, *inherited, strcspn(*word, "=") + 1) == 0;
        if (!is_replaced)
            PUSH(arena, all, *inherited);
    }
    PUSH(arena, all, NULL);
    return (char **)all.items;
}

bool child_start(Child *child, const Launch *launch, json_t *note, Error *error) {
    Arena arena = {0};
    uv_stdio_container_t output = {UV_INHERIT_FD, .data.fd = child->output.file};
    uv_stdio_container_t streams[5] = {{.flags = UV_IGNORE}, output, output};
    int count = 3;
    for (int i = 0; launch->descriptors && i < 2; i++)
        streams[count++] = (uv_stdio_container_t){UV_INHERIT_FD, .data.fd = launch->descriptors[i]};
    uv_process_options_t options = {
        .exit_cb = on_process_exit,
        .file = launch->command.items[0],
        .args = as_vector(&arena, &launch->command, NULL),
        .env = as_vector(&arena, &launch->environment, environ),
        .cwd = launch->folder,
        .flags = UV_PROCESS_DETACHED |
                 (launch->changes_user ? UV_PROCESS_SETUID | UV_PROCESS_SETGID : 0),
        .stdio_count = count,
        .stdio = streams,
        .uid = launch->uid,
        .gid = launch->gid,
    };
    Watch *watch = new_watch(child, -1);
    int result = uv_spawn(child->loop, &watch->process, &options);
    arena_free(&arena);
    child->note = note;
    if (result == 0) {
        began(child, watch->process.pid);
        write_record(child);
        return true;
    }
    unwatch(child);
    child->started_at = uv_now(child->loop);
    back_off(child);
    return error_set(error, "cannot run %s: %s", options.file, uv_strerror(result));
}

bool child_is_due(const Child *child) {
    return !child->pid && uv_now(child->loop) >= child->start_at;
}

// One that has no record may not lead a group.
static void signal_all(const Child *child, int signal) {
    if (child->pid && kill(-child->pid, signal) != 0)
        kill(child->pid, signal);
}

void child_stop(Child *child, unsigned grace_ms) {
    if (!child->pid)
        return;
    if (!child->is_stopping) {
        signal_all(child, SIGTERM);
        signal_all(child, SIGCONT);
    }
    child->is_stopping = true;
    child->kill_at = MIN(child->kill_at, uv_now(child->loop) + grace_ms);
}

void child_kill(Child *child) {
    signal_all(child, SIGKILL);
}

void child_tick(Child *child) {
    output_relay(&child->output, child->label, false);
    if (child->pid && uv_now(child->loop) >= child->kill_at)
        child_kill(child);
}
