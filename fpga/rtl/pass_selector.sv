// A path selector: the register behind a stateless half. It takes what the half has made of a layer
// only if the half's function is on the path and the layer is not dropped. The first drop stands.
module pass_selector
  import pass_judging::*;
#(
    parameter logic [7:0] FUNCTION = pass_contract::PATH_PFW
) (
    input  logic     clk,
    input  stream_t  s_stream,
    input  passage_t judged,
    output stream_t  m_stream
);
  always_ff @(posedge clk) begin
    m_stream <= s_stream;
    if ((s_stream.passage.path & FUNCTION) != 0 && !is_dropped(s_stream.passage)) begin
      m_stream.passage <= judged;
      m_stream.passage.entry <= s_stream.passage.entry;
      if (s_stream.passage.drop_reason != 0) begin
        m_stream.passage.drop_reason <= s_stream.passage.drop_reason;
      end
    end
  end
endmodule
