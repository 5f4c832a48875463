// Encodes a group's rules for one step of a write. It takes a cycle.
module pass_entry_words
  import pass_judging::*;
  import pass_matching::*;
(
    input  logic                     clk,
    input  logic                     encodes,
    input  logic [$bits(rule_t)-1:0] mates[GROUP],
    input  step_t                    step,
    output rule_words_t              words
);
  rule_t rules[GROUP];
  logic [$bits(common_t)-1:0] commons[GROUP], common_masks[GROUP];
  logic [127:0] addresses[2*GROUP], masks[2*GROUP];
  for (genvar i = 0; i < GROUP; i++) begin : g_mate
    assign rules[i] = mates[i];
    assign {commons[i], common_masks[i]} = {rules[i].common, rules[i].common_mask};
    assign {addresses[i], masks[i]} = rules[i].client;
    assign {addresses[GROUP+i], masks[GROUP+i]} = rules[i].server;
  end

  pass_ternary #(.BITS($bits(common_t)), .STRIDE(SHORT_STRIDE)) common (
      .clk,
      .encodes,
      .patterns(commons),
      .masks(common_masks),
      .value(step.value[SHORT_STRIDE-1:0]),
      .words(words.common)
  );
  pass_ternary #(.PATTERNS(2 * GROUP)) prefixes (
      .clk,
      .encodes,
      .patterns(addresses),
      .masks,
      .value(step.value),
      .words(words.addresses)
  );

  // As in pass_ranges. Where both edges have one high byte, the first stands for both.
  range_words_t ports_reg;
  for (genvar i = 0; i < 2 * GROUP; i++) begin : g_range
    localparam int END = i / GROUP, MATE = i % GROUP;
    wire range_t it = END == 0 ? rules[MATE].client_ports : rules[MATE].server_ports;
    wire [7:0] value = step.value, first = it.first[15:8], last = it.last[15:8];
    wire is_within = value >= first && value <= last, is_narrow = first == last;
    always_ff @(posedge clk) begin
      ports_reg.high[END].from_first[MATE] <= is_within && (value != last || is_narrow);
      ports_reg.high[END].to_last[MATE] <= is_within && value != first;
      ports_reg.low[END].from_first[MATE] <= value >= it.first[7:0] && (value <= it.last[7:0] || !is_narrow);
      ports_reg.low[END].to_last[MATE] <= value <= it.last[7:0];
    end
  end

  // Of two with the same priority and fid, the lower slot wins.
  mates_t [GROUP-1:0] ahead_reg;
  mates_t [1:0] openers_reg;
  logic [50:0] merits[GROUP];
  for (genvar i = 0; i < GROUP; i++) begin : g_merit
    assign merits[i] = {rules[i].entry.its_priority, rules[i].entry.fid};
  end
  always_ff @(posedge clk) begin
    if (encodes) begin
      for (int i = 0; i < GROUP; i++) begin
        {openers_reg[1][i], openers_reg[0][i]} <= rules[i].entry.exists ? rules[i].openers : 0;
        for (int j = 0; j < GROUP; j++) ahead_reg[i][j] <= j < i ? !(merits[i] < merits[j]) : merits[j] < merits[i];
      end
    end
  end

  step_t step_reg;
  entry_t entry_reg;
  always_ff @(posedge clk) {step_reg, entry_reg} <= {step, rules[step.value[$clog2(GROUP)-1:0]].entry};
  assign {words.step, words.ports, words.openers} = {step_reg, ports_reg, openers_reg};
  assign {words.ahead, words.entry} = {ahead_reg, entry_reg};
endmodule
