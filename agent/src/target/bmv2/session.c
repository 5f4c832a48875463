#include "target/bmv2/session.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <uv.h>

#define QUOTE(name) #name
#define NAME_OF(macro) QUOTE(macro)

enum { MOST_PEM_MIB = 1, MOST_COUNTS = 4096 };

// `path` is from the prefix that this program is installed under.
static const char *installed(Arena *arena, const char *path) {
    char own[PATH_MAX] = "";
    size_t size = sizeof own;
    uv_exepath(own, &size);
    return formatted(arena, "%.*s../%s", (int)(basename(own) - own), own, path);
}

static bool load_module(Arena *arena, SwitchSession *session, Error *error) {
    void *module = dlopen(installed(arena, "lib/pass/p4runtime.so"), RTLD_NOW);
    session->p4 = module ? dlsym(module, NAME_OF(P4_RUNTIME)) : NULL;
    return session->p4 ||
           error_set(error, "--target bmv2 needs the P4Runtime module that `make build` makes: %s",
                     dlerror());
}

static bool read_pem(Arena *arena, const char *flag, const char *path, const char *mark,
                     const char **text, Error *error) {
    Bytes bytes;
    if (!path)
        return true;
    if (!read_file(path, MOST_PEM_MIB, true, &bytes, error))
        return error_set(error, "%s %s: %s", flag, path, error->text);
    *text = arena_copy(arena, bytes.data, bytes.size);
    free(bytes.data);
    return strstr(*text, mark) || error_set(error, "%s %s: this is no PEM file with a %s", flag,
                                            path, *mark == 'C' ? "certificate" : "private key");
}

// The files are read for each session, so a renewed certificate needs no restart.
static bool read_peer(Arena *arena, const SwitchOptions *options, P4Peer *peer, Error *error) {
    bool is_local = strncmp(options->address, "unix:", 5) == 0;
    *peer = (P4Peer){formatted(arena, "%s%s", is_local ? "" : "dns:///", options->address),
                     .device = options->device};
    return read_pem(arena, "--switch-ca", options->authority, "CERTIFICATE-----", &peer->authority,
                    error) &&
           read_pem(arena, "--switch-cert", options->certificate, "CERTIFICATE-----",
                    &peer->certificate, error) &&
           read_pem(arena, "--switch-key", options->key, "PRIVATE KEY-----", &peer->key, error);
}

bool switch_session_load(SwitchSession *session, const SwitchOptions *options, Error *error) {
    // The agent that started last wins, also over what a dead one has left open, and two never take
    // turns. The low half counts the sessions, so each outranks the one before it.
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    *session = (SwitchSession){options, .election = {now.tv_sec * 1000000000ULL + now.tv_nsec, 0}};
    error_set(&session->loss, "the switch at %s: not connected yet", options->address);
    Arena arena = {0};
    P4Peer peer;
    const char *folder = options->pipeline ? options->pipeline : installed(&arena, "share/pass/p4");
    bool ok = load_module(&arena, session, error) && read_peer(&arena, options, &peer, error) &&
              pipeline_load(&session->pipeline, session->p4, folder, error);
    arena_free(&arena);
    return ok;
}

static void hang_up(SwitchSession *session) {
    if (session->open)
        session->p4->close(session->open);
    session->open = NULL;
}

void switch_session_free(SwitchSession *session) {
    hang_up(session);
    pipeline_free(&session->pipeline);
}

bool switch_session_lose(SwitchSession *session, const char *why, Error *error) {
    hang_up(session);
    error_set(&session->loss, "the switch at %s: %s", session->options->address, why);
    *error = session->loss;
    return false;
}

static bool arbitrate(SwitchSession *session, Error *error) {
    Arena arena = {0};
    P4Peer peer;
    P4Failure failure;
    hang_up(session);
    bool is_read = read_peer(&arena, session->options, &peer, error);
    session->election[1]++;
    memcpy(peer.election, session->election, sizeof peer.election);
    session->open = is_read ? session->p4->open(&peer, &failure) : NULL;
    arena_free(&arena);
    return session->open ||
           switch_session_lose(session, is_read ? failure.text : error->text, error);
}

bool switch_session_open(SwitchSession *session, uint64_t *cookie, Error *error) {
    P4Failure failure;
    return arbitrate(session, error) &&
           (session->p4->read_cookie(session->open, cookie, &failure) ||
            switch_session_lose(session, failure.text, error));
}

bool switch_session_push(SwitchSession *session, Error *error) {
    P4Failure failure;
    if (!switch_session_holds(session, error))
        return false;
    if (session->p4->push(session->open, &session->pipeline.files, &failure))
        return true;
    error_set(error, "it does not take the program (is --switch-id %ju right?): %s",
              (uintmax_t)session->options->device, failure.text);
    return switch_session_lose(session, error->text, error);
}

bool switch_session_holds(SwitchSession *session, Error *error) {
    P4Failure failure;
    if (session->open)
        return session->p4->is_primary(session->open, &failure) ||
               switch_session_lose(session, failure.text, error);
    *error = session->loss;
    return false;
}

bool switch_session_write(SwitchSession *session, const P4Entity *entities, size_t count,
                          size_t *refused, Error *error) {
    P4Failure failure;
    *refused = count;
    if (!switch_session_holds(session, error))
        return false;
    if (count == 0 || session->p4->write(session->open, entities, count, &failure))
        return true;
    if (!failure.refused)
        return switch_session_lose(session, failure.text, error);
    *refused = failure.first_refused;
    return error_set(error, "%s", failure.text);
}

bool switch_session_read(SwitchSession *session, P4Kind kind, uint32_t id,
                         void (*take)(void *taker, const P4Entity *entity), void *taker,
                         Error *error) {
    P4Failure failure;
    return switch_session_holds(session, error) &&
           (session->p4->read(session->open, kind, id, take, taker, &failure) ||
            switch_session_lose(session, failure.text, error));
}

bool switch_session_count(SwitchSession *session, Counts counts, Error *error) {
    P4Failure failure;
    bool ok = switch_session_holds(session, error);
    P4Count *batch = allocate(MOST_COUNTS, sizeof *batch);
    for (size_t at = 0; ok && at < counts.count; at += MOST_COUNTS) {
        Count *first = counts.items + at;
        size_t size = MIN(MOST_COUNTS, counts.count - at);
        for (size_t i = 0; i < size; i++)
            batch[i] =
                (P4Count){session->pipeline.counters[first[i].counter], .index = first[i].index};
        ok = session->p4->read_counts(session->open, batch, size, &failure) ||
             switch_session_lose(session, failure.text, error);
        for (size_t i = 0; i < size; i++) {
            first[i].packets = batch[i].packets;
            first[i].bytes = batch[i].bytes;
        }
    }
    free(batch);
    return ok;
}
