// Marks: until when a key that is absent may be the host's. Many keys share one.
//
// A turn gives its hash, and is at work LATENCY + 1 cycles later.
module pass_marks
  import pass_judging::*;
#(
    parameter int MARKS = 65536,
    parameter int LATENCY = 4
) (
    input  logic                     clk,
    input  logic                     rst,
    output logic                     is_swept,
    input  logic [$clog2(MARKS)-1:0] s_hash,
    // Of the turn at work.
    input  mark_t                    now,
    output logic                     is_marked,
    input  logic                     raises,
    input  mark_t                    raises_to
);
  if (MARKS < 2 || MARKS > 65536 || MARKS != 2 ** $clog2(MARKS)) begin : g_refuse
    $error("pass_marks: MARKS must be a power of two from 2 to 65,536");
  end

  mark_t mark_reg, mark_next;
  always_ff @(posedge clk) mark_reg <= mark_next;
  assign is_marked = now < mark_reg;

  pass_table #(.WIDTH($bits(mark_t)), .DEPTH(MARKS), .LATENCY(LATENCY)) marks (
      .clk,
      .rst,
      .is_swept,
      .s_valid(1'b1),
      .s_address(s_hash),
      .m_word(mark_next),
      .s_word(raises && raises_to > mark_reg ? raises_to : mark_reg)
  );
endmodule
