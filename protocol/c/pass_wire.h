// The codec of protocol/wire.md. It allocates nothing, and needs only the C library.
#ifndef PASS_WIRE_H
#define PASS_WIRE_H

#include <stddef.h>

#include "pass_contract.h"

enum pass_wire_error {
    PASS_WIRE_OK,
    PASS_WIRE_SHORT,   // the message, or the room for it, ends too soon
    PASS_WIRE_FOREIGN, // a fixed field has another value
    PASS_WIRE_RANGE,   // a field has a value that it cannot have
    PASS_WIRE_FRAME,   // a frame follows a verdict that takes none, or none follows an INJECT
};

// A whole batch. After decoding, `frame` points into the message.
struct pass_verdicts {
    size_t count;
    struct pass_verdict verdicts[PASS_MAX_VERDICTS];
    const uint8_t *frame;
    size_t frame_length;
};

// The frame follows at PASS_METADATA_SIZE.
enum pass_wire_error pass_metadata_decode(const uint8_t *message, size_t size,
                                          struct pass_metadata *metadata);
enum pass_wire_error pass_metadata_encode(const struct pass_metadata *metadata, uint8_t *message,
                                          size_t room);

enum pass_wire_error pass_verdicts_decode(const uint8_t *message, size_t size,
                                          struct pass_verdicts *batch);
// Writes pass_verdicts_size() bytes.
enum pass_wire_error pass_verdicts_encode(const struct pass_verdicts *batch, uint8_t *message,
                                          size_t room);
size_t pass_verdicts_size(const struct pass_verdicts *batch);

// Writes PASS_CLAIM_SIZE bytes.
enum pass_wire_error pass_claim_encode(const struct pass_claim *fields, uint8_t *bytes);

// The name of its counter, or NULL for a number that this version does not know.
const char *pass_drop_reason_name(unsigned number);

#endif
