#include "pass_southbound.h"

#include <stdlib.h>
#include <string.h>

#define ZLIB_CONST
#include <zlib.h>

enum { COMPRESSED = 1 };

static uint64_t load(const uint8_t *at, unsigned size) {
    uint64_t value = 0;
    while (size--)
        value = value << 8 | *at++;
    return value;
}

static uint8_t *store(uint8_t *at, unsigned size, uint64_t value) {
    while (size--)
        *at++ = (uint8_t)(value >> 8 * size);
    return at;
}

bool pass_is_part(uint16_t message) {
    return message == PASS_POLICY_PART || message == PASS_RULE_PART ||
           message == PASS_FUNCTION_PART;
}

const char *pass_fault_name(enum pass_fault fault) {
    static const char *const names[] = {"none",   "short", "version", "flags",
                                        "length", "group", "zlib",    "json"};
    return names[fault];
}

unsigned pass_json_depth(const char *text, size_t size) {
    unsigned depth = 0, deepest = 0;
    bool is_in_string = false;
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '"')
            is_in_string = !is_in_string;
        else if (is_in_string)
            i += text[i] == '\\';
        else if ((text[i] == '{' || text[i] == '[') && ++depth > deepest)
            deepest = depth;
        else if ((text[i] == '}' || text[i] == ']') && depth)
            depth--;
    }
    return deepest;
}

static uint16_t carrier_of(uint8_t type) {
    switch (type) {
    case PASS_OBJECT_SETTINGS:
    case PASS_OBJECT_TENANT:
    case PASS_OBJECT_POLICY:
        return PASS_POLICY_PART;
    case PASS_OBJECT_RULE_SET:
    case PASS_OBJECT_RULE_TEXT:
        return PASS_RULE_PART;
    case PASS_OBJECT_FUNCTION:
        return PASS_FUNCTION_PART;
    default:
        return 0;
    }
}

static bool decode_part(const uint8_t *at, struct pass_frame *frame) {
    struct pass_part part = {load(at, 4),      at[4],           at[5], load(at + 8, 8),
                             load(at + 16, 4), load(at + 20, 4)};
    frame->part = part;
    return carrier_of(part.type) == frame->message && part.operation >= PASS_PUT &&
           part.operation <= PASS_KEEP && load(at + 6, 2) == 0 && part.current >= 1 &&
           part.current <= part.total && part.total <= PASS_MAX_PARTS;
}

static enum pass_fault parse(const char *text, size_t size, struct pass_frame *frame) {
    if (pass_json_depth(text, size) > PASS_MAX_DEPTH)
        return PASS_FAULT_JSON;
    json_t *body = json_loadb(text, size, JSON_ALLOW_NUL, NULL);
    if (!json_is_object(body)) {
        json_decref(body);
        return PASS_FAULT_JSON;
    }
    frame->body = body;
    frame->body_size = size;
    return PASS_FAULT_NONE;
}

// The room grows with the output, so a small frame is cheap and a bomb stops at the limit.
static enum pass_fault inflate_and_parse(const uint8_t *bytes, size_t size,
                                         struct pass_frame *frame) {
    z_stream stream = {.next_in = bytes, .avail_in = size};
    uint8_t *text = NULL;
    int result = inflateInit(&stream);
    for (size_t room = 4096; result == Z_OK && stream.total_out <= PASS_MAX_BODY; room *= 4) {
        room = room > PASS_MAX_BODY ? PASS_MAX_BODY + 1 : room;
        uint8_t *larger = realloc(text, room);
        if (!larger)
            break;
        text = larger;
        stream.next_out = text + stream.total_out;
        stream.avail_out = room - stream.total_out;
        result = inflate(&stream, Z_NO_FLUSH);
        if (stream.avail_out > 0)
            break;
    }
    enum pass_fault fault = PASS_FAULT_ZLIB;
    if (stream.total_out > PASS_MAX_BODY)
        fault = PASS_FAULT_LENGTH;
    else if (text && result == Z_STREAM_END && stream.avail_in == 0)
        fault = parse((const char *)text, stream.total_out, frame);
    inflateEnd(&stream);
    free(text);
    return fault;
}

