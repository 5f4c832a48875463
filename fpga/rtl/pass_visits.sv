// Chooses the lane that pass_release visits next, and keeps the deadlines.
//
// Only a verdict must not be lost. A nudge or an expiry that finds its queue full is forgotten,
// since a patrol goes round all lanes: in every idle cycle, and at least once in PATROL visits.
module pass_visits
  import pass_frames::*;
#(
    parameter int LANE_BITS = 10,
    parameter int SEQUENCE_BITS = 32,
    parameter int TIME_BITS = 20,
    parameter int NUDGES = 512,
    parameter int PATROL = 256
) (
    input logic                 clk,
    input logic                 rst,
    input logic [TIME_BITS-1:0] now,
    input logic                 has_host,

    input  logic                     s_valid,
    output logic                     s_ready,
    input  logic [    LANE_BITS-1:0] s_lane,
    input  logic [SEQUENCE_BITS-1:0] s_sequence,
    input  settlement_t              s_settlement,

    // A frame that needs no verdict has joined this lane.
    input logic                 nudge,
    input logic [LANE_BITS-1:0] nudge_lane,

    // A visit has ended at this frame, which has no verdict yet.
    input logic                     hole,
    input logic [    LANE_BITS-1:0] hole_lane,
    input logic [SEQUENCE_BITS-1:0] hole_sequence,
    input logic [    TIME_BITS-1:0] hole_due,

    output logic                     m_valid,
    input  logic                     m_ready,
    output logic [    LANE_BITS-1:0] m_lane,
    output logic [SEQUENCE_BITS-1:0] m_sequence,
    output settlement_t              m_settlement
);
  logic has_room, has_nudge, has_expiry, nudges_turn_reg;
  logic [LANE_BITS-1:0] nudged_lane, expired_lane, patrol_reg, lane;
  logic [SEQUENCE_BITS-1:0] expired_sequence;
  logic [$clog2(PATROL):0] since_patrol_reg;
  logic [2:0] settlement;

  wire is_overdue = $signed(TIME_BITS'(now - hole_due)) >= 0 || !has_host;
  wire must_patrol = since_patrol_reg[$clog2(PATROL)];
  wire expires = !must_patrol && has_expiry;
  wire is_open = !must_patrol && !has_expiry;
  wire nudges = is_open && has_nudge && (nudges_turn_reg || !s_valid);
  wire settles = is_open && s_valid && !nudges;

  assign s_ready = has_room && is_open && !(has_nudge && nudges_turn_reg);
  assign lane = expires ? expired_lane : settles ? s_lane : nudges ? nudged_lane : patrol_reg;
  assign m_settlement = settlement_t'(settlement);

  always_ff @(posedge clk) begin
    if (has_room) begin
      if (settles || nudges) nudges_turn_reg <= settles;
      if (expires || settles || nudges) begin
        since_patrol_reg <= since_patrol_reg + 1'b1;
      end else begin
        since_patrol_reg <= '0;
        patrol_reg <= patrol_reg + 1'b1;
      end
    end
    if (rst) {nudges_turn_reg, since_patrol_reg, patrol_reg} <= '0;
  end

  // verilator lint_off PINCONNECTEMPTY
  pass_fifo #(.WIDTH(LANE_BITS), .DEPTH(NUDGES), .STYLE("block")) nudged (
      .clk, .rst,
      .s_valid(nudge), .s_ready(), .s_spare(), .s_data(nudge_lane),
      .m_valid(has_nudge), .m_ready(has_room && nudges), .m_data(nudged_lane)
  );

  pass_fifo #(.WIDTH(LANE_BITS + SEQUENCE_BITS), .DEPTH(2)) expired (
      .clk, .rst,
      .s_valid(hole && is_overdue), .s_ready(), .s_spare(), .s_data({hole_lane, hole_sequence}),
      .m_valid(has_expiry), .m_ready(has_room && expires), .m_data({expired_lane, expired_sequence})
  );

  pass_fifo #(.WIDTH(LANE_BITS + SEQUENCE_BITS + 3), .DEPTH(2)) chosen (
      .clk, .rst,
      .s_valid(1'b1), .s_ready(has_room), .s_spare(),
      .s_data({
        lane,
        has_expiry ? expired_sequence : s_sequence,
        expires ? EXPIRED : settles ? s_settlement : UNSETTLED
      }),
      .m_valid, .m_ready, .m_data({m_lane, m_sequence, settlement})
  );
  // verilator lint_on PINCONNECTEMPTY
endmodule
