// The codec of protocol/southbound.md. It needs Jansson and zlib.
#ifndef PASS_SOUTHBOUND_H
#define PASS_SOUTHBOUND_H

#include <jansson.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    PASS_SOUTHBOUND_VERSION = 1,
    PASS_FRAME_HEADER_SIZE = 8,
    PASS_GROUP_HEADER_SIZE = 24,
    PASS_MAX_EARLY_FRAME = 16 << 10, // before `welcome`
    PASS_MAX_FRAME = 4 << 20,
    PASS_MAX_BODY = 16 << 20,
    PASS_MAX_DEPTH = 32,
    PASS_MAX_PARTS = 1 << 20,
    PASS_MAX_GROUP = 1 << 30,
    PASS_MAX_ALERTS = 1000,
    PASS_MAX_UNANSWERED_ALERTS = 4,
};

// The protocol in the high byte, and its message in the low.
enum pass_message {
    PASS_ENROL = 0x101,
    PASS_ENROLLED,
    PASS_HELLO,
    PASS_WELCOME,
    PASS_PING,
    PASS_RENEW,
    PASS_RENEWED,
    PASS_ERROR,
    PASS_POLICY_PART = 0x201,
    PASS_APPLIED,
    PASS_RULE_PART = 0x301,
    PASS_FETCH,
    PASS_MISSING,
    PASS_FUNCTION_PART = 0x401,
    PASS_STATES,
    PASS_DELTAS = 0x501,
    PASS_COUNTED,
    PASS_ALERTS = 0x601,
    PASS_STORED,
};

enum pass_object {
    PASS_OBJECT_SETTINGS = 1,
    PASS_OBJECT_TENANT,
    PASS_OBJECT_POLICY,
    PASS_OBJECT_RULE_SET,
    PASS_OBJECT_FUNCTION,
    PASS_OBJECT_RULE_TEXT,
};

enum pass_operation { PASS_PUT = 1, PASS_DELETE, PASS_CLEAR, PASS_KEEP };

enum pass_fault {
    PASS_FAULT_NONE,
    PASS_FAULT_SHORT, // none so far, but the frame has yet to end
    PASS_FAULT_VERSION,
    PASS_FAULT_FLAGS,
    PASS_FAULT_LENGTH,
    PASS_FAULT_GROUP,
    PASS_FAULT_ZLIB,
    PASS_FAULT_JSON,
};

struct pass_part {
    uint32_t device;
    uint8_t type, operation;
    uint64_t id;
    uint32_t total, current;
};

struct pass_frame {
    uint16_t message;
    bool is_compressed;
    struct pass_part part; // only if pass_is_part(message)

    // Decoding sets these.
    json_t *body;     // for the caller to release
    size_t body_size; // inflated
    size_t size;      // of the whole frame
};

// The two groups that a connection can have open. A zeroed one has none.
struct pass_groups {
    struct {
        struct pass_part last;
        size_t size;
    } state, text;
};

bool pass_is_part(uint16_t message);
// One word: "version", "flags" and so on.
const char *pass_fault_name(enum pass_fault fault);

// Reads the frame that `bytes` starts with. One longer than `most` is refused on its header alone.
enum pass_fault pass_frame_decode(const uint8_t *bytes, size_t size, size_t most,
                                  struct pass_frame *frame);
// Returns the frame, from malloc, with the JSON text `body`. NULL if that is too large.
uint8_t *pass_frame_encode(const struct pass_frame *frame, const char *body, size_t body_size,
                           size_t *size);
// Takes a decoded part, if it is the next of its group. That is whole once `current` is `total`.
enum pass_fault pass_groups_add(struct pass_groups *groups, const struct pass_frame *frame);

// How deep the JSON text is nested.
unsigned pass_json_depth(const char *text, size_t size);

#endif
