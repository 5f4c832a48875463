// A frame for the watchdog's parser, which is compiled for this machine here. The kernel's verifier
// keeps it within its memory, but not within the IP packet.
#include <assert.h>
#include <string.h>

#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

#include "targets.h"

typedef struct {
    struct __sk_buff head;
    const uint8_t *bytes;
} Frame;

static long load_bytes(const struct __sk_buff *head, size_t at, void *to, size_t size) {
    if (at + size > head->len)
        return -1;
    memcpy(to, ((const Frame *)head)->bytes + at, size);
    return 0;
}

#define bpf_skb_load_bytes load_bytes
#include "../bpf/parse.h"

static Packet parsed(Frame frame, __u32 side) {
    Packet packet = {.side = side};
    packet.role = parse_frame(&frame.head, &packet);
    return packet;
}

static FlowKey mirrored(const FlowKey *key) {
    FlowKey mirror = *key;
    for (int side = 0; side < 2; side++) {
        mirror.addresses[side] = key->addresses[!side];
        mirror.ports[side] = key->ports[!side];
    }
    return mirror;
}

// The first byte says what the kernel has done to the frame.
void fuzz_watchdog(const uint8_t *bytes, size_t size) {
    if (!size)
        return;
    Frame frame = {.bytes = bytes + 1};
    frame.head.len = size - 1;
    frame.head.gso_size = bytes[0] & 1;
    frame.head.vlan_present = bytes[0] >> 1 & 1;
    frame.head.vlan_tci = bytes[0] >> 2;
    Packet packet = parsed(frame, INSIDE_PORT), from_outside = parsed(frame, OUTSIDE_PORT);
    FlowKey mirror = mirrored(&from_outside.key);
    assert(packet.role == from_outside.role && memcmp(&packet.key, &mirror, sizeof mirror) == 0);
    if (packet.role == OPAQUE)
        return;
    assert(packet.at <= packet.end && packet.end <= frame.head.len);

    frame.head.len = packet.end;
    Packet unpadded = parsed(frame, INSIDE_PORT);
    assert(packet.role == unpadded.role && memcmp(&packet.key, &unpadded.key, sizeof mirror) == 0);

    if (packet.role == ERROR) {
        Packet quoted = {.at = packet.at, .end = packet.end, .is_quoted = true};
        quoted.key.is_ipv6 = packet.key.is_ipv6;
        assert(parse_ip(&frame.head, &quoted) == OPAQUE || quoted.at <= packet.end);
    }
}
