// Takes the host's verdicts and claims to the flow table, in order, and makes the answers.
//
// A verdict needs no answer, so one can follow in every other cycle. A claim, or an EXPECT, is
// finished before the next request is taken. A pinhole is always given to the host: its key is marked as if
// claimed.
module pass_requests
  import pass_contract::*;
  import pass_judging::*;
(
    input  logic        clk,
    input  logic        rst,
    input  logic        is_swept,
    input  timeouts_t   timeouts,
    input  logic        s_verdict_valid,
    output logic        s_verdict_ready,
    input  logic        s_claim_valid,
    output logic        s_claim_ready,
    // verilator lint_off UNUSEDSIGNAL
    input  verdict_t    s_verdict,
    input  claim_t      s_claim,
    input  result_t     s_result,
    // verilator lint_on UNUSEDSIGNAL
    input  key_t        s_verdict_key,
    output logic        m_request_valid,
    input  logic        m_request_ready,
    output turn_kind_t  m_request_kind,
    output key_t        m_request_key,
    output request_t    m_request,
    output logic        m_answer_valid,
    input  logic        m_answer_ready,
    output claim_t      m_answer,
    output flow_state_t m_answer_state,
    output flow_end_t   m_answer_inside,
    output flow_end_t   m_answer_outside
);
  typedef enum logic [2:0] {
    IDLE,
    EXPECTING,  // the flow that asks for a pinhole is being read
    OPENING,
    GIVING,     // the pinhole's key is being marked
    CLAIMING,
    TIMING,     // two cycles, for the lifetime
    TIMED,
    ANSWERING
  } step_t;

  step_t step_reg;
  // verilator lint_off UNUSEDSIGNAL
  verdict_t verdict_reg;
  record_t record_reg;
  // verilator lint_on UNUSEDSIGNAL
  logic has_flow_reg, is_gift_reg, parent_client_outside_reg, prefers_claim_reg;
  logic [31:0] age_reg, now_reg, timeout_reg, lifetime_reg;
  name_t name_reg;

  // The two inputs take turns. Their handshakes do not wait for the table's, which is too deep.
  wire is_free = is_swept && step_reg == IDLE && !m_request_valid;
  assign s_verdict_ready = is_free && !(s_claim_valid && prefers_claim_reg);
  assign s_claim_ready = is_free && !(s_verdict_valid && !prefers_claim_reg);

  wire is_claimed = s_result.turn.kind == TURN_CLAIM;
  wire is_expected = s_result.turn.kind == TURN_VERDICT &&
      s_result.turn.request.verdict_kind == VERDICT_KIND_EXPECT;
  wire client_outside = record_reg.connection.client_outside ^ !verdict_reg.server_listens;
  key_t opening;
  always_comb begin
    opening = s_verdict_key;
    {opening.protocol, opening.inside_port, opening.outside_port} =
        {verdict_reg.protocol, {2{verdict_reg.server_port}}};
  end

  always_ff @(posedge clk) begin
    if (m_request_ready) m_request_valid <= 0;
    if (step_reg == EXPECTING || step_reg == CLAIMING) begin
      {record_reg, has_flow_reg, now_reg} <=
          {s_result.record, s_result.has_flow, s_result.turn.now[31:0]};
      name_reg <= {1'b1, s_result.record.incarnation, s_result.turn.slot};
    end
    {timeout_reg, age_reg} <= {timeouts[standing_of(record_reg)], now_reg - record_reg.seen[31:0]};
    if (step_reg == TIMED) lifetime_reg <= timeout_reg - age_reg;

    case (step_reg)
      IDLE:
      if (s_verdict_valid && s_verdict_ready) begin
        {m_request_valid, prefers_claim_reg, verdict_reg} <= {2'b11, s_verdict};
        m_request_kind <= TURN_VERDICT;
        m_request <= {32'b0, s_verdict.verdict_kind, s_verdict.flow};
        if (s_verdict.verdict_kind == VERDICT_KIND_EXPECT) step_reg <= EXPECTING;
      end else if (s_claim_valid && s_claim_ready) begin
        {m_request_valid, prefers_claim_reg, is_gift_reg} <= 3'b100;
        m_request_kind <= TURN_CLAIM;
        m_request_key <= s_claim[$bits(key_t)-1:0];
        {m_request.tag, m_request.lease} <= {s_claim.tag, s_claim.lease};
        step_reg <= CLAIMING;
      end
      EXPECTING: if (is_expected) step_reg <= OPENING;
      OPENING:
      if (has_flow_reg && has_ports(s_verdict_key.protocol) &&
          has_ports(verdict_reg.protocol)) begin
        {m_request_valid, is_gift_reg} <= 2'b11;
        m_request_kind <= TURN_CLAIM;
        m_request_key <= pinhole_of(opening, client_outside);
        m_request.lease <= 16'(FIRST_LEASE);
        // It is handed over as a flow that nobody has answered.
        parent_client_outside_reg <= record_reg.connection.client_outside;
        {record_reg.is_tcp, record_reg.seen[31:0]} <= {verdict_reg.protocol == TCP, now_reg};
        record_reg.connection <= '{client_outside: client_outside, default: '0};
        step_reg <= GIVING;
      end else step_reg <= IDLE;
      GIVING, CLAIMING: if (is_claimed) step_reg <= TIMING;
      TIMING: step_reg <= TIMED;
      TIMED: step_reg <= ANSWERING;
      ANSWERING: if (m_answer_ready) step_reg <= IDLE;
    endcase

    if (rst) begin
      {m_request_valid, prefers_claim_reg} <= '0;
      step_reg <= IDLE;
    end
  end

  // verilator lint_off UNUSEDSIGNAL
  function automatic flow_end_t on_wire(end_t it);
    return '{
        isn: it.first - 32'(it.sent_syn), next: it.next, acked: it.acked, limit: it.limit,
        widest: 32'(it.widest), fin: it.fin,
        heard: it.heard, sent_syn: it.sent_syn, opened: it.opened, syn_acked: it.syn_acked,
        sent_fin: it.sent_fin, fin_acked: it.fin_acked, has_scale: it.has_scale, scale: it.scale,
        default: '0
    };
  endfunction
  // verilator lint_on UNUSEDSIGNAL

  // A request sees its flow from the inside.
  connection_t it;
  assign it = record_reg.connection;
  assign m_answer_valid = step_reg == ANSWERING;
  assign {m_answer_inside, m_answer_outside} = {on_wire(it.own), on_wire(it.peer)};

  always_comb begin
    m_answer = '{
        link_destination: CLAIM_LINK_DESTINATION, link_source: CLAIM_LINK_SOURCE,
        ether_type: CLAIM_ETHER_TYPE, version: CLAIM_VERSION, message: CLAIM_MESSAGE,
        tag: m_request.tag, lease: is_gift_reg ? 0 : m_request.lease,
        answered: 1, has_flow: has_flow_reg,
        default: '0
    };
    m_answer[$bits(key_t)-1:0] = m_request_key;
    m_answer_state = '{
        generation: record_reg.generation, incarnation: name_reg, lifetime: lifetime_reg,
        tenant: record_reg.tenant, tcp_state: it.tcp_state, fate: it.fate,
        client_outside: it.client_outside, guessed: it.guessed, audited: it.audited,
        resumed: it.resumed,
        asked: it.asked, first_outside: it.first_outside, confirmed: it.confirmed,
        picked_up: it.picked_up, reset_by_outside: it.reset_by_outside,
        default: '0
    };
    if (is_gift_reg) begin
      {m_answer_state.has_parent, m_answer_state.parent_client_outside} =
          {1'b1, parent_client_outside_reg};
      m_answer_state.parent_protocol = s_verdict_key.protocol;
      m_answer_state.parent_inside_port = s_verdict_key.inside_port;
      m_answer_state.parent_outside_port = s_verdict_key.outside_port;
    end
  end
endmodule
