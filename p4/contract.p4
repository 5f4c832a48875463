// Generated from protocol/contract.toml by `make generate`. Do not edit.
// `action` is a keyword, so that field is `its_action`.

@noWarn("unused") const int WIRE_VERSION = 1; // Of the messages between a target and its host
@noWarn("unused") const int BEAT = 64; // A frame within a message starts at a multiple of this many bytes
@noWarn("unused") const int MAX_VERDICTS = 89; // In one batch, which then fits an MTU of 1,500
@noWarn("unused") const int MAX_FID = 1048575; // The highest fid
@noWarn("unused") const int MAX_PRIORITY = 2147483647; // The highest number, which is the worst priority
@noWarn("unused") const int MAX_WEIGHT = 1000; // Of a tenant
@noWarn("unused") const int MAX_CHAIN = 8; // Functions in one chain
@noWarn("unused") const int MAX_NAME = 64; // Characters in the name of a function or a rule set
@noWarn("unused") const int FIRST_LEASE = 30; // Seconds for which a target marks a flow that it has no room for
@noWarn("unused") const int BMV2_INSIDE_PORT = 1; // The switch's port to the tenants
@noWarn("unused") const int BMV2_OUTSIDE_PORT = 2; // Its port to everybody else
@noWarn("unused") const int BMV2_FUNCTION_PORT = 3; // Its link to the engine
@noWarn("unused") const int BMV2_TRACE_PORT = 5; // Where it sends each frame behind its metadata, if asked to
@noWarn("unused") const int BMV2_LOOPS = 8; // Ports without an interface, in which held packets circle
@noWarn("unused") const int BMV2_FIRST_LOOP = 8; // The first of them
@noWarn("unused") const int BMV2_LOOP_STRIDE = 4; // From one to the next, so that one egress thread serves all
@noWarn("unused") const int BMV2_FIDS = 16384; // The fids that the switch has counters for
@noWarn("unused") const int BMV2_OUTCOMES = 32; // Counters for each of them
@noWarn("unused") const int BMV2_FLOWS = 65536; // The most that its flow table holds
@noWarn("unused") const int BMV2_WAYS = 4; // Slots that a flow may have
@noWarn("unused") const int BMV2_MARKS = 262144; // The most marks for flows that are the host's

@noWarn("unused") const bit<8> PATH_PFW = 1;
@noWarn("unused") const bit<8> PATH_SFW = 2;
@noWarn("unused") const bit<8> PATH_IDS = 4;
@noWarn("unused") const bit<8> PATH_OUTSIDE = 8;

@noWarn("unused") const bit<8> DROP_REASON_RULE = 1;
@noWarn("unused") const bit<8> DROP_REASON_FLOW = 2;
@noWarn("unused") const bit<8> DROP_REASON_DATAGRAM = 3;
@noWarn("unused") const bit<8> DROP_REASON_CONFLICT = 4;
@noWarn("unused") const bit<8> DROP_REASON_UNTRACKED = 5;
@noWarn("unused") const bit<8> DROP_REASON_MALFORMED = 6;
@noWarn("unused") const bit<8> DROP_REASON_POLICY = 7;
@noWarn("unused") const bit<8> DROP_REASON_STATE = 8;
@noWarn("unused") const bit<8> DROP_REASON_SPOOFED = 9;
@noWarn("unused") const bit<8> DROP_REASON_NO_ENTRY = 10;
@noWarn("unused") const bit<8> DROP_REASON_NOT_IP = 11;
@noWarn("unused") const bit<8> DROP_REASON_FLOWS_FULL = 12;
@noWarn("unused") const bit<8> DROP_REASON_FUNCTION = 13;
@noWarn("unused") const bit<8> DROP_REASON_FUNCTION_DOWN = 14;
@noWarn("unused") const bit<8> DROP_REASON_LIMIT = 15;
@noWarn("unused") const bit<8> DROP_REASON_DEADLINE = 16;
@noWarn("unused") const bit<8> DROP_REASON_OVERLOAD = 17;
@noWarn("unused") const bit<8> DROP_REASON_RING = 18;
@noWarn("unused") const bit<8> DROP_REASON_SEND = 19;

@noWarn("unused") const bit<2> ACTION_TO_PORT = 0;
@noWarn("unused") const bit<2> ACTION_TO_CPU = 1;
@noWarn("unused") const bit<2> ACTION_DROP = 2;

@noWarn("unused") const bit<4> TCP_STATE_NONE = 0;
@noWarn("unused") const bit<4> TCP_STATE_SYN_SENT = 1;
@noWarn("unused") const bit<4> TCP_STATE_SYN_RECEIVED = 2;
@noWarn("unused") const bit<4> TCP_STATE_ESTABLISHED = 3;
@noWarn("unused") const bit<4> TCP_STATE_HALF_CLOSED = 4;
@noWarn("unused") const bit<4> TCP_STATE_CLOSING = 5;
@noWarn("unused") const bit<4> TCP_STATE_TIME_WAIT = 6;
@noWarn("unused") const bit<4> TCP_STATE_RESET = 7;

