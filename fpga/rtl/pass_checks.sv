// Checks the options of both layers and TCP's checksum, and then says which layers the frame has.
// It takes a cycle more than CHECKS_LATENCY from `s_inner`, which without a tunnel is the outer
// layer again.
module pass_checks
  import pass_judging::*;
  import pass_parsing::*;
(
    input  logic    clk,
    input  logic    denies_link_control,
    input  logic    denies_other_frames,
    input  logic    verifies_checksums,
    // verilator lint_off UNUSEDSIGNAL
    input  parcel_t s_outer,              // HEADERS_LATENCY + 1 cycles before `s_inner`
    // verilator lint_on UNUSEDSIGNAL
    input  parcel_t s_inner,
    output parsed_t m_parsed
);
  localparam int LEAD = HEADERS_LATENCY + 1;

  // verilator lint_off UNUSEDSIGNAL
  draft_t outer, inner;
  // verilator lint_on UNUSEDSIGNAL
  logic outer_was_sound, outer_is_sound, ip_is_sound, tcp_is_sound;
  logic has_route, has_scale, sum_is_right;
  logic [3:0] scale;
  logic from_outside;

  // verilator lint_off PINCONNECTEMPTY
  pass_options outer_options (
      .clk, .s_options(s_outer.ip_options), .m_is_sound(outer_was_sound), .m_has_found(),
      .m_scale());
  pass_options ip_options (
      .clk, .s_options(s_inner.ip_options), .m_is_sound(ip_is_sound), .m_has_found(has_route),
      .m_scale());
  // verilator lint_on PINCONNECTEMPTY
  pass_options #(.OF_TCP(1)) tcp_options (
      .clk, .s_options(s_inner.tcp_options), .m_is_sound(tcp_is_sound), .m_has_found(has_scale),
      .m_scale(scale));
  pass_checksum checksum (.clk, .s_parcel(s_inner), .m_is_right(sum_is_right));

  pass_delay #(.CYCLES(LEAD)) early (.clk, .in(outer_was_sound), .out(outer_is_sound));
  pass_delay #(.WIDTH($bits(outer)), .CYCLES(LEAD + CHECKS_LATENCY)) outer_delay (
      .clk, .in(s_outer.draft), .out(outer));
  pass_delay #(.WIDTH($bits(inner) + 1), .CYCLES(CHECKS_LATENCY)) inner_delay (
      .clk, .in({s_inner.draft, s_inner.slice.from_outside}),
      .out({inner, from_outside}));

  wire is_tunnel = inner.header.tunnelled;
  wire has_ip = inner.content == CONTENT_IP;
  wire is_summed = verifies_checksums &&
      (inner.header.tcp.has_syn || inner.header.tcp.has_fin || inner.header.tcp.has_rst);
  wire has_bad_checksum = is_summed && !sum_is_right;
  // A source-routed segment may be summed with the end of its route, which only the host reads.
  wire is_unsound = !ip_is_sound || !tcp_is_sound || has_route && has_bad_checksum;
  wire is_unjudged = inner.content == CONTENT_UNJUDGED || has_ip && is_unsound ||
      (is_tunnel ? !outer_is_sound || inner.has_tunnel_port
                 : outer.has_tunnel_port && !outer.has_vxlan_port);
  wire is_ruled = !is_unjudged && !is_tunnel && !has_ip;

  parsed_t parsed_next;
  always_comb begin
    parsed_next.from_outside = from_outside;
    parsed_next.has_inner = has_ip && !is_unjudged;
    parsed_next.has_outer = is_tunnel || !parsed_next.has_inner;
    parsed_next.is_denied = is_ruled &&
        (inner.content == CONTENT_LINK_CONTROL ? denies_link_control : denies_other_frames);
    parsed_next.quote = inner.quote;

    parsed_next.inner = inner.header;
    parsed_next.inner.tcp.has_bad_checksum = has_bad_checksum;
    parsed_next.inner.tcp.has_scale = has_scale;
    parsed_next.inner.tcp.scale = scale;

    parsed_next.outer = outer.header;
    parsed_next.outer.tcp = '0;
    if (is_unjudged || is_ruled) begin
      parsed_next.outer = '0;
      parsed_next.outer.role = is_ruled ? ROLE_RULED : ROLE_UNJUDGED;
      // It keeps its order among the frames between the same two addresses.
      if (outer.has_addresses) begin
        parsed_next.outer.source = outer.header.source;
        parsed_next.outer.destination = outer.header.destination;
      end
    end
  end

  always_ff @(posedge clk) m_parsed <= parsed_next;
endmodule
