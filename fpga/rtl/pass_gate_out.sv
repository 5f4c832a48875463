// Lets whole frames out. Once it is closed, it finishes the frame that the shell has been offered and
// swallows the rest, so that a RESET cuts none and no other way out waits for this one.
module pass_gate_out (
    input  logic clk,
    input  logic rst,
    input  logic is_open,
    output logic is_busy,
    input  logic s_valid,
    output logic s_ready,
    input  logic s_last,
    output logic m_valid,
    input  logic m_ready,
    output logic sent      // an event
);
  wire passes = is_open || is_busy;
  wire ends = m_valid && m_ready && s_last;
  assign m_valid = s_valid && passes;
  assign s_ready = m_ready || !passes;

  always_ff @(posedge clk) begin
    {is_busy, sent} <= rst ? '0 : {(is_busy || m_valid) && !ends, ends};
  end
endmodule
