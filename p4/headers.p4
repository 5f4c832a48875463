// The headers on the wire. Fields that no stage reads are lumped together.

const bit<16> ETHER_IPV4 = 0x0800;
const bit<16> ETHER_IPV6 = 0x86dd;

const bit<8> ICMP = 1;
const bit<8> TCP = 6;
const bit<8> UDP = 17;
const bit<8> ICMPV6 = 58;
const bit<8> SCTP = 132;

header ethernet_h {
    bit<96> addresses;
    bit<16> ether_type;
}

header vlan_h {
    bit<4> priority;
    bit<12> id;
    bit<16> ether_type;
}

header ipv4_h {
    bit<4> version;
    bit<4> words;
    bit<8> service;
    bit<16> length;
    bit<18> id_and_flags;
    bit<14> fragment;  // "more fragments", and the offset
    bit<8> hop_limit;
    bit<8> protocol;
    bit<16> checksum;
    bit<32> source;
    bit<32> destination;
}

header ipv6_h {
    bit<4> version;
    bit<28> class_and_label;
    bit<16> payload_length;
    bit<8> protocol;
    bit<8> hop_limit;
    bit<128> source;
    bit<128> destination;
}

// One option of IPv4 or TCP, or all that are left.
header option_h { varbit<320> bytes; }

// A frame with more is the host's to judge.
const int MOST_OPTIONS = 10;

header tcp_h {
    bit<16> source;
    bit<16> destination;
    bit<32> seq;
    bit<32> ack;
    bit<4> words;
    bit<7> other_flags;
    bit<1> is_ack;
    bit<1> is_push;
    bit<1> is_rst;
    bit<1> is_syn;
    bit<1> is_fin;
    bit<16> window;
    bit<32> checksum_and_urgent;
}

header udp_h {
    bit<16> source;
    bit<16> destination;
    bit<16> length;
    bit<16> checksum;
}

header vxlan_h {
    bit<32> flags;
    bit<24> vni;
    bit<8> reserved;
}

header icmp_h {
    bit<8> kind;
    bit<8> code;
    bit<48> rest;
}

// What follows a claim's answer: the flow's state, its inside end, its outside end.
header handover_h { bit<((FLOW_STATE_SIZE + 2 * FLOW_END_SIZE) * 8)> flow; }

// What a tunnel has twice.
struct layer_headers_t {
    ethernet_h ethernet;
    vlan_h[2] vlans;
    ipv4_h ipv4;
    option_h[MOST_OPTIONS] options;
    ipv6_h ipv6;
    udp_h udp;
}

// What only the innermost layer has.
struct last_headers_t {
    tcp_h tcp;
    option_h[MOST_OPTIONS] options;
    icmp_h icmp;
    ipv4_h quoted_ipv4;
    ipv6_h quoted_ipv6;
}

struct headers_t {
    metadata_h metadata;
    batch_h batch;
    verdict_h verdict;
    claim_h claim;
    handover_h handover;
    layer_headers_t outer;
    vxlan_h vxlan;
    layer_headers_t inner;
    last_headers_t last;
}
