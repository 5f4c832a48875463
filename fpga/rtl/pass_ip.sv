// The IPv4 or IPv6 header, in three cycles. Its options are only set aside, for pass_options.
module pass_ip
  import pass_parsing::*;
(
    input  logic    clk,
    input  parcel_t s_parcel,
    output parcel_t m_parcel
);
  parcel_t picked, read_next, read_reg, checked_next;
  logic [479:0] bytes;
  length_t room_reg;
  logic [16:0] length_reg;
  length_t kept_room_reg;
  logic is_sound_reg;

  pass_pick #(.BYTES(60)) pick (
      .clk, .s_parcel, .at(s_parcel.draft.header.network_at), .m_parcel(picked), .m_bytes(bytes));

  // verilator lint_off UNUSEDSIGNAL
  ipv4_t v4;
  ipv6_t v6;
  // verilator lint_on UNUSEDSIGNAL
  assign v4 = bytes[479-:160];
  assign v6 = bytes[479-:320];
  wire ipv6 = picked.draft.header.ipv6;

  always_comb begin
    read_next = picked;
    read_next.draft.header.transport_at =
        picked.draft.header.network_at + (ipv6 ? 8'd40 : 8'({v4.words, 2'b0}));
    read_next.draft.header.protocol = ipv6 ? v6.protocol : v4.protocol;
    read_next.draft.header.source = ipv6 ? v6.source : 128'(v4.source);
    read_next.draft.header.destination = ipv6 ? v6.destination : 128'(v4.destination);
    read_next.draft.has_addresses =
        picked.draft.content == CONTENT_IP && room_reg >= (ipv6 ? 40 : 20);
    read_next.draft.is_from_link = ipv6 && v6.hop_limit == 255;
    read_next.ip_options = {ipv6 ? 4'd0 : v4.words - 4'd5, bytes[319:0]};
  end

  always_comb begin
    checked_next = read_reg;
    checked_next.draft.limit = 14'(read_reg.draft.header.network_at) + 14'(length_reg);
    if (read_reg.draft.content == CONTENT_IP) begin
      if (!is_sound_reg || length_reg > 17'(kept_room_reg)) begin
        checked_next.draft.content = CONTENT_UNJUDGED;
      end
    end
  end

  always_ff @(posedge clk) begin
    room_reg <= s_parcel.draft.limit - 14'(s_parcel.draft.header.network_at);

    kept_room_reg <= room_reg;
    length_reg <= ipv6 ? 17'(v6.payload_length) + 17'd40 : 17'(v4.length);
    is_sound_reg <= ipv6 ? v6.version == 6 : v4.version == 4 && v4.words >= 5 && v4.fragment == 0;
    read_reg <= read_next;

    m_parcel <= checked_next;
  end
endmodule
