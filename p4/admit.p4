// From a ruling to a route: what the frame is counted as, whether the host gets it, and its place.

control Describe(in ruling_t ruling, in layer_t layer, in bit<1> from_outside, in device_t device,
                 in turn_t turn, in bool waits, out metadata_h it) {
    apply {
        it = { METADATA_LINK_DESTINATION, METADATA_LINK_SOURCE, 0, METADATA_ETHER_TYPE,
               METADATA_IP_START, 0, METADATA_IP_PROTOCOL, 0, ruling.flow_hash, 0, METADATA_VERSION,
               METADATA_MESSAGE, ... };
        it.epoch = (bit<16>)device.epoch;
        it.lane = ruling.lane;
        it.sequence = turn.place.sequence;
        it.flow = turn.place.serial;
        it.from_outside = from_outside;
        it.wants_verdict = (bit<1>)waits;
        it.drop_reason = ruling.drop_reason;
        it.unclassified = (bit<1>)ruling.unclassified;
        if (is_dropped(ruling.drop_reason, ruling.audited)) {
            it.its_action = ACTION_DROP;
        } else if (ruling.path != 0 || waits) {
            it.its_action = ACTION_TO_CPU;
        }
        if (!ruling.unclassified && layer.content == Content.IP) {
            it.tenant = ruling.tenant;
            it.to_client = ruling.to_client;
            it.fid = ruling.entry.fid;
            it.path = ruling.path;
            it.tcp_state = ruling.tcp_state;
            it.http_method = ruling.http_method;
            it.audited = (bit<1>)ruling.audited;
            it.resumed = ruling.resumed;
            it.network_at = (bit<16>)layer.network_at;
            it.transport_at = (bit<16>)layer.transport_at;
            it.payload_at = (bit<16>)layer.payload_at;
        }
    }
}

control OutcomeOf(in bit<8> drop_reason, inout bit<8> outcome) {
    apply {
        switch (drop_reason) {
            DROP_REASON_POLICY: { outcome = OUTCOME_DROP_POLICY; }
            DROP_REASON_STATE: { outcome = OUTCOME_DROP_STATE; }
            DROP_REASON_FLOW: { outcome = OUTCOME_DROP_FLOW; }
            DROP_REASON_SPOOFED: { outcome = OUTCOME_DROP_SPOOFED; }
            DROP_REASON_NO_ENTRY: { outcome = OUTCOME_DROP_NO_ENTRY; }
            DROP_REASON_NOT_IP: { outcome = OUTCOME_DROP_NOT_IP; }
            DROP_REASON_FLOWS_FULL: { outcome = OUTCOME_DROP_FLOWS_FULL; }
            DROP_REASON_FUNCTION_DOWN: { outcome = OUTCOME_DROP_DOWN; }
            default: { outcome = OUTCOME_DROP_OVERLOAD; }
        }
    }
}

control Admit(in layer_t layer, in bit<1> from_outside, in time_t time, in device_t device,
              inout ruling_t ruling, inout turn_t turn, inout route_t route, inout metadata_h metadata) {
    apply {
        // The host has to see an audited drop in order to log it.
        bool needs_host = ruling.unclassified || ruling.path != 0 || ruling.audited;
        bool waits = ruling.unclassified || ruling.path != 0 && ruling.entry.is_inline == 1;
        bool is_open = passes_unseen(ruling.entry);
        if (ruling.unclassified) {
            is_open = device.passes_unjudged == 1;
            ruling.entry.exists = false;
            ruling.incarnation = 0;
            ruling.drop_reason = 0;
            ruling.audited = false;
        }
        bit<15> account = account_of(ruling.entry.exists, ruling.entry.fid);
        bit<8> outcome = ruling.outer_unseen == 1 ? OUTCOME_OPEN_DOWN : OUTCOME_PASSED;
        bit<8> refusal = 0;

        if (!is_dropped(ruling.drop_reason, ruling.audited)) {
            // Frames without IP have no flow, and wait for none.
            if (needs_host || layer.content == Content.IP) {
                ReadLane.apply(ruling.lane, turn.lane);
            }
            if (needs_host && device.has_host || turn.lane.length != 0) {
                TakeCredit.apply(turn.lane, turn.place.serial);
                turn.has_place = turn.place.serial != 0;
            }
            route.to_host = needs_host && device.has_host && turn.has_place;
            if (route.to_host) {
                outcome = OUTCOME_TO_HOST;
            } else if (!turn.has_place && turn.lane.length != 0) {
                refusal = DROP_REASON_OVERLOAD;
            } else if (waits && !is_open) {
                refusal = device.has_host ? DROP_REASON_OVERLOAD : DROP_REASON_FUNCTION_DOWN;
            } else if (ruling.unclassified || ruling.path != 0) {
                outcome = device.has_host ? OUTCOME_OPEN_OVERLOAD : OUTCOME_OPEN_DOWN;
                NoteUnseen.apply(ruling.slot, ruling.incarnation, device.now);
                ruling.path = 0;
            }
            waits = waits && route.to_host;
        }
        if (refusal != 0) {
            ruling.drop_reason = refusal;
            ruling.audited = false;
            ruling.path = 0;
        }

        if (is_dropped(ruling.drop_reason, ruling.audited)) {
            turn.has_place = false;
            OutcomeOf.apply(ruling.drop_reason, outcome);
            if (outcome == OUTCOME_DROP_NO_ENTRY) {
                unmatched.count((index_t)ruling.tenant);
            }
        } else if (turn.has_place) {
            turn.has_frame = true;
            turn.place = { turn.place.serial, waits ? WAITING : PASSED, time + device.deadline,
                           (bit<1>)is_open, 0, ~from_outside, account, ruling.lane,
                           turn.lane.sequence, ruling.slot, ruling.incarnation };
            turn.lane.sequence = turn.lane.sequence + (bit<32>)(bit<1>)route.to_host;
            Append.apply(turn.place.serial, turn.lane);
        } else {
            route.leaves = true;
            route.to_outside = ~from_outside;
        }
        Count.apply(account, outcome);
        if (ruling.audited && !route.to_host) {
            CountAudited.apply(account, ruling.drop_reason);
        }
        route.to_trace = device.trace == 1;
        if (route.to_host || route.to_trace) {
            Describe.apply(ruling, layer, from_outside, device, turn, waits, metadata);
        }
    }
}
