// Parse. BMv2 drops no packet for a parser's error: the layer stays UNJUDGED, and goes to the host.

// Takes `size` bytes of options, and finds the first window scale among them.
parser Options(packet_in packet, inout option_h[MOST_OPTIONS] options, in bit<32> size,
               inout bit<1> has_scale, inout bit<4> scale) {
    const bit<8> END = 0;
    const bit<8> NO_OPERATION = 1;
    const bit<8> LOOSE_ROUTE = 131;
    const bit<8> STRICT_ROUTE = 137;
    const bit<16> WINDOW_SCALE = 0x0303;
    const bit<8> MOST_SCALE = 14;
    bit<32> left;
    bit<32> length;

    state start {
        left = size;
        transition next_option;
    }
    state next_option {
        transition select(left) { 0: accept; default: kind; }
    }
    state kind {
        length = 1;
        transition select(packet.lookahead<bit<8>>()) {
            END: rest;
            NO_OPERATION: take;
            default: sized;
        }
    }
    state rest {
        length = left;
        transition take;
    }
    state sized {
        bit<16> head = packet.lookahead<bit<16>>();
        length = (bit<32>)head[7:0];
        verify(length >= 2 && length <= left, error.HeaderTooShort);
        // A segment on a source route is summed with the route's end, and not with its next hop.
        verify(head[15:8] != LOOSE_ROUTE && head[15:8] != STRICT_ROUTE, error.ParserInvalidArgument);
        transition select(head, has_scale) { (WINDOW_SCALE, 0): window_scale; default: take; }
    }
    state window_scale {
        bit<8> offered = (bit<8>)packet.lookahead<bit<24>>();
        has_scale = 1;
        scale = (bit<4>)(offered - (offered |-| MOST_SCALE));
        transition take;
    }
    state take {
        packet.extract(options.next, length * 8);
        left = left - length;
        transition next_option;
    }
}

// From Ethernet to the end of the IP header. `layer` comes with the tags of the layer around it, its
// own start in `network_at`, and the end of its room in `end`.
parser Network(packet_in packet, inout layer_headers_t headers, inout layer_t layer,
               out bool is_ip) {
    bit<16> ether_type;
    bool is_tagged;
    bit<1> has_scale;
    bit<4> scale;

    state start {
        is_ip = false;
        is_tagged = false;
        packet.extract(headers.ethernet);
        ether_type = headers.ethernet.ether_type;
        layer.network_at = layer.network_at + 14;
        transition link;
    }
    state link {
        verify(layer.network_at <= layer.end, error.PacketTooShort);
        transition select(ether_type) {
            ETHER_IPV4: ipv4;
            ETHER_IPV6: ipv6;
            0x8100: vlan;
            0x88a8: vlan;
            0x9100: vlan;
            0x0806: link_control;  // ARP
            0x8809: link_control;  // LACP
            0x88cc: link_control;  // LLDP
            0 .. 1500: llc;
            // These may carry IP: MPLS, PPPoE, PPP, bridged frames, backbone bridges and VN tags.
            0x8847: accept;
            0x8848: accept;
            0x8864: accept;
            0x880b: accept;
            0x6558: accept;
            0x88e7: accept;
            0x8926: accept;
            default: not_ip;
        }
    }
    state vlan {
        packet.extract(headers.vlans.next);
        ether_type = headers.vlans.last.ether_type;
        layer.network_at = layer.network_at + 4;
        // Id 0 only carries a priority.
        transition select(headers.vlans.last.id, is_tagged) {
            (0, _): link;
            (_, false): first_tag;
            (_, true): second_tag;
        }
    }
    state first_tag {
        is_tagged = true;
        layer.outer_vlan = headers.vlans.last.id;
        layer.inner_vlan = 0;
        transition link;
    }
    state second_tag {
        layer.inner_vlan = headers.vlans.last.id;
        transition link;
    }
    state llc {
        const bit<24> SPANNING_TREE = 0x424203;
        transition select(packet.lookahead<bit<24>>()) {
            SPANNING_TREE: link_control;
            default: accept;
        }
    }
    state link_control {
        layer.content = Content.LINK_CONTROL;
        transition accept;
    }
    state not_ip {
        layer.content = Content.NOT_IP;
        transition accept;
    }
    state ipv4 {
        packet.extract(headers.ipv4);
        verify(headers.ipv4.version == 4 && headers.ipv4.words >= 5 && headers.ipv4.fragment == 0,
               error.ParserInvalidArgument);
        verify(layer.network_at + (bit<32>)headers.ipv4.length <= layer.end, error.PacketTooShort);
        layer.end = layer.network_at + (bit<32>)headers.ipv4.length;
        layer.transport_at = layer.network_at + (bit<32>)headers.ipv4.words * 4;
        layer.protocol = headers.ipv4.protocol;
        layer.source = (bit<128>)headers.ipv4.source;
        layer.destination = (bit<128>)headers.ipv4.destination;
        has_scale = 0;
        scale = 0;
        Options.apply(packet, headers.options, (bit<32>)headers.ipv4.words * 4 - 20, has_scale,
                      scale);
        transition ip;
    }
    state ipv6 {
        packet.extract(headers.ipv6);
        layer.transport_at = layer.network_at + 40;
        verify(headers.ipv6.version == 6, error.ParserInvalidArgument);
        verify(layer.transport_at + (bit<32>)headers.ipv6.payload_length <= layer.end,
               error.PacketTooShort);
        layer.end = layer.transport_at + (bit<32>)headers.ipv6.payload_length;
        layer.ipv6 = 1;
        layer.protocol = headers.ipv6.protocol;
        layer.hop_limit = headers.ipv6.hop_limit;
        layer.source = headers.ipv6.source;
        layer.destination = headers.ipv6.destination;
        transition ip;
    }
    state ip {
        is_ip = true;
        transition accept;
    }
}

