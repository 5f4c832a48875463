// Sends the host each copy behind its metadata, and the answers to its claims, in the order they
// came. Credits see to it that the copies fit: at most DEPTH - 24 beats, since answers share their
// queue.
module pass_to_host
  import pass_contract::*;
  import pass_frames::*;
#(
    parameter int DEPTH = 1024,
    // The cycles that a frame takes to get here. An answer takes as many, so as not to overtake it.
    parameter int LATENCY = 5
) (
    input logic clk,
    input logic rst,
    input logic has_host,

    input  logic      s_valid,
    input  logic      s_first,
    input  beat_t     s_beat,
    input  metadata_t s_metadata,
    output logic      sent,

    input  logic        s_answer_valid,
    output logic        s_answer_ready,
    input  claim_t      s_answer,
    input  flow_state_t s_answer_state,
    input  flow_end_t   s_answer_inside,
    input  flow_end_t   s_answer_outside,

    output logic  m_valid,
    input  logic  m_ready,
    output beat_t m_beat
);
  typedef enum logic [2:0] {
    START,
    FRAME,
    CLAIM,
    STATE,
    OUTSIDE_END
  } part_t;

  logic [LATENCY-1:0] answered_reg;
  logic has_notice, has_frame, has_answer, has_body, has_room, offers, answer_follows_reg;
  logic [13:0] length, length_reg;
  logic [512:0] body;
  metadata_t metadata;
  claim_t claim;
  logic [511:0] state;
  logic [255:0] outside_end;
  part_t part_reg, part_next;
  beat_t beat;

  // A link that has stalled must not hold the judge up for good. The host claims again.
  logic has_answer_room;
  assign s_answer_ready = has_answer_room || !has_host;

  wire starts = s_valid && s_first;
  wire [13:0] answer_length =
      14'(claim.has_flow ? CLAIM_SIZE + FLOW_STATE_SIZE + 2 * FLOW_END_SIZE : CLAIM_SIZE);

  always_comb begin
    offers = 1;
    case (part_reg)
      START: begin
        offers = has_notice && has_frame;
        beat = '{data: swap_bytes(metadata), last: 0, length: length};
        part_next = !has_notice ? START : has_frame ? FRAME : CLAIM;
      end
      FRAME: begin
        offers = has_body;
        beat = {body, length_reg};
        part_next = !(has_body && body[0]) ? FRAME : answer_follows_reg ? CLAIM : START;
      end
      CLAIM: begin
        beat = '{data: swap_bytes(claim), last: !claim.has_flow, length: answer_length};
        part_next = claim.has_flow ? STATE : START;
      end
      STATE: begin
        beat = '{data: swap_bytes(state), last: 0, length: answer_length};
        part_next = OUTSIDE_END;
      end
      default: begin
        beat = '{data: swap_bytes({outside_end, 256'b0}), last: 1, length: answer_length};
        part_next = START;
      end
    endcase
  end

  always_ff @(posedge clk) begin
    answered_reg <= LATENCY'({answered_reg, s_answer_valid && has_answer_room});
    if (has_room) part_reg <= part_next;
    if (part_reg == START) {answer_follows_reg, length_reg} <= {has_answer, length};
    sent <= has_room && part_reg == FRAME && has_body;
    if (rst) begin
      part_reg <= START;
      {answered_reg, sent} <= '0;
    end
  end

  // verilator lint_off PINCONNECTEMPTY
  pass_fifo #(.WIDTH(2 + 14 + $bits(metadata_t)), .DEPTH(DEPTH), .STYLE("block")) notices (
      .clk, .rst, .s_valid(starts || answered_reg[LATENCY-1]), .s_ready(), .s_spare(),
      .s_data({starts, answered_reg[LATENCY-1], s_beat.length + 14'(METADATA_SIZE), s_metadata}),
      .m_valid(has_notice), .m_ready(has_room && part_reg == START),
      .m_data({has_frame, has_answer, length, metadata})
  );
  pass_fifo #(.WIDTH($bits(body)), .DEPTH(DEPTH), .STYLE("block")) bodies (
      .clk, .rst, .s_valid, .s_ready(), .s_spare(), .s_data({s_beat.data, s_beat.last}),
      .m_valid(has_body), .m_ready(has_room && part_reg == FRAME), .m_data(body)
  );
  pass_fifo #(.WIDTH($bits({claim, state, outside_end})), .DEPTH(16)) answers (
      .clk, .rst, .s_valid(s_answer_valid), .s_ready(has_answer_room), .s_spare(),
      .s_data({s_answer, s_answer_state, s_answer_inside, s_answer_outside}),
      .m_valid(), .m_ready(has_room && part_reg >= CLAIM && beat.last),
      .m_data({claim, state, outside_end})
  );
  pass_fifo #(.WIDTH($bits(beat_t)), .DEPTH(2)) leaving (
      .clk, .rst, .s_valid(offers), .s_ready(has_room), .s_spare(), .s_data(beat),
      .m_valid, .m_ready, .m_data(m_beat)
  );
  // verilator lint_on PINCONNECTEMPTY
endmodule
