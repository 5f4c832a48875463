// The host is down from reset until its first batch, and whenever it has sent none for one
// deadline.
module pass_watchdog #(
    parameter int TIME_BITS = 20
) (
    input  logic                 clk,
    input  logic                 rst,
    input  logic [TIME_BITS-1:0] now,
    input  logic [TIME_BITS-1:0] deadline,
    input  logic                 heard,
    output logic [TIME_BITS-1:0] due,      // One deadline from now
    output logic                 has_host
);
  logic [TIME_BITS-1:0] until_reg;

  always_ff @(posedge clk) begin
    due <= now + deadline;
    if (heard) {has_host, until_reg} <= {1'b1, due};
    else if ($signed(TIME_BITS'(now - until_reg)) >= 0) has_host <= 0;
    if (rst) has_host <= 0;
  end
endmodule
