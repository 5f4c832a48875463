// The flow table. P4Runtime cannot reach BMv2's registers, so nothing ever clears a slot: it is free
// once its time is up. Only the ingress thread touches it.

register<key_bits>(BMV2_FLOWS) slot_keys;
register<time_t>(BMV2_FLOWS) slot_expiries;
register<flow_bits>(BMV2_FLOWS) slot_flows;
register<end_bits>(BMV2_FLOWS) slot_inside_ends;
register<end_bits>(BMV2_FLOWS) slot_outside_ends;
// Of a pinhole: the slot of the flow that asked for it.
register<index_t>(BMV2_FLOWS) slot_parents;
// Of a flow that the host has claimed: that claim's tag, and the expiry that the flow had.
register<bit<64>>(BMV2_FLOWS) slot_claims;
// Until then, a key that is absent may be the host's.
register<time_t>(BMV2_MARKS) marks;
// After that there is no pinhole to look for, here or at the host.
register<time_t>(1) pinholes_until;
register<bit<32>>(1) incarnations;

const index_t NO_SLOT = BMV2_FLOWS;

struct found_t {
    key_bits key;
    // The key's own slot, else a free one, else NO_SLOT.
    index_t slot;
    bool has_key;
    bool is_live;
    time_t expires;
    index_t mark;
    bool is_marked;
}

// Multiply and shift: without the secret, nobody can choose keys that collide. v1model's own hashes
// are linear, so a secret would not help them.
control Mix(in key_t it, in bit<448> secret, out key_bits bits, out bit<96> mixed) {
    // In an action, or the compiler works it out anew at each use.
    @hidden action mix() {
        bits = (key_bits)PACKED(KEY_FIELDS);
        bit<448> product = (bit<448>)bits * secret;
        mixed = product[447:352];
    }
    apply { mix(); }
}

control Probe(in index_t slot, in index_t taken, in time_t now, inout found_t found) {
    apply {
        key_bits key;
        time_t expires;
        slot_keys.read(key, slot);
        slot_expiries.read(expires, slot);
        if (key == found.key && !found.is_live && slot != taken) {
            found.slot = slot;
            found.has_key = true;
            found.is_live = now < expires;
            found.expires = expires;
        } else if (found.slot == NO_SLOT && now >= expires && slot != taken) {
            found.slot = slot;
        }
    }
}

// `taken` is promised to another layer of the same frame.
control Find(in key_t key, in index_t taken, in device_t device, out found_t found) {
    Probe() probe;

    apply {
        found = { slot = NO_SLOT, ... };
        bit<96> mixed;
        Mix.apply(key, device.hash_key, found.key, mixed);
        probe.apply(((index_t)mixed[13:0] & device.bucket_mask) * 4, taken, device.now, found);
        probe.apply(((index_t)mixed[27:14] & device.bucket_mask) * 4 + 1, taken, device.now, found);
        probe.apply(((index_t)mixed[41:28] & device.bucket_mask) * 4 + 2, taken, device.now, found);
        probe.apply(((index_t)mixed[55:42] & device.bucket_mask) * 4 + 3, taken, device.now, found);

        time_t marked_until;
        found.mark = (index_t)mixed[73:56] & device.mark_mask;
        marks.read(marked_until, found.mark);
        found.is_marked = !found.is_live && device.has_host && device.now < marked_until;
    }
}

control Mark(in index_t mark, in time_t until) {
    apply {
        time_t old;
        marks.read(old, mark);
        marks.write(mark, old > until ? old : until);
    }
}

control ExpectPinholes(in time_t until) {
    apply {
        time_t old;
        pinholes_until.read(old, 0);
        pinholes_until.write(0, old > until ? old : until);
    }
}

control ReadFlow(in index_t slot, out flow_t flow) {
    apply {
        flow_bits bits;
        slot_flows.read(bits, slot);
        UnpackFlow.apply(bits, flow);
    }
}

// The flow in `slot`, if it is still that incarnation.
control Recall(in index_t slot, in bit<32> incarnation, in time_t now, out flow_t flow,
               out bool is_there) {
    apply {
        time_t expires;
        slot_expiries.read(expires, slot);
        ReadFlow.apply(slot, flow);
        is_there = incarnation != 0 && flow.incarnation == incarnation && now < expires;
    }
}

control WriteFlow(in index_t slot, in flow_t flow) {
    apply {
        flow_bits bits;
        PackFlow.apply(flow, bits);
        slot_flows.write(slot, bits);
    }
}

// A packet of that flow has passed, and the host may not have seen it.
control NoteUnseen(in index_t slot, in bit<32> incarnation, in time_t now) {
    apply {
        flow_t flow;
        bool is_there;
        Recall.apply(slot, incarnation, now, flow, is_there);
        if (is_there) {
            flow.resumed = 1;
            WriteFlow.apply(slot, flow);
        }
    }
}

control ReadConnection(in index_t slot, in bit<1> from_outside, out connection_t it) {
    apply {
        end_bits inside;
        end_bits outside;
        slot_inside_ends.read(inside, slot);
        slot_outside_ends.read(outside, slot);
        ReadFlow.apply(slot, it.flow);
        end_bits own = from_outside == 1 ? outside : inside;
        end_bits peer = from_outside == 1 ? inside : outside;
        UnpackEnd.apply(own, it.own);
        UnpackEnd.apply(peer, it.peer);
    }
}

// How long a silent flow is remembered.
control Timeout(in connection_t it, in bit<8> protocol, in device_t device, out time_t timeout) {
    apply {
        bit<4> tcp_state = it.flow.tcp_state;
        bool is_new = (it.own.heard & it.peer.heard) == 0 || tcp_state == TCP_STATE_SYN_SENT ||
                      tcp_state == TCP_STATE_SYN_RECEIVED;
        if (protocol != TCP) {
            timeout = is_new ? device.other_new : device.other_established;
        } else if (tcp_state == TCP_STATE_TIME_WAIT || tcp_state == TCP_STATE_RESET) {
            timeout = device.tcp_closed;
        } else {
            timeout = is_new ? device.tcp_new : device.tcp_established;
        }
    }
}

control PlanWrite(in connection_t it, in bit<1> from_outside, in found_t found, in bit<8> protocol,
                  in device_t device, inout write_t write) {
    apply {
        end_bits own;
        end_bits peer;
        time_t timeout;
        PackFlow.apply(it.flow, write.flow);
        PackEnd.apply(it.own, own);
        PackEnd.apply(it.peer, peer);
        Timeout.apply(it, protocol, device, timeout);
        write.is_due = true;
        write.slot = found.slot;
        write.key = found.key;
        write.inside = from_outside == 1 ? peer : own;
        write.outside = from_outside == 1 ? own : peer;
        write.expires = device.now + timeout + 1;
    }
}

control Commit(in write_t write) {
    apply {
        if (write.is_due) {
            if (write.uses_pinhole) {
                slot_expiries.write(write.pinhole, 0);
            }
            slot_keys.write(write.slot, write.key);
            slot_flows.write(write.slot, write.flow);
            slot_inside_ends.write(write.slot, write.inside);
            slot_outside_ends.write(write.slot, write.outside);
            slot_expiries.write(write.slot, write.expires);
            slot_claims.write(write.slot, 0);
        }
    }
}
