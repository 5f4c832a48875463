// Gives a turn the slot that has its key, or else a free one. It takes LATENCY + 2 cycles.
//
// A new key is entered before anyone knows whether its packet passes. That costs nothing: the slot
// is free again unless a hold follows, HOLD_DELAY cycles after the turn has left. Until then it is
// pinned. So finding a slot never waits for a flow's state.
module pass_directory
  import pass_judging::*;
#(
    parameter int FLOWS = 65536,
    parameter int WAYS = 8,
    parameter int LATENCY = 3,
    parameter int HOLD_DELAY = 8
) (
    input  logic                     clk,
    input  logic                     rst,
    output logic                     is_swept,
    input  turn_t                    s_turn,
    // verilator lint_off UNUSEDSIGNAL
    input  logic [             69:0] s_buckets,
    // verilator lint_on UNUSEDSIGNAL
    output turn_t                    m_turn,
    output key_t                     m_verdict_key,  // of the latest verdict's slot
    input  logic                     holds,
    input  logic [$clog2(FLOWS)-1:0] held_slot,
    input  time_t                    held_until
);
  localparam int WAY_BITS = $clog2(WAYS), INDEX_BITS = $clog2(FLOWS / WAYS);
  if (WAYS != 2 && WAYS != 4 && WAYS != 8 || FLOWS < 2 * WAYS || FLOWS > 65536 ||
      FLOWS != 2 ** $clog2(FLOWS)) begin : g_refuse
    $error("pass_directory: WAYS must be 2, 4 or 8, FLOWS a power of two from 2 * WAYS to 65,536");
  end
  // Of how many turns before it a read does not see the key, and the hold.
  localparam int UNNAMED = LATENCY + 2, PINNED = UNNAMED + HOLD_DELAY;
  typedef logic [INDEX_BITS-1:0] index_t;
  typedef logic [WAYS-1:0] ways_t;

  // Read. A verdict names its slot.
  turn_t turn_reg[1:LATENCY+1];
  index_t [WAYS-1:0] indexes, compared_indexes, indexes_reg;
  logic [UNNAMED:1] is_same_next, is_same;
  always_comb begin
    for (int way = 0; way < WAYS; way++) begin
      indexes[way] = s_turn.kind == TURN_VERDICT ? s_turn.request.flow.slot[WAY_BITS+:INDEX_BITS]
                                                 : s_buckets[8*way+:INDEX_BITS];
    end
    for (int ahead = 1; ahead < UNNAMED; ahead++) begin
      is_same_next[ahead] = turn_reg[ahead].layer.key == s_turn.layer.key;
    end
    is_same_next[UNNAMED] = m_turn.layer.key == s_turn.layer.key;
  end
  pass_delay #(.WIDTH(UNNAMED + WAYS * INDEX_BITS), .CYCLES(LATENCY)) delay (
      .clk,
      .in ({is_same_next, indexes}),
      .out({is_same, compared_indexes})
  );

  // The slots that turns have taken, by how far those are ahead of the one that is compared.
  ways_t [PINNED:2] taken_reg;
  index_t [PINNED:2] taken_index_reg;

  ways_t is_way_swept, has_key, matches_reg, is_free_reg, is_behind_reg;
  key_t keys[WAYS];
  logic is_same_reg, may_enter_reg, looks_reg;
  assign is_swept = &is_way_swept;

  // Compare. All turns that have a slot pinned have one key, which is newer than the memory's.
  for (genvar way = 0; way < WAYS; way++) begin : g_way
    time_t taken_until;
    pass_way #(.DEPTH(FLOWS / WAYS), .LATENCY(LATENCY)) slots (
        .clk,
        .rst,
        .is_swept(is_way_swept[way]),
        .s_index(indexes[way]),
        .m_has_key(has_key[way]),
        .m_key(keys[way]),
        .m_until(taken_until),
        .names(taken_reg[2][way]),
        .named_index(taken_index_reg[2]),
        .named_key(m_turn.layer.key),
        .holds(holds && held_slot[WAY_BITS-1:0] == way),
        .held_index(held_slot[WAY_BITS+:INDEX_BITS]),
        .held_until
    );

    logic [PINNED:2] pins;
    always_comb begin
      for (int ahead = 2; ahead <= PINNED; ahead++) begin
        pins[ahead] = taken_reg[ahead][way] && taken_index_reg[ahead] == compared_indexes[way];
      end
    end
    always_ff @(posedge clk) begin
      if (pins[UNNAMED:2] != 0) matches_reg[way] <= (pins[UNNAMED:2] & is_same[UNNAMED:2]) != 0;
      else matches_reg[way] <= has_key[way] && keys[way] == turn_reg[LATENCY].layer.key;
      is_free_reg[way] <= pins == 0 && turn_reg[LATENCY].now > taken_until;
      is_behind_reg[way] <= compared_indexes[way] == indexes_reg[way];
    end
  end

  turn_kind_t kind;
  role_t role;
  assign {kind, role} = {turn_reg[LATENCY].kind, turn_reg[LATENCY].layer.role};
  wire is_layer = kind == TURN_LAYER || kind == TURN_COMMIT;
  always_ff @(posedge clk) begin
    may_enter_reg <= is_layer && is_tracked(role);
    looks_reg <= is_layer && (is_tracked(role) || role == ROLE_QUOTE) ||
        kind == TURN_CLAIM && turn_reg[LATENCY].request.lease != 0;
  end

  // Choose. Only now is it known which way the turn just ahead has taken.
  turn_t turn, turn_next;
  ways_t contested, found, free, taken;
  index_t index;
  assign turn = turn_reg[LATENCY+1];

  always_comb begin
    contested = is_behind_reg & taken_reg[2];
    found = looks_reg ? matches_reg & ~contested | (is_same_reg ? contested : 0) : 0;
    free = may_enter_reg && found == 0 ? is_free_reg & ~contested : 0;
    turn_next = turn;
    index = 0;
    for (int way = 0; way < WAYS; way++) begin
      taken[way] = found[way] || free[way] && (free & ways_t'(2 ** way - 1)) == 0;
      index |= taken[way] ? indexes_reg[way] : 0;
      turn_next.slot |= taken[way] ? 16'({indexes_reg[way], WAY_BITS'(way)}) : 0;
    end
    turn_next.has_slot = (found | free) != 0;
    turn_next.is_fresh = free != 0;
    if (turn.kind == TURN_VERDICT) begin
      turn_next.slot = turn.request.flow.slot;
      turn_next.has_slot = turn.request.flow.exists && 32'(turn.request.flow.slot) < FLOWS;
    end
  end

  always_ff @(posedge clk) begin
    turn_reg[1] <= s_turn;
    for (int stage = 2; stage <= LATENCY + 1; stage++) turn_reg[stage] <= turn_reg[stage-1];
    {m_turn, indexes_reg, is_same_reg} <= {turn_next, compared_indexes, is_same[1]};
    taken_reg <= {taken_reg[PINNED-1:2], taken};
    taken_index_reg <= {taken_index_reg[PINNED-1:2], index};
    if (kind == TURN_VERDICT) begin
      m_verdict_key <= keys[turn_reg[LATENCY].request.flow.slot[WAY_BITS-1:0]];
    end
  end
endmodule
