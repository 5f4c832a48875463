// Holds the C codec to vectors/codec.json, whose path is the one argument.
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "pass_wire.h"

static const char *vector_name = "";

#define EXPECT(holds)                                                                              \
    if (!(holds)) {                                                                                \
        fprintf(stderr, "%s:%d: %s: not %s\n", __FILE__, __LINE__, vector_name, #holds);           \
        exit(EXIT_FAILURE);                                                                        \
    }

// Exactly as large as asked, so that the sanitizer sees one byte too many.
struct bytes {
    uint8_t *data;
    size_t size;
};

static struct bytes copy_of(const uint8_t *data, size_t size) {
    struct bytes copy = {malloc(size ? size : 1), size};
    EXPECT(copy.data)
    memcpy(copy.data, data, size);
    return copy;
}

// From a list of strings of hex digits, with spaces between bytes. No list gives no bytes.
static struct bytes from_hex(const json_t *lines) {
    uint8_t data[2048];
    size_t size = 0;
    for (size_t line = 0; line < json_array_size(lines); line++) {
        for (const char *at = json_string_value(json_array_get(lines, line)); *at; at += 2) {
            at += strspn(at, " ");
            EXPECT(size < sizeof data && at[0] && at[1])
            data[size++] = strtoul((char[]){at[0], at[1], 0}, NULL, 16);
        }
    }
    return copy_of(data, size);
}

#define SKIP(at, bits, value)
// A field that a vector leaves out is zero.
#define COMPARE(name, at, bits, most)                                                              \
    EXPECT(found->name == json_integer_value(json_object_get(wanted, #name)))

static void compare_metadata(const struct pass_metadata *found, const json_t *wanted) {
    PASS_METADATA_LAYOUT(SKIP, COMPARE)
}

static void compare_verdict(const struct pass_verdict *found, const json_t *wanted) {
    PASS_VERDICT_LAYOUT(SKIP, COMPARE)
}

static bool is_refused(const json_t *vector, enum pass_wire_error error) {
    static const char *const names[] = {"", "short", "foreign", "range", "frame"};
    const char *wanted = json_string_value(json_object_get(vector, "error"));
    EXPECT(strcmp(names[error], wanted ? wanted : "") == 0)
    return error != PASS_WIRE_OK;
}

static bool is_canonical(const json_t *vector) {
    return !json_is_true(json_object_get(vector, "decodeOnly"));
}

static void test_metadata(const json_t *vector, struct bytes message) {
    struct pass_metadata metadata;
    if (is_refused(vector, pass_metadata_decode(message.data, message.size, &metadata))) {
        return;
    }
    compare_metadata(&metadata, json_object_get(vector, "fields"));
    uint8_t encoded[PASS_METADATA_SIZE];
    EXPECT(pass_metadata_encode(&metadata, encoded, sizeof encoded - 1) == PASS_WIRE_SHORT)
    EXPECT(pass_metadata_encode(&metadata, encoded, sizeof encoded) == PASS_WIRE_OK)
    EXPECT(!is_canonical(vector) || memcmp(encoded, message.data, sizeof encoded) == 0)
    metadata.fid = PASS_MAX_FID + 1;
    EXPECT(pass_metadata_encode(&metadata, encoded, sizeof encoded) == PASS_WIRE_RANGE)
}

static void test_batch(const json_t *vector, struct bytes message) {
    struct pass_verdicts batch;
    if (is_refused(vector, pass_verdicts_decode(message.data, message.size, &batch))) {
        return;
    }
    const json_t *verdicts = json_object_get(vector, "verdicts");
    EXPECT(batch.count == json_array_size(verdicts))
    for (size_t index = 0; index < batch.count; index++) {
        compare_verdict(&batch.verdicts[index], json_array_get(verdicts, index));
    }
    struct bytes frame = from_hex(json_object_get(vector, "frame"));
    EXPECT(batch.frame_length == frame.size && memcmp(batch.frame, frame.data, frame.size) == 0)

    struct bytes encoded = copy_of(message.data, pass_verdicts_size(&batch));
    memset(encoded.data, 0xff, encoded.size);
    EXPECT(pass_verdicts_encode(&batch, encoded.data, encoded.size - 1) == PASS_WIRE_SHORT)
    EXPECT(pass_verdicts_encode(&batch, encoded.data, encoded.size) == PASS_WIRE_OK)
    EXPECT(!is_canonical(vector) ||
           (encoded.size == message.size && memcmp(encoded.data, message.data, encoded.size) == 0))
    free(encoded.data);
    free(frame.data);
}

// Every cut of the message, with every bit flipped in turn. What is accepted must lie within it.
static void test_damage(struct bytes message) {
    for (size_t size = 1; size <= message.size; size++) {
        struct bytes cut = copy_of(message.data, size);
        for (size_t bit = 0; bit < size * 8; bit++) {
            struct pass_metadata metadata;
            struct pass_verdicts batch;
            cut.data[bit / 8] ^= 1U << bit % 8;
            EXPECT(pass_metadata_decode(cut.data, size, &metadata) || size >= PASS_METADATA_SIZE)
            EXPECT(pass_verdicts_decode(cut.data, size, &batch) ||
                   batch.frame + batch.frame_length <= cut.data + size)
            cut.data[bit / 8] ^= 1U << bit % 8;
        }
        free(cut.data);
    }
}

static size_t run(const json_t *vectors, void (*test)(const json_t *, struct bytes)) {
    EXPECT(json_array_size(vectors) > 0)
    for (size_t index = 0; index < json_array_size(vectors); index++) {
        const json_t *vector = json_array_get(vectors, index);
        vector_name = json_string_value(json_object_get(vector, "name"));
        struct bytes message = from_hex(json_object_get(vector, "bytes"));
        test(vector, message);
        test_damage(message);
        free(message.data);
    }
    return json_array_size(vectors);
}

int main(int count, char **arguments) {
    EXPECT(count == 2)
    json_t *vectors = json_load_file(arguments[1], JSON_REJECT_DUPLICATES, NULL);
    EXPECT(vectors)
    size_t passed = run(json_object_get(vectors, "metadata"), test_metadata) +
                    run(json_object_get(vectors, "batches"), test_batch);

    vector_name = "drop reasons";
    json_t *reasons = json_object_get(vectors, "dropReasons");
    const char *name = NULL;
    json_t *number = NULL;
    json_object_foreach (reasons, name, number) {
        const char *found = pass_drop_reason_name(json_integer_value(number));
        EXPECT(found && strcmp(found, name) == 0)
    }
    EXPECT(!pass_drop_reason_name(0) && !pass_drop_reason_name(UINT8_MAX))
    json_decref(vectors);
    printf("the C codec meets %zu vectors\n", passed);
    return EXIT_SUCCESS;
}
