#include "base/port.h"

#include <errno.h>
#include <net/if.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

static bool ask(unsigned long command, const char *port, struct ifreq *request) {
    int any = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (any < 0)
        return false;
    snprintf(request->ifr_name, sizeof request->ifr_name, "%s", port);
    bool ok = ioctl(any, command, request) == 0;
    int cause = errno;
    close(any);
    errno = cause;
    return ok;
}

bool port_has_flag(const char *port, int flag) {
    struct ifreq request = {0};
    return ask(SIOCGIFFLAGS, port, &request) && request.ifr_flags & flag;
}

bool port_set_flag(const char *port, int flag, bool is_set) {
    struct ifreq request = {0};
    if (!ask(SIOCGIFFLAGS, port, &request))
        return false;
    request.ifr_flags = (short)(is_set ? request.ifr_flags | flag : request.ifr_flags & ~flag);
    return ask(SIOCSIFFLAGS, port, &request);
}
