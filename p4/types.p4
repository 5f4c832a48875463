// What the stages pass to each other.

typedef bit<48> time_t;  // milliseconds
typedef bit<32> index_t;

// v1model gives `instance_type` no names.
const bit<32> INSTANCE_NEW = 0;
const bit<32> INSTANCE_INGRESS_CLONE = 1;
const bit<32> INSTANCE_RECIRCULATED = 4;

// Metadata starts as zero, so a layer is UNJUDGED until the parser has reached its end.
enum bit<2> Content { UNJUDGED = 0, IP = 1, LINK_CONTROL = 2, NOT_IP = 3 }
enum bit<3> Role { DATAGRAM = 0, SEGMENT = 1, REQUEST = 2, REPLY = 3, ERROR = 4, DISCOVERY = 5 }

// One IP layer, as the parser finds it. Offsets count from the start of the frame.
struct layer_t {
    Content content;
    bit<12> outer_vlan;
    bit<12> inner_vlan;
    bit<24> vni;
    bit<1> ipv6;
    bit<8> protocol;
    bit<8> hop_limit;
    bit<128> source;
    bit<128> destination;
    bit<16> source_port;
    bit<16> destination_port;
    bit<32> network_at;
    bit<32> transport_at;
    bit<32> payload_at;
    bit<32> end;
}

// What the parser finds beyond the innermost layer's headers.
struct peek_t {
    bit<64> payload;  // its start, followed by zeros if it is shorter
    bit<1> has_scale;
    bit<4> scale;
    bool checks_header;   // the checksum decides, and covers no payload
    bool checks_payload;  // it decides, and covers the rest of the frame
    bit<288> pseudo_header;
    bit<16> zero;
}

// The fields of a claim, in its order. Both directions of a flow have the same key.
#define KEY_FIELDS(FIELD)                                                                          \
    FIELD(pinhole, 1) FIELD(tunnelled, 1) FIELD(ipv6, 1) FIELD(protocol, 8)                        \
    FIELD(outer_vlan, 12) FIELD(inner_vlan, 12) FIELD(vni, 24)                                     \
    FIELD(inside_port, 16) FIELD(outside_port, 16) FIELD(inside, 128) FIELD(outside, 128)

RECORD(key, Key, KEY_FIELDS)
RECORD(flow, Flow, FLOW_STATE_FIELDS)
PACKER(flow, Flow, FLOW_STATE_FIELDS)
RECORD(end, End, FLOW_END_FIELDS)
PACKER(end, End, FLOW_END_FIELDS)

// A flow as one of its packets sees it.
struct connection_t {
    flow_t flow;
    end_t own;
    end_t peer;
}

// The tables' settings and the time, read once for each packet.
struct device_t {
    bit<64> epoch;
    bit<1> bank;
    bit<1> denies_link_control;
    bit<1> denies_other_frames;
    bit<1> passes_unjudged;
    bit<448> hash_key;
    index_t bucket_mask;
    index_t mark_mask;
    bit<1> verifies_checksums;
    bit<1> trace;
    time_t deadline;
    time_t grace;
    time_t tcp_new;
    time_t tcp_established;
    time_t tcp_closed;
    time_t other_new;
    time_t other_established;
    time_t now;  // of flows. Deadlines go by `meta_t.time`
    bool has_host;
}

struct entry_t {
    bool exists;
    bit<20> fid;
    bit<32> priority;
    bit<8> path;
    bit<1> denies;
    bit<1> strict;
    bit<1> loose;
    bit<1> is_inline;
    bit<1> fails_open;
    bit<1> audit;
}

// Whether its packets go on when the host fails them.
bool passes_unseen(in entry_t entry) {
    return entry.fails_open == 1 || entry.audit == 1;
}

// A change to the flow table. It waits until the whole frame is known to pass.
struct write_t {
    bool is_due;
    index_t slot;
    key_bits key;
    flow_bits flow;
    end_bits inside;
    end_bits outside;
    time_t expires;
    bool uses_pinhole;
    index_t pinhole;
}

// What the header halves make of a frame.
struct ruling_t {
    bool unclassified;
    bit<16> tenant;
    bit<32> generation;
    entry_t entry;
    bit<8> path;
    bit<8> drop_reason;
    bool audited;
    bit<1> to_client;
    bit<4> tcp_state;
    bit<4> http_method;
    bit<1> resumed;
    bit<1> outer_unseen;  // its tunnel has a payload half, and there is no host
    bit<32> flow_hash;
    bit<16> lane;
    index_t slot;
    bit<32> incarnation;  // zero if it has no flow
}

// Where a packet and its copies go.
struct route_t {
    bool leaves;
    bit<1> to_outside;
    bool circles;
    bool to_host;
    bool to_trace;
}

// The fields of KEPT survive when a packet is resubmitted, cloned or recirculated.
const bit<8> KEPT = 1;

struct meta_t {
    layer_t outer;
    layer_t inner;
    peek_t peek;

    // A packet that comes round again has lost its port and its timestamp.
    @field_list(KEPT) bit<9> port;
    @field_list(KEPT) time_t time;
    // Of a batch: which verdict this pass is for, and the frame that the last one brings.
    @field_list(KEPT) bit<8> verdict_index;
    @field_list(KEPT) bit<16> frame_length;
    // Of a held packet. Loops count from 1.
    @field_list(KEPT) bit<32> serial;
    @field_list(KEPT) bit<4> loop;
    // Of a tunnel's outer layer, for the pass of its inner one.
    @field_list(KEPT) bit<64> outer_epoch;
    @field_list(KEPT) bit<16> outer_tenant;
    @field_list(KEPT) bit<32> outer_generation;
    @field_list(KEPT) bit<1> outer_unseen;
    // That layer's, or a pinhole on its way to the host.
    @field_list(KEPT) write_t write;
}

bool has_ports(in bit<8> protocol) {
    return protocol == TCP || protocol == UDP || protocol == SCTP;
}