enum pass_fault pass_frame_decode(const uint8_t *bytes, size_t size, size_t most,
                                  struct pass_frame *frame) {
    *frame = (struct pass_frame){0};
    if (size < PASS_FRAME_HEADER_SIZE)
        return PASS_FAULT_SHORT;
    if (bytes[0] != PASS_SOUTHBOUND_VERSION)
        return PASS_FAULT_VERSION;
    if (bytes[3] & ~COMPRESSED)
        return PASS_FAULT_FLAGS;
    size_t length = load(bytes + 4, 4);
    if (length > most || length > PASS_MAX_FRAME)
        return PASS_FAULT_LENGTH;
    frame->message = load(bytes + 1, 2);
    frame->is_compressed = bytes[3];
    frame->size = PASS_FRAME_HEADER_SIZE + length;
    if (size < frame->size)
        return PASS_FAULT_SHORT;

    bytes += PASS_FRAME_HEADER_SIZE;
    if (pass_is_part(frame->message)) {
        if (length < PASS_GROUP_HEADER_SIZE || !decode_part(bytes, frame))
            return PASS_FAULT_GROUP;
        bytes += PASS_GROUP_HEADER_SIZE;
        length -= PASS_GROUP_HEADER_SIZE;
    }
    return frame->is_compressed ? inflate_and_parse(bytes, length, frame)
                                : parse((const char *)bytes, length, frame);
}

static void encode_headers(const struct pass_frame *frame, size_t size, uint8_t *at) {
    const struct pass_part *part = &frame->part;
    at = store(at, 1, PASS_SOUTHBOUND_VERSION);
    at = store(at, 2, frame->message);
    at = store(at, 1, frame->is_compressed ? COMPRESSED : 0);
    at = store(at, 4, size - PASS_FRAME_HEADER_SIZE);
    if (!pass_is_part(frame->message))
        return;
    at = store(at, 4, part->device);
    at = store(at, 1, part->type);
    at = store(at, 1, part->operation);
    at = store(at, 2, 0);
    at = store(at, 8, part->id);
    at = store(at, 4, part->total);
    store(at, 4, part->current);
}

uint8_t *pass_frame_encode(const struct pass_frame *frame, const char *body, size_t body_size,
                           size_t *size) {
    size_t headers =
        PASS_FRAME_HEADER_SIZE + (pass_is_part(frame->message) ? PASS_GROUP_HEADER_SIZE : 0);
    uLongf length = frame->is_compressed ? compressBound(body_size) : body_size;
    uint8_t *bytes = body_size <= PASS_MAX_BODY ? malloc(headers + length) : NULL;
    if (!bytes)
        return NULL;
    int result = Z_OK;
    if (frame->is_compressed)
        result = compress2(bytes + headers, &length, (const Bytef *)body, body_size, Z_BEST_SPEED);
    else
        memcpy(bytes + headers, body, body_size);
    *size = headers + length;
    if (result != Z_OK || *size - PASS_FRAME_HEADER_SIZE > PASS_MAX_FRAME) {
        free(bytes);
        return NULL;
    }
    encode_headers(frame, *size, bytes);
    return bytes;
}

enum pass_fault pass_groups_add(struct pass_groups *groups, const struct pass_frame *frame) {
    const struct pass_part *part = &frame->part;
    bool is_text = part->type == PASS_OBJECT_RULE_TEXT;
    struct pass_part *last = is_text ? &groups->text.last : &groups->state.last;
    size_t *size = is_text ? &groups->text.size : &groups->state.size;
    bool is_open = last->current < last->total;
    bool is_next = is_open ? part->id == last->id && part->total == last->total &&
                                 part->current == last->current + 1
                           : part->current == 1;
    if (!is_next)
        return PASS_FAULT_GROUP;
    *last = *part;
    *size = (is_open ? *size : 0) + frame->body_size;
    return *size > PASS_MAX_GROUP ? PASS_FAULT_LENGTH : PASS_FAULT_NONE;
}