@noWarn("unused") const bit<4> HTTP_METHOD_NONE = 0;
@noWarn("unused") const bit<4> HTTP_METHOD_GET = 1;
@noWarn("unused") const bit<4> HTTP_METHOD_HEAD = 2;
@noWarn("unused") const bit<4> HTTP_METHOD_POST = 3;
@noWarn("unused") const bit<4> HTTP_METHOD_PUT = 4;
@noWarn("unused") const bit<4> HTTP_METHOD_DELETE = 5;
@noWarn("unused") const bit<4> HTTP_METHOD_CONNECT = 6;
@noWarn("unused") const bit<4> HTTP_METHOD_OPTIONS = 7;
@noWarn("unused") const bit<4> HTTP_METHOD_TRACE = 8;
@noWarn("unused") const bit<4> HTTP_METHOD_PATCH = 9;

@noWarn("unused") const bit<8> VERDICT_KIND_PASS = 0;
@noWarn("unused") const bit<8> VERDICT_KIND_DROP = 1;
@noWarn("unused") const bit<8> VERDICT_KIND_DROP_FLOW = 2;
@noWarn("unused") const bit<8> VERDICT_KIND_BYPASS_FLOW = 3;
@noWarn("unused") const bit<8> VERDICT_KIND_EXPECT = 4;
@noWarn("unused") const bit<8> VERDICT_KIND_INJECT = 5;

@noWarn("unused") const bit<2> FATE_NONE = 0;
@noWarn("unused") const bit<2> FATE_DROPPED = 1;
@noWarn("unused") const bit<2> FATE_BYPASSED = 2;

@noWarn("unused") const bit<8> OUTCOME_TO_HOST = 0;
@noWarn("unused") const bit<8> OUTCOME_PASSED = 1;
@noWarn("unused") const bit<8> OUTCOME_DROP_POLICY = 2;
@noWarn("unused") const bit<8> OUTCOME_DROP_STATE = 3;
@noWarn("unused") const bit<8> OUTCOME_DROP_FLOW = 4;
@noWarn("unused") const bit<8> OUTCOME_DROP_SPOOFED = 5;
@noWarn("unused") const bit<8> OUTCOME_DROP_NO_ENTRY = 6;
@noWarn("unused") const bit<8> OUTCOME_DROP_NOT_IP = 7;
@noWarn("unused") const bit<8> OUTCOME_DROP_FLOWS_FULL = 8;
@noWarn("unused") const bit<8> OUTCOME_DROP_DOWN = 9;
@noWarn("unused") const bit<8> OUTCOME_DROP_OVERLOAD = 10;
@noWarn("unused") const bit<8> OUTCOME_OPEN_DOWN = 11;
@noWarn("unused") const bit<8> OUTCOME_OPEN_OVERLOAD = 12;
@noWarn("unused") const bit<8> OUTCOME_AUDITED_POLICY = 13;
@noWarn("unused") const bit<8> OUTCOME_AUDITED_STATE = 14;
@noWarn("unused") const bit<8> OUTCOME_THEN_DROP_DEADLINE = 15;
@noWarn("unused") const bit<8> OUTCOME_THEN_OPEN_DEADLINE = 16;
@noWarn("unused") const bit<8> OUTCOME_THEN_DROP_FLOW = 17;
@noWarn("unused") const bit<8> OUTCOME_THEN_DROP_OVERLOAD = 18;
@noWarn("unused") const bit<8> OUTCOME_LATE_VERDICT = 19;
@noWarn("unused") const bit<8> OUTCOME_BAD_MESSAGE = 20;

// What a target puts in front of a frame for its host.
header metadata_h {
    bit<48> link_destination;
    bit<16> link_source;
    bit<32> user;
    bit<16> ether_type;
    bit<32> ip_start;
    bit<40> reserved_144;
    bit<8> ip_protocol;
    bit<16> reserved_192;
    bit<32> flow_hash;
    bit<32> steer;
    bit<8> version;
    bit<8> message;
    bit<16> epoch;
    bit<16> lane;
    bit<32> sequence;
    bit<16> tenant;
    bit<2> its_action;
    bit<1> from_outside;
    bit<1> to_client;
    bit<20> fid;
    bit<8> path;
    bit<4> tcp_state;
    bit<4> http_method;
    bit<8> drop_reason;
    bit<1> unclassified;
    bit<1> wants_verdict;
    bit<1> audited;
    bit<1> resumed;
    bit<12> reserved_420;
    bit<16> network_at;
    bit<16> transport_at;
    bit<16> payload_at;
    bit<32> flow;
}
@noWarn("unused") const int METADATA_SIZE = 64;
@noWarn("unused") const bit<48> METADATA_LINK_DESTINATION = 0x25041535300;
@noWarn("unused") const bit<16> METADATA_LINK_SOURCE = 0x200;
@noWarn("unused") const bit<16> METADATA_ETHER_TYPE = 0x800;
@noWarn("unused") const bit<32> METADATA_IP_START = 0x45000032;
@noWarn("unused") const bit<8> METADATA_IP_PROTOCOL = 0xfd;
@noWarn("unused") const bit<8> METADATA_VERSION = 0x1;
@noWarn("unused") const bit<8> METADATA_MESSAGE = 0x1;

