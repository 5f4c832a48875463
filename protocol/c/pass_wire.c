#include "pass_wire.h"

#include <string.h>

static uint64_t get_bits(const uint8_t *bytes, unsigned at, unsigned bits) {
    uint64_t word = 0;
    for (unsigned byte = at / 8; byte * 8 < at + bits; byte++) {
        word = word << 8 | bytes[byte];
    }
    return word >> (-(at + bits) % 8) & UINT64_MAX >> (64 - bits);
}

// The bits are zero so far.
static void put_bits(uint8_t *bytes, unsigned at, unsigned bits, uint64_t value) {
    uint64_t word = value << (-(at + bits) % 8);
    for (unsigned byte = (at + bits + 7) / 8; byte-- > at / 8; word >>= 8) {
        bytes[byte] |= (uint8_t)word;
    }
}

static bool exceeds(uint64_t value, uint64_t most) {
    return value > most;
}

#define GET_FIXED(at, bits, value)                                                                 \
    if (get_bits(bytes, at, bits) != (value)) {                                                    \
        return PASS_WIRE_FOREIGN;                                                                  \
    }
#define GET_FIELD(name, at, bits, most)                                                            \
    fields->name = get_bits(bytes, at, bits);                                                      \
    if (exceeds(fields->name, most)) {                                                             \
        return PASS_WIRE_RANGE;                                                                    \
    }
#define PUT_FIXED(at, bits, value) put_bits(bytes, at, bits, value);
#define PUT_FIELD(name, at, bits, most)                                                            \
    if (exceeds(fields->name, most)) {                                                             \
        return PASS_WIRE_RANGE;                                                                    \
    }                                                                                              \
    put_bits(bytes, at, bits, fields->name);

// Defines get_NAME and put_NAME. Their callers have checked the size, and zeroed what is written.
#define CODEC(name, LAYOUT)                                                                        \
    static enum pass_wire_error get_##name(const uint8_t *bytes, struct pass_##name *fields) {     \
        LAYOUT(GET_FIXED, GET_FIELD)                                                               \
        return PASS_WIRE_OK;                                                                       \
    }                                                                                              \
    static enum pass_wire_error put_##name(const struct pass_##name *fields, uint8_t *bytes) {     \
        LAYOUT(PUT_FIXED, PUT_FIELD)                                                               \
        return PASS_WIRE_OK;                                                                       \
    }

CODEC(metadata, PASS_METADATA_LAYOUT)
CODEC(batch, PASS_BATCH_LAYOUT)
CODEC(verdict, PASS_VERDICT_LAYOUT)

enum pass_wire_error pass_metadata_decode(const uint8_t *message, size_t size,
                                          struct pass_metadata *metadata) {
    return size < PASS_METADATA_SIZE ? PASS_WIRE_SHORT : get_metadata(message, metadata);
}

enum pass_wire_error pass_metadata_encode(const struct pass_metadata *metadata, uint8_t *message,
                                          size_t room) {
    if (room < PASS_METADATA_SIZE) {
        return PASS_WIRE_SHORT;
    }
    memset(message, 0, PASS_METADATA_SIZE);
    return put_metadata(metadata, message);
}

enum pass_wire_error pass_claim_encode(const struct pass_claim *fields, uint8_t *bytes) {
    memset(bytes, 0, PASS_CLAIM_SIZE);
    PASS_CLAIM_LAYOUT(PUT_FIXED, PUT_FIELD)
    return PASS_WIRE_OK;
}

static size_t verdict_at(size_t index) {
    return PASS_BATCH_SIZE + index * PASS_VERDICT_SIZE;
}

size_t pass_verdicts_size(const struct pass_verdicts *batch) {
    size_t end = verdict_at(batch->count);
    return batch->frame_length == 0 ? end : end + -end % PASS_BEAT + batch->frame_length;
}

static enum pass_wire_error check_size(const struct pass_verdicts *batch, size_t size) {
    if (batch->count > PASS_MAX_VERDICTS || batch->frame_length > UINT16_MAX) {
        return PASS_WIRE_RANGE;
    }
    return size < pass_verdicts_size(batch) ? PASS_WIRE_SHORT : PASS_WIRE_OK;
}

static enum pass_wire_error check_frame(const struct pass_verdicts *batch) {
    bool is_taken = batch->frame_length == 0;
    for (size_t index = 0; index < batch->count; index++) {
        unsigned kind = batch->verdicts[index].verdict_kind;
        if (index + 1 == batch->count && !is_taken) {
            is_taken = kind == PASS_VERDICT_KIND_INJECT || kind == PASS_VERDICT_KIND_PASS ||
                       kind == PASS_VERDICT_KIND_BYPASS_FLOW;
        } else if (kind == PASS_VERDICT_KIND_INJECT) {
            return PASS_WIRE_FRAME;
        }
    }
    return is_taken ? PASS_WIRE_OK : PASS_WIRE_FRAME;
}

enum pass_wire_error pass_verdicts_decode(const uint8_t *message, size_t size,
                                          struct pass_verdicts *batch) {
    struct pass_batch header;
    enum pass_wire_error error =
        size < PASS_BATCH_SIZE ? PASS_WIRE_SHORT : get_batch(message, &header);
    if (error) {
        return error;
    }
    batch->count = header.count;
    batch->frame_length = header.frame_length;
    error = check_size(batch, size);
    for (size_t index = 0; !error && index < batch->count; index++) {
        error = get_verdict(message + verdict_at(index), &batch->verdicts[index]);
    }
    if (error) {
        return error;
    }
    batch->frame = message + pass_verdicts_size(batch) - batch->frame_length;
    return check_frame(batch);
}

enum pass_wire_error pass_verdicts_encode(const struct pass_verdicts *batch, uint8_t *message,
                                          size_t room) {
    enum pass_wire_error error = check_size(batch, room);
    if (error) {
        return error;
    }
    size_t frame_at = pass_verdicts_size(batch) - batch->frame_length;
    memset(message, 0, frame_at);
    if (batch->frame_length > 0) {
        memcpy(message + frame_at, batch->frame, batch->frame_length);
    }
    struct pass_batch header = {.count = batch->count, .frame_length = batch->frame_length};
    error = put_batch(&header, message);
    for (size_t index = 0; !error && index < batch->count; index++) {
        error = put_verdict(&batch->verdicts[index], message + verdict_at(index));
    }
    return error ? error : check_frame(batch);
}

const char *pass_drop_reason_name(unsigned number) {
#define NAME(number, name) [number] = (name),
    static const char *const names[] = {PASS_DROP_REASONS(NAME)};
    return number < sizeof names / sizeof *names ? names[number] : NULL;
}
