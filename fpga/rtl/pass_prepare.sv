// Works out, in four cycles, all that a turn needs and that does not depend on its flow. That
// includes the whole fate of a packet that turns out to belong to no known flow.
module pass_prepare
  import pass_contract::*;
  import pass_judging::*;
(
    input  logic      clk,
    input  timeouts_t timeouts,
    input  turn_t     s_turn,
    output job_t      m_job
);
  passage_t [1:0] passages;
  for (genvar client = 0; client < 2; client++) begin : g_client
    pass_halves #(.CLIENT_OUTSIDE(client == 1)) halves (
        .clk,
        .s_layer  (s_turn.layer),
        .m_passage(passages[client])
    );
  end

  turn_t turn_reg[1:3];
  tcp_t tcp;
  logic [16:0] length_reg;
  segment_t segment_reg;
  logic [1:0] is_better_reg;
  logic guessed_reg, client_outside_reg;

  // verilator lint_off UNUSEDSIGNAL
  function automatic logic beats(entry_t one, entry_t other);
    return one.exists &&
        (!other.exists || {one.its_priority, one.fid} < {other.its_priority, other.fid});
  endfunction

  // Of a flow whose opening was not seen: a guess, which the better entry overrules.
  function automatic logic is_from_server(layer_t it);
    logic is_lower = it.from_outside ? it.key.outside_port < it.key.inside_port
                                     : it.key.inside_port < it.key.outside_port;
    return it.role == ROLE_REPLY ||
        it.role == ROLE_SEGMENT && (it.tcp.has_syn ? it.tcp.has_ack : is_lower);
  endfunction
  // verilator lint_on UNUSEDSIGNAL

  layer_t layer;
  assign layer = turn_reg[2].layer;
  assign tcp = layer.tcp;
  wire has_syn = turn_reg[1].layer.tcp.has_syn, has_fin = turn_reg[1].layer.tcp.has_fin;
  wire [1:0] flags = {has_syn && has_fin, has_syn != has_fin};

  always_ff @(posedge clk) begin
    {turn_reg[1], turn_reg[2], turn_reg[3]} <= {s_turn, turn_reg[1], turn_reg[2]};
    length_reg <= 17'(turn_reg[1].layer.tcp.payload_length) + 17'(flags);

    segment_reg.tcp <= tcp;
    segment_reg.is_sound <= (tcp.has_syn ? !tcp.has_fin && !tcp.has_rst : tcp.has_ack ||
        tcp.has_rst) &&
        !tcp.has_bad_checksum;
    segment_reg.is_bare_syn <= tcp.has_syn && !tcp.has_ack;
    segment_reg.is_empty <= length_reg == 0;
    segment_reg.after <= tcp.seq + 32'(length_reg);
    segment_reg.beyond <= tcp.seq - ~32'(length_reg);
    segment_reg.first <= tcp.seq + 1;
    segment_reg.first_limit <= tcp.seq + 65536;
    segment_reg.first_floor <= tcp.seq - 65535;
    is_better_reg <=
        {beats(layer.entries[1], layer.entries[0]), beats(layer.entries[0], layer.entries[1])};
    guessed_reg <=
        layer.role == ROLE_REPLY || layer.role == ROLE_SEGMENT && (!tcp.has_syn || tcp.has_ack);
    client_outside_reg <= layer.from_outside ^ is_from_server(layer);
  end

  turn_t turn;
  choice_t [1:0] choices;
  connection_t blank, begun;
  finding_t finding;
  logic passes;
  assign turn = turn_reg[3];

  always_comb begin
    for (int client = 0; client < 2; client++) begin
      choices[client].passage = passages[client];
      choices[client].goes_on = passages[client].entry.exists && !is_dropped(passages[client]);
      choices[client].is_better = is_better_reg[client];
    end
    blank = '0;
    {blank.guessed, blank.client_outside} = {guessed_reg, client_outside_reg};
  end

  // verilator lint_off PINCONNECTEMPTY
  pass_chain chain (
      .role(turn.layer.role),
      .segment(segment_reg),
      .from_outside(turn.layer.from_outside),
      .in_grace(turn.in_grace),
      .choices,
      .may_change(1'b1),
      .s_connection(blank),
      .m_connection(begun),
      .finding,
      .passes,
      .is_condemned()
  );
  // verilator lint_on PINCONNECTEMPTY

  wire [15:0] lease = turn.kind == TURN_CLAIM ? turn.request.lease : 16'(FIRST_LEASE);

  always_ff @(posedge clk) begin
    {m_job.turn, m_job.segment, m_job.choices} <= {turn, segment_reg, choices};
    {m_job.begun, m_job.begun_finding} <= {begun, finding};
    // A reset starts no flow.
    m_job.would_begin <= passes && is_tracked(turn.layer.role) && !segment_reg.tcp.has_rst;
    m_job.needs_state <= finding.passage.entry.strict && !finding.passage.entry.audit;
    m_job.may_use_pinhole <=
        is_tracked(turn.layer.role) && !guessed_reg && has_ports(turn.layer.key.protocol);
    for (int it = 0; it < STANDINGS; it++) begin
      m_job.alive_since[it] <= turn.now - time_t'(timeouts[it]);
    end
    // The lease, and one step more for the part of this one that has passed.
    m_job.marks_until <= turn.now[43:10] - ~mark_t'(lease);
  end
endmodule
