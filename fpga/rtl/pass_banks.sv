// Which bank runs, which one a frame meets, and whether the other has drained.
module pass_banks #(
    // How many layers can have started and not yet left.
    parameter int UNDER_WAY = 128
) (
    input  logic        clk,
    input  logic        rst,
    // Only while it is drained.
    input  logic        flips,
    input  logic [15:0] s_epoch,
    input  logic        s_denies_link_control,
    output logic        bank,
    output logic [15:0] epoch,
    output logic        is_drained,
    // A layer starts, and what it meets.
    input  logic        starts,
    input  logic        is_last,
    output logic        its_bank,
    output logic [15:0] its_epoch,
    output logic        its_denies_link_control,
    // A layer leaves.
    input  logic        leaves,
    input  logic        leaving_bank
);
  localparam int BITS = $clog2(UNDER_WAY + 1);

  logic in_frame_reg, denies_link_control_reg;
  logic [17:0] frame_reg;
  logic [1:0][BITS-1:0] under_way_reg;

  assign {its_bank, its_epoch, its_denies_link_control} =
      in_frame_reg ? frame_reg : {bank, epoch, denies_link_control_reg};

  always_ff @(posedge clk) begin
    if (flips) {bank, epoch, denies_link_control_reg} <= {!bank, s_epoch, s_denies_link_control};
    if (starts) in_frame_reg <= !is_last;
    frame_reg <= {its_bank, its_epoch, its_denies_link_control};
    for (int i = 0; i < 2; i++) begin
      case ({starts && its_bank == 1'(i), leaves && leaving_bank == 1'(i)})
        2'b10: under_way_reg[i] <= under_way_reg[i] + 1'b1;
        2'b01: under_way_reg[i] <= under_way_reg[i] - 1'b1;
        default: ;
      endcase
    end
    // A frame may pause for so long that its first layers have all left.
    is_drained <= !flips && under_way_reg[!bank] == 0 && its_bank == bank;
    if (rst) {bank, epoch, denies_link_control_reg, in_frame_reg, under_way_reg, is_drained} <= '0;
  end
endmodule
