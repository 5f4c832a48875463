// The card's time, and the grace period.
module pass_clock
  import pass_registers::*;
(
    input  logic            clk,
    input  logic            rst,
    input  logic            clears,       // starts another grace period
    input  logic            millisecond,
    input  logic            judges,       // a frame by an epoch's tables
    // verilator lint_off UNUSEDSIGNAL
    input  settings_block_t settings,
    // verilator lint_on UNUSEDSIGNAL
    output logic [31:0]     uptime,
    output logic [31:0]     now,
    output logic            in_grace
);
  logic has_started_reg, is_over_reg;
  logic [31:0] start_reg, elapsed_reg;

  always_ff @(posedge clk) begin
    if (millisecond) uptime <= uptime + 1'b1;
    now <= settings.stops_clock ? settings.clock : uptime;
    if (rst) uptime <= 0;

    if (judges) has_started_reg <= 1;
    if (!has_started_reg) start_reg <= now;
    elapsed_reg <= has_started_reg ? now - start_reg : '0;
    // It stays over, also when the clock has gone round.
    if (has_started_reg && !in_grace) is_over_reg <= 1;
    in_grace <= !is_over_reg && elapsed_reg < settings.grace;
    if (clears) {has_started_reg, is_over_reg} <= '0;
  end
endmodule
