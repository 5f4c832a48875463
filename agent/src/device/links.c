#include "device/links.h"

#include <errno.h>
#include <net/if.h>
#include <string.h>
#include <unistd.h>

#include "base/port.h"

enum { LOOK_MS = 100 };

static bool has_carrier(const Links *links, int port) {
    return port_has_flag(links->ports[port], IFF_RUNNING);
}

static bool set_up(Links *links, const char *port, bool is_up) {
    bool ok = port_set_flag(port, IFF_UP, is_up);
    if (!ok && !links->has_complained)
        say("error: cannot set %s %s: %s", port, is_up ? "up" : "down", strerror(errno));
    links->has_complained = !ok;
    return ok;
}

// The record is a symbolic link's target, which a full disk still has room for.
static bool hold(Links *links, int port) {
    const char *name = links->ports[port];
    if (symlink(name, links->record) != 0 && errno != EEXIST)
        say("warning: %s: %s; if this agent is killed, %s stays down", links->record,
            strerror(errno), name);
    if (!set_up(links, name, false)) {
        unlink(links->record);
        return false;
    }
    say("warning: %s has lost its link, so %s is held down", links->ports[!port], name);
    return true;
}

static bool let_go(Links *links, const char *name) {
    if (!set_up(links, name, true))
        return false;
    unlink(links->record);
    say("%s is no longer held down", name);
    return true;
}

static void on_look(uv_timer_t *timer) {
    Links *links = timer->data;
    Supervisor *supervisor = links->supervisor;
    int before = links->carriers.held;
    bool now[2] = {has_carrier(links, 0), has_carrier(links, 1)};
    int held = carriers_decide(&links->carriers, now, uv_now(timer->loop));
    // An engine that is starting has yet to open the port.
    bool may_hold = supervisor->status != NULL;
    if (held != before &&
        !(held == NONE_HELD ? let_go(links, links->ports[before]) : may_hold && hold(links, held)))
        links->carriers.held = before;
    supervisor->is_engine_held = links->carriers.held != NONE_HELD;
}

void links_open(Links *links, Arena *arena, const State *state, bool passes_state) {
    links->record = formatted(arena, "%s/run/held-port", state->path);
    links->carriers = (Carriers){.held = NONE_HELD};
    char name[IFNAMSIZ] = "";
    if (readlink(links->record, name, sizeof name - 1) > 0) {
        for (int port = 0; port < 2; port++)
            if (passes_state && links->supervisor->has_adopted && equal(name, links->ports[port]))
                links->carriers.held = port;
        if (links->carriers.held == NONE_HELD && !let_go(links, name))
            unlink(links->record);
    }
    links->supervisor->is_engine_held = links->carriers.held != NONE_HELD;
    uv_timer_init(links->supervisor->loop, &links->timer);
    links->timer.data = links;
    if (passes_state)
        uv_timer_start(&links->timer, on_look, 0, LOOK_MS);
}

void links_close(Links *links) {
    if (!links->record)
        return;
    if (links->carriers.held != NONE_HELD)
        let_go(links, links->ports[links->carriers.held]);
    uv_close((uv_handle_t *)&links->timer, NULL);
    links->record = NULL;
}

void links_describe(const Links *links, json_t *status) {
    static const char *const sides[] = {"inside", "outside"};
    if (!uv_is_active((const uv_handle_t *)&links->timer))
        return;
    json_t *states = json_object();
    for (int port = 0; port < 2; port++)
        json_object_set_new(states, sides[port],
                            json_string(links->carriers.held == port ? "held"
                                        : links->carriers.has[port]  ? "up"
                                                                     : "down"));
    json_object_set_new(status, "links", states);
}
