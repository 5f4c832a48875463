// Says, three cycles after a frame asks, whether its lane is busy and what room there is for it.
//
// A lane is a mouse while it holds fewer than MOUSE beats. Any other must leave as much free as it
// holds, beyond a quarter of the buffer that is for mice alone. Half of the host's queue is for
// mice that wait for a verdict: a mirrored lane holds nothing, however fast it is.
// The counts lag by a few beats, which SLACK allows for. `is_busy` never misses a held beat.
module pass_credits #(
    parameter int LANES = 1024,
    parameter int CELLS = 65536,
    parameter int WINDOW = 1024,
    parameter int MOUSE = 384,
    parameter int HOST_BEATS = 1000,
    localparam int LANE_BITS = $clog2(LANES)
) (
    input logic clk,
    input logic rst,

    input  logic [LANE_BITS-1:0] lane,
    input  logic [         13:0] length,
    input  logic                 waits,     // In the cycle of the answer
    output logic                 is_busy,
    output logic                 can_hold,
    output logic                 can_copy,

    // What became of the beat that was answered in the cycle before.
    input logic held,
    input logic copied,
    input logic first,

    // A held beat has left, by way of the ports' queue or not at all.
    input logic                 left,
    input logic [LANE_BITS-1:0] left_lane,
    input logic                 left_numbered,
    // A copied beat has left the host's queue.
    input logic                 sent
);
  localparam int SLACK = 8;
  localparam int BEAT_BITS = $clog2(CELLS);
  localparam int FRAME_BITS = $clog2(WINDOW) + 1;
  localparam int UNSEEN = 4;  // Beats that are answered, and not yet in the tally that is read
  if (WINDOW <= SLACK || MOUSE < 1 || HOST_BEATS < 400) begin : g_refuse
    $error("pass_credits: WINDOW must be at least 16, MOUSE 1, and HOST_BEATS 400");
  end else if (CELLS < 4 * LANES || CELLS < 1024) begin : g_refuse_cells
    $error("pass_credits: CELLS must be at least 1,024, and 4 for each lane");
  end

  typedef logic signed [$clog2(CELLS > HOST_BEATS ? CELLS : HOST_BEATS)+1:0] room_t;

  logic [UNSEEN+2:1][LANE_BITS-1:0] lanes_reg;  // By the cycles since they asked
  logic [UNSEEN-1:0] same_reg;
  logic [UNSEEN-2:0] held_reg;
  logic [BEAT_BITS-1:0] beats_in, beats_out, holds_reg;
  logic [FRAME_BITS-1:0] frames_in, frames_out, owed_reg;
  logic [8:0] needs_reg;
  room_t free_reg, shared_reg, host_free_reg, free_after_reg, shared_after_reg, host_after_reg;
  logic was_busy_reg, is_mouse_reg, fits_reg, fits_share_reg, fits_window_reg;
  logic fits_host_reg, fits_half_reg;

  pass_tally #(.LANES(LANES), .BEAT_BITS(BEAT_BITS), .FRAME_BITS(FRAME_BITS)) entered (
      .clk, .rst, .add(held), .add_lane(lanes_reg[4]), .add_frame(copied && first),
      .lane, .beats(beats_in), .frames(frames_in)
  );
  pass_tally #(.LANES(LANES), .BEAT_BITS(BEAT_BITS), .FRAME_BITS(FRAME_BITS)) gone (
      .clk, .rst, .add(left), .add_lane(left_lane), .add_frame(left_numbered),
      .lane, .beats(beats_out), .frames(frames_out)
  );

  function automatic room_t step(logic up, logic down);
    return up == down ? '0 : up ? room_t'(1) : '1;
  endfunction

  always_ff @(posedge clk) begin
    lanes_reg <= {lanes_reg[UNSEEN+1:1], lane};
    needs_reg <= 9'(length[13:6]) + 9'(length[5:0] != 0);

    holds_reg <= beats_in - beats_out;
    owed_reg <= frames_in - frames_out;
    free_after_reg <= free_reg - room_t'(needs_reg);
    shared_after_reg <= shared_reg - room_t'(needs_reg);
    host_after_reg <= host_free_reg - room_t'(needs_reg);

    was_busy_reg <= holds_reg != 0;
    is_mouse_reg <= 32'(holds_reg) < MOUSE;
    fits_reg <= free_after_reg >= 0;
    fits_share_reg <= shared_after_reg >= room_t'(holds_reg);
    fits_window_reg <= owed_reg < FRAME_BITS'(WINDOW - SLACK);
    fits_host_reg <= host_after_reg >= 0;
    fits_half_reg <= host_after_reg >= room_t'(HOST_BEATS / 2);
    for (int i = 0; i < UNSEEN; i++) same_reg[i] <= lanes_reg[2] == lanes_reg[3+i];
    held_reg <= {held_reg[UNSEEN-3:0], held};

    free_reg <= free_reg + step(left, held);
    shared_reg <= shared_reg + step(left, held);
    host_free_reg <= host_free_reg + step(sent, copied);
    if (rst) begin
      held_reg <= '0;
      free_reg <= room_t'(CELLS - LANES - SLACK);
      shared_reg <= room_t'(CELLS - LANES - SLACK - CELLS / 4);
      host_free_reg <= room_t'(HOST_BEATS - SLACK);
    end
  end

  assign is_busy = was_busy_reg || |(same_reg & {held_reg, held});
  assign can_hold = is_mouse_reg ? fits_reg : fits_share_reg;
  assign can_copy = fits_window_reg && (is_mouse_reg && waits ? fits_host_reg : fits_half_reg);
endmodule
