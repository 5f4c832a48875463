// Gives its input back CYCLES cycles later. It has no reset.
module pass_delay #(
    parameter int WIDTH  = 1,
    parameter int CYCLES = 1
) (
    // verilator lint_off UNUSEDSIGNAL
    input  logic             clk,
    // verilator lint_on UNUSEDSIGNAL
    input  logic [WIDTH-1:0] in,
    output logic [WIDTH-1:0] out
);
  if (CYCLES < 0) begin : g_refuse
    $error("pass_delay: CYCLES must not be negative");
  end else if (CYCLES == 0) begin : g_wire
    assign out = in;
  end else begin : g_registers
    logic [CYCLES-1:0][WIDTH-1:0] line_reg;
    always_ff @(posedge clk) begin
      line_reg[0] <= in;
      for (int i = 1; i < CYCLES; i++) line_reg[i] <= line_reg[i-1];
    end
    assign out = line_reg[CYCLES-1];
  end
endmodule
