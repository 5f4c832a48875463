// StrideBV: each stride of the key reads a word with a bit for each pattern that accepts it, and a
// pattern matches if it has its bit in all of them. `m_hits` follows the key by STRIDES_LATENCY cycles.
module pass_strides
  import pass_matching::*;
#(
    parameter int BITS = 128,
    parameter int STRIDE = LONG_STRIDE,
    parameter int PATTERNS = GROUP,
    localparam int STRIDES = (BITS + STRIDE - 1) / STRIDE
) (
    input  logic                              clk,
    input  logic                              write,
    // verilator lint_off UNUSEDSIGNAL
    input  step_t                             step,
    // verilator lint_on UNUSEDSIGNAL
    input  logic  [STRIDES-1:0][PATTERNS-1:0] words,
    input  logic                              s_bank,
    input  logic  [   BITS-1:0]               s_key,
    output logic  [PATTERNS-1:0]              m_hits
);
  // Block RAM needs its output register.
  localparam int READ = STRIDE == LONG_STRIDE ? 2 : 1;

  wire [STRIDES*STRIDE-1:0] key = (STRIDES * STRIDE)'(s_key);
  logic [PATTERNS-1:0] accepted[STRIDES];
  for (genvar i = 0; i < STRIDES; i++) begin : g_stride
    pass_ram #(
        .WIDTH(PATTERNS),
        .DEPTH(2 * 2 ** STRIDE),
        .LATENCY(READ),
        .STYLE(STRIDE == LONG_STRIDE ? "block" : "distributed")
    ) vectors (
        .clk,
        .write,
        .write_address({step.bank, step.value[STRIDE-1:0]}),
        .write_data(words[i]),
        .read_address({s_bank, key[i*STRIDE+:STRIDE]}),
        .read_data(accepted[i])
    );
  end

  logic [PATTERNS-1:0] hits;
  always_comb begin
    hits = '1;
    for (int i = 0; i < STRIDES; i++) hits &= accepted[i];
  end
  pass_delay #(.WIDTH(PATTERNS), .CYCLES(STRIDES_LATENCY - READ)) delay (.clk, .in(hits), .out(m_hits));
endmodule
