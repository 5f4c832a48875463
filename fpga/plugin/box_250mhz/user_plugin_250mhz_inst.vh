// The shell includes this in its box_250mhz, whose ports and parameters it uses.

if (NUM_CMAC_PORT != 2 || USE_PHYS_FUNC == 0 || NUM_QDMA != 1 || NUM_PHYS_FUNC != 1) begin : g_refuse
  $error("PASS needs two ports, one PCI function and one QDMA");
end

wire pass_rstn, pass_millisecond;
reg pass_axil_rst = 1, pass_rst = 1;
(* async_reg = "true" *) reg [1:0] pass_rst_sync = '1;

generic_reset pass_reset (
    .mod_rstn(mod_rstn[0]), .mod_rst_done(mod_rst_done[0]), .clk(axil_aclk), .rstn(pass_rstn)
);
assign mod_rst_done[15:1] = '1;
always @(posedge axil_aclk) pass_axil_rst <= !pass_rstn;
always @(posedge axis_aclk) {pass_rst, pass_rst_sync} <= {pass_rst_sync, pass_axil_rst};

pass_metronome pass_time (.clk(axis_aclk), .rst(pass_rst), .pulse(pass_millisecond));

pass_plugin pass (
    .axil_clk(axil_aclk), .axil_rst(pass_axil_rst),
    .s_axil_awvalid, .s_axil_awaddr, .s_axil_awready, .s_axil_wvalid, .s_axil_wdata, .s_axil_wready,
    .s_axil_bvalid, .s_axil_bresp, .s_axil_bready, .s_axil_arvalid, .s_axil_araddr, .s_axil_arready,
    .s_axil_rvalid, .s_axil_rdata, .s_axil_rresp, .s_axil_rready,
    .clk(axis_aclk), .rst(pass_rst), .millisecond(pass_millisecond),
    .s_tvalid    ({s_axis_qdma_h2c_tvalid, s_axis_adap_rx_250mhz_tvalid}),
    .s_tready    ({s_axis_qdma_h2c_tready, s_axis_adap_rx_250mhz_tready}),
    .s_tdata     ({s_axis_qdma_h2c_tdata, s_axis_adap_rx_250mhz_tdata}),
    .s_tlast     ({s_axis_qdma_h2c_tlast, s_axis_adap_rx_250mhz_tlast}),
    .s_tkeep     (s_axis_adap_rx_250mhz_tkeep),
    .s_tuser_size(s_axis_qdma_h2c_tuser_size),
    .m_tvalid    ({m_axis_qdma_c2h_tvalid, m_axis_adap_tx_250mhz_tvalid}),
    .m_tready    ({m_axis_qdma_c2h_tready, m_axis_adap_tx_250mhz_tready}),
    .m_tdata     ({m_axis_qdma_c2h_tdata, m_axis_adap_tx_250mhz_tdata}),
    .m_tkeep     ({m_axis_qdma_c2h_tkeep, m_axis_adap_tx_250mhz_tkeep}),
    .m_tlast     ({m_axis_qdma_c2h_tlast, m_axis_adap_tx_250mhz_tlast}),
    .m_tuser_size({m_axis_qdma_c2h_tuser_size, m_axis_adap_tx_250mhz_tuser_size}),
    .trace_valid(), .trace()
);

// Bit 0 is the PCI function, and 6 and 7 the ports. A port drops a frame without its own bit.
assign m_axis_adap_tx_250mhz_tuser_dst = {16'h80, 16'h40};
assign m_axis_adap_tx_250mhz_tuser_src = {16'h40, 16'h80};
assign m_axis_qdma_c2h_tuser_dst = 16'h1;
assign m_axis_qdma_c2h_tuser_src = 16'h40;
