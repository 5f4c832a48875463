// Takes whole frames from the two ports in turn, with no cycle between them. Port 0 is the inside.
module pass_arbiter
  import pass_parsing::*;
(
    input  logic              clk,
    input  logic              rst,
    input  logic              has_room,
    input  logic [1:0]        s_valid,
    output logic [1:0]        s_ready,
    input  logic [1:0][511:0] s_data,
    input  logic [1:0]        s_last,
    input  logic [1:0][ 13:0] s_length,
    output slice_t            m_slice
);
  logic port_reg, in_frame_reg;
  logic [7:0] index_reg;

  wire port = !in_frame_reg && s_valid[!port_reg] ? !port_reg : port_reg;
  wire takes = has_room && s_valid[port];
  wire [511:0] data = port ? s_data[1] : s_data[0];
  assign s_ready = {has_room && port, has_room && !port};

  always_ff @(posedge clk) begin
    m_slice.valid <= takes && !rst;
    m_slice.last <= s_last[port];
    m_slice.from_outside <= port;
    m_slice.index <= index_reg;
    m_slice.length <= port ? s_length[1] : s_length[0];
    for (int i = 0; i < 64; i++) m_slice.data[511-8*i-:8] <= data[8*i+:8];
    if (takes) begin
      port_reg <= port;
      in_frame_reg <= !s_last[port];
      index_reg <= s_last[port] ? '0 : index_reg + 1'b1;
    end
    if (rst) {port_reg, in_frame_reg, index_reg} <= '0;
  end
endmodule
