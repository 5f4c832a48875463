#include "uplink/session.h"

#include <sodium.h>
#include <sys/param.h>

enum {
    TICK_MS = 250,
    WELCOME_PATIENCE_MS = 10000,
    SILENT_PERIODS = 3,
    LONGEST_HEARTBEAT_S = 3600,
    FIRST_BACK_OFF_MS = 100,
    LONGEST_BACK_OFF_MS = 3000,
    REFUSED_BACK_OFF_MS = 60000,
    HEALTHY_AFTER_MS = 10000,
    RENEW_AGAIN_MS = 600000,
};

static uint64_t now(const Session *session) {
    return uv_now(session->link.loop);
}

static const Address *current(const Session *session) {
    return &session->controllers->items[session->turn];
}

static void on_tick(uv_timer_t *timer) {
    Session *session = timer->data;
    Link *link = &session->link;
    if (!link->connection) {
        session->opened_at = now(session);
        session->groups = (struct pass_groups){0};
        link_open(link, current(session), identity_new_tls(session->identity));
    } else if (!session->is_welcome) {
        if (now(session) - session->opened_at > WELCOME_PATIENCE_MS)
            session_drop(session, "it does not answer");
    } else if (now(session) - link->heard_at > SILENT_PERIODS * session->heartbeat_ms) {
        session_drop(session, "it has fallen silent");
    } else if (now(session) >= session->renew_at && identity_is_ageing(session->identity)) {
        session->renew_at = now(session) + RENEW_AGAIN_MS;
        link_send(link, PASS_RENEW, json_pack("{so}", "csr", identity_request(session->identity)));
    } else if (now(session) - link->spoke_at + TICK_MS > session->heartbeat_ms) {
        link_send(link, PASS_PING, json_object());
    }
}

// Each controller is tried at once, and the wait comes between rounds. It is partly random, so
// that the agents of a controller that has come back do not all call together.
static uint64_t back_off(Session *session) {
    unsigned round = session->failures / session->controllers->count;
    if (++session->failures % session->controllers->count)
        return 0;
    uint32_t most = MIN(LONGEST_BACK_OFF_MS, FIRST_BACK_OFF_MS << MIN(round, 16));
    return most / 2 + randombytes_uniform(most / 2);
}

static void retry_after(Session *session, uint64_t wait_ms, const char *why) {
    bool was_welcome = session->is_welcome;
    link_close(&session->link);
    error_set(&session->trouble, "%s", why);
    json_t *line = json_formatted("%s the controller %s: %s", was_welcome ? "lost" : "cannot use",
                                  current(session)->text, why);
    if (!json_object_get(session->said, json_string_value(line)))
        say("%s: %s", session->is_revoked ? "error" : "warning", json_string_value(line));
    json_object_set_new(session->said, json_string_value(line), json_true());
    json_decref(line);

    if (was_welcome && now(session) - session->opened_at >= HEALTHY_AFTER_MS)
        session->failures = 0;
    session->is_welcome = false;
    session->turn = (session->turn + 1) % session->controllers->count;
    uv_timer_start(&session->timer, on_tick, wait_ms + back_off(session), TICK_MS);
    if (was_welcome)
        session->events->on_loss(session->owner);
}

void session_drop(Session *session, const char *why) {
    retry_after(session, 0, why);
}

static void refuse(Session *session, const char *code, const char *why) {
    link_send(&session->link, PASS_ERROR,
              json_pack("{ss so}", "code", code, "message", json_formatted("%s", why)));
    session_drop(session, why);
}

// A token that was left in a unit file must not take a working device off its controller.
static void lose_token(Session *session, const char *why) {
    link_close(&session->link);
    identity_drop_token(session->identity);
    if (session->identity->certificate) {
        say("warning: the enrolment token is refused (%s); the device keeps its certificate", why);
        uv_timer_start(&session->timer, on_tick, 0, TICK_MS);
        return;
    }
    error_set(&session->trouble, "the enrolment token is refused: %s", why);
    say("error: %s; ask the controller for a new one", session->trouble.text);
    uv_timer_stop(&session->timer);
    session->events->on_refusal(session->owner);
}

// TLS has no room for the reason, and dates are the only one that the controller has.
static void explain_refusal(Session *session) {
    Arena arena = {0};
    session_drop(session, formatted(&arena,
                                    "it refuses this device's certificate, which is valid %s. "
                                    "Check the controller's clock, or enrol with a new token",
                                    identity_life(&arena, session->identity)));
    arena_free(&arena);
}

static void on_end(Link *link, LinkEnd end, const char *why) {
    Session *session = link->owner;
    bool is_enrolling = identity_is_enrolling(session->identity);
    const char *stranger = is_enrolling ? "its authority is not the one that the token names"
                                        : "its authority is not the one that enrolled this device";
    if (end == LINK_UNTRUSTED && is_enrolling && session->identity->certificate)
        lose_token(session, stranger);
    else if (end == LINK_REFUSED && !is_enrolling)
        explain_refusal(session);
    else
        session_drop(session, end == LINK_UNTRUSTED ? stranger : why);
}

