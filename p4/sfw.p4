// SFW: drops what fits no state of its connection. It has no path selector: state is kept also for a
// chain without it, for the day that the chain gets it.

// The flows' time at the first frame, plus one.
register<time_t>(1) started;

control Grace(in device_t device, out bool in_grace) {
    apply {
        time_t first;
        started.read(first, 0);
        if (first == 0) {
            first = device.now + 1;
            started.write(0, first);
        }
        in_grace = device.now + 1 < first + device.grace;
    }
}

control Sfw(in Role role, in segment_t segment, in bit<1> from_outside, in bool in_grace,
            inout connection_t it, inout ruling_t ruling) {
    apply {
        ruling.path = ruling.path & ~PATH_SFW;
        // An error that quotes a known flow does not come here as one.
        bool fits = role != Role.ERROR && (role != Role.REPLY || it.flow.asked == 1);
        if (role == Role.SEGMENT) {
            Follow.apply(segment, from_outside, it, fits);
        }
        if (!fits) {
            if (ruling.entry.strict == 1 && !in_grace) {
                if (ruling.drop_reason == 0) {
                    ruling.drop_reason = DROP_REASON_STATE;
                }
                return;
            }
            if ((ruling.entry.loose == 1 || in_grace) && it.flow.tcp_state <= TCP_STATE_SYN_SENT) {
                it.flow.resumed = 1;
            }
            if (role == Role.SEGMENT) {
                PickUp.apply(segment, it);
            }
        }
        if (role == Role.REQUEST || role == Role.REPLY) {
            it.flow.asked = 1;
        }
        if (!segment.has_rst) {
            if ((it.own.heard | it.peer.heard) == 0) {
                it.flow.first_outside = from_outside;
            } else if ((it.own.heard & it.peer.heard) == 1 && it.flow.first_outside == from_outside) {
                it.flow.confirmed = 1;
            }
            it.own.heard = 1;
        }
    }
}
