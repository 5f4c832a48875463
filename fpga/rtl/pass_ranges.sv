// Matches a port against a group's client and server ranges, in two strides and without expansion.
//
// The high byte lies outside a range (neither bit), within it (both), or on one of its edges (that
// edge's bit), where the low byte's bit of the same name decides. The latency is STRIDES_LATENCY.
module pass_ranges
  import pass_matching::*;
(
    input  logic                clk,
    input  logic                write,
    input  step_t               step,
    input  range_words_t        words,
    input  logic                s_bank,
    input  logic         [15:0] s_port,
    output mates_t       [ 1:0] m_hits
);
  range_words_t read;
  localparam int WIDTH = $bits(words.high);
  for (genvar i = 0; i < 2; i++) begin : g_byte
    pass_ram #(.WIDTH(WIDTH), .DEPTH(512), .LATENCY(STRIDES_LATENCY - 1)) vectors (
        .clk,
        .write,
        .write_address(step),
        .write_data(words[i*WIDTH+:WIDTH]),
        .read_address({s_bank, s_port[i*8+:8]}),
        .read_data(read[i*WIDTH+:WIDTH])
    );
  end

  function automatic mates_t hits_of(bounds_t high, bounds_t low);
    return high.from_first & high.to_last | high.from_first & low.from_first | high.to_last & low.to_last;
  endfunction

  always_ff @(posedge clk) m_hits <= {hits_of(read.high[1], read.low[1]), hits_of(read.high[0], read.low[0])};
endmodule
