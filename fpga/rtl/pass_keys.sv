// Gives out a frame's layers, one a cycle, each with its ends sorted into inside and outside.
module pass_keys
  import pass_contract::*;
  import pass_judging::*;
  import pass_parsing::*;
(
    input  logic    clk,
    input  logic    rst,
    input  logic    s_valid,
    output logic    s_ready,
    input  parsed_t s_parsed,
    output logic    m_valid,
    input  logic    m_ready,
    output layer_t  m_layer
);
  logic gave_outer_reg, gave_quote_reg;

  wire is_outer = s_parsed.has_outer && !gave_outer_reg;
  wire is_quote = !is_outer && s_parsed.quote.exists && !gave_quote_reg;
  wire is_last = is_outer ? !s_parsed.has_inner : !is_quote;
  wire is_free = m_ready || !m_valid;
  assign s_ready = is_free && is_last;

  header_t it;
  layer_t layer_next;
  always_comb begin
    it = is_outer ? s_parsed.outer : s_parsed.inner;
    // The quoted packet went the other way.
    if (is_quote) begin
      it.role = ROLE_QUOTE;
      it.protocol = s_parsed.quote.protocol;
      it.source = s_parsed.quote.destination;
      it.source_port = s_parsed.quote.destination_port;
      it.destination_port = s_parsed.quote.source_port;
    end

    layer_next = '0;
    layer_next.role = it.role;
    layer_next.is_last = is_last;
    layer_next.from_outside = s_parsed.from_outside;
    if (s_parsed.is_denied) layer_next.drop_reason = DROP_REASON_NOT_IP;
    layer_next.key = {
      1'b0, it.tunnelled, it.ipv6, it.protocol, it.outer_vlan, it.inner_vlan, it.vni,
      s_parsed.from_outside ? {it.destination_port, it.source_port, it.destination, it.source}
                            : {it.source_port, it.destination_port, it.source, it.destination}
    };
    layer_next.tcp = it.tcp;
    layer_next.payload = it.payload;
    layer_next.network_at = 16'(it.network_at);
    layer_next.transport_at = 16'(it.transport_at);
    layer_next.payload_at = 16'(it.payload_at);
  end

  always_ff @(posedge clk) begin
    if (is_free) {m_valid, m_layer} <= {s_valid, layer_next};
    if (is_free && s_valid) {gave_outer_reg, gave_quote_reg} <= {!is_last, is_quote};
    if (rst) {m_valid, gave_outer_reg, gave_quote_reg} <= '0;
  end
endmodule
