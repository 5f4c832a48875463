// Makes one ruling of a frame's layers, and queues it.
module pass_ruling
  import pass_contract::*;
  import pass_judging::*;
#(
    // How many rulings may be under way when `has_room` falls.
    parameter int UNDER_WAY = 20
) (
    input  logic        clk,
    input  logic        rst,
    input  logic        passes_unjudged,
    output logic        has_room,
    // verilator lint_off UNUSEDSIGNAL
    input  result_t     s_result,
    // verilator lint_on UNUSEDSIGNAL
    output logic        m_valid,
    input  logic        m_ready,
    output metadata_t   m_metadata,
    output logic        m_has_entry,
    output logic        m_fails_open,
    output logic        m_audit,
    output logic        m_unordered
);
  typedef struct packed {
    logic [31:0] flow_hash, user;
    name_t flow;
    logic [19:0] fid;
    logic [15:0] epoch, tenant, network_at, transport_at, payload_at;
    logic [7:0] path, drop_reason;
    logic [3:0] tcp_state, http_method;
    logic [1:0] action;
    logic from_outside, to_client, unclassified, wants_verdict, audited, resumed;
    logic has_entry, fails_open, audit, unordered;
  } ruling_t;

  // verilator lint_off UNUSEDSIGNAL
  function automatic ruling_t ruling_of(result_t result);
    layer_t layer = result.turn.layer;
    passage_t passage = result.finding.passage;
    ruling_t it = '0;
    {it.epoch, it.from_outside} = {layer.epoch, layer.from_outside};
    if (result.unclassified) begin
      {it.action, it.unclassified, it.wants_verdict, it.fails_open} =
          {ACTION_TO_CPU, 2'b11, passes_unjudged};
      return it;
    end
    {it.network_at, it.transport_at, it.payload_at} =
        {layer.network_at, layer.transport_at, layer.payload_at};
    {it.tenant, it.drop_reason} = {layer.tenant, passage.drop_reason};
    it.unordered = layer.role == ROLE_RULED;
    if (passage.entry.exists) begin
      {it.has_entry, it.fid} = {1'b1, passage.entry.fid};
      {it.to_client, it.tcp_state} = {result.finding.to_client, result.finding.tcp_state};
    end
    if (result.finding.is_dropped) begin
      it.action = ACTION_DROP;
    end else if (passage.entry.exists) begin
      {it.path, it.http_method, it.user} = {passage.path, passage.http_method, passage.user};
      it.audited = passage.drop_reason != 0;
      // The host has to see an audited drop in order to log it.
      it.action = it.path != 0 || it.audited ? ACTION_TO_CPU : ACTION_TO_PORT;
      it.wants_verdict = it.path != 0 && passage.entry.is_inline;
      it.fails_open = passage.entry.fails_open || passage.entry.audit;
      it.audit = passage.entry.audit;
      it.resumed = result.finding.resumed;
      if (result.has_flow) it.flow = {1'b1, result.record.incarnation, result.turn.slot};
    end
    return it;
  endfunction
  // verilator lint_on UNUSEDSIGNAL

  // The last layer that was asked decides. The innermost one picks the lane.
  ruling_t ruling_reg, queued;
  logic is_whole_reg;
  always_ff @(posedge clk) begin
    if (s_result.decides) ruling_reg <= ruling_of(s_result);
    ruling_reg.flow_hash <= s_result.turn.flow_hash;
    is_whole_reg <= !rst && s_result.turn.kind == TURN_LAYER && s_result.turn.layer.is_last;
  end

  // verilator lint_off PINCONNECTEMPTY
  pass_fifo #(.WIDTH($bits(ruling_t)), .DEPTH(32), .SPARE(UNDER_WAY)) rulings (
      .clk,
      .rst,
      .s_valid(is_whole_reg),
      .s_ready(),
      .s_spare(has_room),
      .s_data(ruling_reg),
      .m_valid,
      .m_ready,
      .m_data(queued)
  );
  // verilator lint_on PINCONNECTEMPTY

  // `sequence` and `steer` are the reorder stage's.
  assign {m_has_entry, m_fails_open} = {queued.has_entry, queued.fails_open};
  assign {m_audit, m_unordered} = {queued.audit, queued.unordered};
  assign m_metadata = '{
      link_destination: METADATA_LINK_DESTINATION, link_source: METADATA_LINK_SOURCE,
      ether_type: METADATA_ETHER_TYPE, ip_start: METADATA_IP_START,
      ip_protocol: METADATA_IP_PROTOCOL,
      version: METADATA_VERSION, message: METADATA_MESSAGE,
      user: queued.user, flow_hash: queued.flow_hash, lane: queued.flow_hash[31:16],
      flow: queued.flow,
      epoch: queued.epoch, tenant: queued.tenant, fid: queued.fid, path: queued.path,
      action: queued.action, from_outside: queued.from_outside, to_client: queued.to_client,
      tcp_state: queued.tcp_state, http_method: queued.http_method, drop_reason: queued.drop_reason,
      unclassified: queued.unclassified, wants_verdict: queued.wants_verdict,
      audited: queued.audited, resumed: queued.resumed,
      network_at: queued.network_at, transport_at: queued.transport_at,
      payload_at: queued.payload_at,
      default: '0
  };
endmodule
