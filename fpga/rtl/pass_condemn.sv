// Remembers, until a lane is empty, the last WAYS flows that DROP_FLOW has condemned in it.
// `lane` comes one cycle before its beat, and `is_condemned` one cycle after.
module pass_condemn #(
    parameter int LANES = 1024,
    parameter int WAYS  = 4
) (
    input  logic                     clk,
    input  logic                     rst,
    input  logic [$clog2(LANES)-1:0] lane,
    input  logic                     valid,
    input  logic [             31:0] flow,
    input  logic                     condemns,
    input  logic                     empties,
    output logic                     is_condemned
);
  logic [$clog2(LANES)-1:0] lane_reg;
  logic [WAYS-1:0][32:0] names;  // Each under a bit that says that it is one
  logic [WAYS-1:0] are_same;

  always_comb for (int i = 0; i < WAYS; i++) are_same[i] = names[i] == {1'b1, flow};

  // verilator lint_off PINCONNECTEMPTY
  pass_lane_table #(.WIDTH($bits(names)), .DEPTH(LANES)) flows (
      .clk, .rst, .swept(),
      .write(valid && (empties || condemns && are_same == 0)), .write_address(lane_reg),
      .write_data(empties ? '0 : $bits(names)'({names, 1'b1, flow})),
      .read_address(lane), .read_data(names)
  );
  // verilator lint_on PINCONNECTEMPTY

  always_ff @(posedge clk) {lane_reg, is_condemned} <= {lane, are_same != 0};
endmodule
