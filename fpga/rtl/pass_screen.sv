// Keeps each message from the host until its end, so that no part of a bad one is obeyed.
module pass_screen
  import pass_contract::*;
  import pass_frames::*;
(
    input logic clk,
    input logic rst,

    input  logic  s_valid,
    output logic  s_ready,
    input  beat_t s_beat,

    // Every message, cut after more beats than a sound one needs.
    output logic         m_valid,
    input  logic         m_ready,
    output logic [511:0] m_data,
    output logic         m_last,
    output logic         m_sound,

    output logic heard,  // A sound batch has come
    output logic bad
);
  localparam int MAX_FRAME = 9600;
  localparam int MAX_BEATS = 192;
  localparam logic [127:0] BATCH_START = {
    BATCH_LINK_DESTINATION, BATCH_LINK_SOURCE, BATCH_ETHER_TYPE, BATCH_VERSION, BATCH_MESSAGE
  };
  localparam logic [127:0] CLAIM_START = {
    CLAIM_LINK_DESTINATION, CLAIM_LINK_SOURCE, CLAIM_ETHER_TYPE, CLAIM_VERSION, CLAIM_MESSAGE
  };

  logic valid_reg, opens_reg, first_reg, last_reg, ended_reg, judged_reg;
  logic is_sound_reg, is_batch_reg;
  logic has_beat, has_ruling, beats_spare, rulings_spare;
  logic heads_batch_reg, heads_claim_reg, has_frame_reg, has_bad_verdict_reg;
  logic [511:0] data_reg;
  logic [7:0] beats_reg;
  logic [13:0] length_reg, received_reg, needed_reg;
  // A batch is a row of slots of a verdict's size. This counts them from the current beat on.
  logic [6:0] slots_reg;
  logic [3:0] are_bad;

  // verilator lint_off UNUSEDSIGNAL
  batch_t arriving, batch;
  claim_t claim;
  verdict_t [3:0] verdicts;
  // verilator lint_on UNUSEDSIGNAL
  assign arriving = header_of(s_beat.data);
  assign batch = header_of(data_reg);
  assign claim = swap_bytes(data_reg);
  assign verdicts = swap_bytes(data_reg);

  function automatic logic is_bad(logic [7:0] kind, logic carries_frame);
    if (!carries_frame) return kind > VERDICT_KIND_EXPECT;
    return !(kind inside {VERDICT_KIND_PASS, VERDICT_KIND_BYPASS_FLOW, VERDICT_KIND_INJECT});
  endfunction

  always_comb begin
    for (int i = 0; i < 4; i++) begin
      are_bad[i] = 7'(i) < slots_reg && (!first_reg || i >= HEADER_SLOTS) &&
          is_bad(verdicts[3-i].verdict_kind, has_frame_reg && slots_reg == 7'(i + 1));
    end
  end

  wire [127:0] start = verdicts[3];
  wire takes = s_valid && s_ready;
  wire [4:0] verdict_beats = slots_reg[6:2] + 5'(slots_reg[1:0] != 0);
  assign s_ready = beats_spare && rulings_spare;
  assign m_valid = has_beat && has_ruling;
  assign heard = judged_reg && is_sound_reg && is_batch_reg;
  assign bad = judged_reg && !is_sound_reg;

  always_ff @(posedge clk) begin
    valid_reg <= takes;
    {data_reg, last_reg, length_reg, first_reg} <= {s_beat, opens_reg};
    if (takes) begin
      opens_reg <= s_beat.last;
      if (opens_reg) begin
        slots_reg <= 7'(arriving.count) + 7'(HEADER_SLOTS);
        has_frame_reg <= arriving.frame_length != 0;
        beats_reg <= 1;
      end else begin
        slots_reg <= slots_reg > 4 ? slots_reg - 7'd4 : '0;
        if (beats_reg <= 8'(MAX_BEATS)) beats_reg <= beats_reg + 1'b1;
      end
    end

    if (valid_reg && first_reg) begin
      heads_batch_reg <= start == BATCH_START && batch.count <= 8'(MAX_VERDICTS) &&
          batch.frame_length <= 16'(MAX_FRAME) && (batch.count != 0 || !has_frame_reg);
      heads_claim_reg <= start == CLAIM_START && !claim.answered && length_reg >= 14'(CLAIM_SIZE);
      needed_reg <= has_frame_reg ? 14'({verdict_beats, 6'b0}) + 14'(batch.frame_length) :
          14'({slots_reg, 4'b0});
    end
    if (valid_reg) has_bad_verdict_reg <= are_bad != 0 || !first_reg && has_bad_verdict_reg;
    // `length` is believed no further than the beats go.
    received_reg <= length_reg[13:6] < beats_reg ? length_reg : {beats_reg, 6'b0};
    ended_reg <= valid_reg && last_reg;

    is_sound_reg <=
        heads_claim_reg || heads_batch_reg && !has_bad_verdict_reg && received_reg >= needed_reg;
    {judged_reg, is_batch_reg} <= {ended_reg, heads_batch_reg};
    if (rst) {opens_reg, valid_reg, ended_reg, judged_reg} <= 4'b1000;
  end

  // verilator lint_off PINCONNECTEMPTY
  pass_fifo #(.WIDTH(513), .DEPTH(512), .SPARE(2), .STYLE("block")) beats (
      .clk, .rst, .s_valid(valid_reg && beats_reg <= 8'(MAX_BEATS)), .s_ready(),
      .s_spare(beats_spare),
      .s_data({data_reg, last_reg || beats_reg == 8'(MAX_BEATS)}),
      .m_valid(has_beat), .m_ready(m_ready && has_ruling), .m_data({m_data, m_last})
  );
  pass_fifo #(.WIDTH(1), .DEPTH(32), .SPARE(4)) rulings (
      .clk, .rst, .s_valid(judged_reg), .s_ready(), .s_spare(rulings_spare), .s_data(is_sound_reg),
      .m_valid(has_ruling), .m_ready(m_ready && has_beat && m_last), .m_data(m_sound)
  );
  // verilator lint_on PINCONNECTEMPTY
endmodule
