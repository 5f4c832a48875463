// Finds the best of GROUP entries for each choice of client, in GROUP_LATENCY cycles. If that does not
// exist, its other fields are noise.
module pass_entry_group
  import pass_judging::*;
  import pass_matching::*;
(
    input  logic              clk,
    input  logic              write,
    input  rule_words_t       words,
    input  rule_query_t       s_query,
    output entry_t      [1:0] m_entries
);
  localparam int CLIENT = 0, SERVER = 1;
  wire step_t step = words.step;
  wire s_bank = s_query.bank;

  mates_t common;
  pass_strides #(.BITS($bits(common_t)), .STRIDE(SHORT_STRIDE)) commons (
      .*,
      .words(words.common),
      .s_key(s_query.common),
      .m_hits(common)
  );

  // One read tells how an end fares as the client and as the server.
  mates_t [1:0] by_address[2], by_port[2];
  for (genvar side = 0; side < 2; side++) begin : g_end
    pass_strides #(.PATTERNS(2 * GROUP)) addresses (
        .*,
        .words(words.addresses),
        .s_key(s_query.addresses[side]),
        .m_hits(by_address[side])
    );
    pass_ranges ports (.*, .words(words.ports), .s_port(s_query.ports[side]), .m_hits(by_port[side]));
  end

  // The bank of the query of so many cycles ago.
  logic [STRIDES_LATENCY+1:1] banks_reg;
  always_ff @(posedge clk) banks_reg <= {banks_reg[STRIDES_LATENCY:1], s_bank};

  // The mates were compared when they were written, so a search compares no priorities here.
  mates_t [1:0] openers;
  mates_t [GROUP-1:0] ahead;
  pass_ram #(.WIDTH($bits(openers) + $bits(ahead)), .DEPTH(2), .LATENCY(1), .STYLE("distributed")) order (
      .clk,
      .write,
      .write_address(step.bank),
      .write_data({words.openers, words.ahead}),
      .read_address(banks_reg[STRIDES_LATENCY-1]),
      .read_data({openers, ahead})
  );

  for (genvar client = 0; client < 2; client++) begin : g_choice
    wire mates_t hits = common & openers[client] & by_address[client][CLIENT] & by_port[client][CLIENT] &
        by_address[1-client][SERVER] & by_port[1-client][SERVER];

    logic [$clog2(GROUP)-1:0] best, best_reg;
    logic [1:0] exists_reg;
    always_comb begin
      best = 0;
      for (int i = 0; i < GROUP; i++) best |= hits[i] && (hits & ahead[i]) == 0 ? $bits(best)'(i) : 0;
    end
    always_ff @(posedge clk) {best_reg, exists_reg} <= {best, exists_reg[0], hits != 0};

    entry_t entry;
    pass_ram #(.WIDTH($bits(entry_t)), .DEPTH(2 * GROUP), .LATENCY(1), .STYLE("distributed")) entries (
        .clk,
        .write,
        .write_address({step.bank, step.value[$bits(best)-1:0]}),
        .write_data(words.entry),
        .read_address({banks_reg[STRIDES_LATENCY+1], best_reg}),
        .read_data(entry)
    );
    assign m_entries[client] = {entry.exists && exists_reg[1], entry[$bits(entry_t)-2:0]};
  end
endmodule
