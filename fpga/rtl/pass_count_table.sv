// Counts packets and bytes by address, one event a cycle. The host reads a copy, and so costs
// traffic nothing.
module pass_count_table
  import pass_registers::*;
#(
    parameter int DEPTH   = 4096,
    parameter int LATENCY = 4
) (
    input  logic                     clk,
    input  logic                     rst,
    output logic                     is_swept,
    input  logic                     s_valid,
    input  logic [$clog2(DEPTH)-1:0] s_address,
    input  logic [             13:0] s_bytes,
    input  logic [$clog2(DEPTH)-1:0] read_address,
    output count_block_t             read_count     // LATENCY cycles later
);
  logic valid, is_counting, is_cleared;
  logic [$clog2(DEPTH)-1:0] address, swept;
  logic [13:0] bytes;
  count_block_t earlier, count_reg;

  pass_table #(.WIDTH($bits(count_block_t)), .DEPTH(DEPTH), .LATENCY(LATENCY)) counts (
      .clk, .rst, .is_swept(is_counting), .s_valid, .s_address, .m_word(earlier), .s_word(count_reg)
  );
  pass_delay #(.WIDTH(14), .CYCLES(LATENCY)) sizes (.clk, .in(s_bytes), .out(bytes));
  always_ff @(posedge clk) count_reg <= {earlier.packets + 1'b1, earlier.bytes + 64'(bytes)};

  pass_delay #(.WIDTH($bits({valid, address})), .CYCLES(LATENCY + 1)) addresses (
      .clk, .in({s_valid && is_counting, s_address}), .out({valid, address})
  );
  pass_sweep #(.DEPTH(DEPTH)) sweep (.clk, .rst, .address(swept), .is_done(is_cleared));
  pass_ram #(.WIDTH($bits(count_block_t)), .DEPTH(DEPTH), .LATENCY(LATENCY), .STYLE("ultra")) copy (
      .clk, .write(valid || !is_cleared), .write_address(is_cleared ? address : swept),
      .write_data(is_cleared ? count_reg : '0), .read_address, .read_data(read_count)
  );
  assign is_swept = is_counting && is_cleared;
endmodule