// The protocols that are an extension header, for a select on (ipv6, protocol).
#define EXTENSION_HEADERS(next)                                                                    \
    (_, 51): next; (1, 0): next; (1, 43): next; (1, 44): next; (1, 60): next; (1, 135): next;      \
    (1, 139): next; (1, 140): next;

// The IP header that an ICMP error quotes, and the four bytes after it.
parser Quote(packet_in packet, inout last_headers_t last, in layer_t layer, inout peek_t peek) {
    bit<8> protocol;

    state start {
        transition select(layer.ipv6) { 0: ipv4; 1: ipv6; }
    }
    state ipv4 {
        packet.extract(last.quoted_ipv4);
        verify(last.quoted_ipv4.version == 4 && last.quoted_ipv4.words == 5 &&
               last.quoted_ipv4.fragment == 0 && last.quoted_ipv4.length >= 20 &&
               layer.payload_at + 24 <= layer.end, error.HeaderTooShort);
        protocol = last.quoted_ipv4.protocol;
        transition transport;
    }
    state ipv6 {
        packet.extract(last.quoted_ipv6);
        verify(last.quoted_ipv6.version == 6 && layer.payload_at + 44 <= layer.end,
               error.HeaderTooShort);
        protocol = last.quoted_ipv6.protocol;
        transition transport;
    }
    state transport {
        peek.payload = packet.lookahead<bit<32>>() ++ 32w0;
        transition select(layer.ipv6, protocol) { EXTENSION_HEADERS(unjudged) default: accept; }
    }
    state unjudged {
        verify(false, error.ParserInvalidArgument);
        transition accept;
    }
}

#define PEEK_STATE(bytes)                                                                          \
    state peek_##bytes {                                                                           \
        peek.payload = (bit<64>)packet.lookahead<bit<(bytes * 8)>>() << (64 - bytes * 8);          \
        transition accept;                                                                         \
    }