static void on_open(Link *link) {
    Session *session = link->owner;
    const Identity *identity = session->identity;
    bool is_enrolling = identity_is_enrolling(identity);
    json_t *body = json_pack("{s[i]}", "versions", PASS_SOUTHBOUND_VERSION);
    json_object_update_new(body, is_enrolling
                                     ? json_pack("{ss so}", "secret", identity->token.secret, "csr",
                                                 identity_request(identity))
                                     : session->events->hello(session->owner));
    link_send(link, is_enrolling ? PASS_ENROL : PASS_HELLO, body);
}

static void take_enrolment(Session *session, const json_t *body) {
    Error error;
    if (!identity_accept(session->identity, body, &error)) {
        session_drop(session, error.text);
        return;
    }
    say("enrolled as device %s", text_at(body, "name"));
    link_close(&session->link);
    uv_timer_start(&session->timer, on_tick, 0, TICK_MS);
}

static void take_welcome(Session *session, const json_t *body) {
    json_int_t heartbeat = number_at(body, "heartbeat");
    if (number_at(body, "version") != PASS_SOUTHBOUND_VERSION) {
        refuse(session, "version", "it chose a version that this agent does not speak");
        return;
    }
    if (heartbeat < 1 || !*text_at(body, "history")) {
        refuse(session, "malformed", "`welcome` needs a heartbeat and a history");
        return;
    }
    session->number++;
    session->is_welcome = true;
    session->is_revoked = false;
    session->device = (uint32_t)number_at(body, "device");
    session->heartbeat_ms = 1000 * MIN(heartbeat, LONGEST_HEARTBEAT_S);
    session->renew_at = 0;
    session->link.most_frame = PASS_MAX_FRAME;
    session->trouble.text[0] = 0;
    json_object_clear(session->said);
    say("connected to the controller %s as device %s", current(session)->text,
        text_at(body, "name"));
    session->events->on_welcome(session->owner, body);
}

static void take_error(Session *session, const json_t *body) {
    Arena arena = {0};
    const char *code = text_at(body, "code"), *message = quoted(&arena, text_at(body, "message"));
    if (equal(code, "token") && identity_is_enrolling(session->identity)) {
        lose_token(session, message);
    } else if (equal(code, "revoked")) {
        session->is_revoked = true;
        retry_after(
            session, REFUSED_BACK_OFF_MS,
            "this device is REVOKED. It keeps enforcing what it has, and needs a new token");
    } else {
        session_drop(session, formatted(&arena, "it says %s: %s", quoted(&arena, code), message));
    }
    arena_free(&arena);
}

static bool is_in_order(Session *session, const struct pass_frame *frame, Error *error) {
    if (!pass_is_part(frame->message))
        return true;
    if (frame->part.device != session->device)
        return error_set(error, "a part is for device %u, and this is %u", frame->part.device,
                         session->device);
    return pass_groups_add(&session->groups, frame) == PASS_FAULT_NONE ||
           error_set(error, "part %u of %u is out of order, or its group is too large",
                     frame->part.current, frame->part.total);
}

static void on_frame(Link *link, const struct pass_frame *frame, enum pass_fault fault) {
    Session *session = link->owner;
    Error error;
    if (!frame) {
        error_set(&error, "a frame is malformed (%s)", pass_fault_name(fault));
        refuse(session, fault == PASS_FAULT_VERSION ? "version" : "malformed", error.text);
    } else if (frame->message == PASS_ERROR) {
        take_error(session, frame->body);
    } else if (identity_is_enrolling(session->identity)) {
        if (frame->message == PASS_ENROLLED)
            take_enrolment(session, frame->body);
    } else if (!session->is_welcome) {
        if (frame->message == PASS_WELCOME)
            take_welcome(session, frame->body);
        else if (pass_is_part(frame->message))
            refuse(session, "malformed", "a part came before `welcome`");
    } else if (frame->message == PASS_RENEWED) {
        if (identity_accept(session->identity, frame->body, &error))
            say("renewed the device's certificate");
        else
            say("error: cannot renew the device's certificate: %s", error.text);
    } else if (!is_in_order(session, frame, &error) ||
               !session->events->on_message(session->owner, frame, &error)) {
        refuse(session, "malformed", error.text);
    }
}

void session_open(Session *session, uv_loop_t *loop) {
    session->link = (Link){loop, on_open, on_frame, on_end, .owner = session};
    session->said = json_object();
    session->timer.data = session;
    uv_timer_init(loop, &session->timer);
    if (session->identity->certificate || identity_is_enrolling(session->identity))
        uv_timer_start(&session->timer, on_tick, 0, TICK_MS);
    else
        error_set(&session->trouble, "this device is not enrolled");
}

void session_close(Session *session) {
    link_close(&session->link);
    session->is_welcome = false;
    json_decref(session->said);
    uv_close((uv_handle_t *)&session->timer, NULL);
}

json_t *session_describe(const Session *session) {
    const char *state = session->is_welcome                        ? "connected"
                        : session->is_revoked                      ? "revoked"
                        : identity_is_enrolling(session->identity) ? "enrolling"
                        : session->identity->certificate           ? "connecting"
                                                                   : "not enrolled";
    return json_pack("{ss so ss so}", "state", state, "address",
                     json_formatted("%s", current(session)->text), "device",
                     text_at(session->identity->record, "name"), "trouble",
                     json_formatted("%s", session->trouble.text));
}
