// switch-tables ADDRESS PIPELINE_DIR: the bmv2 driver, as writer.h has it. A `reset` pushes the
// program anew, and takes `"trace": true`.
#include <sodium.h>

#include "target/bmv2/driver.h"
#include "writer.h"

static bool reset(Hardware *hardware, const json_t *request, Error *error) {
    return switch_connect(switch_of(hardware), true, error) &&
           switch_configure(switch_of(hardware), json_object_get(request, "target"),
                            json_is_true(json_object_get(request, "trace")), error);
}

static bool stop_clock(Hardware *hardware, json_int_t now, Error *error) {
    return switch_stop_clock(switch_of(hardware), now, error);
}

int main(int count, char **words) {
    if (count != 3 || sodium_init() < 0) {
        say("usage: switch-tables ADDRESS PIPELINE_DIR");
        return 2;
    }
    SwitchOptions options = {words[1], .device = 1, .pipeline = words[2]};
    Error error;
    return writer_serve((Writer){reset, stop_clock}, bmv2_open(&options, &error), &error);
}
