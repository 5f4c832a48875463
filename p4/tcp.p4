// The TCP state machine of protocol/target.md. A packet that passes here may still be lost, or be
// dropped by the host, so state only ever widens what is acceptable.

// The most that a SYN can offer, and the least that is ever assumed.
const bit<32> FIRST_WINDOW = 65535;

struct segment_t {
    bit<32> seq;
    bit<32> ack;
    bit<32> end;  // the sequence number after it
    bit<16> window;
    bool has_syn;
    bool has_ack;
    bool has_fin;
    bool has_rst;
    bool is_bare_syn;
    bool is_sound;
    bit<1> has_scale;
    bit<4> scale;
}

// What a segment is to the connection that has its key.
enum bit<2> Relation {
    REPLACES = 0,  // a SYN, and the old connection is over; or there is none
    BELONGS = 1,
    RIVALS = 2,    // a SYN over a connection that may be alive. Only the other end knows
    ANSWERS = 3    // the SYN-ACK or reset for such a SYN
}

bool is_within(in bit<32> number, in bit<32> first, in bit<32> last) {
    return number - first <= last - first;
}

bit<32> later(in bit<32> a, in bit<32> b) {
    return b - a < 0x80000000 ? b : a;
}

control ReadSegment(in tcp_h tcp, in layer_t layer, in peek_t peek, in bool has_bad_checksum,
                    inout segment_t it) {
    apply {
        it.seq = tcp.seq;
        it.ack = tcp.ack;
        it.end = tcp.seq + (layer.end - layer.payload_at) + (bit<32>)tcp.is_syn + (bit<32>)tcp.is_fin;
        it.window = tcp.window;
        it.has_syn = tcp.is_syn == 1;
        it.has_ack = tcp.is_ack == 1;
        it.has_fin = tcp.is_fin == 1;
        it.has_rst = tcp.is_rst == 1;
        it.is_bare_syn = it.has_syn && !it.has_ack;
        it.is_sound = (it.has_syn || it.has_ack || it.has_rst) &&
                      !(it.has_syn && (it.has_fin || it.has_rst)) && !has_bad_checksum;
        it.has_scale = peek.has_scale;
        it.scale = peek.scale;
    }
}

control Relate(in segment_t segment, in bit<1> from_outside, in connection_t it,
               out Relation relation) {
    apply {
        bit<4> tcp_state = it.flow.tcp_state;
        bool answers_rival = is_within(segment.ack, it.flow.rival_isn + 1, it.flow.rival_next);
        if (it.flow.has_rival == 1 && it.flow.rival_outside != from_outside && segment.is_sound &&
            (segment.has_syn || segment.has_rst) && segment.has_ack && answers_rival) {
            relation = Relation.ANSWERS;
        } else if (!segment.is_bare_syn) {
            relation = Relation.BELONGS;
        } else if (!segment.is_sound) {
            relation = Relation.RIVALS;
        } else if (tcp_state == TCP_STATE_NONE || tcp_state == TCP_STATE_TIME_WAIT ||
                   tcp_state == TCP_STATE_RESET) {
            relation = Relation.REPLACES;
        } else if (it.own.opened == 1 && it.own.isn == segment.seq ||
                   tcp_state == TCP_STATE_SYN_SENT && it.own.sent_syn == 0) {
            // Repeated, or a simultaneous open.
            relation = Relation.BELONGS;
        } else if (it.flow.picked_up == 1 && (it.own.heard & it.peer.heard) == 0) {
            relation = Relation.REPLACES;
        } else {
            relation = Relation.RIVALS;
        }
    }
}

control NoteRival(in segment_t syn, in bit<1> from_outside, inout flow_t flow) {
    apply {
        if (syn.is_sound) {
            flow.has_rival = 1;
            flow.rival_outside = from_outside;
            flow.rival_isn = syn.seq;
            flow.rival_next = syn.end;
            flow.rival_has_scale = syn.has_scale;
            flow.rival_scale = syn.scale;
        }
    }
}

control StartEnd(in bit<32> isn, in bit<32> next, in bit<1> has_scale, in bit<4> scale,
                 in bool is_bare, inout end_t end) {
    apply {
        bit<1> heard = end.heard;
        end = { ... };
        end.heard = heard;
        end.isn = isn;
        end.next = next;
        end.acked = isn;
        end.limit = isn + 1 + FIRST_WINDOW;
        end.widest = FIRST_WINDOW;
        end.has_scale = has_scale;
        end.scale = scale;
        end.sent_syn = 1;
        end.opened = (bit<1>)is_bare;
    }
}

// The state follows from what the two ends have sent and acknowledged.
control Settle(inout connection_t it) {
    apply {
        if (it.flow.tcp_state == TCP_STATE_RESET) {
            return;
        }
        if ((it.flow.picked_up | it.own.syn_acked & it.peer.syn_acked) == 0) {
            it.flow.tcp_state = (it.own.sent_syn & it.peer.sent_syn) == 1 ? TCP_STATE_SYN_RECEIVED
                                                                          : TCP_STATE_SYN_SENT;
        } else if ((it.own.sent_fin | it.peer.sent_fin) == 0) {
            it.flow.tcp_state = TCP_STATE_ESTABLISHED;
        } else if ((it.own.sent_fin & it.peer.sent_fin) == 0) {
            it.flow.tcp_state = TCP_STATE_HALF_CLOSED;
        } else if ((it.own.fin_acked & it.peer.fin_acked) == 0) {
            it.flow.tcp_state = TCP_STATE_CLOSING;
        } else {
            it.flow.tcp_state = TCP_STATE_TIME_WAIT;
        }
    }
}

