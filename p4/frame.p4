// A frame into headers, and back. What leaves is byte for byte what came.

// The sub-parsers get headers that are not yet valid, in order to fill them.
@noWarn("uninitialized-use")
parser Parse(packet_in packet, out headers_t headers, inout meta_t meta,
             inout standard_metadata_t standard) {
    state start {
        transition select(standard.instance_type) {
            INSTANCE_NEW: arrival;
            INSTANCE_RECIRCULATED: accept;
            default: port;
        }
    }
    state arrival {
        meta.port = standard.ingress_port;
        transition port;
    }
    state port {
        transition select(meta.port) { BMV2_FUNCTION_PORT: link; default: wire; }
    }

    state wire {
        meta.outer.end = standard.packet_length;
        Layer.apply(packet, headers.outer, headers.last, meta.outer, meta.peek,
                    standard.packet_length);
        transition select(headers.outer.udp.isValid() &&
                          meta.outer.payload_at + 8 <= meta.outer.end) {
            true: datagram;
            false: accept;
        }
    }
    // The ports of VXLAN are in a table, which a parser cannot read. So it takes apart whatever looks
    // like VXLAN, and `Tunnel` says later whether it is.
    state datagram {
        const bit<8> VNI_IS_VALID = 0x08;
        transition select(packet.lookahead<bit<8>>()) {
            VNI_IS_VALID &&& VNI_IS_VALID: vxlan;
            default: accept;
        }
    }
    state vxlan {
        packet.extract(headers.vxlan);
        meta.inner.vni = headers.vxlan.vni;
        meta.inner.outer_vlan = meta.outer.outer_vlan;
        meta.inner.inner_vlan = meta.outer.inner_vlan;
        meta.inner.network_at = meta.outer.payload_at + 8;
        meta.inner.end = meta.outer.end;
        Layer.apply(packet, headers.inner, headers.last, meta.inner, meta.peek,
                    standard.packet_length);
        transition accept;
    }

    state link {
        transition select(packet.lookahead<bit<48>>()) {
            BATCH_LINK_DESTINATION: batch;
            CLAIM_LINK_DESTINATION: claim;
            default: accept;
        }
    }
    state claim {
        packet.extract(headers.claim);
        transition accept;
    }
    state batch {
        packet.extract(headers.batch);
        transition select(headers.batch.count) { 0: accept; default: verdict; }
    }
    // Each pass takes one verdict. After the last, only the frame is left of the packet.
    state verdict {
        packet.advance((bit<32>)meta.verdict_index * (VERDICT_SIZE * 8));
        packet.extract(headers.verdict);
        transition select(headers.batch.count - meta.verdict_index, headers.batch.frame_length) {
            (1, 0): accept;
            (1, _): padding;
            default: accept;
        }
    }
    state padding {
        packet.advance((-(BATCH_SIZE + (bit<32>)headers.batch.count * VERDICT_SIZE) & BEAT - 1) * 8);
        meta.frame_length = headers.batch.frame_length;
        transition accept;
    }
}

// With its checksum, a segment sums to zero. Headers that are absent add nothing.
#define SEGMENT(last)                                                                              \
    { meta.peek.pseudo_header, last.tcp.source, last.tcp.destination, last.tcp.seq, last.tcp.ack,  \
      last.tcp.words, last.tcp.other_flags, last.tcp.is_ack, last.tcp.is_push, last.tcp.is_rst,    \
      last.tcp.is_syn, last.tcp.is_fin, last.tcp.window, last.tcp.checksum_and_urgent,             \
      last.options[0].bytes, last.options[1].bytes, last.options[2].bytes, last.options[3].bytes,  \
      last.options[4].bytes, last.options[5].bytes, last.options[6].bytes, last.options[7].bytes,  \
      last.options[8].bytes, last.options[9].bytes }

control VerifyChecksums(inout headers_t headers, inout meta_t meta) {
    apply {
        verify_checksum(meta.peek.checks_header, SEGMENT(headers.last), meta.peek.zero,
                        HashAlgorithm.csum16);
        verify_checksum_with_payload(meta.peek.checks_payload, SEGMENT(headers.last),
                                     meta.peek.zero, HashAlgorithm.csum16);
    }
}

control KeepChecksums(inout headers_t headers, inout meta_t meta) {
    apply {}
}

// A batch and its verdict are not put back.
control Deparse(packet_out packet, in headers_t headers) {
    apply {
        packet.emit(headers.metadata);
        packet.emit(headers.claim);
        packet.emit(headers.handover);
        packet.emit(headers.outer);
        packet.emit(headers.vxlan);
        packet.emit(headers.inner);
        packet.emit(headers.last);
    }
}
