// A pulse in every CYCLES. It lies outside the plugin, so that a simulation can keep real time.
module pass_metronome #(
    parameter int CYCLES = 250_000
) (
    input  logic clk,
    input  logic rst,
    output logic pulse
);
  logic [$clog2(CYCLES)-1:0] count_reg;

  always_ff @(posedge clk) begin
    pulse <= !rst && count_reg == $clog2(CYCLES)'(CYCLES - 2);
    count_reg <= rst || pulse ? '0 : count_reg + 1'b1;
  end
endmodule
