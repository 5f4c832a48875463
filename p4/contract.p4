// Generated from protocol/contract.toml by `make generate`. Do not edit.
// `action` is a keyword, so that field is `its_action`.

const int WIRE_VERSION = 1; // Of the messages between a target and its host
const int BEAT = 64; // A frame within a message starts at a multiple of this many bytes
const int MAX_VERDICTS = 89; // In one batch, which then fits an MTU of 1,500
const int MAX_FID = 1048575; // The highest fid
const int MAX_PRIORITY = 2147483647; // The highest number, which is the worst priority
const int MAX_WEIGHT = 1000; // Of a tenant
const int MAX_CHAIN = 8; // Functions in one chain
const int MAX_NAME = 64; // Characters in the name of a function or a rule set
const int FIRST_LEASE = 30; // Seconds for which a target marks a flow that it has no room for
const int BMV2_INSIDE_PORT = 1; // The switch's port to the tenants
const int BMV2_OUTSIDE_PORT = 2; // Its port to everybody else
const int BMV2_FUNCTION_PORT = 3; // Its link to the engine
const int BMV2_TRACE_PORT = 5; // Where it sends each frame behind its metadata, if asked to
const int BMV2_LOOPS = 8; // Ports without an interface, in which held packets circle
const int BMV2_FIRST_LOOP = 8; // The first of them
const int BMV2_LOOP_STRIDE = 4; // From one to the next, so that one egress thread serves all
const int BMV2_FIDS = 16384; // The fids that the switch has counters for
const int BMV2_OUTCOMES = 32; // Counters for each of them
const int BMV2_FLOWS = 65536; // The most that its flow table holds
const int BMV2_WAYS = 4; // Flows in one bucket
const int BMV2_MARKS = 262144; // The most marks for flows that are the host's

const bit<8> PATH_PFW = 1;
const bit<8> PATH_SFW = 2;
const bit<8> PATH_IDS = 4;
const bit<8> PATH_OUTSIDE = 8;

const bit<8> DROP_REASON_RULE = 1;
const bit<8> DROP_REASON_FLOW = 2;
const bit<8> DROP_REASON_DATAGRAM = 3;
const bit<8> DROP_REASON_CONFLICT = 4;
const bit<8> DROP_REASON_UNTRACKED = 5;
const bit<8> DROP_REASON_MALFORMED = 6;
const bit<8> DROP_REASON_POLICY = 7;
const bit<8> DROP_REASON_STATE = 8;
const bit<8> DROP_REASON_SPOOFED = 9;
const bit<8> DROP_REASON_NO_ENTRY = 10;
const bit<8> DROP_REASON_NOT_IP = 11;
const bit<8> DROP_REASON_FLOWS_FULL = 12;
const bit<8> DROP_REASON_FUNCTION = 13;
const bit<8> DROP_REASON_FUNCTION_DOWN = 14;
const bit<8> DROP_REASON_LIMIT = 15;
const bit<8> DROP_REASON_DEADLINE = 16;
const bit<8> DROP_REASON_OVERLOAD = 17;
const bit<8> DROP_REASON_RING = 18;
const bit<8> DROP_REASON_SEND = 19;

const bit<2> ACTION_TO_PORT = 0;
const bit<2> ACTION_TO_CPU = 1;
const bit<2> ACTION_DROP = 2;

const bit<4> TCP_STATE_NONE = 0;
const bit<4> TCP_STATE_SYN_SENT = 1;
const bit<4> TCP_STATE_SYN_RECEIVED = 2;
const bit<4> TCP_STATE_ESTABLISHED = 3;
const bit<4> TCP_STATE_HALF_CLOSED = 4;
const bit<4> TCP_STATE_CLOSING = 5;
const bit<4> TCP_STATE_TIME_WAIT = 6;
const bit<4> TCP_STATE_RESET = 7;

const bit<4> HTTP_METHOD_NONE = 0;
const bit<4> HTTP_METHOD_GET = 1;
const bit<4> HTTP_METHOD_HEAD = 2;
const bit<4> HTTP_METHOD_POST = 3;
const bit<4> HTTP_METHOD_PUT = 4;
const bit<4> HTTP_METHOD_DELETE = 5;
const bit<4> HTTP_METHOD_CONNECT = 6;
const bit<4> HTTP_METHOD_OPTIONS = 7;
const bit<4> HTTP_METHOD_TRACE = 8;
const bit<4> HTTP_METHOD_PATCH = 9;

const bit<8> VERDICT_KIND_PASS = 0;
const bit<8> VERDICT_KIND_DROP = 1;
const bit<8> VERDICT_KIND_DROP_FLOW = 2;
const bit<8> VERDICT_KIND_BYPASS_FLOW = 3;
const bit<8> VERDICT_KIND_EXPECT = 4;
const bit<8> VERDICT_KIND_INJECT = 5;

