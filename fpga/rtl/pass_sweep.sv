// Visits each address of a memory after reset, so that its owner can clear it.
module pass_sweep #(
    parameter int DEPTH = 1024
) (
    input  logic                     clk,
    input  logic                     rst,
    output logic [$clog2(DEPTH)-1:0] address,
    output logic                     is_done
);
  // The pipeline has no reset, so the sweep goes on for as long as that takes to empty.
  localparam int DRAIN = 32;
  localparam int BITS = $clog2(DEPTH + DRAIN + 1);

  logic [BITS-1:0] count_reg;
  always_ff @(posedge clk) begin
    if (!is_done) count_reg <= count_reg + 1'b1;
    if (count_reg == BITS'(DEPTH + DRAIN - 1)) is_done <= 1;
    if (rst) {count_reg, is_done} <= 0;
  end

  assign address = count_reg[$clog2(DEPTH)-1:0];
endmodule