// What the host puts in front of its verdicts.
header batch_h {
    bit<48> link_destination;
    bit<48> link_source;
    bit<16> ether_type;
    bit<8> version;
    bit<8> message;
    bit<8> count;
    bit<8> reserved_136;
    bit<16> frame_length;
    bit<224> reserved_160;
}
@noWarn("unused") const int BATCH_SIZE = 48;
@noWarn("unused") const bit<48> BATCH_LINK_DESTINATION = 0x25041535301;
@noWarn("unused") const bit<48> BATCH_LINK_SOURCE = 0x25041535300;
@noWarn("unused") const bit<16> BATCH_ETHER_TYPE = 0x88b5;
@noWarn("unused") const bit<8> BATCH_VERSION = 0x1;
@noWarn("unused") const bit<8> BATCH_MESSAGE = 0x2;

// What the host says of one packet.
header verdict_h {
    bit<8> verdict_kind;
    bit<8> drop_reason;
    bit<16> lane;
    bit<32> sequence;
    bit<32> flow;
    bit<16> server_port;
    bit<8> protocol;
    bit<1> server_listens;
    bit<1> to_outside;
    bit<6> reserved_122;
}
@noWarn("unused") const int VERDICT_SIZE = 16;

// The host's claim to a flow, and the target's answer.
header claim_h {
    bit<48> link_destination;
    bit<48> link_source;
    bit<16> ether_type;
    bit<8> version;
    bit<8> message;
    bit<16> tag;
    bit<16> lease;
    bit<1> answered;
    bit<1> has_flow;
    bit<3> reserved_162;
    bit<1> pinhole;
    bit<1> tunnelled;
    bit<1> ipv6;
    bit<8> protocol;
    bit<12> outer_vlan;
    bit<12> inner_vlan;
    bit<24> vni;
    bit<16> inside_port;
    bit<16> outside_port;
    bit<64> inside_high;
    bit<64> inside_low;
    bit<64> outside_high;
    bit<64> outside_low;
}
@noWarn("unused") const int CLAIM_SIZE = 64;
@noWarn("unused") const bit<48> CLAIM_LINK_DESTINATION = 0x25041535302;
@noWarn("unused") const bit<48> CLAIM_LINK_SOURCE = 0x25041535300;
@noWarn("unused") const bit<16> CLAIM_ETHER_TYPE = 0x88b5;
@noWarn("unused") const bit<8> CLAIM_VERSION = 0x1;
@noWarn("unused") const bit<8> CLAIM_MESSAGE = 0x3;

// What a target remembers of a flow or a pinhole.
#define FLOW_STATE_FIELDS(FIELD) \
    FIELD(generation, 32) \
    FIELD(incarnation, 32) \
    FIELD(lifetime, 32) \
    FIELD(tenant, 16) \
    FIELD(tcp_state, 4) \
    FIELD(fate, 2) \
    FIELD(client_outside, 1) \
    FIELD(guessed, 1) \
    FIELD(audited, 1) \
    FIELD(resumed, 1) \
    FIELD(asked, 1) \
    FIELD(first_outside, 1) \
    FIELD(confirmed, 1) \
    FIELD(picked_up, 1) \
    FIELD(reset_by_outside, 1) \
    FIELD(has_parent, 1) \
    FIELD(parent_inside_port, 16) \
    FIELD(parent_outside_port, 16) \
    FIELD(parent_protocol, 8) \
    FIELD(parent_client_outside, 1) \
    FIELD(has_rival, 1) \
    FIELD(rival_outside, 1) \
    FIELD(rival_has_scale, 1) \
    FIELD(rival_scale, 4) \
    FIELD(rival_isn, 32) \
    FIELD(rival_next, 32) \
    FIELD(reserved_240, 16)
@noWarn("unused") const int FLOW_STATE_SIZE = 32;

// What a target remembers of one end of a flow.
#define FLOW_END_FIELDS(FIELD) \
    FIELD(isn, 32) \
    FIELD(next, 32) \
    FIELD(acked, 32) \
    FIELD(limit, 32) \
    FIELD(widest, 32) \
    FIELD(fin, 32) \
    FIELD(heard, 1) \
    FIELD(sent_syn, 1) \
    FIELD(opened, 1) \
    FIELD(syn_acked, 1) \
    FIELD(sent_fin, 1) \
    FIELD(fin_acked, 1) \
    FIELD(has_scale, 1) \
    FIELD(reserved_199, 5) \
    FIELD(scale, 4) \
    FIELD(reserved_208, 48)
@noWarn("unused") const int FLOW_END_SIZE = 32;
