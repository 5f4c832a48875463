// What has become of the frames of each fid. Three events can come in one cycle, each with outcomes of
// its own, so each has its own table. A fourth has the frames without an entry by tenant.
module pass_counters
  import pass_contract::*;
  import pass_frames::*;
  import pass_registers::*;
#(
    parameter int FIDS = 2048,  // The last stands for frames without an entry
    parameter int TENANTS = 16384
) (
    input  logic         clk,
    input  logic         rst,
    output logic         is_swept,
    // verilator lint_off UNUSEDSIGNAL
    input  counts_t      counts,
    input  request_block_t request,
    // verilator lint_on UNUSEDSIGNAL
    // `request` stands still from one of these until `is_read`.
    input  logic         reads_outcome,
    input  logic         reads_unmatched,
    output logic         is_read,
    output count_block_t count
);
  localparam int LATENCY = 4, FID_BITS = $clog2(FIDS), TENANT_BITS = $clog2(TENANTS);
  localparam logic [4:0] LAST = 5'(OUTCOME_THEN_DROP_OVERLOAD);
  // The outcomes of each table differ in this many of their lowest bits.
  localparam int OUTCOME_BITS[3] = '{4, 1, 2};

  // verilator lint_off UNUSEDSIGNAL
  count_t [2:0] events;
  // verilator lint_on UNUSEDSIGNAL
  logic [3:0] are_swept;
  logic [4:0] outcome_reg;
  count_block_t found[4];
  assign events = {counts.departure, counts.audit, counts.arrival};
  assign is_swept = &are_swept;

  for (genvar i = 0; i < 3; i++) begin : g_outcomes
    localparam int BITS = OUTCOME_BITS[i];
    logic valid_reg;
    logic [FID_BITS+BITS-1:0] address_reg;
    logic [13:0] bytes_reg;
    wire has_counter = events[i].has_entry && events[i].fid < 20'(FIDS);
    always_ff @(posedge clk) begin
      {valid_reg, bytes_reg} <= {events[i].valid, events[i].bytes};
      address_reg <= {has_counter ? events[i].fid[FID_BITS-1:0] : '1, events[i].outcome[BITS-1:0]};
    end
    pass_count_table #(.DEPTH(FIDS << BITS), .LATENCY(LATENCY)) outcomes (
        .clk, .rst, .is_swept(are_swept[i]), .s_valid(valid_reg), .s_address(address_reg),
        .s_bytes(bytes_reg), .read_address({request.slot[FID_BITS-1:0], outcome_reg[BITS-1:0]}),
        .read_count(found[i])
    );
  end

  pass_count_table #(.DEPTH(TENANTS), .LATENCY(LATENCY)) unmatched (
      .clk, .rst, .is_swept(are_swept[3]),
      .s_valid(counts.unmatched.valid && 32'(counts.unmatched.tenant) < TENANTS),
      .s_address(counts.unmatched.tenant[TENANT_BITS-1:0]), .s_bytes(counts.unmatched.bytes),
      .read_address(request.slot[TENANT_BITS-1:0]), .read_count(found[3])
  );

  // A read asks for one outcome a cycle, and sums what comes back.
  logic asks_reg, of_tenant_reg, comes, is_last;
  logic [1:0] source;
  logic [LATENCY+1:1] ends_reg;
  count_block_t part_reg;
  wire sums = request.outcome == 5'(OPENNIC_ANY_OUTCOME);
  wire ends = asks_reg && (of_tenant_reg || !sums || outcome_reg == LAST);
  wire [1:0] asked_source = of_tenant_reg ? 3 :
      outcome_reg < 5'(OUTCOME_AUDITED_POLICY) ? 0 : outcome_reg < 5'(OUTCOME_THEN_DROP_DEADLINE) ? 1 : 2;
  pass_delay #(.WIDTH(3), .CYCLES(LATENCY)) asked (
      .clk, .in({asks_reg && (of_tenant_reg || outcome_reg <= LAST), asked_source}), .out({comes, source})
  );
  assign is_last = ends_reg[LATENCY+1];

  always_ff @(posedge clk) begin
    outcome_reg <= outcome_reg + 1'b1;
    {is_read, ends_reg} <= {is_last, ends_reg[LATENCY:1], ends};
    part_reg <= comes ? found[source] : '0;
    count <= {count.packets + part_reg.packets, count.bytes + part_reg.bytes};
    if (ends) asks_reg <= 0;
    if (reads_outcome || reads_unmatched) begin
      {asks_reg, of_tenant_reg, count} <= {1'b1, reads_unmatched, 128'd0};
      outcome_reg <= sums ? '0 : request.outcome;
    end
    if (rst) {asks_reg, is_read, ends_reg, count} <= '0;
  end
endmodule
