// Gives a layer its tenant, and rules on it if it is spoofed or is denied neighbour discovery. It takes
// a cycle.
module pass_tenant
  import pass_contract::*;
  import pass_judging::*;
  import pass_matching::*;
(
    input  logic   clk,
    input  logic   rst,
    input  logic   s_valid,
    input  layer_t s_layer,
    // Of the address that was looked up for it.
    input  owner_t s_owner,
    input  logic   s_is_scoped,
    input  logic   s_is_local,
    input  logic   s_denies_link_control,
    output logic   m_valid,
    output layer_t m_layer
);
  // That of the tunnel around this layer, if there is one and it has one.
  owner_t tunnel_reg;

  wire is_tunnel = !s_layer.is_last && s_layer.role != ROLE_QUOTE;
  wire is_searched = needs_search(s_layer.role);
  wire owner_t owner = tunnel_reg.tenant != 0 || !is_searched ? tunnel_reg : s_owner;
  wire is_spoofed = is_searched && owner.tenant == 0 && s_is_scoped && !s_layer.from_outside &&
      (is_tunnel || !s_is_local);

  layer_t layer_next;
  always_comb begin
    layer_next = s_layer;
    {layer_next.tenant, layer_next.generation} = owner;
    if (is_spoofed || s_layer.role == ROLE_DISCOVERY && s_denies_link_control) begin
      layer_next.role = ROLE_RULED;
      layer_next.drop_reason = is_spoofed ? DROP_REASON_SPOOFED : DROP_REASON_NOT_IP;
      layer_next.tcp = '0;
    end
  end

  always_ff @(posedge clk) begin
    {m_valid, m_layer} <= {s_valid && !rst, layer_next};
    if (s_valid && is_tunnel) tunnel_reg <= owner;
    if (s_valid && s_layer.is_last || rst) tunnel_reg <= '0;
  end
endmodule
