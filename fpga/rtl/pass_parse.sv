// Parse: the frames of both ports in, their beats and their layers out, both in the same order.
//
// The layers lack tenant, generation, entries and epoch. They follow their frame's last beat, so
// whoever takes the beats must have room for a whole frame. An UNJUDGED layer has only its outer
// addresses in its key, if it has any.
module pass_parse
  import pass_judging::*;
  import pass_parsing::*;
(
    input logic clk,
    input logic rst,

    // These may change at any time.
    input logic          denies_link_control,
    input logic          denies_other_frames,
    input logic          verifies_checksums,
    input tunnel_ports_t tunnel_ports,

    // Port 0 is the inside. As in the shell, the first byte is lowest. A beat's length reaches at least
    // to its own end, and the last beat's is the frame's. The bytes past that may be anything.
    input  logic [1:0]        s_valid,
    output logic [1:0]        s_ready,
    input  logic [1:0][511:0] s_data,
    input  logic [1:0]        s_last,
    input  logic [1:0][ 13:0] s_length,

    output logic         m_valid,
    input  logic         m_ready,
    output logic [511:0] m_data,
    output logic         m_last,
    output logic [ 13:0] m_length,

    output logic   m_layer_valid,
    input  logic   m_layer_ready,
    output layer_t m_layer
);
  // From the arbiter to the queue of frames. Nothing in between can stall.
  localparam int LATENCY = 2 * HEADERS_LATENCY + 1 + CHECKS_LATENCY + 1;

  slice_t slice;
  parcel_t arrived, outer, unwrapped, inner;
  parsed_t parsed, queued;
  logic [511:0] data;
  logic has_beat_room, has_frame_room, queued_valid, queued_ready;
  logic [LATENCY-1:0] ends_reg;

  pass_arbiter arbiter (.has_room(has_beat_room && has_frame_room), .m_slice(slice), .*);

  always_comb begin
    for (int i = 0; i < 64; i++) data[8*i+:8] = slice.data[511-8*i-:8];
    arrived = '0;
    arrived.slice = slice;
    arrived.draft.limit = slice.length;
  end

  pass_headers outer_headers (.clk, .tunnel_ports, .s_parcel(arrived), .m_parcel(outer));
  pass_tunnel tunnel (.clk, .s_parcel(outer), .m_parcel(unwrapped));
  pass_headers inner_headers (.clk, .tunnel_ports, .s_parcel(unwrapped), .m_parcel(inner));
  pass_checks checks (.s_outer(outer), .s_inner(inner), .m_parsed(parsed), .*);

  always_ff @(posedge clk) begin
    ends_reg <= rst ? '0 : {ends_reg[LATENCY-2:0], slice.valid && slice.last};
  end

  // verilator lint_off PINCONNECTEMPTY
  pass_fifo #(.WIDTH(512 + 1 + 14), .DEPTH(8), .SPARE(2)) beats (
      .clk, .rst, .s_valid(slice.valid), .s_ready(), .s_spare(has_beat_room),
      .s_data({data, slice.last, slice.length}),
      .m_valid, .m_ready, .m_data({m_data, m_last, m_length}));
  pass_fifo #(.WIDTH($bits(parsed_t)), .DEPTH(64), .SPARE(LATENCY + 2)) frames (
      .clk, .rst, .s_valid(ends_reg[LATENCY-1]), .s_ready(), .s_spare(has_frame_room),
      .s_data(parsed), .m_valid(queued_valid), .m_ready(queued_ready), .m_data(queued));
  // verilator lint_on PINCONNECTEMPTY

  pass_keys keys (
      .clk, .rst, .s_valid(queued_valid), .s_ready(queued_ready), .s_parsed(queued),
      .m_valid(m_layer_valid), .m_ready(m_layer_ready), .m_layer);
endmodule
