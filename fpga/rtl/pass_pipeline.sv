// The whole way of a frame.
//
//   ports > parse -+-> classify > judge -+-> reorder > ports
//                  +-> beats ------------+      <> host
module pass_pipeline
  import pass_contract::*;
  import pass_frames::*;
  import pass_judging::*;
  import pass_matching::*;
  import pass_parsing::*;
  import pass_registers::*;
#(
    parameter int ENTRIES = 1024,
    parameter int SCOPES = 256,
    parameter int FLOWS = 65536,
    parameter int WAYS = 8,
    parameter int MARKS = 65536,
    parameter int PINHOLE_MARKS = 4096,
    parameter int LANES = 1024,
    parameter int CELLS = 65536,
    parameter int WINDOW = 1024
) (
    input  logic clk,
    input  logic rst,
    output logic is_ready,  // It has cleared its tables. This means something only while it is idle

    // verilator lint_off UNUSEDSIGNAL
    input  settings_block_t settings,
    input  next_block_t     running,
    input  next_block_t     next,
    input  request_block_t  request,
    input  logic [31:0]     uptime,
    // verilator lint_on UNUSEDSIGNAL
    input  logic [447:0]    secret,
    input  logic [31:0]     now,
    input  logic            in_grace,
    output logic            judges,    // an event
    output logic            has_host,

    // As in pass_classify.
    input  logic     s_command_valid,
    output logic     s_command_ready,
    input  command_t s_command,
    input  rule_t    s_rule,
    input  scope_t   s_scope,
    output logic     m_rule_valid,
    output rule_t    m_rule,
    output logic     m_scope_valid,
    output scope_t   m_scope,
    output logic     is_drained,       // The frames that were inside at the last FLIP have been judged

    // The inside port (0), the outside port (1) and the host (2).
    input  logic  [2:0] s_valid,
    output logic  [2:0] s_ready,
    input  beat_t [2:0] s_beat,
    output logic  [2:0] m_valid,
    input  logic  [2:0] m_ready,
    output beat_t       m_port_beat,
    output logic [63:0] m_port_keep,
    output beat_t       m_host_beat,
    output logic [63:0] m_host_keep,

    output counts_t   counts,
    // Each frame's ruling, for a bench or a logic analyser.
    output logic      trace_valid,
    output metadata_t trace
);
  // The longest frame, twice, and what comes while one is judged.
  localparam int WAITING_BEATS = 512;

  logic parsed_valid, parsed_ready, layer_valid, layer_ready, classified_valid, classified_ready;
  beat_t parsed;
  layer_t layer, classified;
  tunnel_ports_t tunnel_ports;
  for (genvar i = 0; i < TUNNEL_PORTS; i++) begin : g_tunnel_port
    assign tunnel_ports[i] = settings.tunnel_ports[32*i+:$bits(tunnel_port_t)];
  end

  // A frame without IP meets nothing else of the tables, and nor does one that is unclassified. So
  // either sees one epoch whole, although these settings do not travel with it.
  pass_parse parse (
      .clk, .rst, .tunnel_ports, .verifies_checksums(settings.verifies_checksums),
      .denies_link_control(!running.allows_link_control),
      .denies_other_frames(!running.allows_other_frames),
      .s_valid(s_valid[1:0]), .s_ready(s_ready[1:0]), .s_data({s_beat[1].data, s_beat[0].data}),
      .s_last({s_beat[1].last, s_beat[0].last}), .s_length({s_beat[1].length, s_beat[0].length}),
      .m_valid(parsed_valid), .m_ready(parsed_ready),
      .m_data(parsed.data), .m_last(parsed.last), .m_length(parsed.length),
      .m_layer_valid(layer_valid), .m_layer_ready(layer_ready), .m_layer(layer)
  );

  // verilator lint_off PINCONNECTEMPTY
  pass_classify #(.ENTRIES(ENTRIES), .SCOPES(SCOPES)) classify (
      .s_layer_valid(layer_valid), .s_layer_ready(layer_ready), .s_layer(layer),
      .m_layer_valid(classified_valid), .m_layer_ready(classified_ready), .m_layer(classified),
      .s_rule_slot(request.slot[$clog2(ENTRIES)-1:0]), .s_scope_slot(request.slot[$clog2(SCOPES)-1:0]),
      .s_reads_running(request.reads_running), .s_epoch(next.epoch[15:0]),
      .s_denies_link_control(!next.allows_link_control), .epoch(), .is_drained(), .*
  );
  // verilator lint_on PINCONNECTEMPTY
  always_ff @(posedge clk) judges <= !rst && classified_valid && running.epoch != 0;

  logic is_swept, has_ruling, has_beat, is_taken, is_misfit;
  logic verdict_valid, verdict_ready, claim_valid, claim_ready, answer_valid, answer_ready;
  metadata_t metadata;
  terms_t terms;
  beat_t beat;
  verdict_t verdict;
  claim_t claim, answer;
  flow_state_t answer_state;
  flow_end_t answer_inside, answer_outside;
  timeouts_t timeouts;
  assign timeouts[OTHER_NEW] = settings.other_new;
  assign timeouts[OTHER_ESTABLISHED] = settings.other_established;
  assign timeouts[TCP_NEW] = settings.tcp_new;
  assign timeouts[TCP_ESTABLISHED] = settings.tcp_established;
  assign timeouts[TCP_CLOSED] = settings.tcp_closed;
  wire moves = has_ruling && has_beat && (is_taken || is_misfit);
  wire ends = moves && beat.last;

  pass_judge #(.FLOWS(FLOWS), .WAYS(WAYS), .MARKS(MARKS), .PINHOLE_MARKS(PINHOLE_MARKS)) judge (
      .clk, .rst, .is_swept, .secret, .timeouts, .now, .in_grace, .has_host,
      .passes_unjudged(running.passes_unjudged),
      .s_layer_valid(classified_valid), .s_layer_ready(classified_ready), .s_layer(classified),
      .m_ruling_valid(has_ruling), .m_ruling_ready(ends), .m_metadata(metadata),
      .m_has_entry(terms.has_entry), .m_fails_open(terms.fails_open), .m_audit(terms.audit),
      .m_unordered(terms.unordered),
      .s_verdict_valid(verdict_valid), .s_verdict_ready(verdict_ready), .s_verdict(verdict),
      .s_claim_valid(claim_valid), .s_claim_ready(claim_ready), .s_claim(claim),
      .m_answer_valid(answer_valid), .m_answer_ready(answer_ready), .m_answer(answer),
      .m_answer_state(answer_state), .m_answer_inside(answer_inside), .m_answer_outside(answer_outside)
  );

  // verilator lint_off PINCONNECTEMPTY
  pass_fifo #(.WIDTH(512 + 1), .DEPTH(WAITING_BEATS), .STYLE("block")) beats (
      .clk, .rst, .s_valid(parsed_valid), .s_ready(parsed_ready), .s_spare(),
      .s_data({parsed.data, parsed.last}),
      .m_valid(has_beat), .m_ready(moves), .m_data({beat.data, beat.last})
  );
  // Only a frame's last beat has its length. That is here long before its ruling.
  pass_fifo #(.WIDTH(14 + 2), .DEPTH(WAITING_BEATS), .STYLE("block")) lengths (
      .clk, .rst, .s_valid(parsed_valid && parsed_ready && parsed.last), .s_ready(), .s_spare(),
      .s_data({
          parsed.length, parsed.length > 14'(OPENNIC_LONGEST_FRAME), parsed.length > settings.longest_copy
      }),
      .m_valid(), .m_ready(ends), .m_data({beat.length, is_misfit, terms.is_too_long})
  );
  // verilator lint_on PINCONNECTEMPTY

  pass_reorder #(.LANES(LANES), .CELLS(CELLS), .WINDOW(WINDOW)) reorder (
      .clk, .rst, .now(uptime[19:0]), .deadline(settings.deadline), .steer_mask(settings.steer_mask),
      .has_host,
      .s_valid(has_ruling && has_beat && !is_misfit), .s_ready(is_taken), .s_data(beat.data), .s_last(beat.last),
      .s_length(beat.length), .s_metadata(metadata), .s_terms(terms),
      .m_port_valid(m_valid[1:0]), .m_port_ready(m_ready[1:0]), .m_port_data(m_port_beat.data),
      .m_port_keep, .m_port_last(m_port_beat.last), .m_port_length(m_port_beat.length),
      .m_host_valid(m_valid[2]), .m_host_ready(m_ready[2]), .m_host_data(m_host_beat.data),
      .m_host_keep, .m_host_last(m_host_beat.last), .m_host_length(m_host_beat.length),
      .s_host_valid(s_valid[2]), .s_host_ready(s_ready[2]), .s_host_data(s_beat[2].data),
      .s_host_last(s_beat[2].last), .s_host_length(s_beat[2].length),
      .m_verdict_valid(verdict_valid), .m_verdict_ready(verdict_ready), .m_verdict(verdict),
      .m_claim_valid(claim_valid), .m_claim_ready(claim_ready), .m_claim(claim),
      .s_answer_valid(answer_valid), .s_answer_ready(answer_ready), .s_answer(answer),
      .s_answer_state(answer_state), .s_answer_inside(answer_inside), .s_answer_outside(answer_outside),
      .arrival_count(counts.arrival), .audit_count(counts.audit), .departure_count(counts.departure),
      .late_verdict(counts.late_verdict), .bad_message(counts.bad_message), .note_lost(counts.note_lost)
  );

  wire is_unmatched = metadata.action == ACTION_DROP && metadata.drop_reason == DROP_REASON_NO_ENTRY;
  unmatched_t unmatched_reg;
  logic misfit_reg;
  always_ff @(posedge clk) begin
    unmatched_reg <= {!rst && trace_valid && is_unmatched, metadata.tenant, beat.length};
    misfit_reg <= !rst && ends && is_misfit;
  end
  assign {counts.unmatched, counts.misfit} = {unmatched_reg, misfit_reg};
  assign {trace_valid, trace} = {ends && !is_misfit, metadata};
  assign is_ready = s_command_ready && is_swept && is_taken;

  wire enters = |(s_valid[1:0] & s_ready[1:0] & {s_beat[1].last, s_beat[0].last});
  pass_drain #(.UNDER_WAY(2 * WAITING_BEATS)) drain (
      .clk, .rst, .enters, .leaves(ends), .is_drained,
      .starts(s_command_valid && s_command_ready && s_command == FLIP)
  );
endmodule
