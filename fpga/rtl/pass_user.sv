// The template for a header half of your own. It sees the layers whose entry has an outside
// function.
//
// From `s_stream`, within one cycle, it may set `user`, which the host gets in the metadata; give a
// `drop_reason`; or clear PATH_OUTSIDE where no payload half has anything to do. It sees each layer
// once for each choice of client, and a tunnel's outer layer twice, so it must keep no state.
//
// This one only hands over the first four bytes of a TCP payload.
module pass_user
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
    if (s_stream.layer.role == ROLE_SEGMENT) judged.user = s_stream.layer.payload[63:32];
  end

  pass_selector #(.FUNCTION(PATH_OUTSIDE)) selector (.*);
endmodule
