// Visits one lane at a time, and takes a cell a cycle from its head until it meets a hole.
//
// A verdict for the head starts that at once. Any other is stored under its lane and sequence, and
// is found when the head gets there. So between visits, a head that waits has no stored verdict.
// A visit ends at the tail that it began with, and so cannot keep the other lanes waiting for ever.
module pass_release
  import pass_frames::*;
#(
    parameter int LANE_BITS = 10,
    parameter int CELL_BITS = 16,
    parameter int WINDOW_BITS = 10,
    parameter int SEQUENCE_BITS = 32,
    parameter logic [SEQUENCE_BITS-1:0] FIRST_SEQUENCE = '0
) (
    input  logic clk,
    input  logic rst,
    output logic swept,

    input  logic                     s_valid,
    output logic                     s_ready,
    input  logic [    LANE_BITS-1:0] s_lane,
    input  logic [SEQUENCE_BITS-1:0] s_sequence,
    input  settlement_t              s_settlement,

    // Two memories of pass_order, each of which answers in the next cycle.
    output logic [    LANE_BITS-1:0] tail_lane,
    input  logic [    CELL_BITS-1:0] tail_cell,
    input  logic [SEQUENCE_BITS-1:0] tail_sequence,
    output logic [    CELL_BITS-1:0] link_cell,
    input  logic [    CELL_BITS-1:0] link_next,
    input  logic                     link_numbered,
    input  logic                     link_waits,

    input  logic                     m_spare,
    output logic                     m_valid,
    output logic [    LANE_BITS-1:0] m_lane,
    output logic [    CELL_BITS-1:0] m_cell,
    output logic                     m_numbered,
    output logic                     m_empties,
    output settlement_t              m_settlement,
    output logic                     hole,           // Of `m_lane`
    output logic [SEQUENCE_BITS-1:0] hole_sequence,
    output logic                     late
);
  typedef logic [SEQUENCE_BITS-1:0] sequence_t;
  typedef struct packed {
    logic valid;
    logic [LANE_BITS-1:0] lane;
    sequence_t number;
    settlement_t settlement;
  } visit_t;
  // An end of a lane: a cell, and the first sequence number that is not before it.
  typedef struct packed {
    sequence_t number;
    logic [CELL_BITS-1:0] at;
  } end_t;

  function automatic logic precedes(sequence_t one, sequence_t other);
    return $signed(sequence_t'(one - other)) < 0;
  endfunction

  visit_t coming_reg, visit_reg;
  end_t head_reg, tail_reg, coming_head, head_after, head_next;
  logic opening_reg, heads_swept, verdicts_swept;
  logic [1:0] stored;

  wire runs = visit_reg.valid && m_spare;
  wire has_cells = head_reg.at != tail_reg.at;
  wire brings_news = visit_reg.settlement != UNSETTLED;
  wire is_verdict = visit_reg.settlement inside {PASSED, DROPPED, CONDEMNED};
  wire names_head =
      visit_reg.number == head_reg.number && brings_news && visit_reg.settlement != STRAY;
  wire is_free = opening_reg ? has_cells && (link_waits ? names_head : !brings_news)
                             : !link_waits || stored != 0;
  wire pops = runs && is_free;
  wire empties = link_next == tail_reg.at;
  wire is_awaited =
      !precedes(visit_reg.number, head_reg.number) && precedes(visit_reg.number, tail_reg.number);
  wire is_first_word = is_verdict && is_awaited && stored == 0;

  assign swept = heads_swept && verdicts_swept;
  assign s_ready = !visit_reg.valid || m_spare && (!is_free || empties);
  assign head_after =
      '{number: link_numbered ? head_reg.number + 1'b1 : head_reg.number, at: link_next};
  assign tail_lane = s_ready ? s_lane : coming_reg.lane;
  assign link_cell = head_next.at;

  wire follows_itself = visit_reg.valid && coming_reg.lane == visit_reg.lane;
  assign head_next = s_ready && !follows_itself ? coming_head : pops ? head_after : head_reg;

  pass_lane_table #(
      .WIDTH($bits(end_t)), .DEPTH(2 ** LANE_BITS), .CLEAR({FIRST_SEQUENCE, CELL_BITS'(0)}),
      .NUMBERED(1), .LATE_ADDRESS(1)
  ) heads (
      .clk, .rst, .swept(heads_swept),
      .write(pops), .write_address(visit_reg.lane), .write_data(head_after),
      .read_address(tail_lane), .read_data(coming_head)
  );

  // A slot is cleared as its frame leaves, and so is empty when the window comes round.
  wire [WINDOW_BITS-1:0] slot = WINDOW_BITS'(brings_news ? visit_reg.number : head_reg.number);
  pass_lane_table #(.WIDTH(2), .DEPTH(2 ** (LANE_BITS + WINDOW_BITS)), .LATE_ADDRESS(1)) verdicts (
      .clk, .rst, .swept(verdicts_swept),
      .write(runs && (is_free ? link_numbered : is_first_word)),
      .write_address({visit_reg.lane, slot}),
      .write_data(is_free ? 2'd0 : 2'(visit_reg.settlement)),
      .read_address(s_ready ? {coming_reg.lane, WINDOW_BITS'(coming_reg.number)}
                            : {visit_reg.lane, m_spare ? WINDOW_BITS'(head_after.number) : slot}),
      .read_data(stored)
  );

  always_ff @(posedge clk) begin
    head_reg <= head_next;
    if (s_ready) begin
      coming_reg <= '{valid: s_valid, lane: s_lane, number: s_sequence, settlement: s_settlement};
      visit_reg <= coming_reg;
      tail_reg <= '{number: tail_sequence, at: tail_cell};
      opening_reg <= 1;
    end else if (m_spare) begin
      visit_reg.settlement <= UNSETTLED;
      opening_reg <= 0;
    end

    m_valid <= pops;
    {m_lane, m_cell, m_numbered, m_empties} <=
        {visit_reg.lane, head_reg.at, link_numbered, empties};
    m_settlement <=
        !link_waits ? PASSED : opening_reg ? visit_reg.settlement : settlement_t'({1'b0, stored});
    hole <= runs && !is_free && has_cells && link_waits;
    hole_sequence <= head_reg.number;
    late <= runs && !is_free && brings_news && visit_reg.settlement != EXPIRED && !is_first_word;
    if (rst) {coming_reg.valid, visit_reg.valid, m_valid, hole, late} <= '0;
  end
endmodule
