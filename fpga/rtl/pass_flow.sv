// The one-cycle loop: a turn meets the record in its slot, and leaves it for the turn behind it.
module pass_flow
  import pass_contract::*;
  import pass_judging::*;
(
    input  logic    clk,
    // verilator lint_off UNUSEDSIGNAL
    input  job_t    s_job,
    // verilator lint_on UNUSEDSIGNAL
    // Of the turn behind it.
    input  record_t next_record,
    input  logic    next_from_outside,
    output record_t m_record,
    input  logic    is_key_marked,
    input  logic    is_pinhole_marked,
    output logic    marks_key,
    output logic    marks_pinhole,
    output result_t m_result
);
  // A record is stored as its last turn saw it, so it is turned round only on its way in.
  record_t record_reg;
  always_ff @(posedge clk) begin
    record_reg <= next_record;
    if (next_record.own_is_outside != next_from_outside) begin
      {record_reg.connection.own, record_reg.connection.peer} <=
          {next_record.connection.peer, next_record.connection.own};
    end
    record_reg.own_is_outside <= next_from_outside;
  end

  turn_t turn;
  connection_t it;
  role_t role;
  assign {turn, it, role} = {s_job.turn, record_reg.connection, s_job.turn.layer.role};

  logic [STANDINGS-1:0] is_recent_as;
  for (genvar standing = 0; standing < STANDINGS; standing++) begin : g_standing
    assign is_recent_as[standing] = record_reg.seen >= s_job.alive_since[standing];
  end
  wire is_recent = turn.has_slot && !turn.is_fresh && is_recent_as[standing_of(record_reg)];
  wire is_live = is_recent && record_reg.is_kept;
  wire is_known = is_live && is_equal(32'(record_reg.tenant), 32'(turn.layer.tenant)) &&
      is_equal(record_reg.generation, turn.layer.generation);

  // A SYN replaces a connection that is over, and belongs to one that it repeats or crosses. Any
  // other is a rival, which the host takes on.
  wire is_syn = s_job.segment.is_bare_syn, is_sound = s_job.segment.is_sound;
  wire is_over = it.tcp_state == TCP_STATE_NONE || it.tcp_state == TCP_STATE_TIME_WAIT ||
      it.tcp_state == TCP_STATE_RESET;
  wire syn_belongs = is_sound && !is_over &&
      (it.own.opened && is_equal(it.own.first, s_job.segment.first) ||
      it.tcp_state == TCP_STATE_SYN_SENT && !it.own.sent_syn);
  wire syn_replaces = is_sound && (is_over || it.picked_up && !(it.own.heard && it.peer.heard));
  wire belongs = is_known && (is_syn ? syn_belongs : !(role == ROLE_REQUEST && it.guessed));
  wire is_rival = is_known && is_syn && !syn_belongs && !syn_replaces;

  // Of the frame's layers so far: whether one has decided, and whether the frame passes.
  logic is_decided_reg, frame_passes_reg;
  wire is_decided = !m_result.decides ? is_decided_reg : m_result.unclassified ||
      (m_result.turn.layer.role == ROLE_QUOTE ? m_result.belongs : m_result.finding.is_dropped);
  wire frame_passes =
      !m_result.decides ? frame_passes_reg : !m_result.unclassified && !m_result.finding.is_dropped;
  wire is_layer = turn.kind == TURN_LAYER;
  wire is_open = is_layer && (turn.starts_frame || !is_decided);
  wire is_outer = !turn.layer.is_last && role != ROLE_QUOTE;
  wire may_write =
      is_tracked(role) && (is_open && !is_outer || turn.kind == TURN_COMMIT && frame_passes);

  connection_t followed;
  finding_t finding;
  logic passes, is_condemned;
  pass_chain chain (
      .role,
      .segment(s_job.segment),
      .from_outside(turn.layer.from_outside),
      .in_grace(turn.in_grace),
      .choices(s_job.choices),
      .may_change(may_write),
      .s_connection(it),
      .m_connection(followed),
      .finding,
      .passes,
      .is_condemned
  );

  wire has_key = is_tracked(role) || role == ROLE_QUOTE;
  wire is_hosts = turn.has_host &&
      (has_key && is_key_marked && !is_live || s_job.may_use_pinhole && is_pinhole_marked);
  wire begins =
      may_write && s_job.would_begin && turn.has_slot && !belongs && !is_rival && !is_hosts;
  // A flow without room is the host's to track. With no host, it passes unless it needs its state.
  wire overflows = s_job.would_begin && !turn.has_slot;
  wire is_refused = overflows && s_job.needs_state;
  // A dropped packet changes nothing, but keeps a flow that the host has dropped in mind.
  wire is_renewed =
      begins || belongs && (may_write && passes || is_layer && is_tracked(role) && is_condemned);

  wire is_claim = turn.kind == TURN_CLAIM && turn.request.lease != 0;
  wire is_named = turn.kind == TURN_VERDICT && is_live &&
      record_reg.incarnation == turn.request.flow.incarnation;
  assign marks_key =
      is_claim && !turn.layer.key.pinhole || is_open && overflows && turn.has_host && !is_hosts;
  assign marks_pinhole = is_claim && turn.layer.key.pinhole;

  always_comb begin
    m_record = record_reg;
    if (belongs) m_record.connection = followed;
    if (turn.is_fresh) {m_record.is_kept, m_record.is_claimed} = 2'b00;
    if (is_renewed) m_record.seen = turn.now;
    if (is_claim && is_live) begin
      {m_record.is_kept, m_record.is_claimed, m_record.tag} = {2'b01, turn.request.tag};
    end
    if (is_named) begin
      case (turn.request.verdict_kind)
        VERDICT_KIND_PASS: m_record.connection.resumed = 1;
        VERDICT_KIND_DROP_FLOW: if (!it.audited) m_record.connection.fate = FATE_DROPPED;
        VERDICT_KIND_BYPASS_FLOW:
        if (it.fate == FATE_NONE) m_record.connection.fate = FATE_BYPASSED;
        default: ;
      endcase
    end
    if (begins) begin
      {m_record.is_kept, m_record.is_claimed, m_record.is_tcp} = {2'b10, role == ROLE_SEGMENT};
      {m_record.tenant, m_record.generation} = {turn.layer.tenant, turn.layer.generation};
      m_record.incarnation = record_reg.incarnation + 1;
      m_record.connection = s_job.begun;
    end
  end

  finding_t found;
  logic unclassified;
  always_comb begin
    found = belongs ? finding : s_job.begun_finding;
    if (is_refused) {found.is_dropped, found.passage.drop_reason} = {1'b1, DROP_REASON_FLOWS_FULL};
    unclassified =
        role == ROLE_UNJUDGED || !belongs && (is_rival || is_hosts) || overflows && turn.has_host;
    // The metadata has room for one entry, and this layer has something for the host.
    if (is_outer && found.is_wanted && !is_refused) unclassified = 1;
  end

  always_ff @(posedge clk) begin
    {m_result.turn, m_result.record, m_result.finding} <= {turn, m_record, found};
    {m_result.decides, m_result.belongs, m_result.unclassified} <= {is_open, belongs, unclassified};
    {m_result.is_renewed, m_result.is_yielded} <= {is_renewed, is_claim && is_live};
    m_result.has_flow <= is_layer ? is_renewed : is_named || is_claim &&
        (is_live || is_recent && record_reg.is_claimed && record_reg.tag == turn.request.tag);
    {is_decided_reg, frame_passes_reg} <= {is_decided, frame_passes};
  end
endmodule
