// Merges the frames that leave at once, those that were held, and those that the host injects.
//
// The first kind always goes first: so the host cannot slow it, and no held frame overtakes one
// that came before it. The others fill the gaps, and ask for one when they have seen none in
// PATIENCE cycles.
module pass_egress
  import pass_frames::*;
#(
    parameter int PATIENCE = 1024
) (
    input logic clk,
    input logic rst,

    input  logic      s_direct_valid,
    output logic      s_direct_spare,  // For 8 beats
    input  outgoing_t s_direct,
    output logic      wants_gap,

    input  logic      s_held_valid,
    output logic      s_held_ready,
    input  outgoing_t s_held,

    input  logic      s_injected_valid,
    output logic      s_injected_ready,
    input  outgoing_t s_injected,

    // Indexed by `to_outside`.
    output logic [1:0] m_valid,
    input  logic [1:0] m_ready,
    output beat_t      m_beat
);
  if (PATIENCE != 2 ** $clog2(PATIENCE)) begin : g_refuse
    $error("pass_egress: PATIENCE must be a power of two");
  end

  typedef enum logic [1:0] {
    NOBODY,
    DIRECT,
    HELD,
    INJECTED
  } source_t;

  source_t source, owner_reg;
  outgoing_t direct, chosen;
  logic has_direct, has_chosen, has_room, has_beat, to_outside, injected_last_reg;
  logic [$clog2(PATIENCE):0] waited_reg;

  always_comb begin
    if (owner_reg != NOBODY) source = owner_reg;
    else if (has_direct) source = DIRECT;
    else source = s_injected_valid && !(s_held_valid && injected_last_reg) ? INJECTED : HELD;
    case (source)
      DIRECT: {has_chosen, chosen} = {has_direct, direct};
      HELD: {has_chosen, chosen} = {s_held_valid, s_held};
      default: {has_chosen, chosen} = {s_injected_valid, s_injected};
    endcase
  end

  assign s_held_ready = has_room && source == HELD;
  assign s_injected_ready = has_room && source == INJECTED;
  assign wants_gap = waited_reg[$clog2(PATIENCE)];
  assign m_valid = {has_beat && to_outside, has_beat && !to_outside};

  always_ff @(posedge clk) begin
    if (has_chosen && has_room) begin
      owner_reg <= chosen.beat.last ? NOBODY : source;
      if (source != DIRECT) injected_last_reg <= source == INJECTED;
    end
    if (source != DIRECT || !(s_held_valid || s_injected_valid)) waited_reg <= '0;
    else if (!wants_gap) waited_reg <= waited_reg + 1'b1;
    if (rst) begin
      owner_reg <= NOBODY;
      {injected_last_reg, waited_reg} <= '0;
    end
  end

  // verilator lint_off PINCONNECTEMPTY
  // It takes up the beats that come while the longest frame of another kind leaves.
  pass_fifo #(.WIDTH($bits(outgoing_t)), .DEPTH(512), .SPARE(8), .STYLE("block")) waiting (
      .clk, .rst,
      .s_valid(s_direct_valid), .s_ready(), .s_spare(s_direct_spare), .s_data(s_direct),
      .m_valid(has_direct), .m_ready(has_room && source == DIRECT), .m_data(direct)
  );
  pass_fifo #(.WIDTH($bits(outgoing_t)), .DEPTH(2)) leaving (
      .clk, .rst,
      .s_valid(has_chosen), .s_ready(has_room), .s_spare(), .s_data(chosen),
      .m_valid(has_beat), .m_ready(m_ready[to_outside]), .m_data({m_beat, to_outside})
  );
  // verilator lint_on PINCONNECTEMPTY
endmodule
