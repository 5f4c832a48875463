// libFuzzer on the target that PASS_FUZZ_TARGET names.
#include <stdlib.h>

#include "base/text.h"
#include "targets.h"

typedef void Target(const uint8_t *bytes, size_t size);

static Target *chosen(void) {
    static const struct {
        const char *name;
        Target *run;
    } TARGETS[] = {
        {"agent-frames", fuzz_frames},
        {"agent-session", fuzz_session},
        {"agent-policy", fuzz_policy},
        {"watchdog", fuzz_watchdog},
    };
    const char *name = getenv("PASS_FUZZ_TARGET");
    for (size_t i = 0; name && i < COUNT_OF(TARGETS); i++)
        if (equal(name, TARGETS[i].name))
            return TARGETS[i].run;
    say("set PASS_FUZZ_TARGET to one of the C targets of docs/fuzzing.md");
    exit(2);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static Target *target;
    if (!target)
        target = chosen();
    target(bytes, size);
    return 0;
}
