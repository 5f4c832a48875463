// Parse: Ethernet, VLAN tags, IP and the transport header. What it does not fully understand is
// opaque.
#pragma once

#include <linux/bpf.h>
#include <linux/if_ether.h>
#include <linux/in.h>
#include <linux/in6.h>
#include <stdbool.h>

#include <bpf/bpf_endian.h>
#include <bpf/bpf_helpers.h>

#include "watchdog/layout.h"

enum { MOST_TAGS = 3, MOST_EXTENSIONS = 6 };
enum { PROTOCOL_HIP = 139, PROTOCOL_SHIM6 = 140 };

// What a frame is to its flow.
typedef enum {
    OPAQUE,
    LINK_CONTROL,
    DISCOVERY,
    LATER_FRAGMENT,
    ERROR,
    OPENING,  // a SYN or an ICMP query, whose sender is the client
    DATAGRAM, // whoever sends the first is the client
    SEQUEL,   // the rest of TCP, and ICMP replies
} Role;

// Ends are indexed by the port that they lie behind. It has no padding, since it is hashed.
typedef struct {
    WideAddress addresses[2];
    __u32 ports[2];
    __u16 vlans[2];
    __u16 protocol, is_ipv6;
} FlowKey;

typedef struct {
    FlowKey key;
    __u32 side; // of its sender
    __u32 role;
    __u32 at, end; // the header at hand, and where the IP packet ends
    __u32 hop_limit;
    bool is_quoted; // in an ICMP error, and so cut short
    bool is_fragment;
    __u32 fragment_id, fragment_at, fragment_end; // the last two are within its datagram
} Packet;

static __always_inline __u32 be16(const __u8 *bytes) {
    return (__u32)bytes[0] << 8 | bytes[1];
}

static __always_inline bool has_ports(__u32 protocol) {
    return protocol == IPPROTO_TCP || protocol == IPPROTO_UDP || protocol == IPPROTO_SCTP;
}

static __always_inline bool load(struct __sk_buff *frame, const Packet *packet, void *to,
                                 __u32 size) {
    return packet->at + size <= packet->end && bpf_skb_load_bytes(frame, packet->at, to, size) == 0;
}

static __always_inline void set_addresses(Packet *packet, WideAddress from, WideAddress to) {
    packet->key.addresses[INSIDE_PORT] = packet->side == INSIDE_PORT ? from : to;
    packet->key.addresses[OUTSIDE_PORT] = packet->side == INSIDE_PORT ? to : from;
}

static __always_inline void set_ports(Packet *packet, __u32 from, __u32 to) {
    packet->key.ports[INSIDE_PORT] = packet->side == INSIDE_PORT ? from : to;
    packet->key.ports[OUTSIDE_PORT] = packet->side == INSIDE_PORT ? to : from;
}

// A length of zero is left by segmentation offload.
static __always_inline bool set_length(struct __sk_buff *frame, Packet *packet, __u32 fixed,
                                       __u32 length) {
    if (packet->is_quoted || (length == 0 && frame->gso_size))
        return true;
    __u32 end = packet->at + fixed + length;
    packet->end = end;
    return end <= frame->len;
}

// `at` is where the fragment's own bytes start.
static __always_inline void set_fragment(Packet *packet, __u32 id, __u32 offset, bool has_more) {
    packet->is_fragment = offset || has_more;
    packet->fragment_id = id;
    packet->fragment_at = offset;
    packet->fragment_end = offset + packet->end - packet->at;
}

static __always_inline bool parse_ipv4(struct __sk_buff *frame, Packet *packet) {
    union {
        __u8 bytes[20];
        __be32 words[5];
    } ip;
    if (!load(frame, packet, &ip, sizeof ip) || ip.bytes[0] < 0x45 || ip.bytes[0] > 0x4f ||
        !set_length(frame, packet, 0, be16(ip.bytes + 2)))
        return false;
    set_addresses(packet, (WideAddress){0, bpf_ntohl(ip.words[3])},
                  (WideAddress){0, bpf_ntohl(ip.words[4])});
    packet->at += (ip.bytes[0] & 0xf) * 4;
    packet->key.protocol = ip.bytes[9];
    __u32 bits = be16(ip.bytes + 6);
    set_fragment(packet, be16(ip.bytes + 4) << 8 | ip.bytes[9], (bits & 0x1fff) * 8, bits & 0x2000);
    return true;
}

static __always_inline bool parse_ipv6(struct __sk_buff *frame, Packet *packet) {
    union {
        __u8 bytes[40];
        __be64 words[5];
    } ip;
    if (!load(frame, packet, &ip, sizeof ip) || ip.bytes[0] >> 4 != 6 ||
        !set_length(frame, packet, sizeof ip, be16(ip.bytes + 4)))
        return false;
    set_addresses(packet, (WideAddress){bpf_be64_to_cpu(ip.words[1]), bpf_be64_to_cpu(ip.words[2])},
                  (WideAddress){bpf_be64_to_cpu(ip.words[3]), bpf_be64_to_cpu(ip.words[4])});
    packet->at += sizeof ip;
    packet->key.protocol = ip.bytes[6];
    packet->hop_limit = ip.bytes[7];
    return true;
}

static __always_inline bool is_extension(const FlowKey *key) {
    __u32 kind = key->protocol;
    return kind == IPPROTO_AH ||
           (key->is_ipv6 && (kind == IPPROTO_HOPOPTS || kind == IPPROTO_ROUTING ||
                             kind == IPPROTO_FRAGMENT || kind == IPPROTO_DSTOPTS ||
                             kind == IPPROTO_MH || kind == PROTOCOL_HIP || kind == PROTOCOL_SHIM6));
}

