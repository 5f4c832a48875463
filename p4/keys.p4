// What a packet is to its flow, and the key of that flow.

// An ICMP message has no ports. Its key has the type of its exchange at both ends, and names the end
// that asks: that the inside may ping the outside must not let the outside ping back.
control Exchange(in bit<1> ipv6, in bit<8> kind, out Role role, out bit<16> source_port,
                 out bit<16> destination_port) {
    apply {
        bit<8> query = kind;
        role = Role.DATAGRAM;
        if (ipv6 == 1 ? kind < 128 : kind >= 3 && kind <= 5 || kind == 11 || kind == 12) {
            role = Role.ERROR;
        } else if (ipv6 == 1 ? kind == 128 : kind == 8 || kind == 13 || kind == 15 || kind == 17) {
            role = Role.REQUEST;
        } else if (ipv6 == 1 ? kind == 129 : kind == 0 || kind == 14 || kind == 16 || kind == 18) {
            role = Role.REPLY;
            query = kind == 0 ? 8 : kind - 1;
        }
        source_port = (bit<16>)((bit<1>)(role == Role.REQUEST) ++ query);
        destination_port = (bit<16>)((bit<1>)(role == Role.REPLY) ++ query);
    }
}

control Orient(in bit<1> from_outside, in bit<128> source, in bit<128> destination,
               in bit<16> source_port, in bit<16> destination_port, inout key_t key) {
    apply {
        if (from_outside == 1) {
            key.outside = source;
            key.outside_port = source_port;
            key.inside = destination;
            key.inside_port = destination_port;
        } else {
            key.inside = source;
            key.inside_port = source_port;
            key.outside = destination;
            key.outside_port = destination_port;
        }
    }
}

bool is_icmp(in bit<1> ipv6, in bit<8> protocol) {
    return protocol == (ipv6 == 1 ? ICMPV6 : ICMP);
}

control KeyOf(in layer_t layer, in icmp_h icmp, in bool is_inner, in bit<1> from_outside,
              out Role role, out key_t key) {
    apply {
        bit<16> source_port = layer.source_port;
        bit<16> destination_port = layer.destination_port;
        role = layer.protocol == TCP ? Role.SEGMENT : Role.DATAGRAM;
        if (is_icmp(layer.ipv6, layer.protocol)) {
            Exchange.apply(layer.ipv6, icmp.kind, role, source_port, destination_port);
            // A receiver accepts these only from its own link.
            if (layer.ipv6 == 1 && icmp.kind >= 133 && icmp.kind <= 137 && icmp.code == 0 &&
                layer.hop_limit == 255) {
                role = Role.DISCOVERY;
            }
        }
        key = { 0, (bit<1>)is_inner, layer.ipv6, layer.protocol, layer.outer_vlan, layer.inner_vlan,
                layer.vni, 0, 0, 0, 0 };
        Orient.apply(from_outside, layer.source, layer.destination, source_port, destination_port,
                     key);
    }
}

// Turns an ICMP error's key into that of the packet which it quotes, if it is addressed to its sender.
control QuotedKey(in layer_t layer, in last_headers_t last, in peek_t peek, in bit<1> from_outside,
                  inout key_t key, out bool has_quote) {
    apply {
        bit<128> source = 0;
        bit<128> destination = 0;
        if (last.quoted_ipv6.isValid()) {
            key.protocol = last.quoted_ipv6.protocol;
            source = last.quoted_ipv6.source;
            destination = last.quoted_ipv6.destination;
        } else if (last.quoted_ipv4.isValid()) {
            key.protocol = last.quoted_ipv4.protocol;
            source = (bit<128>)last.quoted_ipv4.source;
            destination = (bit<128>)last.quoted_ipv4.destination;
        }
        has_quote = (last.quoted_ipv6.isValid() || last.quoted_ipv4.isValid()) &&
                    source == layer.destination;

        bit<16> source_port = 0;
        bit<16> destination_port = 0;
        if (has_ports(key.protocol)) {
            source_port = peek.payload[63:48];
            destination_port = peek.payload[47:32];
        } else if (is_icmp(key.ipv6, key.protocol)) {
            Exchange.apply(key.ipv6, peek.payload[63:56], _, source_port, destination_port);
        }
        Orient.apply(~from_outside, source, destination, source_port, destination_port, key);
    }
}
