// From a ruling to a route: whether a frame leaves at once, is held, is copied to the host or is
// dropped, and what it is counted as. It takes a beat in every cycle, and answers in the next.
module pass_admit
  import pass_contract::*;
  import pass_frames::*;
(
    input logic clk,
    input logic rst,
    input logic has_host,

    input logic      s_valid,
    input logic      s_first,
    input beat_t     s_beat,
    input metadata_t s_metadata,
    input terms_t    s_terms,
    input logic      is_busy,
    input logic      can_hold,
    input logic      can_copy,

    output logic      m_leaves,
    output logic      m_held,
    output logic      m_copied,
    output logic      m_first,
    output beat_t     m_beat,
    output metadata_t m_metadata,
    output label_t    m_label,

    output logic   unseen,  // The judge is to hear that `m_label.flow` has passed without the host
    output count_t count,
    output count_t audit_count
);
  function automatic logic [7:0] outcome_of(logic [7:0] drop_reason);
    case (drop_reason)
      DROP_REASON_POLICY: return OUTCOME_DROP_POLICY;
      DROP_REASON_STATE: return OUTCOME_DROP_STATE;
      DROP_REASON_FLOW: return OUTCOME_DROP_FLOW;
      DROP_REASON_SPOOFED: return OUTCOME_DROP_SPOOFED;
      DROP_REASON_NO_ENTRY: return OUTCOME_DROP_NO_ENTRY;
      DROP_REASON_NOT_IP: return OUTCOME_DROP_NOT_IP;
      DROP_REASON_FLOWS_FULL: return OUTCOME_DROP_FLOWS_FULL;
      DROP_REASON_FUNCTION_DOWN: return OUTCOME_DROP_DOWN;
      default: return OUTCOME_DROP_OVERLOAD;
    endcase
  endfunction

  wire is_judged = !s_metadata.unclassified;
  wire is_denied = is_judged && s_metadata.action == ACTION_DROP;
  wire is_audited = is_judged && s_metadata.audited;
  wire is_inspected = !is_judged || s_metadata.path != 0;
  // The host has to see an audited drop in order to log it.
  wire needs_host = is_inspected || is_audited;
  wire has_flow = is_judged && s_metadata.flow != 0;
  wire needs_note = has_flow && !s_metadata.resumed;
  wire has_entry = is_judged && s_terms.has_entry;

  wire copies = !is_denied && needs_host && has_host && can_hold && can_copy && !s_terms.is_too_long;
  wire fails_closed = needs_host && s_metadata.wants_verdict && !s_terms.fails_open;
  wire queues = is_busy && (needs_host || !s_terms.unordered);
  wire passes_alone = !is_denied && !copies && !fails_closed && (can_hold || !queues);

  logic [7:0] outcome;
  always_comb begin
    if (is_denied) outcome = outcome_of(s_metadata.drop_reason);
    else if (copies) outcome = OUTCOME_TO_HOST;
    else if (fails_closed && !has_host) outcome = OUTCOME_DROP_DOWN;
    else if (!passes_alone) outcome = OUTCOME_DROP_OVERLOAD;
    else if (is_inspected) outcome = has_host ? OUTCOME_OPEN_OVERLOAD : OUTCOME_OPEN_DOWN;
    else outcome = OUTCOME_PASSED;
  end

  // The later beats of a frame go the way of its first.
  logic [2:0] route_reg;
  wire [2:0] route =
      s_first ? {passes_alone && !queues, copies || passes_alone && queues, copies} : route_reg;
  wire starts = s_valid && s_first;

  always_ff @(posedge clk) begin
    if (s_valid) route_reg <= route;
    {m_leaves, m_held, m_copied} <= s_valid ? route : '0;
    {m_first, m_beat, m_metadata} <= {s_first, s_beat, s_metadata};
    m_label <= '{
        flow: is_judged ? s_metadata.flow : '0,
        fid: s_metadata.fid,
        has_entry: has_entry,
        fails_open: s_terms.fails_open,
        can_condemn: has_flow && !s_terms.audit,
        needs_note: needs_note
    };
    unseen <= starts && passes_alone && is_inspected && needs_note;
    count <= '{
        valid: starts,
        has_entry: has_entry,
        fid: s_metadata.fid,
        outcome: outcome,
        bytes: s_beat.length
    };
    audit_count <= '{
        valid: starts && passes_alone && is_audited,
        has_entry: has_entry,
        fid: s_metadata.fid,
        outcome: s_metadata.drop_reason == DROP_REASON_POLICY ? OUTCOME_AUDITED_POLICY :
            OUTCOME_AUDITED_STATE,
        bytes: s_beat.length
    };
    if (rst) {m_leaves, m_held, m_copied, unseen, count.valid, audit_count.valid} <= '0;
  end
endmodule
