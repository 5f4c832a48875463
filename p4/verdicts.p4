// The host's verdicts. A batch is resubmitted for each: that comes before any other packet.

control CheckBatch(in batch_h batch, in verdict_h verdict, in meta_t meta,
                   in standard_metadata_t standard, out bool is_sound) {
    apply {
        bit<32> length = BATCH_SIZE + (bit<32>)batch.count * VERDICT_SIZE;
        if (batch.frame_length != 0) {
            length = (length + BEAT - 1 & ~(32w1 * BEAT - 1)) + (bit<32>)batch.frame_length;
        }
        is_sound = batch.link_source == BATCH_LINK_SOURCE && batch.ether_type == BATCH_ETHER_TYPE &&
                   batch.version == BATCH_VERSION && batch.message == BATCH_MESSAGE &&
                   batch.count <= MAX_VERDICTS && length <= standard.packet_length;
        if (!verdict.isValid()) {
            is_sound = is_sound && batch.frame_length == 0;
        } else if (meta.frame_length == 0) {
            is_sound = is_sound && verdict.verdict_kind <= VERDICT_KIND_EXPECT;
        } else {
            is_sound = is_sound && (verdict.verdict_kind == VERDICT_KIND_PASS ||
                                    verdict.verdict_kind == VERDICT_KIND_BYPASS_FLOW ||
                                    verdict.verdict_kind == VERDICT_KIND_INJECT);
        }
    }
}

// What a verdict does to the packet's flow, however late it is.
control JudgeFlow(in verdict_h verdict, in place_t place, in device_t device, inout meta_t meta,
                  inout bool condemns) {
    apply {
        flow_t flow;
        bool is_there;
        Recall.apply(place.slot, place.incarnation, device.now, flow, is_there);
        if (!is_there) {
            return;
        }
        if (verdict.verdict_kind == VERDICT_KIND_EXPECT) {
            OpenPinhole.apply(verdict, place.slot, flow, device, meta);
        } else if (verdict.verdict_kind == VERDICT_KIND_PASS) {
            flow.resumed = 1;
        } else if (verdict.verdict_kind == VERDICT_KIND_DROP_FLOW && flow.audited == 0) {
            flow.fate = FATE_DROPPED;
            condemns = true;
        } else if (verdict.verdict_kind == VERDICT_KIND_BYPASS_FLOW && flow.fate == FATE_NONE) {
            flow.fate = FATE_BYPASSED;
        }
        WriteFlow.apply(place.slot, flow);
    }
}

control Obey(in verdict_h verdict, in device_t device, inout meta_t meta, inout turn_t turn,
             inout route_t route) {
    apply {
        bit<8> kind = verdict.verdict_kind;
        if (kind == VERDICT_KIND_INJECT) {
            route.leaves = true;
            route.to_outside = verdict.to_outside;
            return;
        }
        ReadPlace.apply(verdict.flow, turn.place);
        bool is_known = verdict.flow != 0 && turn.place.serial == verdict.flow &&
                        turn.place.lane == verdict.lane && turn.place.sequence == verdict.sequence;
        bool condemns = false;
        if (is_known && (kind >= VERDICT_KIND_DROP_FLOW ||
                         kind == VERDICT_KIND_PASS && verdict.drop_reason != 0)) {
            JudgeFlow.apply(verdict, turn.place, device, meta, condemns);
        }
        if (kind == VERDICT_KIND_EXPECT) {
            return;
        }
        if (!is_known || turn.place.status != WAITING || meta.time >= turn.place.due) {
            Count.apply(is_known ? turn.place.account : NO_ACCOUNT, OUTCOME_LATE_VERDICT);
            return;
        }
        turn.has_place = true;
        turn.has_frame = meta.frame_length != 0;
        ReadLane.apply(turn.place.lane, turn.lane);
        if (kind == VERDICT_KIND_DROP || kind == VERDICT_KIND_DROP_FLOW) {
            turn.place.status = condemns ? CONDEMNED : DROPPED;
        } else if (turn.has_frame || turn.place.loop != 0) {
            turn.place.status = PASSED;
        } else {
            // Nobody has the packet any more.
            turn.place.status = DROPPED;
            Count.apply(turn.place.account, OUTCOME_BAD_MESSAGE);
        }
    }
}