const bit<2> FATE_NONE = 0;
const bit<2> FATE_DROPPED = 1;
const bit<2> FATE_BYPASSED = 2;

const bit<8> OUTCOME_TO_HOST = 0;
const bit<8> OUTCOME_PASSED = 1;
const bit<8> OUTCOME_DROP_POLICY = 2;
const bit<8> OUTCOME_DROP_STATE = 3;
const bit<8> OUTCOME_DROP_FLOW = 4;
const bit<8> OUTCOME_DROP_SPOOFED = 5;
const bit<8> OUTCOME_DROP_NO_ENTRY = 6;
const bit<8> OUTCOME_DROP_NOT_IP = 7;
const bit<8> OUTCOME_DROP_FLOWS_FULL = 8;
const bit<8> OUTCOME_DROP_DOWN = 9;
const bit<8> OUTCOME_DROP_OVERLOAD = 10;
const bit<8> OUTCOME_OPEN_DOWN = 11;
const bit<8> OUTCOME_OPEN_OVERLOAD = 12;
const bit<8> OUTCOME_AUDITED_POLICY = 13;
const bit<8> OUTCOME_AUDITED_STATE = 14;
const bit<8> OUTCOME_THEN_DROP_DEADLINE = 15;
const bit<8> OUTCOME_THEN_OPEN_DEADLINE = 16;
const bit<8> OUTCOME_THEN_DROP_FLOW = 17;
const bit<8> OUTCOME_THEN_DROP_OVERLOAD = 18;
const bit<8> OUTCOME_LATE_VERDICT = 19;
const bit<8> OUTCOME_BAD_MESSAGE = 20;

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
const int METADATA_SIZE = 64;
const bit<48> METADATA_LINK_DESTINATION = 0x25041535300;
const bit<16> METADATA_LINK_SOURCE = 0x200;
const bit<16> METADATA_ETHER_TYPE = 0x800;
const bit<32> METADATA_IP_START = 0x45000032;
const bit<8> METADATA_IP_PROTOCOL = 0xfd;
const bit<8> METADATA_VERSION = 0x1;
const bit<8> METADATA_MESSAGE = 0x1;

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
const int BATCH_SIZE = 48;
const bit<48> BATCH_LINK_DESTINATION = 0x25041535301;
const bit<48> BATCH_LINK_SOURCE = 0x25041535300;
const bit<16> BATCH_ETHER_TYPE = 0x88b5;
const bit<8> BATCH_VERSION = 0x1;
const bit<8> BATCH_MESSAGE = 0x2;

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
const int VERDICT_SIZE = 16;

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
const int CLAIM_SIZE = 64;
const bit<48> CLAIM_LINK_DESTINATION = 0x25041535302;
const bit<48> CLAIM_LINK_SOURCE = 0x25041535300;
const bit<16> CLAIM_ETHER_TYPE = 0x88b5;
const bit<8> CLAIM_VERSION = 0x1;
const bit<8> CLAIM_MESSAGE = 0x3;

// What a target remembers of a flow or a pinhole.
header flow_state_h {
    bit<32> generation;
    bit<32> incarnation;
    bit<32> lifetime;
    bit<16> tenant;
    bit<4> tcp_state;
    bit<2> fate;
    bit<1> client_outside;
    bit<1> guessed;
    bit<1> audited;
    bit<1> resumed;
    bit<1> asked;
    bit<1> first_outside;
    bit<1> confirmed;
    bit<1> picked_up;
    bit<1> reset_by_outside;
    bit<1> has_parent;
    bit<16> parent_inside_port;
    bit<16> parent_outside_port;
    bit<8> parent_protocol;
    bit<1> parent_client_outside;
    bit<1> has_rival;
    bit<1> rival_outside;
    bit<1> rival_has_scale;
    bit<4> rival_scale;
    bit<32> rival_isn;
    bit<32> rival_next;
    bit<16> reserved_240;
}
const int FLOW_STATE_SIZE = 32;

// What a target remembers of one end of a flow.
header flow_end_h {
    bit<32> isn;
    bit<32> next;
    bit<32> acked;
    bit<32> limit;
    bit<32> widest;
    bit<32> fin;
    bit<1> heard;
    bit<1> sent_syn;
    bit<1> opened;
    bit<1> syn_acked;
    bit<1> sent_fin;
    bit<1> fin_acked;
    bit<1> has_scale;
    bit<5> reserved_199;
    bit<4> scale;
    bit<48> reserved_208;
}
const int FLOW_END_SIZE = 32;
