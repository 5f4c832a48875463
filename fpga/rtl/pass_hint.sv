// The IDS's header half. It never drops, and stays on the path even without a payload: rules test
// flags, and reassembly needs the ACKs.
module pass_hint
  import pass_contract::*;
  import pass_judging::*;
(
    input  logic    clk,
    input  stream_t s_stream,
    output stream_t m_stream
);
  function automatic logic [3:0] method_of(logic [63:0] payload);
    if (payload[63:32] == "GET ") return HTTP_METHOD_GET;
    if (payload[63:24] == "HEAD ") return HTTP_METHOD_HEAD;
    if (payload[63:24] == "POST ") return HTTP_METHOD_POST;
    if (payload[63:32] == "PUT ") return HTTP_METHOD_PUT;
    if (payload[63:8] == "DELETE ") return HTTP_METHOD_DELETE;
    if (payload == "CONNECT ") return HTTP_METHOD_CONNECT;
    if (payload == "OPTIONS ") return HTTP_METHOD_OPTIONS;
    if (payload[63:16] == "TRACE ") return HTTP_METHOD_TRACE;
    if (payload[63:16] == "PATCH ") return HTTP_METHOD_PATCH;
    return HTTP_METHOD_NONE;
  endfunction

  passage_t judged;
  always_comb begin
    judged = s_stream.passage;
    if (s_stream.layer.role == ROLE_SEGMENT) judged.http_method = method_of(s_stream.layer.payload);
  end

  pass_selector #(.FUNCTION(PATH_IDS)) selector (.*);
endmodule
