// Finds the start of the innermost layer, in a cycle: behind a VXLAN header, or else the frame's
// own.
module pass_tunnel
  import pass_parsing::*;
(
    input  logic    clk,
    // verilator lint_off UNUSEDSIGNAL
    input  parcel_t s_parcel,
    // verilator lint_on UNUSEDSIGNAL
    output parcel_t m_parcel
);
  wire vni_is_valid = s_parcel.draft.header.payload[59];
  // The start may move on as beats come, but never back to one that has gone by.
  wire has_arrived = s_parcel.slice.index >= 8'(s_parcel.draft.header.payload_at[7:6]);
  wire is_vxlan = has_arrived && s_parcel.draft.has_vxlan_port &&
      s_parcel.draft.payload_length >= 8 && vni_is_valid;

  parcel_t inner_next;
  always_comb begin
    inner_next = '0;
    inner_next.slice = s_parcel.slice;
    inner_next.draft.limit = s_parcel.slice.length;
    if (is_vxlan) begin
      inner_next.draft.limit = s_parcel.draft.limit;
      inner_next.draft.header.network_at = s_parcel.draft.header.payload_at + 8'd8;
      inner_next.draft.header.tunnelled = 1;
      inner_next.draft.header.vni = s_parcel.draft.header.payload[31:8];
      inner_next.draft.header.outer_vlan = s_parcel.draft.header.outer_vlan;
      inner_next.draft.header.inner_vlan = s_parcel.draft.header.inner_vlan;
    end
  end

  always_ff @(posedge clk) m_parcel <= inner_next;
endmodule
