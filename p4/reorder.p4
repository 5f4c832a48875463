// Reorder: verdicts return in any order, and each lane's packets leave in the order they came.
//
// The host hands a packet back with its verdict. Only one that is early has to be held, and a copy of
// one that fails open, since its verdict may never come.

// The packet that this pass is about.
struct turn_t {
    bool has_place;
    bool has_frame;  // the packet in the pipeline is the place's
    place_t place;
    lane_t lane;
}

// Takes one dead packet from the head of a lane: a held packet's own, else that of the oldest of all.
control SkipHole(in meta_t meta, in bool is_held, out bool has_skipped) {
    apply {
        bit<32> serial;
        place_t place;
        lane_t lane;
        has_skipped = false;
        newer.read(serial, PLACES);
        if (serial == 0) {
            return;
        }
        ReadPlace.apply(is_held ? meta.serial : serial, place);
        bit<16> number = place.lane;
        ReadLane.apply(number, lane);
        ReadPlace.apply(lane.first, place);
        if (lane.length != 0 && is_dead(place.status, place.due, place.loop, meta.time)) {
            if (place.status == WAITING) {
                Count.apply(place.account, OUTCOME_THEN_DROP_DEADLINE);
            }
            Pop.apply(place, lane);
            WritePlace.apply(place);
            WriteLane.apply(number, lane);
            has_skipped = true;
        }
    }
}

// A held packet is back from its loop.
control Resume(in meta_t meta, in time_t now, inout turn_t turn) {
    apply {
        LeaveLoop.apply(meta.loop);
        ReadPlace.apply(meta.serial, turn.place);
        ReadLane.apply(turn.place.lane, turn.lane);
        turn.has_place = turn.place.serial == meta.serial && turn.place.status != GONE;
        turn.has_frame = true;
        if (turn.has_place && turn.place.status == WAITING && meta.time >= turn.place.due) {
            turn.place.status = PASSED;
            Count.apply(turn.place.account, OUTCOME_THEN_OPEN_DEADLINE);
            NoteUnseen.apply(turn.place.slot, turn.place.incarnation, now);
        }
    }
}

// Lets the packet go if it is its lane's first and is settled, and else holds it if it has to.
control Release(in bool is_held, inout turn_t turn, inout meta_t meta, inout route_t route) {
    apply {
        bool is_first = turn.lane.first == turn.place.serial;
        bool has_passed = turn.place.status == PASSED && turn.has_frame;
        if (has_passed && turn.lane.condemned != 0 &&
            turn.lane.condemned == turn.place.incarnation) {
            Count.apply(turn.place.account, OUTCOME_THEN_DROP_FLOW);
            turn.place.status = DROPPED;
            has_passed = false;
        }
        if (is_first && (has_passed || turn.place.status >= DROPPED)) {
            route.leaves = has_passed;
            route.to_outside = turn.place.to_outside;
            Pop.apply(turn.place, turn.lane);
        } else if ((has_passed || turn.has_frame && turn.place.status == WAITING &&
                                      turn.place.fails_open == 1) &&
                   (is_held || turn.place.loop == 0)) {
            if (!is_held) {
                ChooseLoop.apply(turn.lane, turn.place.loop);
            }
            if (turn.place.loop != 0) {
                EnterLoop.apply(turn.place, meta);
                route.circles = true;
            } else if (has_passed) {
                Count.apply(turn.place.account, OUTCOME_THEN_DROP_OVERLOAD);
                turn.place.status = DROPPED;
            }
        }
        WritePlace.apply(turn.place);
        WriteLane.apply(turn.place.lane, turn.lane);
    }
}
