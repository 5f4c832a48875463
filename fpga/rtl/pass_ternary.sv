// Encodes patterns for pass_strides: for each stride, those that accept `value` there. It takes a cycle.
module pass_ternary
  import pass_matching::*;
#(
    parameter int BITS = 128,
    parameter int STRIDE = LONG_STRIDE,
    parameter int PATTERNS = GROUP,
    localparam int STRIDES = (BITS + STRIDE - 1) / STRIDE
) (
    input  logic                             clk,
    input  logic [   BITS-1:0]               patterns[PATTERNS],
    input  logic [   BITS-1:0]               masks   [PATTERNS],
    input  logic [ STRIDE-1:0]               value,
    output logic [STRIDES-1:0][PATTERNS-1:0] words
);
  logic [STRIDES*STRIDE-1:0] differences[PATTERNS];
  for (genvar i = 0; i < PATTERNS; i++) begin : g_pattern
    assign differences[i] = ({STRIDES{value}} ^ (STRIDES * STRIDE)'(patterns[i])) & (STRIDES * STRIDE)'(masks[i]);
  end

  always_ff @(posedge clk) begin
    for (int stride = 0; stride < STRIDES; stride++) begin
      for (int i = 0; i < PATTERNS; i++) words[stride][i] <= differences[i][stride*STRIDE+:STRIDE] == 0;
    end
  end
endmodule
