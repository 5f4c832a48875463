// Ethernet and two tags, in three cycles. A layer comes with the tags of the one around it, its own
// start in `network_at`, and the end of its room in `limit`.
module pass_ethernet
  import pass_parsing::*;
(
    input  logic    clk,
    input  parcel_t s_parcel,
    output parcel_t m_parcel
);
  typedef struct packed {
    logic [15:0] kind;
    logic [3:0]  precedence;
    logic [11:0] id;
  } tag_t;

  // verilator lint_off UNUSEDSIGNAL
  struct packed {
    logic [95:0] addresses;
    tag_t first, second;
    logic [47:0] rest;
  } link;
  // verilator lint_on UNUSEDSIGNAL
  parcel_t picked, untagged_next, untagged_reg, sorted_next;
  logic [15:0] ether_type_reg;
  logic [23:0] llc_reg;

  pass_pick #(.BYTES(26)) pick (
      .clk, .s_parcel, .at(s_parcel.draft.header.network_at), .m_parcel(picked), .m_bytes(link));

  function automatic logic is_tag(logic [15:0] ether_type);
    return ether_type inside {16'h8100, 16'h88a8, 16'h9100};
  endfunction

  wire has_first = is_tag(link.first.kind);
  wire has_second = has_first && is_tag(link.second.kind);
  // Id 0 only carries a priority.
  wire names_first = has_first && link.first.id != 0;
  wire names_second = has_second && link.second.id != 0;

  always_comb begin
    untagged_next = picked;
    untagged_next.draft.header.network_at += has_second ? 8'd22 : has_first ? 8'd18 : 8'd14;
    if (names_first || names_second) begin
      untagged_next.draft.header.outer_vlan = names_first ? link.first.id : link.second.id;
      untagged_next.draft.header.inner_vlan = names_first && names_second ? link.second.id : '0;
    end
  end

  function automatic content_t content_of(logic [15:0] ether_type, logic is_spanning_tree);
    case (ether_type)
      16'h0800, 16'h86dd: return CONTENT_IP;
      // ARP, LACP and LLDP.
      16'h0806, 16'h8809, 16'h88cc: return CONTENT_LINK_CONTROL;
      // These may carry IP: MPLS, PPPoE, PPP, bridged frames, backbone bridges and VN tags.
      16'h8847, 16'h8848, 16'h8864, 16'h880b, 16'h6558, 16'h88e7, 16'h8926: return CONTENT_UNJUDGED;
      default: begin
        if (ether_type <= 1500) return is_spanning_tree ? CONTENT_LINK_CONTROL : CONTENT_UNJUDGED;
        return is_tag(ether_type) ? CONTENT_UNJUDGED : CONTENT_NOT_IP;
      end
    endcase
  endfunction

  wire [14:0] room = 15'(untagged_reg.draft.limit) - 15'(untagged_reg.draft.header.network_at);
  always_comb begin
    sorted_next = untagged_reg;
    sorted_next.draft.header.ipv6 = ether_type_reg == 16'h86dd;
    sorted_next.draft.content = content_of(ether_type_reg, llc_reg == 24'h424203 && room >= 3);
    if (room[14]) sorted_next.draft.content = CONTENT_UNJUDGED;
  end

  always_ff @(posedge clk) begin
    {ether_type_reg, llc_reg} <= has_second ? link[47:8] : has_first ? link[79:40] : link[111:72];
    untagged_reg <= untagged_next;
    m_parcel <= sorted_next;
  end
endmodule