// The verifier checks a function that is not static once, and not on every path that leads to it.
// It takes such a function's pointers to be possibly NULL.
__noinline int skip_extension(struct __sk_buff *frame, Packet *packet) {
    __u8 header[8];
    if (!packet || !load(frame, packet, header, sizeof header))
        return false;
    __u32 kind = packet->key.protocol;
    packet->key.protocol = header[0];
    if (kind != IPPROTO_FRAGMENT) {
        packet->at += kind == IPPROTO_AH ? (header[1] + 2) * 4 : (header[1] + 1) * 8;
        return true;
    }
    if (packet->is_fragment)
        return false;
    packet->at += sizeof header;
    set_fragment(packet, be16(header + 4) << 16 | be16(header + 6), be16(header + 2) & ~7U,
                 header[3] & 1);
    return true;
}

// As in the engine, the key of a query names the end that asks.
static __always_inline Role icmp_role(Packet *packet, __u32 type, __u32 code) {
    enum { ASKS = 1 << 8 };
    bool is_ipv6 = packet->key.is_ipv6;
    if (is_ipv6 ? type < 128 : (type >= 3 && type <= 5) || type == 11 || type == 12)
        return ERROR;
    if (is_ipv6 && type >= 133 && type <= 137 && code == 0 && packet->hop_limit == 255 &&
        !packet->is_fragment)
        return DISCOVERY;
    if (is_ipv6 ? type == 128 : type == 8 || type == 13 || type == 15 || type == 17) {
        set_ports(packet, ASKS | type, type);
        return OPENING;
    }
    if (is_ipv6 ? type == 129 : type == 0 || type == 14 || type == 16 || type == 18) {
        __u32 query = type ? type - 1 : 8;
        set_ports(packet, query, ASKS | query);
        return SEQUEL;
    }
    set_ports(packet, type, type);
    return DATAGRAM;
}

__noinline int parse_transport(struct __sk_buff *frame, Packet *packet) {
    enum { SYN = 0x02, ACK = 0x10 };
    __u8 header[20];
    if (!packet)
        return OPAQUE;
    __u32 protocol = packet->key.protocol;
    if (protocol == IPPROTO_IPIP || protocol == IPPROTO_IPV6 || protocol == IPPROTO_GRE ||
        protocol == IPPROTO_MPLS)
        return OPAQUE;
    if (!has_ports(protocol) && protocol != IPPROTO_ICMP && protocol != IPPROTO_ICMPV6)
        return DATAGRAM;
    if (!load(frame, packet, header, 8))
        return OPAQUE;
    if (!has_ports(protocol)) {
        packet->at += 8;
        bool is_of_family = (protocol == IPPROTO_ICMPV6) == packet->key.is_ipv6;
        return is_of_family ? icmp_role(packet, header[0], header[1]) : OPAQUE;
    }
    set_ports(packet, be16(header), be16(header + 2));
    if (protocol != IPPROTO_TCP)
        return DATAGRAM;
    if (packet->is_quoted)
        return SEQUEL;
    if (!load(frame, packet, header, sizeof header))
        return OPAQUE;
    return (header[13] & (SYN | ACK)) == SYN ? OPENING : SEQUEL;
}

// Returns the role.
__noinline int parse_ip(struct __sk_buff *frame, Packet *packet) {
    if (!packet || !(packet->key.is_ipv6 ? parse_ipv6(frame, packet) : parse_ipv4(frame, packet)))
        return OPAQUE;
    for (int i = 0; i < MOST_EXTENSIONS && packet->at <= packet->end; i++) {
        if (packet->fragment_at)
            return LATER_FRAGMENT;
        if (!is_extension(&packet->key))
            return parse_transport(frame, packet);
        if (!skip_extension(frame, packet))
            break;
    }
    return OPAQUE;
}

// Id 0 only carries a priority.
static __always_inline void add_tag(FlowKey *key, __u32 control) {
    __u16 id = control & 0xfff;
    if (!key->vlans[0])
        key->vlans[0] = id;
    else if (!key->vlans[1])
        key->vlans[1] = id;
}

// Plain, or in its per-VLAN form.
static __always_inline bool is_spanning_tree(struct __sk_buff *frame, const Packet *packet) {
    __be64 llc;
    return load(frame, packet, &llc, sizeof llc) &&
           (bpf_be64_to_cpu(llc) >> 40 == 0x424203 || bpf_be64_to_cpu(llc) == 0xaaaa0300000c010b);
}

// `packet` is zeroed but for its side. Returns the role.
__noinline int parse_frame(struct __sk_buff *frame, Packet *packet) {
    __u8 tag[4];
    if (!packet || bpf_skb_load_bytes(frame, ETH_HLEN - sizeof tag, tag, sizeof tag) != 0)
        return OPAQUE;
    packet->at = ETH_HLEN;
    packet->end = frame->len;
    // The stack has taken the outer tag out of the bytes.
    if (frame->vlan_present)
        add_tag(&packet->key, frame->vlan_tci);
    __u32 type = be16(tag + 2);
    for (int i = 0; i < MOST_TAGS; i++) {
        if (type != ETH_P_8021Q && type != ETH_P_8021AD && type != ETH_P_QINQ1)
            break;
        if (!load(frame, packet, tag, sizeof tag))
            return OPAQUE;
        add_tag(&packet->key, be16(tag));
        packet->at += sizeof tag;
        type = be16(tag + 2);
    }
    if (type == ETH_P_ARP || type == ETH_P_SLOW || type == ETH_P_LLDP ||
        (type <= ETH_DATA_LEN && is_spanning_tree(frame, packet)))
        return LINK_CONTROL;
    packet->key.is_ipv6 = type == ETH_P_IPV6;
    return type == ETH_P_IP || type == ETH_P_IPV6 ? parse_ip(frame, packet) : OPAQUE;
}
