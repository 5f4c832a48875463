#include "device/backup.h"

#include <stdlib.h>

#include "command/commands.h"

int command_backup(const Options *options) {
    bool is_restore = options->command == COMMAND_RESTORE;
    Error error;
    bool ok = (is_restore ? backup_restore : backup_write)(options->state, options->backup, &error);
    if (options->json) {
        json_t *reply =
            json_pack("{sb so*}", "ok", ok, "error", ok ? NULL : json_formatted("%s", error.text));
        json_dumpf(reply, stdout, JSON_INDENT(2));
        putchar('\n');
        json_decref(reply);
    } else if (!ok) {
        say("error: %s", error.text);
    } else if (is_restore) {
        printf("restored %s from %s\n", options->state, options->backup);
    } else {
        printf("saved %s in %s\n", options->state, options->backup);
    }
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
