// A memory whose word can be read, changed and written back in every cycle: `read_data` follows
// `read_address` by one cycle, and shows every write before that. It is cleared after reset.
module pass_lane_table #(
    parameter int WIDTH = 32,
    parameter int DEPTH = 1024,
    // What the sweep writes. With NUMBERED, the low bits of each word are its address.
    parameter logic [WIDTH-1:0] CLEAR = '0,
    parameter bit NUMBERED = 0,
    // The addresses come late in their cycle, so they are compared in the next.
    parameter bit LATE_ADDRESS = 0
) (
    input  logic                     clk,
    input  logic                     rst,
    output logic                     swept,
    input  logic                     write,
    input  logic [$clog2(DEPTH)-1:0] write_address,
    input  logic [        WIDTH-1:0] write_data,
    input  logic [$clog2(DEPTH)-1:0] read_address,
    output logic [        WIDTH-1:0] read_data
);
  localparam int BITS = $clog2(DEPTH);
  if (DEPTH != 2 ** BITS) begin : g_refuse
    $error("pass_lane_table: DEPTH must be a power of two");
  end

  logic [BITS-1:0] sweep_reg;
  logic [WIDTH-1:0] word, written_reg;
  logic collided;

  pass_ram #(.WIDTH(WIDTH), .DEPTH(DEPTH), .LATENCY(1)) ram (
      .clk,
      .write(write || !swept),
      .write_address(swept ? write_address : sweep_reg),
      .write_data(swept ? write_data : NUMBERED ? CLEAR | WIDTH'(sweep_reg) : CLEAR),
      .read_address,
      .read_data(word)
  );

  always_ff @(posedge clk) begin
    written_reg <= write_data;
    if (!swept) {swept, sweep_reg} <= {1'b0, sweep_reg} + 1'b1;
    if (rst) {swept, sweep_reg} <= '0;
  end

  if (LATE_ADDRESS) begin : g_late
    logic wrote_reg;
    logic [BITS-1:0] write_reg, read_reg;
    always_ff @(posedge clk) {wrote_reg, write_reg, read_reg} <=
        {write, write_address, read_address};
    assign collided = wrote_reg && write_reg == read_reg;
  end else begin : g_early
    always_ff @(posedge clk) collided <= write && write_address == read_address;
  end

  assign read_data = collided ? written_reg : word;
endmodule
