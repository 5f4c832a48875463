// PFW: allow or deny by fid, without state.
module pass_pfw
  import pass_contract::*;
  import pass_judging::*;
(
    input  logic    clk,
    input  stream_t s_stream,
    output stream_t m_stream
);
  passage_t judged;
  always_comb begin
    judged = s_stream.passage;
    judged.path &= ~PATH_PFW;
    if (judged.entry.denies) judged.drop_reason = DROP_REASON_POLICY;
  end

  pass_selector #(.FUNCTION(PATH_PFW)) selector (.*);
endmodule
