// What the parser's stages pass to each other.
//
// A frame is never gathered. Its beats go through all stages, each with what is known of the frame
// so far, and only what comes with the last beat counts. Until a header has arrived, its fields are
// left over from another frame. That is harmless because an offset depends only on bytes before it:
// it is right by the time that its beat comes.

// verilator lint_off UNUSEDPARAM
package pass_parsing;
  import pass_judging::*;

  // In cycles: of pass_headers, and of pass_options and pass_checksum, which run side by side.
  localparam int HEADERS_LATENCY = 11;
  localparam int MOST_OPTIONS = 10;
  localparam int CHECKS_LATENCY = MOST_OPTIONS + 2;

  // A UDP port that stands for a tunnel. VXLAN wins over any other on the same datagram.
  typedef struct packed {
    logic exists, is_vxlan;
    logic either_end;  // else only the destination port counts
    logic [15:0] number;
  } tunnel_port_t;
  localparam int TUNNEL_PORTS = 8;
  typedef tunnel_port_t [TUNNEL_PORTS-1:0] tunnel_ports_t;

  // The deepest payload starts at 240: behind two layers with two tags and all options each.
  typedef logic [7:0] offset_t;
  typedef logic [13:0] length_t;

  typedef struct packed {
    logic valid, last, from_outside;
    logic [7:0] index;  // within its frame. If it is not valid, that of the next beat
    length_t length;  // of its frame
    logic [511:0] data;  // first byte highest
  } slice_t;

  typedef enum logic [1:0] {
    CONTENT_UNJUDGED,
    CONTENT_LINK_CONTROL,
    CONTENT_NOT_IP,
    CONTENT_IP
  } content_t;

  typedef struct packed {
    logic [3:0] version, words;
    logic [7:0] service;
    logic [15:0] length;
    logic [17:0] id_and_flags;
    logic [13:0] fragment;  // "more fragments", and the offset
    logic [7:0] hop_limit, protocol;
    logic [15:0] checksum;
    logic [31:0] source, destination;
  } ipv4_t;

  typedef struct packed {
    logic [3:0] version;
    logic [27:0] class_and_label;
    logic [15:0] payload_length;
    logic [7:0] protocol, hop_limit;
    logic [127:0] source, destination;
  } ipv6_t;

  // One layer, with its ends as sent.
  typedef struct packed {
    role_t role;
    logic tunnelled, ipv6;
    logic [7:0] protocol;
    logic [11:0] outer_vlan, inner_vlan;
    logic [23:0] vni;
    logic [15:0] source_port, destination_port;
    logic [127:0] source, destination;
    tcp_t tcp;
    logic [63:0] payload;
    offset_t network_at, transport_at, payload_at;
  } header_t;

  // What an ICMP error quotes, if that came from the error's destination.
  typedef struct packed {
    logic exists;
    logic [7:0] protocol;
    logic [15:0] source_port, destination_port;
    logic [127:0] destination;
  } quote_t;

  typedef struct packed {
    logic [3:0] words;
    logic [319:0] bytes;
  } options_t;

  // A layer, as far as it is parsed.
  typedef struct packed {
    content_t content;
    header_t header;
    length_t limit;  // where it ends
    length_t payload_length;
    logic has_addresses, is_from_link, must_quote;
    logic has_vxlan_port, has_tunnel_port;
    quote_t quote;
  } draft_t;

  typedef struct packed {
    slice_t slice;
    draft_t draft;
    options_t ip_options, tcp_options;
  } parcel_t;

  // A frame's layers. One that is RULED or UNJUDGED has only `outer`.
  typedef struct packed {
    logic from_outside, has_outer, has_inner, is_denied;
    header_t outer, inner;
    quote_t quote;
  } parsed_t;

  typedef struct packed {
    role_t role;
    logic [15:0] source_port, destination_port;
  } exchange_t;

  function automatic logic is_icmp(logic ipv6, logic [7:0] protocol);
    return protocol == (ipv6 ? 8'd58 : 8'd1);
  endfunction

  function automatic logic is_extension(logic ipv6, logic [7:0] protocol);
    return protocol == 51 || ipv6 && protocol inside {0, 43, 44, 60, 135, 139, 140};
  endfunction

  // An ICMP message has no ports. Its key has the type of its exchange at both ends, and names the
  // end that asks: that the inside may ping the outside must not let the outside ping back.
  function automatic exchange_t exchange_of(logic ipv6, logic [7:0] kind);
    if (ipv6 ? !kind[7] : kind inside {3, 4, 5, 11, 12}) return {ROLE_ERROR, {2{16'(kind)}}};
    if (ipv6 ? kind == 128 : kind inside {8, 13, 15, 17}) begin
      return {ROLE_REQUEST, 8'd1, kind, 8'd0, kind};
    end
    if (ipv6 ? kind == 129 : kind inside {0, 14, 16, 18}) begin
      logic [7:0] query = kind == 0 ? 8'd8 : kind - 8'd1;
      return {ROLE_REPLY, 8'd0, query, 8'd1, query};
    end
    return {ROLE_DATAGRAM, {2{16'(kind)}}};
  endfunction
endpackage
// verilator lint_on UNUSEDPARAM
