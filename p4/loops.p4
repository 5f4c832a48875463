// Holds packets. Nothing in BMv2 can, so a packet circles: the egress of a port without an interface
// clones it back into its own queue, and recirculates it only when the ingress has something to do.
// Recirculating all the time would not work: the ingress prefers such packets to new ones, so the
// verdict that they wait for would never get in.

// BMv2 queues 64 for a port. A packet that it lost there would block its lane for ever.
const bit<32> LOOP_ROOM_FOR_MICE = 56;
const bit<32> LOOP_ROOM = 48;

// By loop. The ingress thread writes the first, and the loops' one egress thread the second. A packet
// that is recirculated keeps its room until the ingress has it, since it may be sent round again.
register<bit<32>>(BMV2_LOOPS + 1) loop_entries;
register<bit<32>>(BMV2_LOOPS + 1) loop_exits;
register<bit<4>>(1) last_loop;
// By lane, and the egress thread's own: whose turn it is once those on their way have arrived.
register<bit<32>>(LANES) called;

bit<9> port_of_loop(in bit<4> loop) {
    return BMV2_FIRST_LOOP + ((bit<9>)loop - 1) * BMV2_LOOP_STRIDE;
}

// The next loop, or zero if it is full.
control ChooseLoop(in lane_t lane, out bit<4> loop) {
    apply {
        bit<32> entries;
        bit<32> exits;
        last_loop.read(loop, 0);
        loop = loop == BMV2_LOOPS ? 1 : loop + 1;
        last_loop.write(0, loop);
        loop_entries.read(entries, (index_t)loop);
        loop_exits.read(exits, (index_t)loop);
        if (entries - exits >= (lane.length <= MOUSE ? LOOP_ROOM_FOR_MICE : LOOP_ROOM)) {
            loop = 0;
        }
    }
}

control EnterLoop(in place_t place, inout meta_t meta) {
    apply {
        bit<32> entries;
        loop_entries.read(entries, (index_t)place.loop);
        loop_entries.write((index_t)place.loop, entries + 1);
        meta.serial = place.serial;
        meta.loop = place.loop;
    }
}

control LeaveLoop(in bit<4> loop) {
    apply {
        bit<32> entries;
        loop_entries.read(entries, (index_t)loop);
        loop_entries.write((index_t)loop, entries - 1);
    }
}

// One lap. It only reads the reorder stage's memory, and the ingress decides again.
control Circle(inout meta_t meta, inout standard_metadata_t standard) {
    apply {
        place_t place;
        lane_t lane;
        place_t first;
        bit<32> turn;
        meta.time = milliseconds(standard.egress_global_timestamp);
        ReadPlace.apply(meta.serial, place);
        ReadLane.apply(place.lane, lane);
        ReadPlace.apply(lane.first, first);
        called.read(turn, (index_t)place.lane);
        bool is_needed = place.serial == meta.serial &&
                         (place.status == WAITING || place.status == PASSED);
        bool is_settled = place.status == PASSED || meta.time >= place.due;
        bool is_next = lane.first == meta.serial || turn == meta.serial;
        bool is_behind_hole = is_dead(first.status, first.due, first.loop, meta.time);

        if (is_needed && !(is_settled && (is_next || is_behind_hole))) {
            clone_preserving_field_list(CloneType.E2E, (bit<32>)standard.egress_port, KEPT);
            mark_to_drop(standard);
            return;
        }
        if (!is_needed) {
            bit<32> exits;
            loop_exits.read(exits, (index_t)meta.loop);
            loop_exits.write((index_t)meta.loop, exits + 1);
            mark_to_drop(standard);
            return;
        }
        // So a whole lane leaves in one lap, and not one packet in each.
        if (is_next) {
            behind.read(turn, place_of(meta.serial));
            called.write((index_t)place.lane, turn);
        }
        recirculate_preserving_field_list(KEPT);
    }
}
