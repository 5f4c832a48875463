// Merges the host's flow verdicts with the notes of flows that have passed without the host.
// A note is a PASS with a `drop_reason`, which is how the host says the same.
module pass_to_judge
  import pass_contract::*;
(
    input logic clk,
    input logic rst,

    // Neither stalls. Admission must not wait for the judge, so its note may be lost.
    input  logic        unadmitted,
    input  logic [31:0] unadmitted_flow,
    output logic        note_lost,
    input  logic        expired,
    input  logic [31:0] expired_flow,
    output logic        expired_spare,  // For 16 notes

    // `s_ready` comes only when the judge takes the verdict, so nothing later can overtake it.
    input  logic     s_valid,
    output logic     s_ready,
    input  verdict_t s_verdict,

    output logic     m_valid,
    input  logic     m_ready,
    output verdict_t m_verdict
);
  logic has_room, has_unadmitted, has_expired, note_valid_reg, from_expired_reg, hosts_turn_reg;
  logic [31:0] first_flow, second_flow, flow_reg;

  wire takes_expired = has_expired && !(has_unadmitted && from_expired_reg);
  wire shows_host = s_valid && (hosts_turn_reg || !note_valid_reg);
  wire loads = !note_valid_reg || m_ready && !shows_host;

  assign m_valid = s_valid || note_valid_reg;
  assign s_ready = m_ready && (hosts_turn_reg || !note_valid_reg);

  always_comb begin
    m_verdict = '0;
    m_verdict.verdict_kind = VERDICT_KIND_PASS;
    m_verdict.drop_reason = from_expired_reg ? DROP_REASON_DEADLINE : DROP_REASON_OVERLOAD;
    m_verdict.flow = flow_reg;
    if (shows_host) m_verdict = s_verdict;
  end

  always_ff @(posedge clk) begin
    if (loads) begin
      note_valid_reg <= has_unadmitted || has_expired;
      from_expired_reg <= takes_expired;
      flow_reg <= takes_expired ? second_flow : first_flow;
    end
    // What is shown stays until it is taken, and then the other has its turn.
    hosts_turn_reg <= m_valid && (m_ready ? !shows_host : shows_host);
    note_lost <= unadmitted && !has_room;
    if (rst) {note_valid_reg, from_expired_reg, hosts_turn_reg, note_lost} <= '0;
  end

  // verilator lint_off PINCONNECTEMPTY
  pass_fifo #(.WIDTH(32), .DEPTH(1024), .STYLE("block")) unadmitted_flows (
      .clk, .rst, .s_valid(unadmitted), .s_ready(has_room), .s_spare(), .s_data(unadmitted_flow),
      .m_valid(has_unadmitted), .m_ready(loads && !takes_expired), .m_data(first_flow)
  );
  pass_fifo #(.WIDTH(32), .DEPTH(64), .SPARE(16)) expired_flows (
      .clk, .rst, .s_valid(expired), .s_ready(), .s_spare(expired_spare), .s_data(expired_flow),
      .m_valid(has_expired), .m_ready(loads && takes_expired), .m_data(second_flow)
  );
  // verilator lint_on PINCONNECTEMPTY
endmodule
