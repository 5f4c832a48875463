// Holds the southbound codec to vectors/southbound.json, whose path is the one argument.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "pass_southbound.h"

enum { SEEDS = 300 };

static const char *case_name = "";

#define EXPECT(holds)                                                                              \
    if (!(holds)) {                                                                                \
        fprintf(stderr, "%s:%d: %s: not %s\n", __FILE__, __LINE__, case_name, #holds);             \
        exit(EXIT_FAILURE);                                                                        \
    }

struct bytes {
    uint8_t *data;
    size_t size;
};

static uint64_t dice = 1;

static size_t below(size_t bound) {
    dice = dice * 6364136223846793005U + 1442695040888963407U;
    return bound ? (dice >> 33) % bound : 0;
}

static const char *text_at(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static uint64_t number_at(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

static struct bytes bytes_of(const json_t *vector) {
    const char *hex = text_at(vector, "hex");
    case_name = text_at(vector, "name");
    struct bytes bytes = {calloc(strlen(hex) / 2 + 1, 1), strlen(hex) / 2};
    EXPECT(bytes.data)
    for (size_t i = 0; i < bytes.size; i++)
        bytes.data[i] = strtoul((char[]){hex[2 * i], hex[2 * i + 1], 0}, NULL, 16);
    return bytes;
}

// From a copy that is exactly as large, so that the sanitizer sees one byte too many.
static enum pass_fault decode(const uint8_t *data, size_t size, struct pass_frame *frame) {
    uint8_t *copy = malloc(size ? size : 1);
    EXPECT(copy)
    enum pass_fault fault =
        pass_frame_decode(memcpy(copy, data, size), size, PASS_MAX_FRAME, frame);
    free(copy);
    EXPECT((fault == PASS_FAULT_NONE) == (frame->body != NULL))
    return fault;
}

static void expect_fields(struct bytes bytes, const json_t *vector, struct pass_frame *frame) {
    const json_t *group = json_object_get(vector, "group");
    json_t *body = json_loads(text_at(vector, "body"), 0, NULL);
    EXPECT(decode(bytes.data, bytes.size, frame) == PASS_FAULT_NONE && frame->size == bytes.size)
    EXPECT(frame->message == (number_at(vector, "protocol") << 8 | number_at(vector, "message")))
    EXPECT(frame->is_compressed == json_is_true(json_object_get(vector, "compressed")))
    EXPECT(json_equal(frame->body, body) && pass_is_part(frame->message) == (group != NULL))
    struct pass_part part = frame->part;
    EXPECT(part.device == number_at(group, "device") && part.type == number_at(group, "type"))
    EXPECT(part.operation == number_at(group, "operation") && part.id == number_at(group, "id"))
    EXPECT(part.total == number_at(group, "total") && part.current == number_at(group, "current"))
    json_decref(frame->body);
    json_decref(body);
}

static void a_frame_is_read_and_written(const json_t *vector) {
    struct bytes bytes = bytes_of(vector), written;
    struct pass_frame frame;
    for (size_t size = 0; size < bytes.size; size++)
        EXPECT(decode(bytes.data, size, &frame) == PASS_FAULT_SHORT)
    expect_fields(bytes, vector, &frame);
    const char *body = text_at(vector, "body");
    written.data = pass_frame_encode(&frame, body, strlen(body), &written.size);
    EXPECT(written.data)
    EXPECT(frame.is_compressed ||
           (written.size == bytes.size && memcmp(written.data, bytes.data, bytes.size) == 0))
    expect_fields(written, vector, &frame);
    free(written.data);
    free(bytes.data);
}

static void a_damaged_frame_does_no_harm(const json_t *vector) {
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        struct bytes bytes = bytes_of(vector);
        for (size_t changes = 1 + below(3); changes > 0; changes--)
            bytes.data[below(bytes.size)] ^= 1 << below(8);
        struct pass_frame frame;
        if (decode(bytes.data, bytes.size, &frame) == PASS_FAULT_NONE)
            EXPECT(json_is_object(frame.body) && frame.size <= bytes.size)
        json_decref(frame.body);
        free(bytes.data);
    }
}

static void a_bad_frame_is_refused(const json_t *vector) {
    struct bytes bytes = bytes_of(vector);
    struct pass_frame frame;
    enum pass_fault fault = decode(bytes.data, bytes.size, &frame);
    EXPECT(strcmp(pass_fault_name(fault), text_at(vector, "reason")) == 0)
    free(bytes.data);
}

static void groups_end_alike_however_the_stream_is_split(const json_t *vector) {
    struct bytes bytes = bytes_of(vector);
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        struct pass_groups groups = {0};
        json_t *whole = json_array();
        bool is_refused = false;
        for (size_t start = 0, end = 0; start < bytes.size;) {
            struct pass_frame frame;
            enum pass_fault fault = decode(bytes.data + start, end - start, &frame);
            if (fault == PASS_FAULT_SHORT) {
                EXPECT(end < bytes.size)
                end += 1 + below(bytes.size - end);
                continue;
            }
            EXPECT(fault == PASS_FAULT_NONE && !is_refused)
            is_refused = pass_groups_add(&groups, &frame) != PASS_FAULT_NONE;
            if (!is_refused && frame.part.current == frame.part.total)
                json_array_append_new(whole, json_integer((json_int_t)frame.part.id));
            json_decref(frame.body);
            start += frame.size;
        }
        EXPECT(json_equal(whole, json_object_get(vector, "whole")))
        EXPECT(is_refused == json_is_true(json_object_get(vector, "refused")))
        json_decref(whole);
    }
    free(bytes.data);
}

// An empty object, padded to `size`.
static char *padded(size_t size) {
    char *body = malloc(size);
    EXPECT(body)
    memset(body, ' ', size);
    body[0] = '{', body[size - 1] = '}';
    return body;
}

static enum pass_fault inflate_to(size_t size) {
    char *body = padded(size);
    uLongf length = 1 << 20;
    uint8_t *bytes = malloc(PASS_FRAME_HEADER_SIZE + length);
    EXPECT(bytes && compress2(bytes + 8, &length, (Bytef *)body, size, 1) == Z_OK)
    memcpy(bytes, (uint8_t[]){1, 1, 5, 1, 0, length >> 16, length >> 8, length}, 8);
    struct pass_frame frame;
    enum pass_fault fault = decode(bytes, 8 + length, &frame);
    EXPECT(fault != PASS_FAULT_NONE || frame.body_size == size)
    json_decref(frame.body);
    free(bytes);
    free(body);
    return fault;
}

static void inflation_stops_at_the_limit(void) {
    case_name = __func__;
    for (size_t size = 4095; size <= 4097; size++)
        EXPECT(inflate_to(size) == PASS_FAULT_NONE)
    EXPECT(inflate_to(PASS_MAX_BODY) == PASS_FAULT_NONE)
    EXPECT(inflate_to(PASS_MAX_BODY + 1) == PASS_FAULT_LENGTH)
    EXPECT(inflate_to(4 * (size_t)PASS_MAX_BODY) == PASS_FAULT_LENGTH)
}

static void frames_and_groups_have_limits(void) {
    case_name = __func__;
    struct pass_frame frame = {.message = PASS_PING};
    char *body = padded(PASS_MAX_FRAME + 1);
    size_t size;
    EXPECT(!pass_frame_encode(&frame, body, PASS_MAX_FRAME + 1, &size))
    body[PASS_MAX_FRAME - 1] = '}';
    uint8_t *bytes = pass_frame_encode(&frame, body, PASS_MAX_FRAME, &size);
    EXPECT(bytes && decode(bytes, size, &frame) == PASS_FAULT_NONE)
    json_decref(frame.body);
    EXPECT(pass_frame_decode(bytes, 8, PASS_MAX_EARLY_FRAME, &frame) == PASS_FAULT_LENGTH)
    free(bytes);
    free(body);

    struct pass_groups groups = {0};
    frame = (struct pass_frame){.part = {.total = 100}, .body_size = PASS_MAX_BODY};
    while (++frame.part.current <= PASS_MAX_GROUP / PASS_MAX_BODY)
        EXPECT(pass_groups_add(&groups, &frame) == PASS_FAULT_NONE)
    EXPECT(pass_groups_add(&groups, &frame) == PASS_FAULT_LENGTH)
}

static void for_each(const json_t *vectors, const char *list, void (*check)(const json_t *)) {
    size_t count = json_array_size(json_object_get(vectors, list));
    EXPECT(count > 0)
    for (size_t i = 0; i < count; i++)
        check(json_array_get(json_object_get(vectors, list), i));
}

int main(int count, char **words) {
    json_t *vectors = count == 2 ? json_load_file(words[1], 0, NULL) : NULL;
    EXPECT(vectors)
    for_each(vectors, "frames", a_frame_is_read_and_written);
    for_each(vectors, "frames", a_damaged_frame_does_no_harm);
    for_each(vectors, "bad_frames", a_bad_frame_is_refused);
    for_each(vectors, "groups", groups_end_alike_however_the_stream_is_split);
    inflation_stops_at_the_limit();
    frames_and_groups_have_limits();
    json_decref(vectors);
    puts("the southbound codec meets its vectors");
    return EXIT_SUCCESS;
}
