// A queue of DEPTH words and one more in its output register. It moves a word a cycle, and one
// takes two cycles to pass. Every output is a register.
//
// A pipeline that cannot stall starts a word only while `s_spare` is high, and ignores `s_ready`.
module pass_fifo #(
    parameter int WIDTH = 32,
    parameter int DEPTH = 32,
    // `s_spare` promises room for this many words, that of the current cycle among them.
    parameter int SPARE = 1,
    // "distributed", "block" or "ultra". Only synthesis reads it.
    // verilator lint_off UNUSEDPARAM
    parameter STYLE = "distributed"
    // verilator lint_on UNUSEDPARAM
) (
    input  logic             clk,
    input  logic             rst,
    input  logic             s_valid,
    output logic             s_ready,
    output logic             s_spare,
    input  logic [WIDTH-1:0] s_data,
    output logic             m_valid,
    input  logic             m_ready,
    output logic [WIDTH-1:0] m_data
);
  localparam int BITS = $clog2(DEPTH);
  if (DEPTH < 2 || DEPTH != 2 ** BITS || SPARE < 1 || SPARE > DEPTH) begin : g_refuse
    $error("pass_fifo: DEPTH must be a power of two from 2, and SPARE from 1 to DEPTH");
  end

  (* ram_style = STYLE *) logic [WIDTH-1:0] words[DEPTH];
  logic [BITS-1:0] write_reg, read_reg;
  logic [BITS:0] count_reg;
  logic stocked_reg;

  wire push = s_valid && s_ready;
  wire pop = stocked_reg && (m_ready || !m_valid);

  always_ff @(posedge clk) begin
    if (push) words[write_reg] <= s_data;
    if (pop) m_data <= words[read_reg];
  end

  // The flags come from the old count, so that a handshake passes through no adder.
  always_ff @(posedge clk) begin
    if (push) write_reg <= write_reg + 1'b1;
    if (pop) read_reg <= read_reg + 1'b1;
    if (push && !pop) begin
      count_reg <= count_reg + 1'b1;
      stocked_reg <= 1;
      if (count_reg == (BITS + 1)'(DEPTH - 1)) s_ready <= 0;
      if (count_reg == (BITS + 1)'(DEPTH - SPARE)) s_spare <= 0;
    end else if (pop && !push) begin
      count_reg <= count_reg - 1'b1;
      stocked_reg <= count_reg != 1;
      s_ready <= 1;
      if (count_reg == (BITS + 1)'(DEPTH - SPARE + 1)) s_spare <= 1;
    end
    if (m_ready || !m_valid) m_valid <= stocked_reg;
    if (rst) begin
      {write_reg, read_reg, count_reg, stocked_reg, m_valid} <= '0;
      {s_ready, s_spare} <= '1;
    end
  end
endmodule
