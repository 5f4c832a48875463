// Whether a segment fits its connection, by the table in protocol/target.md, and what it then is.
//
// It lies in the one-cycle loop. So no comparison waits for a sum: each is of two numbers that are
// stored, or that follow from the segment alone.
module pass_fit
  import pass_contract::*;
  import pass_judging::*;
(
    // verilator lint_off UNUSEDSIGNAL
    input  segment_t    segment,
    input  connection_t it,
    // verilator lint_on UNUSEDSIGNAL
    input  logic        from_outside,
    output logic        fits,
    output logic        starts,        // a SYN, with which its end's numbers start
    output logic        repeats,       // that SYN again, during the handshake
    output logic        advances,      // an ACK that moves the numbers
    output logic        resets         // an exact reset
);
  // On the circle of sequence numbers.
  function automatic logic is_within(logic [31:0] number, logic [31:0] first, logic [31:0] last);
    return (number < first) ^ (last < number) ^ (last < first) ^ 1'b1;
  endfunction

  wire [31:0] seq = segment.tcp.seq, ack = segment.tcp.ack;
  wire [3:0] state = it.tcp_state;

  wire acks_syn = segment.tcp.has_ack && is_within(ack, it.peer.first, it.peer.next);
  wire acks_data = is_within(ack, it.peer.floor, it.peer.next);
  // Only the segment's start has to lie below the limit, and only the number beyond it above the
  // floor.
  wire is_in_window = is_within(it.own.floor, seq, segment.beyond) ||
      (is_ahead(it.own.next - it.own.limit) ? is_within(seq, it.own.floor, it.own.next)
                                            : is_within(seq, it.own.floor, it.own.limit));
  wire is_repeat = it.own.sent_syn && is_equal(it.own.first, segment.first);

  wire is_heard = segment.is_sound && (state != TCP_STATE_NONE || segment.is_bare_syn);
  wire is_silenced = state == TCP_STATE_RESET && it.reset_by_outside == from_outside;
  wire is_reset = is_heard && segment.tcp.has_rst;
  wire is_syn = is_heard && !is_silenced && segment.tcp.has_syn;
  wire is_ack = is_heard && !is_silenced && !segment.tcp.has_syn && !segment.tcp.has_rst;

  // A reset ends the connection only where its receiver must accept it (RFC 5961).
  wire refuses = !it.picked_up && !it.own.sent_syn;
  wire reset_fits = refuses ? acks_syn : it.picked_up || !it.peer.sent_syn || is_in_window;
  wire is_exact = refuses ? acks_syn
      : it.own.syn_acked && is_equal(seq, it.own.acked) ||
          !it.picked_up && is_equal(seq, it.own.next);
  assign resets = is_reset && is_exact && state != TCP_STATE_RESET;

  // A server that uses SYN cookies may answer each SYN with another number.
  wire is_shaking = state <= TCP_STATE_SYN_RECEIVED;
  wire syn_counts =
      is_syn && !it.picked_up && (!segment.tcp.has_ack || it.peer.sent_syn && acks_syn);
  assign starts = syn_counts && is_shaking && !is_repeat && !it.own.opened;
  assign repeats = syn_counts && is_shaking && is_repeat;
  wire syn_fits = is_syn && it.picked_up || syn_counts && is_repeat || starts;

  // A server that still has an older connection says so, and the client then resets that.
  wire objects = is_ack && state == TCP_STATE_SYN_SENT && !it.own.sent_syn && segment.is_empty;
  assign advances = is_ack && state != TCP_STATE_SYN_SENT && (it.picked_up ||
      it.own.sent_syn && it.peer.sent_syn && is_in_window &&
          (it.peer.syn_acked ? acks_data : acks_syn));

  assign fits = is_reset && reset_fits || syn_fits || objects || advances;
endmodule
