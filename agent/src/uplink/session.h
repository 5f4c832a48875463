// Stays in touch with a controller: enrols, connects, fails over, beats, and renews.
#pragma once

#include "uplink/identity.h"
#include "uplink/link.h"

typedef struct Session Session;

typedef struct {
    // The members of `hello` that the session does not know.
    json_t *(*hello)(void *owner);
    void (*on_welcome)(void *owner, const json_t *welcome);
    // One after `welcome`, and not of the session protocol. False if it is malformed.
    bool (*on_message)(void *owner, const struct pass_frame *frame, Error *error);
    void (*on_loss)(void *owner);
    // The token is refused, and the device has no other identity. The session has ended.
    void (*on_refusal)(void *owner);
} SessionEvents;

struct Session {
    const SessionEvents *events;
    void *owner;
    Identity *identity;
    const Controllers *controllers;

    Link link;
    unsigned number; // of the welcomes so far
    bool is_welcome, is_revoked;
    uint32_t device;
    Error trouble; // why it is not connected

    uv_timer_t timer;
    struct pass_groups groups;
    size_t turn;       // whose it is among the controllers
    unsigned failures; // in a row
    json_t *said;      // the troubles since the last welcome
    uint64_t opened_at, renew_at, heartbeat_ms;
};

// The first four members must be set.
void session_open(Session *session, uv_loop_t *loop);
void session_close(Session *session);
// Ends the connection, and makes another.
void session_drop(Session *session, const char *why);
// For `pass-agent status`.
json_t *session_describe(const Session *session);
