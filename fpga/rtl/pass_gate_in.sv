// Lets whole frames in. The shell knows nothing of a RESET, so the rest of a frame that one has cut
// is thrown away here.
module pass_gate_in
  import pass_frames::*;
(
    input  logic         clk,
    input  logic         rst,
    input  logic         clears,   // what lies behind the gate
    input  logic         is_open,
    input  logic         s_valid,
    output logic         s_ready,
    input  logic [511:0] s_data,
    input  logic         s_last,
    input  logic [ 15:0] s_size,
    output logic         m_valid,
    input  logic         m_ready,
    output beat_t        m_beat,
    // Events, at a frame's last beat.
    output logic         taken,
    output logic         refused
);
  logic in_frame_reg, is_cut_reg, has_room;

  wire fits = s_size != 0 && s_size[15:14] == 0;
  wire moves = s_valid && s_ready;
  wire passes = fits && !is_cut_reg;
  assign s_ready = has_room && (in_frame_reg || is_open);

  always_ff @(posedge clk) begin
    if (moves) in_frame_reg <= !s_last;
    is_cut_reg <= (clears || is_cut_reg) && (moves ? !s_last : in_frame_reg);
    {taken, refused} <= moves && s_last && !is_cut_reg && !clears ? {fits, !fits} : '0;
    if (rst) {in_frame_reg, is_cut_reg, taken, refused} <= '0;
  end

  // verilator lint_off PINCONNECTEMPTY
  pass_fifo #(.WIDTH($bits(beat_t)), .DEPTH(4)) beats (
      .clk, .rst(clears), .s_valid(moves && passes), .s_ready(has_room), .s_spare(),
      .s_data({s_data, s_last, s_size[13:0]}), .m_valid, .m_ready, .m_data(m_beat)
  );
  // verilator lint_on PINCONNECTEMPTY
endmodule
