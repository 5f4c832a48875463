// Counts beats and numbered frames by lane, and wraps. `beats` and `frames` follow `lane` by one
// cycle, and show what was added before the cycle of the question.
module pass_tally #(
    parameter int LANES = 1024,
    parameter int BEAT_BITS = 16,
    parameter int FRAME_BITS = 11
) (
    input  logic                     clk,
    input  logic                     rst,
    input  logic                     add,
    input  logic [$clog2(LANES)-1:0] add_lane,
    input  logic                     add_frame,
    input  logic [$clog2(LANES)-1:0] lane,
    output logic [    BEAT_BITS-1:0] beats,
    output logic [   FRAME_BITS-1:0] frames
);
  logic add_reg, frame_reg;
  logic [$clog2(LANES)-1:0] lane_reg;
  logic [BEAT_BITS-1:0] old_beats;
  logic [FRAME_BITS-1:0] old_frames;

  always_ff @(posedge clk) {add_reg, lane_reg, frame_reg} <= {add && !rst, add_lane, add_frame};

  wire [BEAT_BITS+FRAME_BITS-1:0] sums = {old_beats + 1'b1, old_frames + FRAME_BITS'(frame_reg)};

  // Two copies, for two readers. pass_order's sweep outlasts theirs.
  // verilator lint_off PINCONNECTEMPTY
  pass_lane_table #(.WIDTH($bits(sums)), .DEPTH(LANES)) counted (
      .clk, .rst, .swept(), .write(add_reg), .write_address(lane_reg), .write_data(sums),
      .read_address(add_lane), .read_data({old_beats, old_frames})
  );
  pass_lane_table #(.WIDTH($bits(sums)), .DEPTH(LANES)) shown (
      .clk, .rst, .swept(), .write(add_reg), .write_address(lane_reg), .write_data(sums),
      .read_address(lane), .read_data({beats, frames})
  );
  // verilator lint_on PINCONNECTEMPTY
endmodule
