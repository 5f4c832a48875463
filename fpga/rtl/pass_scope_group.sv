// Finds the best rank of GROUP scopes that applies to a segment, and the scope of that rank which holds
// the address, in GROUP_LATENCY cycles.
module pass_scope_group
  import pass_matching::*;
(
    input  logic         clk,
    input  logic         write,
    input  scope_words_t words,
    input  scope_query_t s_query,
    output holder_t      m_holder
);
  wire step_t step = words.step;
  wire s_bank = s_query.bank;

  mates_t by_network, by_place;
  pass_strides #(.BITS($bits(network_t)), .STRIDE(SHORT_STRIDE)) networks (
      .*,
      .words(words.network),
      .s_key(s_query.network),
      .m_hits(by_network)
  );
  pass_strides #(.BITS(PLACE_BITS), .STRIDE(SHORT_STRIDE)) places (
      .*,
      .words(words.place),
      .s_key(s_query.place),
      .m_hits(by_place)
  );

  // The bank of the query of so many cycles ago.
  logic [STRIDES_LATENCY+1:1] banks_reg;
  always_ff @(posedge clk) banks_reg <= {banks_reg[STRIDES_LATENCY:1], s_bank};

  mates_t [2:0] ranks;
  pass_ram #(.WIDTH($bits(ranks)), .DEPTH(2), .LATENCY(1), .STYLE("distributed")) order (
      .clk,
      .write,
      .write_address(step.bank),
      .write_data(words.ranks),
      .read_address(banks_reg[STRIDES_LATENCY-1]),
      .read_data(ranks)
  );

  logic [1:0] rank_reg;
  mates_t holders_reg;
  always_ff @(posedge clk) begin
    {rank_reg, holders_reg} <= {NO_RANK, mates_t'(0)};
    for (int rank = 2; rank >= 0; rank--) begin
      if ((by_network & ranks[rank]) != 0) {rank_reg, holders_reg} <= {2'(rank), by_network & ranks[rank] & by_place};
    end
  end

  logic [2:0] standing_reg;
  owner_t owner;
  always_ff @(posedge clk) standing_reg <= {rank_reg, holders_reg == 0};
  pass_ram #(.WIDTH($bits(owner_t)), .DEPTH(2 * GROUP), .LATENCY(1), .STYLE("distributed")) owners (
      .clk,
      .write,
      .write_address({step.bank, step.value[$clog2(GROUP)-1:0]}),
      .write_data(words.owner),
      .read_address({banks_reg[STRIDES_LATENCY+1], first_of(holders_reg)}),
      .read_data(owner)
  );
  assign m_holder = {standing_reg, owner};
endmodule
