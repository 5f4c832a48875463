// Tells the directory until when a slot is taken, two cycles after its turn's result.
module pass_expire
  import pass_judging::*;
(
    input  logic        clk,
    input  timeouts_t   timeouts,
    // verilator lint_off UNUSEDSIGNAL
    input  result_t     s_result,
    // verilator lint_on UNUSEDSIGNAL
    output logic        holds,
    output logic [15:0] held_slot,
    output time_t       held_until
);
  // For as many milliseconds a claim that is sent again is sure to find the state that it took.
  localparam logic [31:0] CLAIMED = 1000;

  logic holds_reg;
  logic [15:0] slot_reg;
  logic [31:0] timeout_reg;
  time_t now_reg;

  always_ff @(posedge clk) begin
    holds_reg <= s_result.is_renewed || s_result.is_yielded;
    timeout_reg <= s_result.is_yielded ? CLAIMED : timeouts[standing_of(s_result.record)];
    {slot_reg, now_reg} <= {s_result.turn.slot, s_result.turn.now};
    {holds, held_slot, held_until} <= {holds_reg, slot_reg, now_reg + time_t'(timeout_reg)};
  end
endmodule
