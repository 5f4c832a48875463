// A memory with one write port and one read port, in the form that synthesis tools infer.
//
// `read_data` follows `read_address` by LATENCY cycles. A read sees the writes of earlier cycles,
// and not that of its own. Reset clears nothing: whoever needs that sweeps the memory.
module pass_ram #(
    parameter int WIDTH = 32,
    parameter int DEPTH = 1024,
    // The cycles after the first become the memory's output and cascade registers.
    parameter int LATENCY = 2,
    // "distributed", "block" or "ultra". Only synthesis reads it.
    // verilator lint_off UNUSEDPARAM
    parameter STYLE = "block"
    // verilator lint_on UNUSEDPARAM
) (
    input  logic                     clk,
    input  logic                     write,
    input  logic [$clog2(DEPTH)-1:0] write_address,
    input  logic [        WIDTH-1:0] write_data,
    input  logic [$clog2(DEPTH)-1:0] read_address,
    output logic [        WIDTH-1:0] read_data
);
  if (DEPTH < 2 || LATENCY < 1) begin : g_refuse
    $error("pass_ram: DEPTH must be at least 2, and LATENCY at least 1");
  end

  (* ram_style = STYLE *) logic [WIDTH-1:0] words[DEPTH];
  logic [WIDTH-1:0] word_reg;

  always_ff @(posedge clk) begin
    if (write) words[write_address] <= write_data;
    word_reg <= words[read_address];
  end

  pass_delay #(.WIDTH(WIDTH), .CYCLES(LATENCY - 1)) delay (.clk, .in(word_reg), .out(read_data));
endmodule
