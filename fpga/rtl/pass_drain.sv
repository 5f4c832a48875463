// Says when the frames that were under way at `starts` have all left. They leave in order.
module pass_drain #(
    parameter int UNDER_WAY = 1024
) (
    input  logic clk,
    input  logic rst,
    input  logic enters,
    input  logic leaves,
    input  logic starts,
    output logic is_drained
);
  typedef logic [$clog2(UNDER_WAY+1)-1:0] count_t;

  logic enters_reg, leaves_reg;
  logic [2:1] starts_reg;
  count_t inside_reg, old_reg;

  always_ff @(posedge clk) begin
    {enters_reg, leaves_reg, starts_reg} <= {enters, leaves, starts_reg[1], starts};
    inside_reg <= inside_reg + count_t'(enters_reg) - count_t'(leaves_reg);
    if (starts_reg[2]) old_reg <= inside_reg - count_t'(leaves_reg);
    else if (leaves_reg && old_reg != 0) old_reg <= old_reg - 1'b1;
    is_drained <= !starts && starts_reg == 0 && old_reg == 0;
    if (rst) {enters_reg, leaves_reg, starts_reg, inside_reg, old_reg} <= '0;
  end
endmodule
