// The table of scopes: who owns an address in a segment, search_latency(SCOPES) cycles after the query.
// The host's ports are those of pass_slots.
module pass_scopes
  import pass_matching::*;
#(
    parameter int SCOPES = 256
) (
    input  logic                              clk,
    input  logic                              rst,
    output logic                              is_swept,
    output logic                              is_idle,
    input  logic                              s_write,
    input  logic                              s_read,
    input  logic                              s_bank,
    input  logic         [$clog2(SCOPES)-1:0] s_slot,
    input  scope_t                            s_word,
    output logic                              m_valid,
    output scope_t                            m_word,
    input  scope_query_t                      s_query,
    output owner_t                            m_owner,     // zero if there is none
    output logic                              m_is_scoped  // scopes apply to the segment
);
  localparam int GROUPS = SCOPES / GROUP;

  logic [$bits(scope_t)-1:0] mates[GROUP];
  logic encodes;
  step_t step;
  logic [GROUPS-1:0] writes, writes_reg;
  pass_slots #(.WIDTH($bits(scope_t)), .SLOTS(SCOPES)) slots (.*);

  scope_t rows[GROUP];
  logic [$bits(network_t)-1:0] networks[GROUP], network_masks[GROUP];
  logic [PLACE_BITS-1:0] places[GROUP], place_masks[GROUP];
  mates_t exist, name_vni, name_vlan;
  for (genvar i = 0; i < GROUP; i++) begin : g_mate
    wire scope_t it = mates[i];
    assign rows[i] = it;
    assign {exist[i], name_vni[i], name_vlan[i]} = {it.owner.tenant != 0, it.network.vni != 0, it.network.vlan != 0};
    assign {networks[i], network_masks[i]} = {it.network, {24{name_vni[i]}}, {12{name_vlan[i]}}};
    assign {places[i], place_masks[i]} = {it.ipv6, it.prefix.address, 1'b1, it.prefix.mask};
  end

  scope_words_t words, words_reg;
  pass_ternary #(.BITS($bits(network_t)), .STRIDE(SHORT_STRIDE)) network (
      .clk,
      .encodes,
      .patterns(networks),
      .masks(network_masks),
      .value(step.value[SHORT_STRIDE-1:0]),
      .words(words.network)
  );
  pass_ternary #(.BITS(PLACE_BITS), .STRIDE(SHORT_STRIDE)) place (
      .clk,
      .encodes,
      .patterns(places),
      .masks(place_masks),
      .value(step.value[SHORT_STRIDE-1:0]),
      .words(words.place)
  );

  step_t step_reg;
  mates_t [2:0] ranks_reg;
  owner_t owner_reg;
  always_ff @(posedge clk) begin
    {step_reg, owner_reg} <= {step, rows[step.value[$clog2(GROUP)-1:0]].owner};
    ranks_reg <= {3{exist}} & {~name_vni & ~name_vlan, ~name_vni & name_vlan, name_vni};
  end
  assign {words.step, words.ranks, words.owner} = {step_reg, ranks_reg, owner_reg};

  // Every group gets these, so they have registers that can be replicated on the way.
  scope_query_t query;
  always_ff @(posedge clk) {writes_reg, words_reg} <= {writes, words};
  pass_delay #(.WIDTH($bits(query)), .CYCLES(SPREAD)) spread (.clk, .in(s_query), .out(query));

  logic [$bits(holder_t)-1:0] found[GROUPS];
  for (genvar i = 0; i < GROUPS; i++) begin : g_group
    pass_scope_group group (.clk, .write(writes_reg[i]), .words(words_reg), .s_query(query), .m_holder(found[i]));
  end

  holder_t winner;
  pass_tournament #(
      .WIDTH($bits(holder_t)),
      .KEY_BITS($bits({winner.rank, winner.misses})),
      .PLAYERS(GROUPS)
  ) tournament (.clk, .s_words(found), .m_word(winner));
  assign m_owner = winner.misses ? '0 : winner.owner;
  assign m_is_scoped = winner.rank != NO_RANK;
endmodule
