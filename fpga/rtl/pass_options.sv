// Walks a list of IPv4 or TCP options in CHECKS_LATENCY cycles, and finds the first one of
// interest: a source route, or a window scale. Every byte is first read as if an option began
// there, so that a step of the walk is only a look-up.
module pass_options
  import pass_parsing::*;
#(
    parameter bit OF_TCP = 0
) (
    input  logic       clk,
    input  options_t   s_options,
    output logic       m_is_sound,  // well-formed, and no more than MOST_OPTIONS
    output logic       m_has_found,
    output logic [3:0] m_scale
);
  localparam int BYTES = 40;
  localparam logic [7:0] END = 0, NO_OPERATION = 1, WINDOW_SCALE = 3;
  localparam logic [7:0] LOOSE_ROUTE = 131, STRICT_ROUTE = 137;
  localparam logic [3:0] MOST_SCALE = 14;
  // A walk stays at any place past the list. A sound one ends right behind it, or at DONE.
  localparam logic [5:0] DONE = 62, BROKEN = 63;

  // An option, by the place where it starts. Eight bits make its look-up a plain multiplexer.
  typedef struct packed {
    logic spare, is_wanted;
    logic [5:0] next;
  } option_t;
  typedef option_t [BYTES-1:0] list_t;

  typedef struct packed {
    logic [5:0] at, found_at;
    logic has_found;
  } walk_t;

  list_t list_next;
  logic [BYTES-1:0][3:0] scales_next, scales;
  logic [3:0] words;

  wire [335:0] bytes = {s_options.bytes, 16'b0};
  wire [5:0] size = {s_options.words, 2'b0};
  for (genvar at = 0; at < BYTES; at++) begin : g_place
    wire [7:0] kind = bytes[335-8*at-:8], length = bytes[327-8*at-:8], value = bytes[319-8*at-:8];
    wire is_past = size <= 6'(at);
    wire is_wanted =
        OF_TCP ? kind == WINDOW_SCALE && length == 3 : kind inside {LOOSE_ROUTE, STRICT_ROUTE};
    wire is_broken = length < 2 || length > 8'(BYTES - at);
    wire [5:0] next = kind == NO_OPERATION ? 6'(at + 1) : is_broken ? BROKEN : 6'(at) + length[5:0];
    assign list_next[at] =
        {1'b0, is_wanted && !is_past, is_past ? 6'(at) : kind == END ? DONE : next};
    assign scales_next[at] = value > 8'(MOST_SCALE) ? MOST_SCALE : value[3:0];
  end

  pass_delay #(.WIDTH(4 * BYTES + 4), .CYCLES(MOST_OPTIONS + 1)) delay (
      .clk, .in({scales_next, s_options.words}), .out({scales, words}));

  for (genvar step = 0; step < MOST_OPTIONS; step++) begin : g_step
    list_t list_reg;
    walk_t walk, walk_reg;
    // verilator lint_off UNUSEDSIGNAL
    option_t option;
    // verilator lint_on UNUSEDSIGNAL
    if (step == 0) begin : g_first
      assign walk = '0;
      always_ff @(posedge clk) list_reg <= list_next;
    end else begin : g_later
      assign walk = g_step[step-1].walk_reg;
      always_ff @(posedge clk) list_reg <= g_step[step-1].list_reg;
    end
    assign option = list_reg[walk.at];
    always_ff @(posedge clk) begin
      walk_reg <= walk;
      if (walk.at < 6'(BYTES)) begin
        walk_reg.at <= option.next;
        if (!walk.has_found) {walk_reg.found_at, walk_reg.has_found} <= {walk.at, option.is_wanted};
      end
    end
  end

  walk_t last;
  assign last = g_step[MOST_OPTIONS-1].walk_reg;
  always_ff @(posedge clk) begin
    m_is_sound <= last.at == DONE || last.at == {words, 2'b0};
    m_has_found <= last.has_found;
    m_scale <= last.has_found ? scales[last.found_at] : '0;
  end
endmodule
