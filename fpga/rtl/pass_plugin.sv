// The target, with the ports of the OpenNIC shell's 250 MHz box: two Ethernet ports, of which the first
// is the inside, and one PCI function as the link to the host.
module pass_plugin
  import pass_contract::*;
  import pass_frames::*;
  import pass_matching::*;
  import pass_registers::*;
  import pass_rows::*;
#(
    // docs/fpga.md has their limits. All are powers of two.
    parameter int ENTRIES = 1024,
    parameter int SCOPES = 256,
    parameter int FIDS = 2048,
    parameter int TENANTS = 16384,
    parameter int FLOWS = 65536,
    parameter int WAYS = 8,
    parameter int MARKS = 65536,
    parameter int PINHOLE_MARKS = 4096,
    parameter int LANES = 1024,
    parameter int CELLS = 65536,
    parameter int WINDOW = 1024
) (
    input  logic        axil_clk,
    input  logic        axil_rst,
    input  logic        s_axil_awvalid,
    input  logic [31:0] s_axil_awaddr,
    output logic        s_axil_awready,
    input  logic        s_axil_wvalid,
    input  logic [31:0] s_axil_wdata,
    output logic        s_axil_wready,
    output logic        s_axil_bvalid,
    output logic [ 1:0] s_axil_bresp,
    input  logic        s_axil_bready,
    input  logic        s_axil_arvalid,
    input  logic [31:0] s_axil_araddr,
    output logic        s_axil_arready,
    output logic        s_axil_rvalid,
    output logic [31:0] s_axil_rdata,
    output logic [ 1:0] s_axil_rresp,
    input  logic        s_axil_rready,

    input logic clk,
    input logic rst,          // Together with `axil_rst`
    input logic millisecond,  // A pulse in each

    // AXI-Stream with the inside port (0), the outside port (1) and the host (2).
    input  logic [2:0]        s_tvalid,
    output logic [2:0]        s_tready,
    input  logic [2:0][511:0] s_tdata,
    input  logic [2:0]        s_tlast,
    input  logic [1:0][ 63:0] s_tkeep,       // Only the ports'
    input  logic      [ 15:0] s_tuser_size,  // Only the host's
    output logic [2:0]        m_tvalid,
    input  logic [2:0]        m_tready,
    output logic [2:0][511:0] m_tdata,
    output logic [2:0][ 63:0] m_tkeep,
    output logic [2:0]        m_tlast,
    output logic [2:0][ 15:0] m_tuser_size,

    // Each frame's ruling, for a bench or a logic analyser. `lane` has all its bits, and `sequence` none.
    output logic      trace_valid,
    output metadata_t trace
);
  register_t address;
  logic writes, is_busy, has_refused, has_host, is_open, clears, is_drained, in_grace, judges;
  logic reads_outcome, reads_unmatched, is_read, is_pipeline_ready, are_counters_ready;
  logic s_command_valid, s_command_ready, m_rule_valid, m_scope_valid;
  logic [31:0] written, read, uptime, now;
  logic [447:0] secret;
  command_t s_command;
  card_block_t card;
  traffic_block_t traffic;
  settings_block_t settings;
  request_block_t request;
  next_block_t next, running;
  count_block_t count;
  scope_block_t scope;
  rule_block_t rule;
  rule_t m_rule;
  scope_t m_scope;
  counts_t counts;

  logic [2:0] s_valid, s_ready, m_valid, m_ready, taken, refused, sent, is_sending;
  logic [63:0] m_port_keep, m_host_keep;
  beat_t [2:0] s_beat;
  beat_t m_port_beat, m_host_beat;

  assign card = '{
      id: OPENNIC_MAGIC, version: OPENNIC_VERSION, rules: ENTRIES, scopes: SCOPES, fids: FIDS - 1,
      tenants: TENANTS, flows: FLOWS, lanes: LANES, busy: is_busy, refused: has_refused,
      has_host: has_host, now: now
  };
  wire obeys = writes && !is_busy;
  always_ff @(posedge clk) if (clears) secret <= settings.secret;

  pass_axil axil (.*);
  pass_register_file registers (
      .writes(obeys), .loads_rule(m_rule_valid), .loaded_rule(row_of_rule(m_rule)),
      .loads_scope(m_scope_valid), .loaded_scope(row_of_scope(m_scope)), .*
  );
  pass_commands #(.ENTRIES(ENTRIES), .SCOPES(SCOPES), .FIDS(FIDS), .TENANTS(TENANTS)) commands (
      .starts(obeys && address == COMMAND_REGISTER), .is_sending(|is_sending),
      .is_ready(is_pipeline_ready && are_counters_ready),
      .m_valid(s_command_valid), .m_ready(s_command_ready), .m_command(s_command), .*
  );
  pass_clock clock (.*);
  pass_pipeline #(
      .ENTRIES(ENTRIES), .SCOPES(SCOPES), .FLOWS(FLOWS), .WAYS(WAYS), .MARKS(MARKS),
      .PINHOLE_MARKS(PINHOLE_MARKS), .LANES(LANES), .CELLS(CELLS), .WINDOW(WINDOW)
  ) pipeline (
      .rst(clears), .is_ready(is_pipeline_ready), .s_rule(rule_of(rule)), .s_scope(scope_of(scope)), .*
  );
  pass_counters #(.FIDS(FIDS), .TENANTS(TENANTS)) counters (
      .rst(clears), .is_swept(are_counters_ready), .*
  );

  for (genvar i = 0; i < 3; i++) begin : g_gate
    wire beat_t beat = i == 2 ? m_host_beat : m_port_beat;
    assign {m_tdata[i], m_tlast[i], m_tuser_size[i]} = {beat.data, beat.last, 16'(beat.length)};
    assign m_tkeep[i] = i == 2 ? m_host_keep : m_port_keep;
    logic valid, ready, last;
    logic [15:0] size;
    if (i < 2) begin : g_port
      pass_measure #(.LONGEST(OPENNIC_LONGEST_FRAME)) measure (
          .clk, .rst, .s_valid(s_tvalid[i]), .s_ready(s_tready[i]), .s_keep(s_tkeep[i]),
          .s_last(s_tlast[i]), .m_valid(valid), .m_ready(ready), .m_last(last), .m_size(size)
      );
    end else begin : g_link
      assign {valid, s_tready[i], last, size} = {s_tvalid[i], ready, s_tlast[i], s_tuser_size};
    end
    pass_gate_in gate_in (
        .clk, .rst, .clears, .is_open, .s_valid(valid), .s_ready(ready),
        .s_data(s_tdata[i]), .s_last(last), .s_size(size), .m_valid(s_valid[i]),
        .m_ready(s_ready[i]), .m_beat(s_beat[i]), .taken(taken[i]), .refused(refused[i])
    );
    pass_gate_out gate_out (
        .clk, .rst, .is_open, .is_busy(is_sending[i]), .s_valid(m_valid[i]), .s_ready(m_ready[i]),
        .s_last(beat.last), .m_valid(m_tvalid[i]), .m_ready(m_tready[i]), .sent(sent[i])
    );
  end

  always_ff @(posedge clk) begin
    traffic <= clears ? '0 : traffic_block_t'{
        inside_in: traffic.inside_in + 32'(taken[0]),
        outside_in: traffic.outside_in + 32'(taken[1]),
        host_in: traffic.host_in + 32'(taken[2]),
        inside_out: traffic.inside_out + 32'(sent[0]),
        outside_out: traffic.outside_out + 32'(sent[1]),
        host_out: traffic.host_out + 32'(sent[2]),
        misfits: traffic.misfits + 32'(counts.misfit),
        late_verdicts: traffic.late_verdicts + 32'(counts.late_verdict),
        bad_messages: traffic.bad_messages + 32'(counts.bad_message) + 32'(|refused),
        lost_notes: traffic.lost_notes + 32'(counts.note_lost)
    };
  end
endmodule
