// The stateless header halves, for one choice of client. They run before the flow is read, so that
// what they drop never changes it. It takes three cycles, one for each.
module pass_halves
  import pass_contract::*;
  import pass_judging::*;
#(
    parameter bit CLIENT_OUTSIDE = 0
) (
    input  logic     clk,
    input  layer_t   s_layer,
    output passage_t m_passage
);
  // verilator lint_off UNUSEDSIGNAL
  stream_t classified, filtered, hinted, finished;
  // verilator lint_on UNUSEDSIGNAL
  entry_t entry;
  assign entry = s_layer.entries[CLIENT_OUTSIDE];

  always_comb begin
    classified = {s_layer, passage_t'(0)};
    if (s_layer.role == ROLE_RULED || s_layer.role == ROLE_UNJUDGED) begin
      classified.passage.drop_reason = s_layer.drop_reason;
    end else if (s_layer.role == ROLE_DISCOVERY && (!entry.exists || entry.denies)) begin
      // No entry can deny neighbour discovery, but one that inspects still sees it.
    end else if (!entry.exists) begin
      classified.passage.drop_reason = DROP_REASON_NO_ENTRY;
    end else begin
      classified.passage.entry = entry;
      classified.passage.path = entry.path;
    end
  end

  pass_pfw pfw (.clk, .s_stream(classified), .m_stream(filtered));
  pass_hint hint (.clk, .s_stream(filtered), .m_stream(hinted));
  pass_user user (.clk, .s_stream(hinted), .m_stream(finished));
  assign m_passage = finished.passage;
endmodule
