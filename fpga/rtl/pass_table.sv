// A memory in which a word can be read, changed and written in every cycle, also the same word.
//
// A turn gives its address, gets `m_word` LATENCY cycles later, and gives `s_word` in the cycle
// after that. Writes that the memory cannot show yet are forwarded. Reset clears it to zero.
module pass_table #(
    parameter int WIDTH = 32,
    parameter int DEPTH = 1024,
    parameter int LATENCY = 4,
    parameter STYLE = "ultra"
) (
    input  logic                     clk,
    input  logic                     rst,
    output logic                     is_swept,
    input  logic                     s_valid,
    input  logic [$clog2(DEPTH)-1:0] s_address,
    output logic [        WIDTH-1:0] m_word,     // follows `s_word` within the cycle
    input  logic [        WIDTH-1:0] s_word
);
  // How many turns before it a read does not see.
  localparam int BLIND = LATENCY + 2;
  typedef logic [$clog2(DEPTH)-1:0] address_t;

  // By how many turns they are ahead of the one that gives its address, or that gets its word.
  logic [BLIND:1] valid_reg, latest_next, latest;
  address_t [BLIND:1] address_reg;
  logic [WIDTH-1:0] word_reg[2:BLIND];

  always_comb begin
    latest_next = 0;
    for (int ahead = BLIND; ahead >= 1; ahead--) begin
      if (valid_reg[ahead] && address_reg[ahead] == s_address) begin
        latest_next = BLIND'(1) << (ahead - 1);
      end
    end
  end
  pass_delay #(.WIDTH(BLIND), .CYCLES(LATENCY)) delay (.clk, .in(latest_next), .out(latest));

  address_t swept;
  pass_sweep #(.DEPTH(DEPTH)) sweep (.clk, .rst, .address(swept), .is_done(is_swept));

  always_ff @(posedge clk) begin
    valid_reg <= {valid_reg[BLIND-1:1], s_valid && is_swept};
    address_reg <= {address_reg[BLIND-1:1], s_address};
    word_reg[2] <= s_word;
    for (int ahead = 3; ahead <= BLIND; ahead++) word_reg[ahead] <= word_reg[ahead-1];
    if (!is_swept) {valid_reg[BLIND], address_reg[BLIND], word_reg[2]} <= {1'b1, swept, WIDTH'(0)};
  end

  logic [WIDTH-1:0] stored, earlier;
  pass_ram #(.WIDTH(WIDTH), .DEPTH(DEPTH), .LATENCY(LATENCY), .STYLE(STYLE)) ram (
      .clk,
      .write(valid_reg[BLIND]),
      .write_address(address_reg[BLIND]),
      .write_data(word_reg[2]),
      .read_address(s_address),
      .read_data(stored)
  );

  always_comb begin
    earlier = latest[BLIND:2] == 0 ? stored : 0;
    for (int ahead = 2; ahead <= BLIND; ahead++) earlier |= latest[ahead] ? word_reg[ahead] : 0;
  end
  assign m_word = latest[1] ? s_word : earlier;
endmodule
