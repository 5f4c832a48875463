// The table of entries: the best one for each choice of client, search_latency(ENTRIES) cycles after
// the query. The host's ports are those of pass_slots.
module pass_entries
  import pass_judging::*;
  import pass_matching::*;
#(
    parameter int ENTRIES = 1024
) (
    input  logic                              clk,
    input  logic                              rst,
    output logic                              is_swept,
    output logic                              is_idle,
    input  logic                              s_write,
    input  logic                              s_read,
    input  logic                              s_bank,
    input  logic        [$clog2(ENTRIES)-1:0] s_slot,
    input  rule_t                             s_word,
    output logic                              m_valid,
    output rule_t                             m_word,
    input  rule_query_t                       s_query,
    output entry_t      [                1:0] m_entries
);
  localparam int GROUPS = ENTRIES / GROUP, WIDTH = $bits(entry_t);

  logic [$bits(rule_t)-1:0] mates[GROUP];
  logic encodes;
  step_t step;
  logic [GROUPS-1:0] writes, writes_reg;
  rule_words_t words, words_reg;
  pass_slots #(.WIDTH($bits(rule_t)), .SLOTS(ENTRIES)) slots (.*);
  pass_entry_words encoder (.*);

  // Every group gets these, so they have registers that can be replicated on the way.
  rule_query_t query;
  always_ff @(posedge clk) {writes_reg, words_reg} <= {writes, words};
  pass_delay #(.WIDTH($bits(query)), .CYCLES(SPREAD)) spread (.clk, .in(s_query), .out(query));

  entry_t [1:0] found[GROUPS];
  for (genvar i = 0; i < GROUPS; i++) begin : g_group
    pass_entry_group group (.clk, .write(writes_reg[i]), .words(words_reg), .s_query(query), .m_entries(found[i]));
  end

  // An entry begins with `exists`, its priority and its fid. With the first inverted, the lowest wins.
  localparam entry_t EXISTS = '{exists: 1, default: '0};
  for (genvar client = 0; client < 2; client++) begin : g_choice
    logic [WIDTH-1:0] players[GROUPS];
    entry_t winner;
    for (genvar i = 0; i < GROUPS; i++) begin : g_player
      assign players[i] = found[i][client] ^ EXISTS;
    end
    pass_tournament #(
        .WIDTH(WIDTH),
        .KEY_BITS($bits({winner.exists, winner.its_priority, winner.fid})),
        .PLAYERS(GROUPS)
    ) tournament (.clk, .s_words(players), .m_word(winner));
    assign m_entries[client] = winner.exists ? '0 : winner ^ EXISTS;
  end
endmodule
