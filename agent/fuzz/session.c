// A controller's messages, through the session, into the desired state, and on to entries.
//
// The first byte says whether the device is enrolling. Then each line is a frame: a digit each for
// its protocol and message and, of a part, for its type, operation, total and current; and its
// body. The session's timer never fires, so it opens no connection.
#include <stdlib.h>
#include <string.h>

#include "desired/assemble.h"
#include "desired/groups.h"
#include "targets.h"
#include "uplink/rule_text.h"
#include "uplink/session.h"

enum { HEADER_DIGITS = 6, DEVICE = 7 };

typedef struct {
    Units units;
    json_t *parts;
    RuleText text;
} Device;

static void compile_due(Units *units) {
    for (Unit *unit; (unit = TAILQ_FIRST(&units->due));) {
        Error error;
        bool ok = !unit->desired || unit->kind == UNIT_RULE_SET || unit->rule_sets ||
                  assemble(unit, &(Surroundings){.functions = units->functions}, &error);
        units_settle(units, unit, ok ? NULL : error.text);
    }
}

static bool on_message(void *owner, const struct pass_frame *frame, Error *error) {
    Device *device = owner;
    if (!pass_is_part(frame->message))
        return true;
    if (frame->part.type == PASS_OBJECT_RULE_TEXT)
        return rule_text_add(&device->text, frame->body, error);
    json_t *part = groups_read_part(frame, error);
    if (!part)
        return false;
    json_array_append_new(device->parts, part);
    if (frame->part.current == frame->part.total) {
        groups_apply(&device->units, device->parts, 0);
        json_array_clear(device->parts);
        compile_due(&device->units);
    }
    return true;
}

static void on_welcome(void *owner, const json_t *welcome) {
    (void)owner;
    (void)welcome;
}

static void on_end(void *owner) {
    json_array_clear(((Device *)owner)->parts);
}

static void deliver(Link *link, const uint8_t *line, size_t length) {
    uint8_t digits[HEADER_DIGITS];
    for (size_t i = 0; i < HEADER_DIGITS; i++)
        digits[i] = line[i] & 15;
    struct pass_frame frame = {
        .message = digits[0] << 8 | digits[1],
        .part = {DEVICE, digits[2], digits[3], 1, digits[4], digits[5]},
    };
    size_t size = 0;
    uint8_t *bytes = allocated(pass_frame_encode(&frame, (const char *)line + HEADER_DIGITS,
                                                 length - HEADER_DIGITS, &size));
    enum pass_fault fault = pass_frame_decode(bytes, size, PASS_MAX_FRAME, &frame);
    link->on_frame(link, fault ? NULL : &frame, fault);
    json_decref(frame.body);
    free(bytes);
}

void fuzz_session(const uint8_t *bytes, size_t size) {
    static const SessionEvents EVENTS = {NULL, on_welcome, on_message, on_end, on_end};
    Error error;
    if (!ssl.SSL_new && !openssl_load(&error))
        abort();
    if (size == 0)
        return;
    Identity identity = {.record = json_pack("{s{}}", "enrolling")};
    identity.token.secret[0] = bytes[0] == 'e' ? 'e' : 0;
    Device device = {.parts = json_array()};
    units_open(&device.units);
    Controllers controllers = {&(Address){"controller", "127.0.0.1", "1"}, 1, 1};
    Session session = {&EVENTS, &device, &identity, .controllers = &controllers};
    session_open(&session, uv_default_loop());

    for (const uint8_t *line = bytes + 1, *end = bytes + size; line < end;) {
        const uint8_t *feed = memchr(line, '\n', end - line);
        size_t length = (feed ? feed : end) - line;
        if (length >= HEADER_DIGITS)
            deliver(&session.link, line, length);
        line = feed ? feed + 1 : end;
    }
    json_decref(session_describe(&session));
    rule_text_digest(&device.text);

    session_close(&session);
    uv_run(uv_default_loop(), UV_RUN_NOWAIT);
    rule_text_free(&device.text);
    json_decref(device.parts);
    units_close(&device.units);
    identity_close(&identity);
}
