#include "device/state.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"

bool make_folder(const char *path, Error *error) {
    char *parent = allocated(strdup(path));
    for (char *slash = parent; (slash = strchr(slash + 1, '/')) && slash[strspn(slash, "/")];) {
        *slash = 0;
        mkdir(parent, 0755);
        *slash = '/';
    }
    free(parent);
    return mkdir(path, 0700) == 0 || errno == EEXIST ||
           error_set(error, "cannot make the folder %s: %s", path, strerror(errno));
}

bool state_open(Arena *arena, const char *path, State *state, Error *error) {
    *state = (State){absolute(arena, path), -1};
    if (!make_folder(state->path, error))
        return error_set(error, "%s (see --state)", error->text);
    struct stat status;
    state->folder = open(state->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (state->folder < 0 || fstat(state->folder, &status) != 0)
        return error_set(error, "%s: %s (see --state)", path, strerror(errno));
    // Whoever can write here decides what is enforced, and which processes get signals.
    if (status.st_uid != geteuid() || (status.st_mode & S_IWOTH))
        return error_set(
            error,
            "%s: the state folder must belong to the agent's user, and not be writable by "
            "all (see --state)",
            path);
    if (flock(state->folder, LOCK_EX | LOCK_NB) == 0)
        return true;
    if (errno == EWOULDBLOCK)
        return error_set(
            error,
            "another pass-agent is using %s; `pass-agent apply` makes it reread its files, "
            "and --state gives this one a folder of its own",
            path);
    return error_set(error, "cannot lock %s: %s", path, strerror(errno));
}

void state_close(State *state) {
    if (state->folder >= 0)
        close(state->folder);
}
