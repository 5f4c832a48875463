#include <arpa/inet.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <net/if.h>
#include <pass_registers.h>
#include <sys/socket.h>

#include <chrono>
#include <csignal>
#include <iostream>
#include <system_error>

#include "modes.h"

namespace {

using Clock = std::chrono::steady_clock;

// The model is slow, so it runs only for this long after anything has happened.
constexpr uint64_t AFTERMATH = 150, SLICE = 32;
constexpr int NAP = 10; // milliseconds
constexpr size_t SHORTEST = 60, MOST_QUEUED = 64;

volatile std::sig_atomic_t must_stop = 0;

int open_interface(const std::string &name) {
    const int it = socket(AF_PACKET, SOCK_RAW | SOCK_NONBLOCK, 0), on = 1, room = 8 << 20;
    const sockaddr_ll address{
        AF_PACKET, htons(ETH_P_ALL), int(if_nametoindex(name.c_str())), 0, 0, 0, {}};
    // Index zero would stand for every interface.
    if (it < 0 || address.sll_ifindex == 0 ||
        setsockopt(it, SOL_PACKET, PACKET_IGNORE_OUTGOING, &on, sizeof on) != 0 ||
        setsockopt(it, SOL_PACKET, PACKET_AUXDATA, &on, sizeof on) != 0 ||
        bind(it, reinterpret_cast<const sockaddr *>(&address), sizeof address) != 0) {
        throw std::system_error(errno, std::generic_category(), name);
    }
    setsockopt(it, SOL_SOCKET, SO_RCVBUFFORCE, &room, sizeof room);
    return it;
}

// As on a wire: with the tag that the kernel has taken off, and padded.
std::optional<Bytes> receive(int socket) {
    static std::array<uint8_t, 0xffff - 4> frame;
    alignas(cmsghdr) std::array<uint8_t, CMSG_SPACE(sizeof(tpacket_auxdata))> control{};
    iovec room{frame.data(), frame.size()};
    msghdr message{nullptr, 0, &room, 1, control.data(), control.size(), 0};
    const ssize_t length = recvmsg(socket, &message, 0);
    if (length < 0) {
        return {};
    }
    Bytes bytes(frame.begin(), frame.begin() + length);
    tpacket_auxdata about{};
    std::memcpy(&about, control.data() + CMSG_LEN(0), sizeof about);
    if ((about.tp_status & TP_STATUS_VLAN_VALID) != 0) {
        const std::array<uint16_t, 2> tag{htons(about.tp_vlan_tpid), htons(about.tp_vlan_tci)};
        const auto *first = reinterpret_cast<const uint8_t *>(tag.data());
        bytes.insert(bytes.begin() + offsetof(ethhdr, h_proto), first, first + sizeof tag);
    }
    bytes.resize(std::max(bytes.size(), SHORTEST));
    return bytes;
}

} // namespace

void run_live(Card &card, Bar &bar, const std::array<std::string, STREAMS> &interfaces) {
    std::vector<pollfd> sockets;
    sockets.reserve(STREAMS);
    for (const std::string &name : interfaces) {
        sockets.push_back({open_interface(name), POLLIN, 0});
    }
    for (const int signal : {SIGINT, SIGTERM}) {
        std::signal(signal, [](int) { must_stop = 1; });
    }
    card.on_message = [&](const Message &it) {
        if (it.wire != TRACE && it.bytes.size() < SHORTEST) {
            std::cerr << "a runt is lost on " << interfaces[it.wire] << std::endl;
        } else if (it.wire != TRACE &&
                   send(sockets[it.wire].fd, it.bytes.data(), it.bytes.size(), 0) < 0) {
            std::perror(interfaces[it.wire].c_str());
        }
    };
    std::cout << "ready: the card is between " << interfaces[INSIDE] << " and "
              << interfaces[OUTSIDE] << std::endl;
    bool may_be_busy = false;
    bar.on_write = [&](uint32_t offset) { may_be_busy |= offset == PASS_REG_REQUEST_COMMAND; };

    for (auto told = Clock::now(); must_stop == 0;) {
        const bool is_active = may_be_busy || card.cycle - card.last_active < AFTERMATH;
        bar.wait(sockets, is_active ? 0 : NAP);
        for (unsigned i = 0; i < STREAMS; i++) {
            auto &offers = card.sources[i].offers;
            for (std::optional<Bytes> it;
                 offers.size() < MOST_QUEUED && (it = receive(sockets[i].fd));) {
                offers.push_back({std::move(*it)});
                card.last_active = card.cycle;
            }
        }
        const auto passed = std::chrono::floor<std::chrono::milliseconds>(Clock::now() - told);
        told += passed;
        card.due += passed.count();
        for (uint64_t cycles = is_active ? SLICE : std::min(card.due, SLICE); cycles > 0;
             cycles--) {
            card.step();
        }
        may_be_busy = may_be_busy && card.is_busy();
    }
}