parser Segment(packet_in packet, inout last_headers_t last, inout layer_t layer,
               inout peek_t peek, in bit<32> frame_length) {
    state start {
        packet.extract(last.tcp);
        layer.source_port = last.tcp.source;
        layer.destination_port = last.tcp.destination;
        layer.payload_at = layer.transport_at + (bit<32>)last.tcp.words * 4;
        verify(last.tcp.words >= 5 && layer.payload_at <= layer.end, error.HeaderTooShort);
        transition select(last.tcp.is_syn, last.tcp.words) {
            (_, 5): flags;
            (1, _): each_option;
            (0, _): all_options;
        }
    }
    state each_option {
        Options.apply(packet, last.options, (bit<32>)last.tcp.words * 4 - 20, peek.has_scale,
                      peek.scale);
        transition flags;
    }
    state all_options {
        packet.extract(last.options[0], ((bit<32>)last.tcp.words * 4 - 20) * 8);
        transition flags;
    }
    state flags {
        transition select(last.tcp.is_syn | last.tcp.is_fin | last.tcp.is_rst) {
            0: payload;
            1: checksum;
        }
    }
    // BMv2 sums either no payload or the rest of the frame, which may end in a link's padding.
    state checksum {
        verify(layer.payload_at == layer.end || layer.end == frame_length,
               error.ParserInvalidArgument);
        peek.checks_header = layer.payload_at == layer.end;
        peek.checks_payload = layer.payload_at != layer.end;
        peek.pseudo_header = layer.source ++ layer.destination ++ (bit<16>)TCP ++
                             (bit<16>)(layer.end - layer.transport_at);
        transition payload;
    }
    state payload {
        transition select(layer.end - layer.payload_at) {
            0 &&& ~32w3: accept;
            4: peek_4;
            5: peek_5;
            6: peek_6;
            7: peek_7;
            default: peek_8;
        }
    }
    PEEK_STATE(4)
    PEEK_STATE(5)
    PEEK_STATE(6)
    PEEK_STATE(7)
    PEEK_STATE(8)
}

parser Layer(packet_in packet, inout layer_headers_t headers, inout last_headers_t last,
             inout layer_t layer, inout peek_t peek, in bit<32> frame_length) {
    bool is_ip;

    state start {
        Network.apply(packet, headers, layer, is_ip);
        transition select(is_ip) { true: transport; false: accept; }
    }
    state transport {
        layer.payload_at = layer.transport_at;
        transition select(layer.ipv6, layer.protocol) {
            (_, TCP): tcp;
            (_, UDP): udp;
            (_, SCTP): sctp;
            (0, ICMP): icmp;
            (1, ICMPV6): icmp;
            // Tunnels: IPv4, IPv6 and MPLS in IP, and GRE.
            (_, 4): accept;
            (_, 41): accept;
            (_, 137): accept;
            (_, 47): accept;
            EXTENSION_HEADERS(accept)
            default: whole;
        }
    }
    state tcp {
        Segment.apply(packet, last, layer, peek, frame_length);
        transition whole;
    }
    state udp {
        packet.extract(headers.udp);
        verify(layer.transport_at + (bit<32>)headers.udp.length <= layer.end, error.PacketTooShort);
        layer.end = layer.transport_at + (bit<32>)headers.udp.length;
        layer.payload_at = layer.transport_at + 8;
        layer.source_port = headers.udp.source;
        layer.destination_port = headers.udp.destination;
        transition whole;
    }
    state sctp {
        bit<32> ports = packet.lookahead<bit<32>>();
        layer.source_port = ports[31:16];
        layer.destination_port = ports[15:0];
        layer.payload_at = layer.transport_at + 12;
        transition whole;
    }
    // Its payload starts where rules count from.
    state icmp {
        packet.extract(last.icmp);
        layer.payload_at = layer.transport_at + 8;
        verify(layer.payload_at <= layer.end, error.HeaderTooShort);
        transition select(layer.ipv6, last.icmp.kind) {
            (0, 3 .. 5): quote;
            (0, 11 .. 12): quote;
            (1, 1 .. 4): quote;
            (0, 13 .. 14): timestamps;
            (0, _): whole;
            (1, 128 .. 129): whole;
            (1, _): short_icmp;
        }
    }
    state quote {
        Quote.apply(packet, last, layer, peek);
        transition whole;
    }
    state timestamps {
        transition select(layer.transport_at + 20 <= layer.end) { true: long_icmp; false: whole; }
    }
    state long_icmp {
        layer.payload_at = layer.transport_at + 20;
        transition whole;
    }
    state short_icmp {
        layer.payload_at = layer.transport_at + 4;
        transition whole;
    }
    state whole {
        verify(layer.payload_at <= layer.end, error.HeaderTooShort);
        layer.content = Content.IP;
        transition accept;
    }
}
