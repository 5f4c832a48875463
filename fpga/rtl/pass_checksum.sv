// Sums a TCP segment as its beats go by. CHECKS_LATENCY cycles after the last, `m_is_right` holds.
module pass_checksum
  import pass_judging::*;
  import pass_parsing::*;
(
    input  logic    clk,
    // verilator lint_off UNUSEDSIGNAL
    input  parcel_t s_parcel,
    // verilator lint_on UNUSEDSIGNAL
    output logic    m_is_right
);
  localparam int LEVELS = 6;

  // The bytes of this beat that lie before `at`.
  function automatic logic [63:0] bytes_before(length_t at, logic [7:0] index);
    if (at[13:6] == index) return ~(64'hffff_ffff_ffff_ffff >> at[5:0]);
    return {64{at[13:6] > index}};
  endfunction

  wire [13:0] start = 14'(s_parcel.draft.header.transport_at), limit = s_parcel.draft.limit;
  wire [7:0] index = s_parcel.slice.index;
  // Not by the layer's content, which may depend on a beat that is yet to come.
  wire counts = s_parcel.slice.valid && s_parcel.draft.header.protocol == TCP;

  logic [63:0] is_summed_reg;
  logic [511:0] data_reg;
  logic [287:0] pseudo_header_reg;
  logic [1023:0] words_reg;
  logic is_last_reg;

  always_ff @(posedge clk) begin
    is_summed_reg <= counts ? bytes_before(limit, index) & ~bytes_before(start, index) : '0;
    data_reg <= s_parcel.slice.data;
    is_last_reg <= s_parcel.slice.last;
    pseudo_header_reg <= {
      s_parcel.draft.header.source, s_parcel.draft.header.destination, 16'(TCP), 2'b0, limit - start
    };

    for (int i = 0; i < 64; i++) words_reg[8*i+:8] <= is_summed_reg[i] ? data_reg[8*i+:8] : '0;
    words_reg[1023:512] <= is_last_reg ? 512'(pseudo_header_reg) : '0;
  end

  for (genvar level = 1; level <= LEVELS; level++) begin : g_level
    localparam int BITS = 16 + level, SUMS = 64 >> level;
    logic [2*SUMS-1:0][BITS-2:0] terms;
    logic [SUMS-1:0][BITS-1:0] sums_reg;
    if (level == 1) begin : g_first
      assign terms = words_reg;
    end else begin : g_later
      assign terms = g_level[level-1].sums_reg;
    end
    always_ff @(posedge clk) begin
      for (int i = 0; i < SUMS; i++) sums_reg[i] <= BITS'(terms[2*i]) + BITS'(terms[2*i+1]);
    end
  end

  logic is_valid, is_first, is_right_reg;
  logic [29:0] total_reg;
  logic [16:0] folded_reg;

  pass_delay #(.WIDTH(2), .CYCLES(LEVELS + 2)) beside (
      .clk, .in({s_parcel.slice.valid, index == 0}), .out({is_valid, is_first}));

  always_ff @(posedge clk) begin
    if (is_valid) total_reg <= (is_first ? '0 : total_reg) + 30'(g_level[LEVELS].sums_reg);
    folded_reg <= 17'(total_reg[15:0]) + 17'(total_reg[29:16]);
    // The upper part is too small for the sum to reach the next multiple.
    is_right_reg <= folded_reg == 17'h0ffff;
  end

  pass_delay #(.CYCLES(CHECKS_LATENCY - LEVELS - 5)) delay (
      .clk, .in(is_right_reg), .out(m_is_right));
endmodule
