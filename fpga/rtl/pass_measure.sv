// Gives each beat of a port the length of its frame so far. The shell's own `tuser_size` cannot be
// used: after a frame with a wrong FCS, it is that of an earlier frame.
//
// A frame that goes on past LONGEST bytes is ended there, with a length that shows this.
module pass_measure #(
    parameter int LONGEST = 9600
) (
    input  logic        clk,
    input  logic        rst,
    input  logic        s_valid,
    output logic        s_ready,
    // verilator lint_off UNUSEDSIGNAL
    input  logic [63:0] s_keep,
    // verilator lint_on UNUSEDSIGNAL
    input  logic        s_last,
    output logic        m_valid,
    input  logic        m_ready,
    output logic        m_last,
    output logic [15:0] m_size
);
  logic [7:0] beats_reg;
  logic is_full_reg, in_tail_reg;

  // The kept bytes come first, so exactly one is the last of them.
  wire [63:0] is_final = {s_keep[63:1], 1'b1} & ~{1'b0, s_keep[63:1]};
  logic [6:0] bytes;
  always_comb begin
    bytes = 0;
    for (int i = 0; i < 64; i++) bytes |= is_final[i] ? 7'(i + 1) : 0;
  end

  assign m_valid = s_valid && !in_tail_reg;
  assign s_ready = m_ready || in_tail_reg;
  assign m_last = s_last || is_full_reg;
  assign m_size = {2'b0, beats_reg, 6'b0} + 16'(bytes);

  always_ff @(posedge clk) begin
    if (s_valid && s_ready) begin
      beats_reg <= m_last || in_tail_reg ? '0 : beats_reg + 1'b1;
      is_full_reg <= !m_last && beats_reg == 8'((LONGEST - 1) / 64);
      in_tail_reg <= !s_last && (is_full_reg || in_tail_reg);
    end
    if (rst) {beats_reg, is_full_reg, in_tail_reg} <= '0;
  end
endmodule
