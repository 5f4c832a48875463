// What follows the transport header, in two cycles: the payload's start, the packet that an ICMP
// error quotes, and whether a datagram has a tunnel's port.
module pass_payload
  import pass_judging::*;
  import pass_parsing::*;
(
    input  logic          clk,
    input  tunnel_ports_t tunnel_ports,
    input  parcel_t       s_parcel,
    output parcel_t       m_parcel
);
  parcel_t picked, read_next;
  logic [351:0] bytes;
  tunnel_ports_t ports_reg;

  pass_pick #(.BYTES(44)) pick (
      .clk, .s_parcel, .at(s_parcel.draft.header.payload_at), .m_parcel(picked), .m_bytes(bytes));

  // verilator lint_off UNUSEDSIGNAL
  ipv4_t v4;
  ipv6_t v6;
  header_t header;
  exchange_t exchange;
  // verilator lint_on UNUSEDSIGNAL
  assign v4 = bytes[351-:160];
  assign v6 = bytes[351-:320];
  assign header = picked.draft.header;

  wire [13:0] length = picked.draft.payload_length;
  wire [7:0] protocol = header.ipv6 ? v6.protocol : v4.protocol;
  wire [31:0] ports = header.ipv6 ? bytes[31:0] : bytes[191:160];
  wire is_sound = header.ipv6 ? v6.version == 6 && length >= 44
      : v4.version == 4 && v4.words == 5 && v4.fragment == 0 && v4.length >= 20 && length >= 24;
  wire is_to_sender =
      header.ipv6 ? v6.source == header.destination : v4.source == header.destination[31:0];
  assign exchange = exchange_of(header.ipv6, ports[31:24]);

  quote_t quote;
  always_comb begin
    quote = '0;
    quote.exists = picked.draft.must_quote && is_to_sender;
    quote.protocol = protocol;
    quote.destination = header.ipv6 ? v6.destination : 128'(v4.destination);
    if (has_ports(protocol)) {quote.source_port, quote.destination_port} = ports;
    if (is_icmp(header.ipv6, protocol)) begin
      {quote.source_port, quote.destination_port} =
          {exchange.source_port, exchange.destination_port};
    end
  end

  logic [TUNNEL_PORTS-1:0] fits, is_vxlan;
  for (genvar i = 0; i < TUNNEL_PORTS; i++) begin : g_port
    assign is_vxlan[i] = ports_reg[i].is_vxlan;
    assign fits[i] = ports_reg[i].exists && (ports_reg[i].number == header.destination_port ||
                     ports_reg[i].either_end && ports_reg[i].number == header.source_port);
  end

  wire is_readable = is_sound && !is_extension(header.ipv6, protocol);
  wire is_ip = picked.draft.content == CONTENT_IP;
  wire [63:0] is_payload =
      length[13:3] != 0 ? '1 : ~(64'hffff_ffff_ffff_ffff >> {length[2:0], 3'b0});
  always_comb begin
    read_next = picked;
    read_next.draft.header.payload = bytes[351-:64] & is_payload;
    if (header.role == ROLE_SEGMENT) read_next.draft.header.tcp.payload_length = 16'(length);
    read_next.draft.has_tunnel_port = is_ip && header.protocol == UDP && fits != 0;
    read_next.draft.has_vxlan_port = is_ip && header.protocol == UDP && (fits & is_vxlan) != 0;
    read_next.draft.quote = quote;
    if (is_ip && picked.draft.must_quote && !is_readable) begin
      read_next.draft.content = CONTENT_UNJUDGED;
    end
  end

  always_ff @(posedge clk) begin
    // All beats of a frame must agree on where its inner layer starts.
    if (s_parcel.slice.index == 0) ports_reg <= tunnel_ports;
    m_parcel <= read_next;
  end
endmodule
