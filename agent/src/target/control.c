#include "target/control.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/un.h>
#include <unistd.h>

enum { MOST_REPLY_BYTES = 256 << 20 };

const char *socket_path(Arena *arena, int folder, const char *name) {
    return formatted(arena, "/proc/self/fd/%d/%s", folder, name);
}

static void set_patience(const Control *control, int seconds) {
    struct timeval time = {.tv_sec = seconds};
    setsockopt(control->socket, SOL_SOCKET, SO_RCVTIMEO, &time, sizeof time);
    setsockopt(control->socket, SOL_SOCKET, SO_SNDTIMEO, &time, sizeof time);
}

// Leaves `problem` in errno.
static bool lose(Control *control, int problem, Error *error) {
    control_close(control);
    if (problem == EAGAIN)
        error_set(error, "%s does not answer", control->peer);
    else if (problem == EPIPE || problem == ECONNRESET)
        error_set(error, "%s went away", control->peer);
    else
        error_set(error, "cannot talk to %s: %s", control->peer, strerror(problem));
    errno = problem;
    return false;
}

bool control_open(Control *control, const char *peer, const char *path, Error *error) {
    *control = (Control){peer, socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)};
    if (control->socket < 0)
        return lose(control, errno, error);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    set_patience(control, CONTROL_PATIENCE_S);
    return TEMP_FAILURE_RETRY(
               connect(control->socket, (struct sockaddr *)&address, sizeof address)) == 0 ||
           lose(control, errno, error);
}

void control_close(Control *control) {
    if (control->socket >= 0)
        close(control->socket);
    control->socket = -1;
}

pid_t control_peer_pid(const Control *control) {
    struct ucred peer = {0};
    socklen_t size = sizeof peer;
    getsockopt(control->socket, SOL_SOCKET, SO_PEERCRED, &peer, &size);
    return peer.pid;
}

static bool send_all(Control *control, Bytes bytes, Error *error) {
    for (size_t at = 0; at < bytes.size;) {
        ssize_t sent = TEMP_FAILURE_RETRY(
            send(control->socket, bytes.data + at, bytes.size - at, MSG_NOSIGNAL));
        if (sent < 0)
            return lose(control, errno, error);
        at += sent;
    }
    return true;
}

// One request is open at a time, so nothing follows the line.
static bool receive_line(Control *control, Bytes *line, Error *error) {
    for (size_t room = 0; line->size == 0 || line->data[line->size - 1] != '\n';) {
        if (line->size == room) {
            if (room >= MOST_REPLY_BYTES)
                return lose(control, EMSGSIZE, error);
            room = room ? 2 * room : 4096;
            line->data = allocated(realloc(line->data, room));
        }
        ssize_t got = TEMP_FAILURE_RETRY(
            recv(control->socket, line->data + line->size, room - line->size, 0));
        if (got <= 0)
            return lose(control, got ? errno : EPIPE, error);
        line->size += got;
    }
    return true;
}

json_t *control_exchange(Control *control, json_t *request, const Bytes *attachments, size_t count,
                         int patience_s, Error *error) {
    Bytes line = {.data = allocated(json_dumps(request, JSON_COMPACT))}, answer = {0};
    json_decref(request);
    line.size = strlen(line.data);
    line.data[line.size++] = '\n';

    set_patience(control, patience_s);
    bool ok = control->socket >= 0 ? send_all(control, line, error) : lose(control, EPIPE, error);
    for (size_t i = 0; ok && i < count; i++)
        ok = send_all(control, attachments[i], error);
    ok = ok && receive_line(control, &answer, error);
    json_t *reply = ok ? json_loadb(answer.data, answer.size, 0, NULL) : NULL;
    free(line.data);
    free(answer.data);
    if (!ok || json_is_boolean(json_object_get(reply, "ok")))
        return reply;
    json_decref(reply);
    lose(control, EPROTO, error);
    return NULL;
}

json_t *control_accepted(json_t *reply, Error *error) {
    if (!reply || json_is_true(json_object_get(reply, "ok")))
        return reply;
    error_set(error, "%s", text_at(reply, "error"));
    json_decref(reply);
    return NULL;
}

json_t *control_ask(Control *control, const char *op, Error *error) {
    json_t *request = json_pack("{ss}", "op", op);
    return control_accepted(control_exchange(control, request, NULL, 0, CONTROL_PATIENCE_S, error),
                            error);
}

json_t *control_ask_once(const char *peer, const char *path, const char *op, Error *error) {
    Control control;
    json_t *reply =
        control_open(&control, peer, path, error) ? control_ask(&control, op, error) : NULL;
    control_close(&control);
    return reply;
}
