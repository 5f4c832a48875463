// What the judge takes from the stages before it, and what its own stages pass to each other.

// verilator lint_off UNUSEDPARAM
package pass_judging;
  import pass_contract::*;

  localparam logic [7:0] TCP = 6, UDP = 17, SCTP = 132;

  // The fields of a claim, in its order. Both directions of a flow have the same key.
  typedef struct packed {
    logic pinhole, tunnelled, ipv6;
    logic [7:0] protocol;
    logic [11:0] outer_vlan, inner_vlan;
    logic [23:0] vni;
    logic [15:0] inside_port, outside_port;
    logic [127:0] inside_address, outside_address;
  } key_t;

  // What a layer is to its flow. The first four have one of their own.
  typedef enum logic [3:0] {
    ROLE_DATAGRAM,
    ROLE_SEGMENT,
    ROLE_REQUEST,
    ROLE_REPLY,
    ROLE_QUOTE,      // before an ERROR, under the key that it quotes. It decides if that is known
    ROLE_ERROR,
    ROLE_DISCOVERY,
    ROLE_RULED,      // needs no entry: it has no IP, or comes with a `drop_reason`
    ROLE_UNJUDGED    // only the host can parse it. Its key only picks its lane
  } role_t;

  typedef struct packed {
    logic [31:0] seq, ack;
    logic [15:0] window, payload_length;
    logic has_syn, has_ack, has_fin, has_rst;
    logic has_bad_checksum;  // only with SYN, FIN or RST
    logic has_scale;
    logic [3:0] scale;  // at most 14
  } tcp_t;

  // All zero if nothing matches.
  typedef struct packed {
    logic exists;
    logic [30:0] its_priority;
    logic [19:0] fid;
    logic [7:0] path;
    logic denies, strict, loose, is_inline, fails_open, audit;
  } entry_t;

  // One IP layer. A frame is a tunnel's outer layer if it has one, then a QUOTE if it has one, then
  // its innermost layer.
  typedef struct packed {
    role_t role;
    logic is_last;
    logic from_outside;
    logic [7:0] drop_reason;  // only with RULED
    key_t key;
    logic [15:0] tenant;
    logic [31:0] generation;
    entry_t [1:0] entries;  // if the client is the inside end (0), or the outside end (1)
    tcp_t tcp;  // zero unless it is a SEGMENT
    logic [63:0] payload;  // its start, followed by zeros if it is shorter
    logic [15:0] epoch, network_at, transport_at, payload_at;
  } layer_t;

  // What the header halves have made of a layer so far, under one entry.
  typedef struct packed {
    entry_t entry;
    logic [7:0] path, drop_reason;
    logic [3:0] http_method;
    logic [31:0] user;
  } passage_t;

  // What goes into a stateless half, and comes out a cycle later.
  typedef struct packed {
    layer_t layer;
    passage_t passage;
  } stream_t;

  // Milliseconds: the device's clock, below a count of its wraps that lasts for 557 years.
  typedef logic [43:0] time_t;
  // Marks count in steps of 1,024 ms, so that a lease in seconds needs no multiplier.
  typedef logic [33:0] mark_t;

  // Which timeout a flow has.
  typedef enum logic [2:0] {
    OTHER_NEW,
    OTHER_ESTABLISHED,
    TCP_NEW,
    TCP_ESTABLISHED,
    TCP_CLOSED
  } standing_t;
  localparam int STANDINGS = 5;
  typedef logic [STANDINGS-1:0][31:0] timeouts_t;

  // A flow's name in metadata and verdicts.
  typedef struct packed {
    logic exists;
    logic [14:0] incarnation;
    logic [15:0] slot;
  } name_t;

  // One turn at the flow table. A COMMIT repeats a tunnel's outer layer, this time to write its
  // flow.
  typedef enum logic [2:0] {
    TURN_NONE,
    TURN_LAYER,
    TURN_COMMIT,
    TURN_CLAIM,
    TURN_VERDICT
  } turn_kind_t;

  // A claim's key travels in the place of a layer's.
  typedef struct packed {
    logic [15:0] tag, lease;
    logic [7:0] verdict_kind;
    name_t flow;
  } request_t;

  typedef struct packed {
    turn_kind_t kind;
    logic starts_frame;
    time_t now;
    logic has_host, in_grace;
    layer_t layer;
    request_t request;
    // From the hash.
    logic [31:0] flow_hash;
    logic [15:0] pinhole_hash;
    // From the directory. What a fresh slot holds is of another key.
    logic has_slot, is_fresh;
    logic [15:0] slot;
  } turn_t;

  // One end of a connection, as in `flow_end_t`. `first` is `isn + 1`, `floor` is `acked - widest`,
  // and `shift` is the scale if both ends have offered one.
  typedef struct packed {
    logic [31:0] first, next, acked, limit, floor, fin;
    logic [29:0] widest;
    logic heard, sent_syn, opened, syn_acked, sent_fin, fin_acked, has_scale;
    logic [3:0] scale, shift;
  } end_t;

  // A flow as one of its packets sees it. The rest is as in `flow_state_t`.
  typedef struct packed {
    end_t own, peer;
    logic [3:0] tcp_state;
    logic [1:0] fate;
    logic client_outside, guessed, audited, resumed, asked;
    logic first_outside, confirmed, picked_up, reset_by_outside;
  } connection_t;

  // A slot of the flow table. A claimed one keeps its content for a claim that is sent again.
  typedef struct packed {
    logic is_kept, is_claimed, is_tcp, own_is_outside;
    logic [14:0] incarnation;
    logic [15:0] tag, tenant;
    logic [31:0] generation;
    time_t seen;
    connection_t connection;
  } record_t;

  // A TCP header, with all that follows from it alone.
  typedef struct packed {
    tcp_t tcp;
    logic is_sound, is_bare_syn, is_empty;
    logic [31:0] after, beyond;  // the number after it, and the one after that
    logic [31:0] first, first_limit, first_floor;  // of its sender, if it is a SYN
  } segment_t;

  // A passage through the stateless halves, for one choice of client.
  typedef struct packed {
    passage_t passage;
    logic goes_on;  // it has an entry, and is not dropped
    logic is_better;  // than the other choice
  } choice_t;

  // What all halves make of a layer.
  typedef struct packed {
    passage_t passage;
    logic is_dropped, to_client, resumed;
    logic is_wanted;  // by the host, unless SFW objects
    logic [3:0] tcp_state;
  } finding_t;

  // A turn, with everything that can be worked out without its flow.
  typedef struct packed {
    turn_t turn;
    segment_t segment;
    choice_t [1:0] choices;
    // If it belongs to no known flow: the new one, what it then meets, and whether that is to be
    // kept.
    connection_t begun;
    finding_t begun_finding;
    logic would_begin, needs_state, may_use_pinhole;
    time_t [STANDINGS-1:0] alive_since;
    mark_t marks_until;
  } job_t;

  // What a turn has found, and has left in its slot.
  typedef struct packed {
    turn_t turn;
    record_t record;
    finding_t finding;
    logic decides, belongs, unclassified, has_flow, is_renewed, is_yielded;
  } result_t;

  function automatic logic has_ports(logic [7:0] protocol);
    return protocol == TCP || protocol == UDP || protocol == SCTP;
  endfunction

  function automatic logic is_tracked(role_t role);
    return role <= ROLE_REPLY;
  endfunction

  // verilator lint_off UNUSEDSIGNAL
  // `==` in one level: three pairs of bits fill a LUT, and a short carry chain joins those.
  function automatic logic is_equal(logic [31:0] one, logic [31:0] other);
    logic [32:0] differs = {1'b0, one ^ other};
    logic [11:0] agrees = 0;
    for (int at = 0; at < 11; at++) agrees[at] = differs[3*at+:3] == 0;
    agrees += 1;
    return agrees[11];
  endfunction

  // Of the difference between two sequence numbers.
  function automatic logic is_ahead(logic [31:0] lead);
    return !lead[31];
  endfunction

  function automatic logic is_dropped(passage_t it);
    return it.drop_reason != 0 && !it.entry.audit;
  endfunction

  function automatic standing_t standing_of(record_t it);
    logic [3:0] state = it.connection.tcp_state;
    logic is_answered = it.connection.own.heard && it.connection.peer.heard;
    if (!it.is_tcp) return is_answered ? OTHER_ESTABLISHED : OTHER_NEW;
    if (state == TCP_STATE_TIME_WAIT || state == TCP_STATE_RESET) return TCP_CLOSED;
    if (state == TCP_STATE_SYN_SENT || state == TCP_STATE_SYN_RECEIVED) return TCP_NEW;
    return is_answered ? TCP_ESTABLISHED : TCP_NEW;
  endfunction
  // verilator lint_on UNUSEDSIGNAL

  // The key of the pinhole that a flow with this client would come through.
  function automatic key_t pinhole_of(key_t opening, logic client_outside);
    key_t key = opening;
    key.pinhole = 1;
    if (client_outside) key.outside_port = 0;
    else key.inside_port = 0;
    return key;
  endfunction
endpackage
// verilator lint_on UNUSEDPARAM
