// SFW: objects to what fits no state of its connection. It has no path selector: state is kept also
// for a chain without it, for the day that the chain gets it.
module pass_sfw
  import pass_contract::*;
  import pass_judging::*;
(
    input  role_t       role,
    input  segment_t    segment,
    input  logic        from_outside,
    input  logic        in_grace,
    // verilator lint_off UNUSEDSIGNAL
    input  entry_t      entry,
    // verilator lint_on UNUSEDSIGNAL
    input  logic        may_change,
    input  connection_t s_connection,
    output connection_t m_connection,  // unchanged if it objects
    output logic        objects
);
  // verilator lint_off UNUSEDSIGNAL
  connection_t it, followed;
  // verilator lint_on UNUSEDSIGNAL
  assign it = s_connection;
  wire is_lenient = !entry.strict || in_grace;

  // What is no segment is not sound, and so changes nothing here.
  logic segment_fits;
  pass_tcp tcp (.*, .m_connection(followed), .fits(segment_fits));

  wire fits =
      role == ROLE_SEGMENT ? segment_fits : role != ROLE_ERROR && (role != ROLE_REPLY || it.asked);
  assign objects = !fits && !is_lenient;

  always_comb begin
    m_connection = followed;
    if (may_change && !objects) begin
      if (!fits && (entry.loose || in_grace) && it.tcp_state <= TCP_STATE_SYN_SENT) begin
        m_connection.resumed = 1;
      end
      if (role == ROLE_REQUEST || role == ROLE_REPLY) m_connection.asked = 1;
      if (!segment.tcp.has_rst) begin
        if (!it.own.heard && !it.peer.heard) m_connection.first_outside = from_outside;
        if (it.own.heard && it.peer.heard && it.first_outside == from_outside) begin
          m_connection.confirmed = 1;
        end
        m_connection.own.heard = 1;
      end
    end
  end
endmodule
