// Keeps the held beats, one in a cell. It reads those that pass_order releases, and drops the
// frames that their verdict, their deadline or an earlier DROP_FLOW says to.
module pass_buffer
  import pass_contract::*;
  import pass_frames::*;
#(
    parameter int LANES = 1024,
    parameter int CELLS = 65536,
    // Enough registers for a cascade of 16 UltraRAMs.
    parameter int READ_LATENCY = 6,
    localparam int LANE_BITS = $clog2(LANES),
    localparam int CELL_BITS = $clog2(CELLS)
) (
    input logic clk,
    input logic rst,

    input logic                 write,
    input logic [CELL_BITS-1:0] write_cell,
    input outgoing_t            write_beat,
    input label_t               write_label,

    output logic                 s_spare,
    input  logic                 s_valid,
    input  logic [LANE_BITS-1:0] s_lane,
    input  logic [CELL_BITS-1:0] s_cell,
    input  logic                 s_empties,
    input  logic                 s_numbered,
    input  settlement_t          s_settlement,

    output logic      m_valid,
    input  logic      m_ready,
    output outgoing_t m_beat,

    // A beat has been taken or dropped, so the next of its lane can no longer overtake it.
    output logic                 left,
    output logic [LANE_BITS-1:0] left_lane,
    output logic                 left_numbered,

    output logic        unseen,
    output logic [31:0] unseen_flow,
    output count_t      count
);
  if (READ_LATENCY < 2 || READ_LATENCY > 12) begin : g_refuse
    $error("pass_buffer: READ_LATENCY must be from 2 to 12");
  end

  typedef struct packed {
    logic [LANE_BITS-1:0] lane;
    logic empties;
    logic numbered;
    settlement_t settlement;
  } turn_t;

  logic [READ_LATENCY:0] valid_reg;
  outgoing_t beat, beat_reg;
  // verilator lint_off UNUSEDSIGNAL
  turn_t coming, read_reg, turn_reg;
  label_t label, label_reg;
  // verilator lint_on UNUSEDSIGNAL
  logic first_reg, dropping_reg, is_condemned, has_beat, is_dropped, is_numbered;
  logic [LANE_BITS-1:0] lane;

  pass_ram #(
      .WIDTH($bits(outgoing_t) + $bits(label_t)), .DEPTH(CELLS), .LATENCY(READ_LATENCY),
      .STYLE("ultra")
  ) cells (
      .clk, .write, .write_address(write_cell), .write_data({write_beat, write_label}),
      .read_address(s_cell), .read_data({beat, label})
  );
  pass_delay #(.WIDTH($bits(turn_t)), .CYCLES(READ_LATENCY - 1)) delay (
      .clk, .in({s_lane, s_empties, s_numbered, s_settlement}), .out(coming)
  );
  pass_condemn #(.LANES(LANES)) condemn (
      .clk, .rst, .lane(coming.lane), .valid(valid_reg[READ_LATENCY-1]), .flow(label.flow),
      .condemns(read_reg.settlement == CONDEMNED && label.can_condemn), .empties(read_reg.empties),
      .is_condemned
  );

  wire valid = valid_reg[READ_LATENCY];
  wire has_expired = turn_reg.settlement == EXPIRED;
  wire would_pass = turn_reg.settlement == PASSED || has_expired && label_reg.fails_open;
  wire drops = first_reg ? !would_pass || is_condemned : dropping_reg;

  // verilator lint_off PINCONNECTEMPTY
  pass_fifo #(
      .WIDTH($bits(outgoing_t) + LANE_BITS + 2), .DEPTH(32), .SPARE(READ_LATENCY + 3)
  ) released (
      .clk, .rst,
      .s_valid(valid), .s_ready(), .s_spare,
      .s_data({beat_reg, turn_reg.lane, turn_reg.numbered, drops}),
      .m_valid(has_beat), .m_ready(m_ready || is_dropped),
      .m_data({m_beat, lane, is_numbered, is_dropped})
  );
  // verilator lint_on PINCONNECTEMPTY

  assign m_valid = has_beat && !is_dropped;

  always_ff @(posedge clk) begin
    valid_reg <= {valid_reg[READ_LATENCY-1:0], s_valid};
    {read_reg, turn_reg, beat_reg, label_reg} <= {coming, read_reg, beat, label};
    if (valid) {first_reg, dropping_reg} <= {beat_reg.beat.last, drops};
    {left, left_lane, left_numbered} <= {has_beat && (m_ready || is_dropped), lane, is_numbered};

    unseen <= valid && has_expired && !drops && label_reg.needs_note;
    unseen_flow <= label_reg.flow;
    // The host counts what it drops itself.
    count <= '{
        valid: valid && first_reg && (has_expired || would_pass && is_condemned),
        has_entry: label_reg.has_entry,
        fid: label_reg.fid,
        outcome: !would_pass ? OUTCOME_THEN_DROP_DEADLINE
                             : is_condemned ? OUTCOME_THEN_DROP_FLOW : OUTCOME_THEN_OPEN_DEADLINE,
        bytes: beat_reg.beat.length
    };
    if (rst) begin
      {valid_reg, left, unseen, count.valid} <= '0;
      first_reg <= 1;
    end
  end
endmodule
