#include "target/opennic/probe.h"

#include <errno.h>
#include <linux/if_packet.h>
#include <net/if.h>
#include <pass_wire.h>
#include <poll.h>
#include <sodium.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>
#include <uv.h>

enum { ETHER_TYPE_AT = 12, POLL_MS = 100 };

bool link_mtu(const char *link, unsigned *mtu, Error *error) {
    struct ifreq flags = {0};
    snprintf(flags.ifr_name, sizeof flags.ifr_name, "%s", link);
    struct ifreq size = flags;
    int asker = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    bool exists = strlen(link) < IFNAMSIZ && ioctl(asker, SIOCGIFFLAGS, &flags) == 0 &&
                  ioctl(asker, SIOCGIFMTU, &size) == 0;
    close(asker);
    *mtu = size.ifr_mtu;
    if (!exists)
        return error_set(error, "there is no interface %s; load the onic driver, and see `ip link`",
                         link);
    return (flags.ifr_flags & IFF_UP) ||
           error_set(error, "%s is down; run `ip link set dev %s up`", link, link);
}

static bool attach(int port, const char *link, const uint8_t *claim) {
    struct sockaddr_ll address = {.sll_family = AF_PACKET,
                                  .sll_ifindex = (int)if_nametoindex(link)};
    memcpy(&address.sll_protocol, claim + ETHER_TYPE_AT, sizeof address.sll_protocol);
    // The answer is not addressed to this interface.
    struct packet_mreq all = {.mr_ifindex = address.sll_ifindex, .mr_type = PACKET_MR_PROMISC};
    return setsockopt(port, SOL_PACKET, PACKET_ADD_MEMBERSHIP, &all, sizeof all) == 0 &&
           bind(port, (struct sockaddr *)&address, sizeof address) == 0;
}

static bool await_answer(int port, const uint8_t *answer, uint64_t limit) {
    while (uv_hrtime() < limit) {
        uint8_t message[PASS_CLAIM_SIZE];
        if (poll(&(struct pollfd){port, .events = POLLIN}, 1, POLL_MS) > 0 &&
            recv(port, message, sizeof message, MSG_DONTWAIT) == sizeof message &&
            memcmp(message, answer, sizeof message) == 0)
            return true;
    }
    return false;
}

Trip link_round_trip(const char *link, unsigned patience_ms, uint64_t *microseconds, Error *error) {
    // The random key tells the answer from those that an engine waits for.
    struct pass_claim fields = {.tag = (uint16_t)randombytes_random(), .ipv6 = true};
    randombytes_buf(&fields.inside_low, sizeof fields.inside_low);
    uint8_t claim[PASS_CLAIM_SIZE], answer[PASS_CLAIM_SIZE];
    pass_claim_encode(&fields, claim);
    fields.answered = true;
    pass_claim_encode(&fields, answer);

    int port = socket(AF_PACKET, SOCK_RAW | SOCK_CLOEXEC, 0);
    if (port < 0) {
        error_set(error, "cannot open a packet socket: %s; run this as root", strerror(errno));
        return TRIP_UNSENT;
    }
    Trip trip = TRIP_UNSENT;
    bool is_attached = attach(port, link, claim);
    uint64_t start = uv_hrtime();
    if (is_attached && send(port, claim, sizeof claim, MSG_DONTWAIT) >= 0)
        trip = await_answer(port, answer, start + patience_ms * 1000000ULL) ? TRIP_ANSWERED
                                                                            : TRIP_UNANSWERED;
    else
        error_set(error, "cannot send on %s: %s", link, strerror(errno));
    *microseconds = (uv_hrtime() - start) / 1000;
    close(port);
    return trip;
}
