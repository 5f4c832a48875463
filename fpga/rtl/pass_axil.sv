// The shell's AXI-Lite, on its own clock, as one access at a time on ours.
//
// Only two toggles cross between the clocks. All else is held still until its toggle has arrived.
module pass_axil
  import pass_registers::*;
(
    input  logic        axil_clk,
    input  logic        axil_rst,
    input  logic        s_axil_awvalid,
    output logic        s_axil_awready,
    input  logic        s_axil_wvalid,
    input  logic [31:0] s_axil_wdata,
    output logic        s_axil_wready,
    output logic        s_axil_bvalid,
    output logic [ 1:0] s_axil_bresp,
    input  logic        s_axil_bready,
    input  logic        s_axil_arvalid,
    output logic        s_axil_arready,
    output logic        s_axil_rvalid,
    output logic [31:0] s_axil_rdata,
    output logic [ 1:0] s_axil_rresp,
    input  logic        s_axil_rready,
    // The box has 20 bits of address.
    // verilator lint_off UNUSEDSIGNAL
    input  logic [31:0] s_axil_awaddr,
    input  logic [31:0] s_axil_araddr,
    // verilator lint_on UNUSEDSIGNAL

    input  logic        clk,
    input  logic        rst,
    output register_t   address,
    output logic        writes,
    output logic [31:0] written,
    input  logic [31:0] read      // a cycle after `address`
);
  localparam int BITS = $bits(register_t);

  logic is_busy_reg, waits_reg, is_write_reg, asked_reg, answered_reg;
  logic [19:0] address_reg;
  logic [31:0] written_reg, read_reg;
  (* async_reg = "true" *) logic [1:0] asked_sync, answered_sync;

  assign s_axil_awready = !axil_rst && !is_busy_reg && s_axil_awvalid && s_axil_wvalid;
  assign s_axil_wready = s_axil_awready;
  assign s_axil_arready = !axil_rst && !is_busy_reg && s_axil_arvalid && !s_axil_awready;
  assign {s_axil_bresp, s_axil_rresp} = '0;

  always_ff @(posedge axil_clk) begin
    answered_sync <= {answered_sync[0], answered_reg};
    if (s_axil_awready || s_axil_arready) begin
      {is_busy_reg, waits_reg, is_write_reg, asked_reg} <= {2'b11, s_axil_awready, !asked_reg};
      address_reg <= s_axil_awready ? s_axil_awaddr[19:0] : s_axil_araddr[19:0];
      written_reg <= s_axil_wdata;
    end
    if (waits_reg && answered_sync[1] == asked_reg) begin
      {waits_reg, s_axil_bvalid, s_axil_rvalid} <= {1'b0, is_write_reg, !is_write_reg};
      s_axil_rdata <= read_reg;
    end
    if (s_axil_bvalid && s_axil_bready || s_axil_rvalid && s_axil_rready) begin
      {is_busy_reg, s_axil_bvalid, s_axil_rvalid} <= '0;
    end
    if (axil_rst) {is_busy_reg, waits_reg, asked_reg, answered_sync, s_axil_bvalid, s_axil_rvalid} <= '0;
  end

  // The toggle as it was one and two cycles ago.
  logic [2:1] seen_reg;
  wire arrives = asked_sync[1] != seen_reg[1];
  wire exists = address_reg[19:BITS] == 0;
  always_ff @(posedge clk) begin
    {seen_reg, asked_sync} <= {seen_reg[1], asked_sync, asked_reg};
    writes <= arrives && is_write_reg && exists;
    if (arrives) {address, written} <= {address_reg[BITS-1:0], written_reg};
    if (answered_reg != seen_reg[2]) {answered_reg, read_reg} <= {seen_reg[2], exists ? read : 32'd0};
    if (rst) {seen_reg, asked_sync, writes, answered_reg} <= '0;
  end
endmodule
