// The TCP, UDP, SCTP or ICMP header, in three cycles. A SYN's options are set aside for
// pass_options.
module pass_transport
  import pass_judging::*;
  import pass_parsing::*;
(
    input  logic    clk,
    input  parcel_t s_parcel,
    output parcel_t m_parcel
);
  // verilator lint_off UNUSEDSIGNAL
  struct packed {
    logic [15:0] source, destination;
    logic [31:0] seq, ack;
    logic [3:0] words;
    logic [6:0] other_flags;
    logic is_ack, is_push, is_rst, is_syn, is_fin;
    logic [15:0] window, checksum, urgent;
    logic [319:0] options;
  } tcp;
  // verilator lint_on UNUSEDSIGNAL
  parcel_t picked, read_next, read_reg, checked_next;
  logic [14:0] room_reg;  // negative if the IP header is longer than its packet
  logic is_tcp_reg, is_udp_reg, is_icmp_reg, is_sound_next, is_sound_reg;
  logic [5:0] size_next, size_reg;
  length_t length_reg;

  pass_pick #(.BYTES(60)) pick (
      .clk, .s_parcel, .at(s_parcel.draft.header.transport_at), .m_parcel(picked), .m_bytes(tcp));

  wire ipv6 = picked.draft.header.ipv6;
  wire [7:0] protocol = picked.draft.header.protocol;
  wire [7:0] kind = tcp.source[15:8], code = tcp.source[7:0];
  wire [15:0] udp_length = tcp.seq[31:16];
  wire must_quote = ipv6 ? kind inside {1, 2, 3, 4} : kind inside {3, 4, 5, 11, 12};

  always_comb begin
    read_next = picked;
    size_next = 0;
    // Tunnels are the host's: IPv4, IPv6 and MPLS in IP, and GRE.
    is_sound_next = !(protocol inside {4, 41, 137, 47}) && !is_extension(ipv6, protocol);
    read_next.draft.header.role = ROLE_DATAGRAM;
    read_next.tcp_options = {is_tcp_reg && tcp.is_syn ? tcp.words - 4'd5 : 4'd0, tcp.options};
    if (has_ports(protocol)) begin
      read_next.draft.header.source_port = tcp.source;
      read_next.draft.header.destination_port = tcp.destination;
    end
    if (is_tcp_reg) begin
      size_next = {tcp.words, 2'b0};
      is_sound_next = tcp.words >= 5;
      read_next.draft.header.role = ROLE_SEGMENT;
      read_next.draft.header.tcp = '{
          seq: tcp.seq, ack: tcp.ack, window: tcp.window, has_syn: tcp.is_syn, has_ack: tcp.is_ack,
          has_fin: tcp.is_fin, has_rst: tcp.is_rst, default: '0};
    end else if (is_udp_reg) begin
      size_next = 8;
      is_sound_next = udp_length <= 16'(room_reg);
    end else if (is_icmp_reg) begin
      // Its payload starts where rules count from.
      size_next = 8;
      if (ipv6 && !(kind inside {1, 2, 3, 4, 128, 129})) size_next = 4;
      if (!ipv6 && kind inside {13, 14} && room_reg >= 20) size_next = 20;
      is_sound_next = room_reg >= 8;
      read_next.draft.must_quote = must_quote;
      {read_next.draft.header.role, read_next.draft.header.source_port,
       read_next.draft.header.destination_port} = exchange_of(ipv6, kind);
      // A receiver accepts these only from its own link.
      if (picked.draft.is_from_link && kind inside {133, 134, 135, 136, 137} && code == 0) begin
        read_next.draft.header.role = ROLE_DISCOVERY;
      end
    end else if (protocol == SCTP) begin
      size_next = 12;
    end
  end

  wire [14:0] payload_length = 15'(length_reg) - 15'(size_reg);
  always_comb begin
    checked_next = read_reg;
    checked_next.draft.header.payload_at = read_reg.draft.header.transport_at + 8'(size_reg);
    checked_next.draft.limit = 14'(read_reg.draft.header.transport_at) + length_reg;
    checked_next.draft.payload_length = payload_length[13:0];
    if (read_reg.draft.content == CONTENT_IP && (!is_sound_reg || payload_length[14])) begin
      checked_next.draft.content = CONTENT_UNJUDGED;
    end
  end

  always_ff @(posedge clk) begin
    room_reg <= 15'(s_parcel.draft.limit) - 15'(s_parcel.draft.header.transport_at);
    is_tcp_reg <= s_parcel.draft.header.protocol == TCP;
    is_udp_reg <= s_parcel.draft.header.protocol == UDP;
    is_icmp_reg <= is_icmp(s_parcel.draft.header.ipv6, s_parcel.draft.header.protocol);

    // A receiver ignores what follows the end that UDP names.
    length_reg <= is_udp_reg ? udp_length[13:0] : room_reg[13:0];
    size_reg <= size_next;
    is_sound_reg <= is_sound_next && !room_reg[14];
    read_reg <= read_next;

    m_parcel <= checked_next;
  end
endmodule
