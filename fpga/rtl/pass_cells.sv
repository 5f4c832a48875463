// The free cells. The first TAKEN are in use from the start. One that is given back can be taken
// two cycles later, and credits see to it that none is taken while there is none.
module pass_cells #(
    parameter int CELLS = 65536,
    parameter int TAKEN = 1024
) (
    input  logic                     clk,
    input  logic                     rst,
    input  logic                     take,
    output logic [$clog2(CELLS)-1:0] taken,
    input  logic                     give,
    input  logic [$clog2(CELLS)-1:0] given
);
  localparam int BITS = $clog2(CELLS);

  // Cells that have never been used are counted off, so the list needs no filling.
  logic all_used_reg;
  logic [BITS-1:0] unused_reg, returned;

  // verilator lint_off PINCONNECTEMPTY
  pass_fifo #(.WIDTH(BITS), .DEPTH(CELLS), .STYLE("block")) list (
      .clk, .rst,
      .s_valid(give), .s_ready(), .s_spare(), .s_data(given),
      .m_valid(), .m_ready(take && all_used_reg), .m_data(returned)
  );
  // verilator lint_on PINCONNECTEMPTY

  assign taken = all_used_reg ? returned : unused_reg;

  always_ff @(posedge clk) begin
    if (take && !all_used_reg) {all_used_reg, unused_reg} <= {1'b0, unused_reg} + 1'b1;
    if (rst) {all_used_reg, unused_reg} <= (BITS + 1)'(TAKEN);
  end
endmodule
