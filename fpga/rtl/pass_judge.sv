// Rules on a layer a cycle, by its entries and its flow: the stateful core of the target.
//
//   issue > hash > directory > prepare > flow > ruling
//     ^                ^       (records,   |
//     |                |        marks)     |
//     |                +------ expire <----+
//     +----------------------- requests <--+
//
// Nothing between issue and ruling ever stalls. After reset it is not ready until its tables are
// swept.
module pass_judge
  import pass_contract::*;
  import pass_judging::*;
#(
    parameter int FLOWS = 65536,
    parameter int WAYS = 8,
    parameter int MARKS = 65536,
    parameter int PINHOLE_MARKS = 4096
) (
    input  logic         clk,
    input  logic         rst,
    output logic         is_swept,
    // Settings. The secret may change only under reset.
    input  logic [447:0] secret,
    input  timeouts_t    timeouts,         // milliseconds
    input  logic [ 31:0] now,              // milliseconds. It may wrap, and never steps back
    input  logic         in_grace,
    input  logic         has_host,
    input  logic         passes_unjudged,  // the `onFailure` of an unclassified frame is `open`
    // Layers, and a ruling for each frame, in order.
    input  logic         s_layer_valid,
    output logic         s_layer_ready,
    input  layer_t       s_layer,
    output logic         m_ruling_valid,
    input  logic         m_ruling_ready,
    output metadata_t    m_metadata,
    output logic         m_has_entry,
    output logic         m_fails_open,
    output logic         m_audit,          // its entry is under `audit`
    output logic         m_unordered,      // it has no IP
    // Verdicts on flows and claims act in the order in which they are taken. A PASS says that the
    // host has not seen a packet of its flow.
    input  logic         s_verdict_valid,
    output logic         s_verdict_ready,
    input  verdict_t     s_verdict,
    input  logic         s_claim_valid,
    output logic         s_claim_ready,
    input  claim_t       s_claim,
    output logic         m_answer_valid,
    input  logic         m_answer_ready,
    output claim_t       m_answer,
    output flow_state_t  m_answer_state,   // this and the ends only with `has_flow`
    output flow_end_t    m_answer_inside,
    output flow_end_t    m_answer_outside
);
  // Of the memories. The deeper ones have a longer cascade.
  localparam int KEY_LATENCY = 3, RECORD_LATENCY = 4;
  // The cycles from the directory's output to a turn's result, and from issue's input to the queue.
  localparam int TO_RESULT = RECORD_LATENCY + 2, TO_QUEUE = 2 + KEY_LATENCY + 2 + TO_RESULT + 1;

  logic [3:0] are_swept;
  always_ff @(posedge clk) is_swept <= !rst && &are_swept;

  logic has_room, request_valid, request_ready;
  turn_kind_t request_kind;
  key_t request_key, verdict_key;
  request_t request;
  turn_t issued, hashed, placed, waited;
  result_t result;

  pass_issue issue (
      .*,
      .s_request_valid(request_valid),
      .s_request_ready(request_ready),
      .s_request_kind(request_kind),
      .s_request_key(request_key),
      .s_request(request),
      .m_turn(issued)
  );

  logic [69:0] buckets;
  pass_hash hash (.clk, .secret, .s_turn(issued), .m_turn(hashed), .m_buckets(buckets));

  logic holds;
  // verilator lint_off UNUSEDSIGNAL
  logic [15:0] held_slot;
  // verilator lint_on UNUSEDSIGNAL
  time_t held_until;
  pass_directory #(
      .FLOWS(FLOWS),
      .WAYS(WAYS),
      .LATENCY(KEY_LATENCY),
      .HOLD_DELAY(TO_RESULT + 2)
  ) directory (
      .*,
      .is_swept(are_swept[0]),
      .s_turn(hashed),
      .s_buckets(buckets),
      .m_turn(placed),
      .m_verdict_key(verdict_key),
      .held_slot(held_slot[$clog2(FLOWS)-1:0])
  );

  job_t job;
  logic next_from_outside;
  pass_delay #(.WIDTH($bits(turn_t)), .CYCLES(RECORD_LATENCY - 3)) turns (
      .clk,
      .in (placed),
      .out(waited)
  );
  pass_delay #(.WIDTH(1), .CYCLES(3)) sides (
      .clk,
      .in (waited.layer.from_outside),
      .out(next_from_outside)
  );
  pass_prepare prepare (.clk, .timeouts, .s_turn(waited), .m_job(job));

  record_t next_record, left_record;
  pass_table #(.WIDTH($bits(record_t)), .DEPTH(FLOWS), .LATENCY(RECORD_LATENCY)) records (
      .clk,
      .rst,
      .is_swept(are_swept[1]),
      .s_valid(placed.has_slot),
      .s_address(placed.slot[$clog2(FLOWS)-1:0]),
      .m_word(next_record),
      .s_word(left_record)
  );

  // Pinholes have marks of their own, so that a flood of flows does not look like one of pinholes.
  logic is_key_marked, is_pinhole_marked, marks_key, marks_pinhole;
  pass_marks #(.MARKS(MARKS), .LATENCY(RECORD_LATENCY)) key_marks (
      .clk,
      .rst,
      .is_swept(are_swept[2]),
      .s_hash(placed.flow_hash[$clog2(MARKS)-1:0]),
      .now(job.turn.now[43:10]),
      .is_marked(is_key_marked),
      .raises(marks_key),
      .raises_to(job.marks_until)
  );
  pass_marks #(.MARKS(PINHOLE_MARKS), .LATENCY(RECORD_LATENCY)) pinhole_marks (
      .clk,
      .rst,
      .is_swept(are_swept[3]),
      .s_hash(placed.pinhole_hash[$clog2(PINHOLE_MARKS)-1:0]),
      .now(job.turn.now[43:10]),
      .is_marked(is_pinhole_marked),
      .raises(marks_pinhole),
      .raises_to(job.marks_until)
  );

  pass_flow flow (.*, .s_job(job), .m_record(left_record), .m_result(result));
  pass_expire expire (.*, .s_result(result));

  // What was under way at a reset drains while the tables are swept, and is not heard of again.
  pass_ruling #(.UNDER_WAY(TO_QUEUE + 2)) ruling (
      .*,
      .rst(rst || !are_swept[0]),
      .s_result(result),
      .m_valid(m_ruling_valid),
      .m_ready(m_ruling_ready)
  );
  pass_requests requests (
      .*,
      .s_result(result),
      .s_verdict_key(verdict_key),
      .m_request_valid(request_valid),
      .m_request_ready(request_ready),
      .m_request_kind(request_kind),
      .m_request_key(request_key),
      .m_request(request)
  );
endmodule
