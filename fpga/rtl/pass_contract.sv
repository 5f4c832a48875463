// Generated from protocol/contract.toml by `make generate`. Do not edit.

// verilator lint_off UNUSEDPARAM
package pass_contract;
  localparam int WIRE_VERSION = 1;  // Of the messages between a target and its host
  localparam int BEAT = 64;  // A frame within a message starts at a multiple of this many bytes
  localparam int MAX_VERDICTS = 89;  // In one batch, which then fits an MTU of 1,500
  localparam int MAX_FID = 1048575;  // The highest fid
  localparam int MAX_PRIORITY = 2147483647;  // The highest number, which is the worst priority
  localparam int MAX_WEIGHT = 1000;  // Of a tenant
  localparam int MAX_CHAIN = 8;  // Functions in one chain
  localparam int MAX_NAME = 64;  // Characters in the name of a function or a rule set
  localparam int FIRST_LEASE = 30;  // Seconds for which a target marks a flow that it has no room for

  localparam logic [7:0] PATH_PFW = 8'd1;
  localparam logic [7:0] PATH_SFW = 8'd2;
  localparam logic [7:0] PATH_IDS = 8'd4;
  localparam logic [7:0] PATH_OUTSIDE = 8'd8;

  localparam logic [7:0] DROP_REASON_RULE = 8'd1;
  localparam logic [7:0] DROP_REASON_FLOW = 8'd2;
  localparam logic [7:0] DROP_REASON_DATAGRAM = 8'd3;
  localparam logic [7:0] DROP_REASON_CONFLICT = 8'd4;
  localparam logic [7:0] DROP_REASON_UNTRACKED = 8'd5;
  localparam logic [7:0] DROP_REASON_MALFORMED = 8'd6;
  localparam logic [7:0] DROP_REASON_POLICY = 8'd7;
  localparam logic [7:0] DROP_REASON_STATE = 8'd8;
  localparam logic [7:0] DROP_REASON_SPOOFED = 8'd9;
  localparam logic [7:0] DROP_REASON_NO_ENTRY = 8'd10;
  localparam logic [7:0] DROP_REASON_NOT_IP = 8'd11;
  localparam logic [7:0] DROP_REASON_FLOWS_FULL = 8'd12;
  localparam logic [7:0] DROP_REASON_FUNCTION = 8'd13;
  localparam logic [7:0] DROP_REASON_FUNCTION_DOWN = 8'd14;
  localparam logic [7:0] DROP_REASON_LIMIT = 8'd15;
  localparam logic [7:0] DROP_REASON_DEADLINE = 8'd16;
  localparam logic [7:0] DROP_REASON_OVERLOAD = 8'd17;
  localparam logic [7:0] DROP_REASON_RING = 8'd18;
  localparam logic [7:0] DROP_REASON_SEND = 8'd19;

  localparam logic [1:0] ACTION_TO_PORT = 2'd0;
  localparam logic [1:0] ACTION_TO_CPU = 2'd1;
  localparam logic [1:0] ACTION_DROP = 2'd2;

  localparam logic [3:0] TCP_STATE_NONE = 4'd0;
  localparam logic [3:0] TCP_STATE_SYN_SENT = 4'd1;
  localparam logic [3:0] TCP_STATE_SYN_RECEIVED = 4'd2;
  localparam logic [3:0] TCP_STATE_ESTABLISHED = 4'd3;
  localparam logic [3:0] TCP_STATE_HALF_CLOSED = 4'd4;
  localparam logic [3:0] TCP_STATE_CLOSING = 4'd5;
  localparam logic [3:0] TCP_STATE_TIME_WAIT = 4'd6;
  localparam logic [3:0] TCP_STATE_RESET = 4'd7;

  localparam logic [3:0] HTTP_METHOD_NONE = 4'd0;
  localparam logic [3:0] HTTP_METHOD_GET = 4'd1;
  localparam logic [3:0] HTTP_METHOD_HEAD = 4'd2;
  localparam logic [3:0] HTTP_METHOD_POST = 4'd3;
  localparam logic [3:0] HTTP_METHOD_PUT = 4'd4;
  localparam logic [3:0] HTTP_METHOD_DELETE = 4'd5;
  localparam logic [3:0] HTTP_METHOD_CONNECT = 4'd6;
  localparam logic [3:0] HTTP_METHOD_OPTIONS = 4'd7;
  localparam logic [3:0] HTTP_METHOD_TRACE = 4'd8;
  localparam logic [3:0] HTTP_METHOD_PATCH = 4'd9;

  localparam logic [7:0] VERDICT_KIND_PASS = 8'd0;
  localparam logic [7:0] VERDICT_KIND_DROP = 8'd1;
  localparam logic [7:0] VERDICT_KIND_DROP_FLOW = 8'd2;
  localparam logic [7:0] VERDICT_KIND_BYPASS_FLOW = 8'd3;
  localparam logic [7:0] VERDICT_KIND_EXPECT = 8'd4;
  localparam logic [7:0] VERDICT_KIND_INJECT = 8'd5;

  localparam logic [1:0] FATE_NONE = 2'd0;
  localparam logic [1:0] FATE_DROPPED = 2'd1;
  localparam logic [1:0] FATE_BYPASSED = 2'd2;

  localparam logic [7:0] OUTCOME_TO_HOST = 8'd0;
  localparam logic [7:0] OUTCOME_PASSED = 8'd1;
  localparam logic [7:0] OUTCOME_DROP_POLICY = 8'd2;
  localparam logic [7:0] OUTCOME_DROP_STATE = 8'd3;
  localparam logic [7:0] OUTCOME_DROP_FLOW = 8'd4;
  localparam logic [7:0] OUTCOME_DROP_SPOOFED = 8'd5;
  localparam logic [7:0] OUTCOME_DROP_NO_ENTRY = 8'd6;
  localparam logic [7:0] OUTCOME_DROP_NOT_IP = 8'd7;
  localparam logic [7:0] OUTCOME_DROP_FLOWS_FULL = 8'd8;
  localparam logic [7:0] OUTCOME_DROP_DOWN = 8'd9;
  localparam logic [7:0] OUTCOME_DROP_OVERLOAD = 8'd10;
  localparam logic [7:0] OUTCOME_OPEN_DOWN = 8'd11;
  localparam logic [7:0] OUTCOME_OPEN_OVERLOAD = 8'd12;
  localparam logic [7:0] OUTCOME_AUDITED_POLICY = 8'd13;
  localparam logic [7:0] OUTCOME_AUDITED_STATE = 8'd14;
  localparam logic [7:0] OUTCOME_THEN_DROP_DEADLINE = 8'd15;
  localparam logic [7:0] OUTCOME_THEN_OPEN_DEADLINE = 8'd16;
  localparam logic [7:0] OUTCOME_THEN_DROP_FLOW = 8'd17;
  localparam logic [7:0] OUTCOME_THEN_DROP_OVERLOAD = 8'd18;
  localparam logic [7:0] OUTCOME_LATE_VERDICT = 8'd19;
  localparam logic [7:0] OUTCOME_BAD_MESSAGE = 8'd20;

  // What a target puts in front of a frame for its host.
  typedef struct packed {
    logic [47:0] link_destination;
    logic [15:0] link_source;
    logic [31:0] user;
    logic [15:0] ether_type;
    logic [31:0] ip_start;
    logic [39:0] reserved_144;
    logic [7:0] ip_protocol;
    logic [15:0] reserved_192;
    logic [31:0] flow_hash;
    logic [31:0] steer;
    logic [7:0] version;
    logic [7:0] message;
    logic [15:0] epoch;
    logic [15:0] lane;
    logic [31:0] sequence_number;
    logic [15:0] tenant;
    logic [1:0] action;
    logic from_outside;
    logic to_client;
    logic [19:0] fid;
    logic [7:0] path;
    logic [3:0] tcp_state;
    logic [3:0] http_method;
    logic [7:0] drop_reason;
    logic unclassified;
    logic wants_verdict;
    logic audited;
    logic resumed;
    logic [11:0] reserved_420;
    logic [15:0] network_at;
    logic [15:0] transport_at;
    logic [15:0] payload_at;
    logic [31:0] flow;
  } metadata_t;
  localparam int METADATA_SIZE = 64;
  localparam logic [47:0] METADATA_LINK_DESTINATION = 48'h25041535300;
  localparam logic [15:0] METADATA_LINK_SOURCE = 16'h200;
  localparam logic [15:0] METADATA_ETHER_TYPE = 16'h800;
  localparam logic [31:0] METADATA_IP_START = 32'h45000032;
  localparam logic [7:0] METADATA_IP_PROTOCOL = 8'hfd;
  localparam logic [7:0] METADATA_VERSION = 8'h1;
  localparam logic [7:0] METADATA_MESSAGE = 8'h1;

  // What the host puts in front of its verdicts.
  typedef struct packed {
    logic [47:0] link_destination;
    logic [47:0] link_source;
    logic [15:0] ether_type;
    logic [7:0] version;
    logic [7:0] message;
    logic [7:0] count;
    logic [7:0] reserved_136;
    logic [15:0] frame_length;
    logic [223:0] reserved_160;
  } batch_t;
  localparam int BATCH_SIZE = 48;
  localparam logic [47:0] BATCH_LINK_DESTINATION = 48'h25041535301;
  localparam logic [47:0] BATCH_LINK_SOURCE = 48'h25041535300;
  localparam logic [15:0] BATCH_ETHER_TYPE = 16'h88b5;
  localparam logic [7:0] BATCH_VERSION = 8'h1;
  localparam logic [7:0] BATCH_MESSAGE = 8'h2;

  // What the host says of one packet.
  typedef struct packed {
    logic [7:0] verdict_kind;
    logic [7:0] drop_reason;
    logic [15:0] lane;
    logic [31:0] sequence_number;
    logic [31:0] flow;
    logic [15:0] server_port;
    logic [7:0] protocol;
    logic server_listens;
    logic to_outside;
    logic [5:0] reserved_122;
  } verdict_t;
  localparam int VERDICT_SIZE = 16;

  // The host's claim to a flow, and the target's answer.
  typedef struct packed {
    logic [47:0] link_destination;
    logic [47:0] link_source;
    logic [15:0] ether_type;
    logic [7:0] version;
    logic [7:0] message;
    logic [15:0] tag;
    logic [15:0] lease;
    logic answered;
    logic has_flow;
    logic [2:0] reserved_162;
    logic pinhole;
    logic tunnelled;
    logic ipv6;
    logic [7:0] protocol;
    logic [11:0] outer_vlan;
    logic [11:0] inner_vlan;
    logic [23:0] vni;
    logic [15:0] inside_port;
    logic [15:0] outside_port;
    logic [63:0] inside_high;
    logic [63:0] inside_low;
    logic [63:0] outside_high;
    logic [63:0] outside_low;
  } claim_t;
  localparam int CLAIM_SIZE = 64;
  localparam logic [47:0] CLAIM_LINK_DESTINATION = 48'h25041535302;
  localparam logic [47:0] CLAIM_LINK_SOURCE = 48'h25041535300;
  localparam logic [15:0] CLAIM_ETHER_TYPE = 16'h88b5;
  localparam logic [7:0] CLAIM_VERSION = 8'h1;
  localparam logic [7:0] CLAIM_MESSAGE = 8'h3;

  // What a target remembers of a flow or a pinhole.
  typedef struct packed {
    logic [31:0] generation;
    logic [31:0] incarnation;
    logic [31:0] lifetime;
    logic [15:0] tenant;
    logic [3:0] tcp_state;
    logic [1:0] fate;
    logic client_outside;
    logic guessed;
    logic audited;
    logic resumed;
    logic asked;
    logic first_outside;
    logic confirmed;
    logic picked_up;
    logic reset_by_outside;
    logic has_parent;
    logic [15:0] parent_inside_port;
    logic [15:0] parent_outside_port;
    logic [7:0] parent_protocol;
    logic parent_client_outside;
    logic has_rival;
    logic rival_outside;
    logic rival_has_scale;
    logic [3:0] rival_scale;
    logic [31:0] rival_isn;
    logic [31:0] rival_next;
    logic [15:0] reserved_240;
  } flow_state_t;
  localparam int FLOW_STATE_SIZE = 32;

  // What a target remembers of one end of a flow.
  typedef struct packed {
    logic [31:0] isn;
    logic [31:0] next;
    logic [31:0] acked;
    logic [31:0] limit;
    logic [31:0] widest;
    logic [31:0] fin;
    logic heard;
    logic sent_syn;
    logic opened;
    logic syn_acked;
    logic sent_fin;
    logic fin_acked;
    logic has_scale;
    logic [4:0] reserved_199;
    logic [3:0] scale;
    logic [47:0] reserved_208;
  } flow_end_t;
  localparam int FLOW_END_SIZE = 32;
endpackage
// verilator lint_on UNUSEDPARAM