control Advance(in segment_t segment, inout connection_t it) {
    apply {
        bit<32> window = (bit<32>)segment.window;
        if ((it.own.has_scale & it.peer.has_scale) == 1) {
            window = window << it.own.scale;
        }
        it.own.next = later(it.own.next, segment.end);
        if (segment.has_fin) {
            it.own.sent_fin = 1;
            it.own.fin = segment.end;
        }
        it.peer.acked = it.flow.picked_up == 1 ? segment.ack : later(it.peer.acked, segment.ack);
        it.peer.limit = later(it.peer.limit, segment.ack + window);
        it.peer.widest = it.peer.widest > window ? it.peer.widest : window;
        it.peer.syn_acked = 1;
        if (it.peer.sent_fin == 1 && it.peer.fin == segment.ack) {
            it.peer.fin_acked = 1;
        }
        Settle.apply(it);
    }
}

control FollowSyn(in segment_t syn, in bool acks_syn, inout connection_t it, out bool fits) {
    apply {
        bool is_repeat = it.own.sent_syn == 1 && it.own.isn == syn.seq;
        if (syn.has_ack && !(it.peer.sent_syn == 1 && acks_syn)) {
            fits = false;
        } else if (it.flow.tcp_state > TCP_STATE_SYN_RECEIVED) {
            fits = is_repeat;
        } else if (!is_repeat && it.own.opened == 1) {
            fits = false;
        } else {
            fits = true;
            if (is_repeat) {
                it.own.next = later(it.own.next, syn.end);
            } else {
                // A server that uses SYN cookies may answer each SYN with another number.
                StartEnd.apply(syn.seq, syn.end, syn.has_scale, syn.scale, syn.is_bare_syn, it.own);
            }
            if (syn.has_ack) {
                it.peer.syn_acked = 1;
                it.peer.acked = later(it.peer.acked, syn.ack);
            }
            Settle.apply(it);
        }
    }
}

// A reset ends the connection only where its receiver must accept it (RFC 5961).
control FollowReset(in segment_t reset, in bit<1> from_outside, in bool acks_syn,
                    in bool is_in_window, inout connection_t it, out bool fits) {
    apply {
        bool is_exact = it.own.syn_acked == 1 && reset.seq == it.own.acked;
        if (it.flow.picked_up == 1) {
            fits = true;
        } else if (it.own.sent_syn == 0) {
            fits = acks_syn;
            is_exact = acks_syn;
        } else {
            fits = it.peer.sent_syn == 0 || is_in_window;
            is_exact = is_exact || reset.seq == it.own.next;
        }
        if (is_exact && it.flow.tcp_state != TCP_STATE_RESET) {
            it.flow.tcp_state = TCP_STATE_RESET;
            it.flow.reset_by_outside = from_outside;
        }
    }
}

// If the segment does not fit, nothing changes.
control Follow(in segment_t segment, in bit<1> from_outside, inout connection_t it, out bool fits) {
    apply {
        bit<4> tcp_state = it.flow.tcp_state;
        bit<32> length = segment.end - segment.seq;
        bool acks_syn = is_within(segment.ack, it.peer.isn + 1, it.peer.next);
        acks_syn = acks_syn && segment.has_ack;
        // A window of acknowledgments may have been lost beyond the device. Only the segment's start
        // has to lie below the limit, which lets probes through, and a keep-alive lies one too low.
        bool is_in_window = is_within(segment.seq, it.own.acked - it.own.widest - length - 1,
                                      later(it.own.limit, it.own.next));
        bool acks_data = is_within(segment.ack, it.peer.acked - it.peer.widest, it.peer.next);

        fits = false;
        if (!segment.is_sound || tcp_state == TCP_STATE_NONE && !segment.is_bare_syn) {
            return;
        }
        if (segment.has_rst) {
            FollowReset.apply(segment, from_outside, acks_syn, is_in_window, it, fits);
        } else if (tcp_state == TCP_STATE_RESET && it.flow.reset_by_outside == from_outside) {
            fits = false;
        } else if (segment.has_syn && it.flow.picked_up == 1) {
            fits = true;
        } else if (segment.has_syn) {
            FollowSyn.apply(segment, acks_syn, it, fits);
        } else if (tcp_state == TCP_STATE_SYN_SENT) {
            // A server that still has an older connection says so, and the client then resets that.
            fits = it.own.sent_syn == 0 && length == 0;
        } else if (it.flow.picked_up == 1 ||
                   (it.own.sent_syn & it.peer.sent_syn) == 1 && is_in_window &&
                   (it.peer.syn_acked == 1 && acks_data || it.peer.syn_acked == 0 && acks_syn)) {
            fits = true;
            Advance.apply(segment, it);
        }
    }
}

// The handshake was missed, and with it the window scales, so numbers are no longer checked.
control PickUp(in segment_t segment, inout connection_t it) {
    apply {
        if (segment.is_sound && !segment.has_rst) {
            it.flow.picked_up = 1;
            it.flow.tcp_state = TCP_STATE_ESTABLISHED;
            Advance.apply(segment, it);
        }
    }
}
