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
    input  logic                             encodes,
    input  logic [   BITS-1:0]               patterns[PATTERNS],
    input  logic [   BITS-1:0]               masks   [PATTERNS],
    input  logic [ STRIDE-1:0]               value,
    output logic [STRIDES-1:0][PATTERNS-1:0] words
);
  // The last stride is padded with bits outside the mask.
  typedef logic [STRIDES-1:0][STRIDE-1:0] strides_t;

  function automatic logic accepts(strides_t pattern, strides_t mask, int stride);
    return ((pattern[stride] ^ value) & mask[stride]) == 0;
  endfunction

  always_ff @(posedge clk) begin
    if (encodes) begin
      for (int stride = 0; stride < STRIDES; stride++) begin
        for (int i = 0; i < PATTERNS; i++) begin
          words[stride][i] <= accepts(strides_t'(patterns[i]), strides_t'(masks[i]), stride);
        end
      end
    end
  end
endmodule
