// What is left of the chain once the flow is known: the choice of client, the host's verdict on the
// flow, and SFW. Under `audit` the first drop is noted, and the packet goes on as if it had passed.
module pass_chain
  import pass_contract::*;
  import pass_judging::*;
(
    input  role_t         role,
    input  segment_t      segment,
    input  logic          from_outside,
    input  logic          in_grace,
    input  choice_t [1:0] choices,
    input  logic          may_change,
    input  connection_t   s_connection,
    output connection_t   m_connection,  // unchanged unless it passes
    output finding_t      finding,
    output logic          passes,        // under an entry
    output logic          is_condemned   // by a DROP_FLOW
);
  // verilator lint_off UNUSEDSIGNAL
  connection_t it, followed;
  // verilator lint_on UNUSEDSIGNAL
  assign it = s_connection;

  wire client_outside = it.client_outside ^ (it.guessed && choices[!it.client_outside].is_better);
  passage_t chosen;
  assign chosen = choices[client_outside].passage;
  assign is_condemned =
      choices[client_outside].goes_on && !chosen.entry.audit && it.fate == FATE_DROPPED;
  wire goes_on = choices[client_outside].goes_on && !is_condemned;

  logic objects;
  pass_sfw sfw (
      .*,
      .entry(chosen.entry),
      .may_change(may_change && goes_on),
      .m_connection(followed)
  );
  assign passes = goes_on && (!objects || chosen.entry.audit);

  wire is_bypassed = it.fate == FATE_BYPASSED;
  wire [7:0] path = chosen.path & ~PATH_SFW & ~(is_bypassed ? PATH_IDS | PATH_OUTSIDE : 0);

  always_comb begin
    m_connection = followed;
    if (may_change && passes) begin
      m_connection.client_outside = client_outside;
      m_connection.audited = chosen.entry.audit;
      m_connection.resumed |= path == 0;
    end

    finding.passage = chosen;
    finding.passage.path = path;
    if (is_bypassed) finding.passage.http_method = HTTP_METHOD_NONE;
    if (is_condemned) finding.passage.drop_reason = DROP_REASON_FLOW;
    else if (goes_on && objects && chosen.drop_reason == 0) begin
      finding.passage.drop_reason = DROP_REASON_STATE;
    end
    finding.is_dropped = chosen.entry.exists ? !passes : chosen.drop_reason != 0;
    finding.is_wanted = goes_on && {path, chosen.drop_reason} != 0;
    finding.to_client = from_outside ^ client_outside;
    finding.tcp_state = followed.tcp_state;
    finding.resumed = followed.resumed || path == 0;
  end
endmodule
