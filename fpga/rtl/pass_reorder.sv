// The reorder stage, with its link to the host. docs/fpga-stages.md describes the ports.
//
//   frames > credits > admit -+-------------------------> egress > ports
//                             +-> order, buffer (held) ----^  ^
//                             |     ^ verdicts                | injected frames
//                             +-> link -----------------------+   <> host, judge
module pass_reorder
  import pass_contract::*;
  import pass_frames::*;
#(
    parameter int LANES = 1024,
    parameter int CELLS = 65536,       // Of 64 bytes. Each lane keeps one empty
    parameter int WINDOW = 1024,       // A lane may have 8 fewer frames than this at the host
    parameter int MOUSE = 384,         // Cells
    parameter int HOST_BEATS = 1024,   // Of the queue to the host
    parameter int TIME_BITS = 20,
    parameter logic [31:0] FIRST_SEQUENCE = '0  // Another only so that a bench soon sees it wrap
) (
    input logic clk,
    input logic rst,

    input  logic [TIME_BITS-1:0] now,         // In ticks of any length, and wraps
    input  logic [TIME_BITS-1:0] deadline,    // Below half of that range
    input  logic [          7:0] steer_mask,  // Zero keeps each flow on one of the host's queues
    output logic                 has_host,

    // Judged frames. All but the data and `s_last` is the same on each beat of a frame.
    input  logic         s_valid,
    output logic         s_ready,
    input  logic [511:0] s_data,
    input  logic         s_last,
    input  logic [ 13:0] s_length,
    input  metadata_t    s_metadata,
    input  terms_t       s_terms,

    // The inside port has bit 0, and the outside port bit 1.
    output logic [  1:0] m_port_valid,
    input  logic [  1:0] m_port_ready,
    output logic [511:0] m_port_data,
    output logic [ 63:0] m_port_keep,
    output logic         m_port_last,
    output logic [ 13:0] m_port_length,

    output logic         m_host_valid,
    input  logic         m_host_ready,
    output logic [511:0] m_host_data,
    output logic [ 63:0] m_host_keep,
    output logic         m_host_last,
    output logic [ 13:0] m_host_length,

    input  logic         s_host_valid,
    output logic         s_host_ready,
    input  logic [511:0] s_host_data,
    input  logic         s_host_last,
    input  logic [ 13:0] s_host_length,

    // The judge. The host's verdicts and claims are shown one at a time, in the order of the link.
    output logic        m_verdict_valid,
    input  logic        m_verdict_ready,
    output verdict_t    m_verdict,
    output logic        m_claim_valid,
    input  logic        m_claim_ready,
    output claim_t      m_claim,
    input  logic        s_answer_valid,
    output logic        s_answer_ready,
    input  claim_t      s_answer,
    input  flow_state_t s_answer_state,
    input  flow_end_t   s_answer_inside,
    input  flow_end_t   s_answer_outside,

    // Every frame has one `arrival_count`, and may add the next two.
    output count_t arrival_count,
    output count_t audit_count,
    output count_t departure_count,
    output logic   late_verdict,
    output logic   bad_message,
    output logic   note_lost
);
  localparam int LANE_BITS = $clog2(LANES);
  localparam int ASKING = 3;  // Cycles in pass_credits
  if (LANES < 2 || LANES > 32768) begin : g_refuse
    $error("pass_reorder: LANES must be from 2 to 32,768");
  end

  // Admission. It never stalls once it has taken a beat.
  logic swept, direct_spare, wants_gap, first_reg, asked_first, is_busy, can_hold, can_copy;
  logic leaves, held, copied, first, unadmitted, left, left_numbered, sent;
  logic [ASKING-1:0] asked_reg;
  logic [LANE_BITS-1:0] left_lane;
  beat_t asked_beat, beat;
  metadata_t asked_metadata, metadata;
  terms_t asked_terms;
  label_t label;

  assign s_ready = swept && direct_spare && !(wants_gap && first_reg);

  always_ff @(posedge clk) begin
    asked_reg <= {asked_reg[ASKING-2:0], s_valid && s_ready};
    if (s_valid && s_ready) first_reg <= s_last;
    if (rst) {first_reg, asked_reg} <= {1'b1, ASKING'(0)};
  end

  pass_delay #(.WIDTH($bits({first_reg, beat, metadata, s_terms})), .CYCLES(ASKING)) asking (
      .clk, .in({first_reg, s_data, s_last, s_length, s_metadata, s_terms}),
      .out({asked_first, asked_beat, asked_metadata, asked_terms})
  );
  pass_credits #(
      .LANES(LANES), .CELLS(CELLS), .WINDOW(WINDOW), .MOUSE(MOUSE), .HOST_BEATS(HOST_BEATS - 24)
  ) credits (
      .lane(LANE_BITS'(s_metadata.lane)), .length(s_length),
      .waits(asked_metadata.wants_verdict), .*
  );
  pass_admit admit (
      .s_valid(asked_reg[ASKING-1]), .s_first(asked_first), .s_beat(asked_beat),
      .s_metadata(asked_metadata), .s_terms(asked_terms),
      .m_leaves(leaves), .m_held(held), .m_copied(copied), .m_first(first), .m_beat(beat),
      .m_metadata(metadata), .m_label(label), .unseen(unadmitted), .count(arrival_count), .*
  );

  // Held frames. They have their cell and their number one cycle after admission.
  logic placed_reg, copied_reg, placed_first_reg, buffer_spare, expired_spare, expired;
  logic released, released_empties, released_numbered, settle_valid;
  logic settle_ready, held_valid, held_ready;
  logic [$clog2(CELLS)-1:0] placed_cell, released_cell;
  logic [LANE_BITS-1:0] released_lane;
  logic [TIME_BITS-1:0] due;
  logic [31:0] placed_sequence, expired_flow;
  beat_t placed_beat_reg;
  metadata_t placed_metadata_reg;
  label_t placed_label_reg;
  // verilator lint_off UNUSEDSIGNAL
  verdict_t verdict;
  // verilator lint_on UNUSEDSIGNAL
  settlement_t settlement, released_settlement;
  outgoing_t held_beat;

  always_ff @(posedge clk) begin
    {placed_reg, copied_reg} <= rst ? '0 : {held, copied};
    {placed_first_reg, placed_beat_reg, placed_metadata_reg, placed_label_reg} <=
        {first, beat, metadata, label};
  end

  always_comb begin
    if (verdict.lane >= 16'(LANES)) settlement = STRAY;
    else if (verdict.verdict_kind == VERDICT_KIND_DROP) settlement = DROPPED;
    else settlement = verdict.verdict_kind == VERDICT_KIND_DROP_FLOW ? CONDEMNED : PASSED;
  end

  pass_order #(
      .LANES(LANES), .CELLS(CELLS), .WINDOW(WINDOW), .TIME_BITS(TIME_BITS),
      .FIRST_SEQUENCE(FIRST_SEQUENCE)
  ) order (
      .s_valid(held), .s_lane(LANE_BITS'(metadata.lane)), .s_last(beat.last), .s_numbered(copied),
      .s_waits(copied && metadata.wants_verdict),
      .s_verdict_valid(settle_valid), .s_verdict_ready(settle_ready),
      .s_verdict_lane(LANE_BITS'(verdict.lane)), .s_verdict_sequence(verdict.sequence_number),
      .s_verdict_settlement(settlement), .late(late_verdict),
      .m_spare(buffer_spare && expired_spare), .m_valid(released), .m_lane(released_lane),
      .m_cell(released_cell), .m_empties(released_empties), .m_numbered(released_numbered),
      .m_settlement(released_settlement), .*
  );
  pass_buffer #(.LANES(LANES), .CELLS(CELLS)) buffer (
      .write(placed_reg), .write_cell(placed_cell), .write_label(placed_label_reg),
      .write_beat({placed_beat_reg, !placed_metadata_reg.from_outside}),
      .s_spare(buffer_spare), .s_valid(released), .s_lane(released_lane), .s_cell(released_cell),
      .s_empties(released_empties), .s_numbered(released_numbered),
      .s_settlement(released_settlement),
      .m_valid(held_valid), .m_ready(held_ready), .m_beat(held_beat),
      .unseen(expired), .unseen_flow(expired_flow), .count(departure_count), .*
  );

  // The ways out.
  logic injected_valid, injected_ready;
  outgoing_t injected;

  pass_egress egress (
      .s_direct_valid(leaves), .s_direct_spare(direct_spare),
      .s_direct({beat, !metadata.from_outside}),
      .s_held_valid(held_valid), .s_held_ready(held_ready), .s_held(held_beat),
      .s_injected_valid(injected_valid), .s_injected_ready(injected_ready), .s_injected(injected),
      .m_valid(m_port_valid), .m_ready(m_port_ready),
      .m_beat({m_port_data, m_port_last, m_port_length}), .*
  );
  pass_link #(.HOST_BEATS(HOST_BEATS), .TIME_BITS(TIME_BITS), .LATENCY(ASKING + 2)) link (
      .s_valid(copied_reg), .s_first(placed_first_reg), .s_beat(placed_beat_reg),
      .s_metadata(placed_metadata_reg), .s_lane(16'(LANE_BITS'(placed_metadata_reg.lane))),
      .s_sequence(placed_sequence), .unadmitted_flow(label.flow),
      .m_host({m_host_data, m_host_last, m_host_length}),
      .s_host({s_host_data, s_host_last, s_host_length}),
      .m_settle_valid(settle_valid), .m_settle_ready(settle_ready), .m_settle(verdict),
      .m_injected_valid(injected_valid), .m_injected_ready(injected_ready),
      .m_injected(injected), .*
  );

  assign m_port_keep = keep_of(m_port_last, m_port_length[5:0]);
  assign m_host_keep = keep_of(m_host_last, m_host_length[5:0]);
endmodule
