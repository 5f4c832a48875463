// One layer, from Ethernet to the start of its payload, in HEADERS_LATENCY cycles.
module pass_headers
  import pass_parsing::*;
(
    input  logic          clk,
    input  tunnel_ports_t tunnel_ports,
    input  parcel_t       s_parcel,
    output parcel_t       m_parcel
);
  parcel_t at_network, at_transport, at_payload;

  pass_ethernet ethernet (.clk, .s_parcel, .m_parcel(at_network));
  pass_ip ip (.clk, .s_parcel(at_network), .m_parcel(at_transport));
  pass_transport transport (.clk, .s_parcel(at_transport), .m_parcel(at_payload));
  pass_payload payload (.clk, .tunnel_ports, .s_parcel(at_payload), .m_parcel);
endmodule
