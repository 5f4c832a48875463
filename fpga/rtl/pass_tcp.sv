// The TCP state machine of protocol/target.md. A packet that passes here may still be lost, or be
// dropped by the host, so state only ever widens what is acceptable.
//
// Every number that a segment could leave is worked out beside the question whether it fits.
module pass_tcp
  import pass_contract::*;
  import pass_judging::*;
(
    // verilator lint_off UNUSEDSIGNAL
    input  segment_t    segment,
    // verilator lint_on UNUSEDSIGNAL
    input  logic        from_outside,
    input  logic        may_change,
    input  logic        is_lenient,    // what does not fit passes, and makes the flow picked up
    input  connection_t s_connection,
    output connection_t m_connection,
    output logic        fits
);
  // verilator lint_off UNUSEDSIGNAL
  // It follows from what the two ends have sent and acknowledged.
  function automatic logic [3:0] state_of(logic is_open, end_t own, end_t peer);
    if (!is_open) begin
      return own.sent_syn && peer.sent_syn ? TCP_STATE_SYN_RECEIVED : TCP_STATE_SYN_SENT;
    end
    if (!own.sent_fin && !peer.sent_fin) return TCP_STATE_ESTABLISHED;
    if (!own.sent_fin || !peer.sent_fin) return TCP_STATE_HALF_CLOSED;
    return own.fin_acked && peer.fin_acked ? TCP_STATE_TIME_WAIT : TCP_STATE_CLOSING;
  endfunction
  // verilator lint_on UNUSEDSIGNAL

  connection_t it;
  assign it = s_connection;
  logic starts, repeats, advances, resets;
  pass_fit fit (.segment, .it, .from_outside, .fits, .starts, .repeats, .advances, .resets);

  wire [31:0] ack = segment.tcp.ack;
  wire [29:0] window = 30'(segment.tcp.window) << it.own.shift;
  wire is_wider = window > it.peer.widest;
  wire sends_more = is_ahead(segment.after - it.own.next);
  wire acks_more = is_ahead(ack - it.peer.acked);
  // One adder for three operands, not two in series.
  wire [31:0] addend = 32'(window), subtrahend = ~it.peer.limit;
  wire [30:0] carries = 31'(ack & addend | ack & subtrahend | addend & subtrahend);
  wire allows_more = is_ahead((ack ^ addend ^ subtrahend) + {carries, 1'b1});
  // Masks, since synthesis would move a multiplexer in front of one shared adder. The floor of a
  // flow that is picked up is never read.
  wire widens = is_wider && !segment.tcp.has_syn;
  wire [31:0] floor = {32{widens && acks_more}} & (ack - addend) |
      {32{widens && !acks_more}} & (it.peer.acked - addend) |
      {32{!widens && acks_more}} & (ack - 32'(it.peer.widest)) |
      {32{!widens && !acks_more}} & it.peer.floor;

  // The handshake was missed, and with it the window scales, so numbers are no longer checked.
  wire picks_up = may_change && !fits && is_lenient && segment.is_sound && !segment.tcp.has_rst;
  wire moves = may_change && advances || picks_up;
  wire shakes = may_change && (starts || repeats);
  wire answers = shakes && segment.tcp.has_ack;
  wire opens = repeats && it.own.syn_acked && (it.peer.syn_acked || segment.tcp.has_ack);

  // The flags that a segment leaves if it moves the numbers, and if it is part of the handshake.
  end_t moved_own, moved_peer, shaken_own;
  always_comb begin
    {moved_own, moved_peer, shaken_own} = {it.own, it.peer, it.own};
    moved_own.sent_fin |= segment.tcp.has_fin;
    moved_peer.fin_acked |= it.peer.sent_fin && is_equal(it.peer.fin, ack);
    shaken_own.sent_syn = 1;
  end

  always_comb begin
    m_connection = it;
    if (moves || answers) begin
      m_connection.peer.syn_acked = 1;
      m_connection.peer.floor = floor;
      if (acks_more || picks_up || it.picked_up) m_connection.peer.acked = ack;
    end
    if ((moves || shakes) && sends_more) m_connection.own.next = segment.after;
    if (moves) begin
      m_connection.own.sent_fin = moved_own.sent_fin;
      m_connection.peer.fin_acked = moved_peer.fin_acked;
      if (segment.tcp.has_fin) m_connection.own.fin = segment.after;
      if (allows_more) m_connection.peer.limit = ack + addend;
      if (is_wider) m_connection.peer.widest = window;
    end
    if (may_change && starts) begin
      m_connection.own = '0;
      m_connection.own.heard = it.own.heard;
      {m_connection.own.sent_syn, m_connection.own.opened} = {1'b1, segment.is_bare_syn};
      {m_connection.own.first, m_connection.own.acked} = {segment.first, segment.tcp.seq};
      m_connection.own.next = segment.after;
      {m_connection.own.limit, m_connection.own.floor} = {segment.first_limit, segment.first_floor};
      m_connection.own.widest = 65535;
      {m_connection.own.has_scale, m_connection.own.scale} =
          {segment.tcp.has_scale, segment.tcp.scale};
      {m_connection.own.shift, m_connection.peer.shift} =
          segment.tcp.has_scale && it.peer.has_scale ? {segment.tcp.scale, it.peer.scale} : 0;
    end

    if (picks_up) begin
      m_connection.picked_up = 1;
      m_connection.tcp_state = state_of(1, moved_own, moved_peer);
    end else if (moves && it.tcp_state != TCP_STATE_RESET) begin
      m_connection.tcp_state = state_of(it.picked_up || it.own.syn_acked, moved_own, moved_peer);
    end else if (shakes) begin
      m_connection.tcp_state = state_of(opens, shaken_own, it.peer);
    end else if (may_change && resets) begin
      m_connection.tcp_state = TCP_STATE_RESET;
      m_connection.reset_by_outside = from_outside;
    end
  end
endmodule
