// Bytes from a controller. Each frame that is read must be read alike once it has been written.
#include <assert.h>
#include <pass_southbound.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "targets.h"

static void write_and_read(const struct pass_frame *frame) {
    char *text = allocated(json_dumps(frame->body, JSON_COMPACT));
    size_t size = 0;
    uint8_t *bytes = pass_frame_encode(frame, text, strlen(text), &size);
    if (bytes) {
        struct pass_frame again;
        enum pass_fault cut = pass_frame_decode(bytes, size - 1, PASS_MAX_FRAME, &again);
        enum pass_fault whole = pass_frame_decode(bytes, size, PASS_MAX_FRAME, &again);
        assert(cut == PASS_FAULT_SHORT && whole == PASS_FAULT_NONE && again.size == size);
        assert(again.message == frame->message && json_equal(again.body, frame->body));
        json_decref(again.body);
    }
    free(bytes);
    free(text);
}

void fuzz_frames(const uint8_t *bytes, size_t size) {
    struct pass_groups groups = {0};
    struct pass_frame frame;
    while (pass_frame_decode(bytes, size, PASS_MAX_FRAME, &frame) == PASS_FAULT_NONE) {
        assert(frame.size <= size && json_is_object(frame.body));
        if (pass_is_part(frame.message))
            pass_groups_add(&groups, &frame);
        write_and_read(&frame);
        json_decref(frame.body);
        bytes += frame.size;
        size -= frame.size;
    }
}
