// The running epoch, the settings and the time.

// Until then the host counts as alive.
register<time_t>(1) host_until;

// There is no division. This is off by a millisecond in six weeks, and never steps back.
time_t milliseconds(in bit<48> microseconds) {
    return (time_t)((bit<96>)microseconds * 4398046512 >> 42);
}

control Device(in time_t time, inout device_t it) {
    @name(".set_device")
    action set_device(bit<64> epoch, bit<1> bank, bit<1> denies_link_control,
                      bit<1> denies_other_frames, bit<1> passes_unjudged) {
        it.epoch = epoch;
        it.bank = bank;
        it.denies_link_control = denies_link_control;
        it.denies_other_frames = denies_other_frames;
        it.passes_unjudged = passes_unjudged;
    }
    @name(".device") table device {
        actions = { set_device; }
        default_action = set_device(0, 0, 0, 0, 0);
    }

    @name(".set_settings")
    action set_settings(bit<448> hash_key, index_t bucket_mask, index_t mark_mask,
                        bit<1> verifies_checksums, bit<1> trace, time_t deadline, time_t grace,
                        time_t tcp_new, time_t tcp_established, time_t tcp_closed,
                        time_t other_new, time_t other_established) {
        it.hash_key = hash_key;
        it.bucket_mask = bucket_mask & BMV2_FLOWS / BMV2_WAYS - 1;
        it.mark_mask = mark_mask & BMV2_MARKS - 1;
        it.verifies_checksums = verifies_checksums;
        it.trace = trace;
        it.deadline = deadline;
        it.grace = grace;
        it.tcp_new = tcp_new;
        it.tcp_established = tcp_established;
        it.tcp_closed = tcp_closed;
        it.other_new = other_new;
        it.other_established = other_established;
    }
    @name(".settings") table settings {
        actions = { set_settings; }
        default_action = set_settings(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
    }

    @name(".run_clock") action run_clock() { it.now = time; }
    @name(".stop_clock") action stop_clock(time_t now) { it.now = now; }
    @name(".clock") table clock {
        actions = { run_clock; stop_clock; }
        default_action = run_clock();
    }

    apply {
        device.apply();
        settings.apply();
        clock.apply();
        time_t until;
        host_until.read(until, 0);
        it.has_host = time < until;
    }
}
