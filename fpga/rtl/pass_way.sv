// One way of the directory: the key that each of its slots has, and until when it is taken.
module pass_way
  import pass_judging::*;
#(
    parameter int DEPTH = 8192,
    parameter int LATENCY = 3
) (
    input  logic                     clk,
    input  logic                     rst,
    output logic                     is_swept,
    // A read, and its result LATENCY cycles later.
    input  logic [$clog2(DEPTH)-1:0] s_index,
    output logic                     m_has_key,
    output key_t                     m_key,
    output time_t                    m_until,
    input  logic                     names,
    input  logic [$clog2(DEPTH)-1:0] named_index,
    input  key_t                     named_key,
    input  logic                     holds,
    input  logic [$clog2(DEPTH)-1:0] held_index,
    input  time_t                    held_until
);
  logic [$clog2(DEPTH)-1:0] swept;
  pass_sweep #(.DEPTH(DEPTH)) sweep (.clk, .rst, .address(swept), .is_done(is_swept));

  pass_ram #(.WIDTH(1 + $bits(key_t)), .DEPTH(DEPTH), .LATENCY(LATENCY), .STYLE("ultra")) keys (
      .clk,
      .write(names || !is_swept),
      .write_address(is_swept ? named_index : swept),
      .write_data({is_swept, named_key}),
      .read_address(s_index),
      .read_data({m_has_key, m_key})
  );

  pass_ram #(.WIDTH($bits(time_t)), .DEPTH(DEPTH), .LATENCY(LATENCY), .STYLE("ultra")) expiries (
      .clk,
      .write(holds || !is_swept),
      .write_address(is_swept ? held_index : swept),
      .write_data(is_swept ? held_until : '0),
      .read_address(s_index),
      .read_data(m_until)
  );
endmodule
