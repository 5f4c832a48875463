// What the ordering core promises, for any beats, verdicts, back-pressure and loss of the host.
// The ports are the solver's to choose.
module order_proof
  import pass_frames::*;
(
    input logic       clk,
    input logic       has_host,
    input logic       offers_beat,
    input logic       any_lane,
    input logic       any_last,
    input logic [1:0] any_kind,
    input logic       offers_verdict,
    input logic       verdict_lane,
    input logic [1:0] verdict_age,    // It names one of the lane's last four numbers
    input logic [1:0] verdict_word,
    input logic       m_spare
);
  localparam int LANES = 2, CELLS = 4, WINDOW = 2, QUIET = 7, BITS = $clog2(CELLS);
  localparam logic [3:0] FIRST = 4'd15;

  typedef struct packed {
    logic lane, numbered, waits;
  } frame_t;
  typedef struct packed {
    logic [BITS-1:0] at;
    logic first, last, waits;
  } kept_t;

  logic rst = 1, swept, s_verdict_ready, late;
  logic m_valid, m_lane, m_numbered;
  logic [BITS-1:0] placed_cell, m_cell;
  logic [3:0] placed_sequence;
  settlement_t m_settlement;

  // The account that the core is held to.
  logic within_frame, placing, placing_first, placing_last, within_release, release_lane, was_down;
  logic has_reused, has_stored, has_met_stall;
  frame_t offered, frame, current;
  kept_t [LANES-1:0][CELLS-1:0] kept;
  logic [LANES-1:0][BITS-1:0] put, taken;
  logic [LANES-1:0][3:0] numbered, released;
  logic [LANES-1:0][3:0][1:0] first_word;
  logic [LANES-1:0][1:0] owed;
  logic [CELLS-1:0] is_live, was_used;
  logic [2:0] used, quiet;

  // Credits, as pass_credits gives them but without its slack.
  assign offered = within_frame ? current : '{any_lane, any_kind != 0, any_kind[1]};
  wire opens_window = !within_frame && offered.numbered;
  wire s_valid = !rst && swept && offers_beat && used < CELLS - LANES &&
      !(opens_window && owed[offered.lane] == WINDOW);
  wire [3:0] verdict_sequence = numbered[verdict_lane] - 4'd1 - 4'(verdict_age);
  wire s_verdict_valid = !rst && offers_verdict && verdict_word != 0;

  pass_order #(
      .LANES(LANES), .CELLS(CELLS), .WINDOW(WINDOW), .NUDGES(2), .TIME_BITS(2),
      .SEQUENCE_BITS(4), .FIRST_SEQUENCE(FIRST)
  ) order (
      .now(2'd0), .due(2'd1),
      .s_lane(offered.lane), .s_last(any_last), .s_numbered(offered.numbered),
      .s_waits(offered.waits),
      .s_verdict_lane(verdict_lane), .s_verdict_sequence(verdict_sequence),
      .s_verdict_settlement(settlement_t'({1'b0, verdict_word})), .m_empties(), .*
  );

  function automatic logic [1:0] word_on_head(logic lane);
    return first_word[lane][released[lane][1:0]];
  endfunction

  function automatic logic is_stuck(logic lane);
    kept_t head = kept[lane][taken[lane]];
    logic is_unfinished = within_frame && current.lane == lane;
    return put[lane] != taken[lane] && !is_unfinished && (!head.waits || word_on_head(lane) != 0);
  endfunction

  kept_t head;
  assign head = kept[m_lane][taken[m_lane]];

  always_ff @(posedge clk) begin
    rst <= 0;
    {placing, placing_first, placing_last, frame} <= {s_valid, !within_frame, any_last, offered};
    if (s_valid) {within_frame, current} <= {!any_last, offered};
    used <= used + 3'(s_valid) - 3'(m_valid);
    for (int i = 0; i < LANES; i++) begin
      owed[i] <= owed[i] + 2'(s_valid &&
          opens_window && offered.lane == i) - 2'(m_valid && m_numbered && m_lane == i);
    end

    if (s_verdict_valid &&
        s_verdict_ready && first_word[verdict_lane][verdict_sequence[1:0]] == 0) begin
      first_word[verdict_lane][verdict_sequence[1:0]] <= verdict_word;
      if (verdict_sequence == released[verdict_lane] + 1'b1) has_stored <= 1;
    end
    if (placing) begin
      kept[frame.lane][put[frame.lane]] <=
          '{placed_cell, placing_first, placing_last, placing_first && frame.waits};
      put[frame.lane] <= put[frame.lane] + 1'b1;
      {is_live[placed_cell], was_used[placed_cell]} <= '1;
      if (was_used[placed_cell]) has_reused <= 1;
      if (placing_last && frame.numbered) begin
        numbered[frame.lane] <= numbered[frame.lane] + 1'b1;
        first_word[frame.lane][numbered[frame.lane][1:0]] <= 0;
      end
    end
    if (m_valid) begin
      taken[m_lane] <= taken[m_lane] + 1'b1;
      released[m_lane] <= released[m_lane] + 4'(m_numbered);
      is_live[m_cell] <= 0;
      {within_release, release_lane} <= {!head.last, m_lane};
    end
    if (!has_host) was_down <= 1;
    if (within_release && !m_valid) has_met_stall <= 1;
    quiet <= s_valid ||
        s_verdict_valid || m_valid || late || !m_spare || !swept ? 0 : quiet + 3'(quiet < QUIET);

    if (rst) begin
      {within_frame, placing, within_release, was_down, has_reused, has_stored, has_met_stall} <=
          '0;
      {put, taken, owed, is_live, was_used, used, quiet, first_word} <= '0;
      {numbered, released} <= {2 * LANES{FIRST}};
    end
  end

  always_comb begin
    if (!rst && placing) begin
      no_cell_is_overwritten : assert (!is_live[placed_cell]);
      numbers_have_no_gaps : assert (placed_sequence == numbered[frame.lane]);
    end
    if (!rst && m_valid) begin
      no_duplicate : assert (put[m_lane] != taken[m_lane]);
      no_reordering : assert (m_cell == head.at);
      frames_stay_whole : assert (within_release ? m_lane == release_lane : head.first);
      the_first_verdict_counts : assert (
          !head.waits ? m_settlement == PASSED
          : m_settlement == EXPIRED ? was_down : m_settlement != UNSETTLED &&
              m_settlement == {1'b0, word_on_head(m_lane)});
    end
    // Left alone, it keeps nothing that may leave, whatever the other lane waits for.
    if (!rst && quiet == QUIET) no_loss : assert (!is_stuck(0) && !is_stuck(1));

    if (!rst) begin
      reaches_a_full_buffer : cover (used == CELLS - LANES && m_valid);
      reaches_a_reused_cell : cover (has_reused);
      reaches_an_early_verdict_across_the_wrap : cover (has_stored &&
          m_valid && head.waits && released[m_lane] == 0);
      reaches_a_lane_that_passes_a_hole :
          cover (m_valid && m_lane && owed[0] != 0 && kept[0][taken[0]].waits && !is_stuck(0));
      reaches_a_late_verdict : cover (late && taken != 0);
      reaches_a_stall_within_a_frame : cover (has_met_stall && m_valid);
      reaches_quiet_with_a_hole : cover (quiet == QUIET && used != 0 && !within_frame);
    end
  end
endmodule
