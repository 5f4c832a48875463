// The link to the host: the messages of protocol/wire.md in both directions.
//
//   copies, answers > to_host > host > screen > from_host -+-> settling verdicts, injected frames
//                                        v                 +-> to_judge, claims
//                                     watchdog
module pass_link
  import pass_contract::*;
  import pass_frames::*;
#(
    parameter int HOST_BEATS = 1024,
    parameter int TIME_BITS = 20,
    parameter int LATENCY = 5  // Of a frame, from the judge to here
) (
    input  logic                 clk,
    input  logic                 rst,
    input  logic [TIME_BITS-1:0] now,
    input  logic [TIME_BITS-1:0] deadline,
    input  logic [          7:0] steer_mask,
    output logic [TIME_BITS-1:0] due,
    output logic                 has_host,
    output logic                 bad_message,

    output logic  m_host_valid,
    input  logic  m_host_ready,
    output beat_t m_host,
    input  logic  s_host_valid,
    output logic  s_host_ready,
    input  beat_t s_host,

    // The reorder stage.
    input  logic        s_valid,
    input  logic        s_first,
    input  beat_t       s_beat,
    input  metadata_t   s_metadata,
    input  logic [15:0] s_lane,
    input  logic [31:0] s_sequence,
    output logic        sent,
    output logic        m_settle_valid,
    input  logic        m_settle_ready,
    output verdict_t    m_settle,
    output logic        m_injected_valid,
    input  logic        m_injected_ready,
    output outgoing_t   m_injected,
    input  logic        unadmitted,
    input  logic [31:0] unadmitted_flow,
    output logic        note_lost,
    input  logic        expired,
    input  logic [31:0] expired_flow,
    output logic        expired_spare,

    // The judge.
    output logic        m_verdict_valid,
    input  logic        m_verdict_ready,
    output verdict_t    m_verdict,
    output logic        m_claim_valid,
    input  logic        m_claim_ready,
    output claim_t      m_claim,
    input  logic        s_answer_valid,
    output logic        s_answer_ready,
    input  claim_t      s_answer,
    input  flow_state_t s_answer_state,
    input  flow_end_t   s_answer_inside,
    input  flow_end_t   s_answer_outside
);
  localparam int STEER_RUN = 5;  // A lane keeps a queue for 2 ** STEER_RUN frames

  logic screened_valid, screened_ready, screened_last, screened_sound;
  logic heard, flow_valid, flow_ready;
  logic [511:0] screened_data;
  metadata_t metadata;

  always_comb begin
    metadata = s_metadata;
    metadata.link_destination = METADATA_LINK_DESTINATION;
    metadata.link_source = METADATA_LINK_SOURCE;
    metadata.ether_type = METADATA_ETHER_TYPE;
    metadata.ip_start = METADATA_IP_START;
    metadata.ip_protocol = METADATA_IP_PROTOCOL;
    metadata.steer = 32'(8'(s_sequence[STEER_RUN+:8] & steer_mask));
    metadata.version = METADATA_VERSION;
    metadata.message = METADATA_MESSAGE;
    metadata.lane = s_lane;
    metadata.sequence_number = s_sequence;
    metadata.action = ACTION_TO_CPU;
    {metadata.reserved_144, metadata.reserved_192, metadata.reserved_420} = '0;
  end

  pass_to_host #(.DEPTH(HOST_BEATS), .LATENCY(LATENCY)) to_host (
      .s_metadata(metadata), .m_valid(m_host_valid), .m_ready(m_host_ready), .m_beat(m_host), .*
  );
  pass_screen screen (
      .s_valid(s_host_valid), .s_ready(s_host_ready), .s_beat(s_host),
      .m_valid(screened_valid), .m_ready(screened_ready), .m_data(screened_data),
      .m_last(screened_last), .m_sound(screened_sound), .bad(bad_message), .*
  );
  pass_watchdog #(.TIME_BITS(TIME_BITS)) watchdog (.*);
  pass_from_host from_host (
      .s_valid(screened_valid), .s_ready(screened_ready), .s_data(screened_data),
      .s_last(screened_last), .s_sound(screened_sound),
      .m_verdict(m_settle), .m_flow_valid(flow_valid), .m_flow_ready(flow_ready), .*
  );
  pass_to_judge to_judge (
      .s_valid(flow_valid), .s_ready(flow_ready), .s_verdict(m_settle),
      .m_valid(m_verdict_valid), .m_ready(m_verdict_ready), .*
  );
endmodule
