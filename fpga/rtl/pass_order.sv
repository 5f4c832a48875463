// The ordering core. It sees no data: it names the cell for each beat that comes, and gives the
// cells back in the order of their lane, each frame's in a row, once the frame is settled.
//
// A lane is a list of cells that ends in an empty one, which its next beat will fill. So this
// module alone writes tails and links, and pass_release alone writes heads. It relies on credits:
// no beat comes while no cell is free, and no lane has more than WINDOW numbered frames.
module pass_order
  import pass_frames::*;
#(
    parameter int LANES = 1024,
    parameter int CELLS = 65536,
    parameter int WINDOW = 1024,
    parameter int NUDGES = 512,
    parameter int TIME_BITS = 20,
    parameter int SEQUENCE_BITS = 32,
    parameter logic [SEQUENCE_BITS-1:0] FIRST_SEQUENCE = '0,
    localparam int LANE_BITS = $clog2(LANES),
    localparam int CELL_BITS = $clog2(CELLS)
) (
    input  logic                 clk,
    input  logic                 rst,
    output logic                 swept,
    input  logic [TIME_BITS-1:0] now,
    input  logic [TIME_BITS-1:0] due,      // Of a frame that comes now
    input  logic                 has_host,

    // Beats, frame after frame. `placed_cell` and `placed_sequence` follow each by one cycle.
    input  logic                     s_valid,
    input  logic [    LANE_BITS-1:0] s_lane,
    input  logic                     s_last,
    input  logic                     s_numbered,      // The host gets it
    input  logic                     s_waits,         // And owes a verdict
    output logic [    CELL_BITS-1:0] placed_cell,
    output logic [SEQUENCE_BITS-1:0] placed_sequence,

    input  logic                     s_verdict_valid,
    output logic                     s_verdict_ready,
    input  logic [    LANE_BITS-1:0] s_verdict_lane,
    input  logic [SEQUENCE_BITS-1:0] s_verdict_sequence,
    input  settlement_t              s_verdict_settlement,
    output logic                     late,

    // Cells, each in the cycle after one with `m_spare`. The last two describe a frame at its
    // first.
    input  logic                 m_spare,
    output logic                 m_valid,
    output logic [LANE_BITS-1:0] m_lane,
    output logic [CELL_BITS-1:0] m_cell,
    output logic                 m_empties,    // Nothing was behind it when its lane began to move
    output logic                 m_numbered,
    output settlement_t          m_settlement
);
  localparam int WINDOW_BITS = $clog2(WINDOW);
  localparam int END_BITS = SEQUENCE_BITS + CELL_BITS;
  localparam logic [END_BITS-1:0] FIRST_END = {FIRST_SEQUENCE, CELL_BITS'(0)};
  if (WINDOW < 2 || WINDOW != 2 ** WINDOW_BITS || WINDOW_BITS + 1 >= SEQUENCE_BITS) begin : g_refuse
    $error("pass_order: WINDOW must be a power of two, from 2 to a quarter of all numbers");
  end else if (CELLS <= LANES) begin : g_refuse_cells
    $error("pass_order: CELLS must be above LANES");
  end

  logic valid_reg, first_reg, last_reg, numbered_reg, waits_reg;
  logic [2:0] are_swept;
  logic [LANE_BITS-1:0] lane_reg, tail_lane, visit_lane;
  logic [CELL_BITS-1:0] new_cell, tail_cell, link_cell, link_next;
  logic [SEQUENCE_BITS-1:0] tail_sequence, hole_sequence, visit_sequence;
  logic [TIME_BITS-1:0] link_due, hole_due_reg;
  logic link_numbered, link_waits, hole, visits_ready, visit_valid, visit_ready;
  settlement_t visit_settlement;

  assign s_verdict_ready = swept && visits_ready;

  always_ff @(posedge clk) begin
    {valid_reg, lane_reg, last_reg, numbered_reg, waits_reg} <=
        {s_valid, s_lane, s_last, s_numbered, s_waits};
    if (valid_reg) first_reg <= last_reg;
    hole_due_reg <= link_due;
    swept <= &are_swept;
    if (rst) {valid_reg, first_reg, swept} <= 3'b010;
  end

  pass_cells #(.CELLS(CELLS), .TAKEN(LANES)) cells (
      .clk, .rst, .take(valid_reg), .taken(new_cell), .give(m_valid), .given(m_cell)
  );

  wire [END_BITS-1:0] new_tail =
      {last_reg && numbered_reg ? placed_sequence + 1'b1 : placed_sequence, new_cell};
  pass_lane_table #(.WIDTH(END_BITS), .DEPTH(LANES), .CLEAR(FIRST_END), .NUMBERED(1)) tails (
      .clk, .rst, .swept(are_swept[0]),
      .write(valid_reg), .write_address(lane_reg), .write_data(new_tail),
      .read_address(s_lane), .read_data({placed_sequence, placed_cell})
  );

  // pass_release sees only whole frames.
  pass_lane_table #(
      .WIDTH(END_BITS), .DEPTH(LANES), .CLEAR(FIRST_END), .NUMBERED(1), .LATE_ADDRESS(1)
  ) whole_tails (
      .clk, .rst, .swept(are_swept[1]),
      .write(valid_reg && last_reg), .write_address(lane_reg), .write_data(new_tail),
      .read_address(tail_lane), .read_data({tail_sequence, tail_cell})
  );

  pass_ram #(.WIDTH(CELL_BITS + TIME_BITS + 2), .DEPTH(CELLS), .LATENCY(1)) links (
      .clk, .write(valid_reg), .write_address(placed_cell),
      .write_data({new_cell, due, first_reg && numbered_reg, first_reg && waits_reg}),
      .read_address(link_cell), .read_data({link_next, link_due, link_numbered, link_waits})
  );

  pass_visits #(
      .LANE_BITS(LANE_BITS), .SEQUENCE_BITS(SEQUENCE_BITS), .TIME_BITS(TIME_BITS), .NUDGES(NUDGES)
  ) visits (
      .clk, .rst(rst || !swept), .now, .has_host,
      .s_valid(s_verdict_valid), .s_ready(visits_ready), .s_lane(s_verdict_lane),
      .s_sequence(s_verdict_sequence), .s_settlement(s_verdict_settlement),
      .nudge(valid_reg && last_reg && !waits_reg), .nudge_lane(lane_reg),
      .hole, .hole_lane(m_lane), .hole_sequence, .hole_due(hole_due_reg),
      .m_valid(visit_valid), .m_ready(visit_ready), .m_lane(visit_lane),
      .m_sequence(visit_sequence), .m_settlement(visit_settlement)
  );

  pass_release #(
      .LANE_BITS(LANE_BITS), .CELL_BITS(CELL_BITS), .WINDOW_BITS(WINDOW_BITS),
      .SEQUENCE_BITS(SEQUENCE_BITS), .FIRST_SEQUENCE(FIRST_SEQUENCE)
  ) releaser (
      .swept(are_swept[2]), .s_valid(visit_valid), .s_ready(visit_ready), .s_lane(visit_lane),
      .s_sequence(visit_sequence), .s_settlement(visit_settlement), .*
  );
endmodule
