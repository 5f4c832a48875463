// Finds the word whose highest KEY_BITS are lowest, and of equal ones the first. A round takes a cycle.
module pass_tournament #(
    parameter int WIDTH = 16,
    parameter int KEY_BITS = 8,
    parameter int PLAYERS = 4
) (
    input  logic             clk,
    input  logic [WIDTH-1:0] s_words[PLAYERS],
    output logic [WIDTH-1:0] m_word
);
  if (PLAYERS < 2 || PLAYERS != 2 ** $clog2(PLAYERS) || KEY_BITS > WIDTH) begin : g_refuse
    $error("pass_tournament: PLAYERS must be a power of two from 2, and KEY_BITS at most WIDTH");
  end

  // A heap: node n is the winner of 2n and 2n + 1, and the players are its leaves.
  for (genvar node = 2 * PLAYERS - 1; node >= 1; node--) begin : g_node
    logic [WIDTH-1:0] word;
    if (node >= PLAYERS) begin : g_player
      assign word = s_words[node-PLAYERS];
    end else begin : g_round
      wire [WIDTH-1:0] left = g_node[2*node].word, right = g_node[2*node+1].word;
      always_ff @(posedge clk) word <= right[WIDTH-1-:KEY_BITS] < left[WIDTH-1-:KEY_BITS] ? right : left;
    end
  end

  assign m_word = g_node[1].word;
endmodule
