// pass-agent. A policy passes through these folders, in this order:
//
//   policy/   reads the document, and turns it into entries
//   trace/    explains, on request, which of them a flow would meet
//   table/    gives the entries their fids, and finds what has changed
//   target/   writes the change to a target
//   watchdog/ gives the kernel what it needs to stand in for the engine
//   update/   does the first steps as one, with the rule files, and keeps the result on disk
//   desired/  does the same for a controller's objects, a tenant at a time
//   outbox/   keeps alerts and counters until the controller has them
//   uplink/   speaks with the controller
//   device/   the event loop, which keeps the engine and the functions running
//   command/  what the user asks for
#include <fcntl.h>
#include <malloc.h>
#include <sodium.h>
#include <unistd.h>

#include "command/commands.h"
#include "device/device.h"
#include "target/opennic/self_test.h"

enum { EXIT_USAGE = 2 };

static void *json_allocate(size_t size) {
    return allocated(malloc(size));
}

static int run(const Options *options) {
    switch (options->command) {
    case COMMAND_COMPILE:
        return command_compile(options);
    case COMMAND_TRACE:
        return command_trace(options);
    case COMMAND_RUN:
        return device_run(options->state, &options->sources, &options->uplink, &options->engine,
                          &options->target)
                   ? EXIT_SUCCESS
                   : EXIT_FAILURE;
    case COMMAND_APPLY:
    case COMMAND_STATUS:
    case COMMAND_STATS:
        return command_ask(options);
    case COMMAND_BACKUP:
    case COMMAND_RESTORE:
        return command_backup(options);
    case COMMAND_SELF_TEST:
        return self_test((Card){options->target.card, .open = bar_open}, options->link, stdout)
                   ? EXIT_SUCCESS
                   : EXIT_FAILURE;
    case COMMAND_DETACH:
        return command_detach(options);
    case COMMAND_VERSION:
        puts("pass-agent " PASS_VERSION);
        return EXIT_SUCCESS;
    default:
        fputs(USAGE, stdout);
        return EXIT_SUCCESS;
    }
}

// A standard stream that is closed would become the next file opened, and get the log.
static void fill_standard_streams(void) {
    int file;
    while ((file = open("/dev/null", O_RDWR)) >= 0 && file <= STDERR_FILENO) {
    }
    close(file);
}

int main(int count, char **words) {
#ifdef M_MMAP_THRESHOLD
    // Left to itself, glibc raises this to the size of a rule file, and then keeps such blocks.
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
#endif
    fill_standard_streams();
    if (count == 1) {
        fputs(USAGE, stderr);
        return EXIT_USAGE;
    }
    if (sodium_init() < 0) {
        say("error: libsodium does not start");
        return EXIT_FAILURE;
    }
    json_set_alloc_funcs(json_allocate, free);
    json_object_seed(0);

    Options options;
    Error error;
    int status = EXIT_USAGE;
    if (options_parse(count, words, &options, &error))
        status = run(&options);
    else
        say("error: %s; see pass-agent --help", error.text);
    arena_free(&options.arena);
    return status;
}
