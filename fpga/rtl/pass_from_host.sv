// Takes screened messages apart, and hands on their verdicts, one a cycle, their claims and their
// injected frames. Each waits until the one before it has been taken.
module pass_from_host
  import pass_contract::*;
  import pass_frames::*;
(
    input logic clk,
    input logic rst,

    input  logic         s_valid,
    output logic         s_ready,
    input  logic [511:0] s_data,
    input  logic         s_last,
    input  logic         s_sound,

    // A verdict may be for both the judge and the reorder stage.
    output verdict_t m_verdict,
    output logic     m_flow_valid,
    input  logic     m_flow_ready,
    output logic     m_settle_valid,
    input  logic     m_settle_ready,

    output claim_t m_claim,
    output logic   m_claim_valid,
    input  logic   m_claim_ready,

    output outgoing_t m_injected,
    output logic      m_injected_valid,
    input  logic      m_injected_ready
);
  typedef enum logic [1:0] {
    HEADER,
    VERDICTS,
    FRAME,
    REST
  } part_t;

  part_t part_reg;
  logic [511:0] data_reg;
  logic [1:0] slot_reg;
  logic [6:0] left_reg;  // Verdicts after this one
  logic [13:0] length_reg;
  logic [7:0] beats_reg;  // Of the frame, after this one
  logic last_reg;

  // verilator lint_off UNUSEDSIGNAL
  batch_t batch;
  // verilator lint_on UNUSEDSIGNAL
  verdict_t [3:0] verdicts;
  verdict_t verdict;
  assign batch = header_of(s_data);
  assign verdicts = swap_bytes(s_data);
  assign verdict = verdicts[3-32'(slot_reg)];

  wire is_free = (!m_flow_valid || m_flow_ready) && (!m_settle_valid || m_settle_ready) &&
      (!m_claim_valid || m_claim_ready) && (!m_injected_valid || m_injected_ready);
  wire [7:0] kind = verdict.verdict_kind;
  wire steps = s_valid && is_free;
  // A sound message is a batch or a claim, and this bit tells which.
  wire is_claim = batch.message[0] == CLAIM_MESSAGE[0];
  wire has_verdict =
      part_reg == VERDICTS || part_reg == HEADER && s_sound && !is_claim && batch.count != 0;
  wire is_final = part_reg == HEADER ? batch.count == 1 : left_reg == 0;
  wire ends_beat = part_reg != VERDICTS || slot_reg == 3 || left_reg == 0;
  wire is_on_flow = kind == VERDICT_KIND_PASS && verdict.drop_reason != 0 ||
      kind inside {VERDICT_KIND_DROP_FLOW, VERDICT_KIND_BYPASS_FLOW, VERDICT_KIND_EXPECT};

  assign s_ready = is_free && ends_beat;
  assign m_claim = swap_bytes(data_reg);
  assign m_injected = {data_reg, last_reg, length_reg, m_verdict.to_outside};

  always_ff @(posedge clk) begin
    if (m_flow_ready) m_flow_valid <= 0;
    if (m_settle_ready) m_settle_valid <= 0;
    if (m_claim_ready) m_claim_valid <= 0;
    if (m_injected_ready) m_injected_valid <= 0;

    if (steps) begin
      m_flow_valid <= has_verdict && is_on_flow;
      m_settle_valid <= has_verdict && kind <= VERDICT_KIND_BYPASS_FLOW;
      m_claim_valid <= part_reg == HEADER && s_sound && is_claim;
      m_injected_valid <= part_reg == FRAME;
      {data_reg, last_reg} <= {s_data, beats_reg == 0};
      if (part_reg != FRAME) m_verdict <= verdict;

      slot_reg <= slot_reg + 1'b1;
      left_reg <= part_reg == HEADER ? 7'(batch.count) - 7'd2 : left_reg - 1'b1;
      if (part_reg == HEADER) begin
        length_reg <= 14'(batch.frame_length);
        beats_reg <= 8'((14'(batch.frame_length) - 1'b1) >> 6);
      end else if (part_reg == FRAME) begin
        beats_reg <= beats_reg - 1'b1;
      end

      // A packet that is handed back is skipped, since the buffer has it.
      if (s_last && ends_beat) begin
        part_reg <= HEADER;
        slot_reg <= 2'(HEADER_SLOTS);
      end else if (has_verdict) begin
        part_reg <= !is_final ? VERDICTS : kind == VERDICT_KIND_INJECT ? FRAME : REST;
      end else if (part_reg != FRAME || beats_reg == 0) begin
        part_reg <= REST;
      end
    end
    if (rst) begin
      part_reg <= HEADER;
      slot_reg <= 2'(HEADER_SLOTS);
      {m_flow_valid, m_settle_valid, m_claim_valid, m_injected_valid} <= '0;
    end
  end
endmodule
