// The reorder stage's memory. A packet that goes to the host, or waits behind one, has a place: in
// its lane's list, and in a list of all, which is in the order of their deadlines. Its serial number
// finds the place, and is its `flow` in the metadata. Only the ingress thread writes any of this.

const int PLACES = 16384;
const int LANES = 65536;

// A lane with fewer packets is a mouse. Half of the credits are for mice alone.
const int MOUSE = 16;
const int CREDITS = 2048;

const bit<3> GONE = 0;
const bit<3> WAITING = 1;
const bit<3> PASSED = 2;
const bit<3> DROPPED = 3;
const bit<3> CONDEMNED = 4;  // dropped, with the packets of its flow that are behind it

// `loop` is where the packet circles, or zero.
#define PLACE_FIELDS(FIELD)                                                                        \
    FIELD(serial, 32) FIELD(status, 3) FIELD(due, 48) FIELD(fails_open, 1) FIELD(loop, 4)          \
    FIELD(to_outside, 1) FIELD(account, 15) FIELD(lane, 16) FIELD(sequence, 32) FIELD(slot, 32)    \
    FIELD(incarnation, 32)
RECORD(place, Place, PLACE_FIELDS)
PACKER(place, Place, PLACE_FIELDS)

// `condemned` is the incarnation of a flow that has been dropped while it had packets here.
#define LANE_FIELDS(FIELD)                                                                         \
    FIELD(first, 32) FIELD(last, 32) FIELD(length, 16) FIELD(sequence, 32) FIELD(condemned, 32)
RECORD(lane, Lane, LANE_FIELDS)
PACKER(lane, Lane, LANE_FIELDS)

register<place_bits>(PLACES) places;
register<lane_bits>(LANES) lanes;
// By place: the serial of the next in its lane, and of its neighbours in the list of all. These two
// make a ring through an extra place, whose serial is zero.
register<bit<32>>(PLACES) behind;
register<bit<32>>(PLACES + 1) older;
register<bit<32>>(PLACES + 1) newer;
register<bit<32>>(1) last_serial;
register<bit<32>>(1) in_flight;

index_t place_of(in bit<32> serial) {
    return serial == 0 ? PLACES : serial & PLACES - 1;
}

control ReadPlace(in bit<32> serial, out place_t place) {
    apply {
        place_bits bits;
        places.read(bits, serial & PLACES - 1);
        UnpackPlace.apply(bits, place);
    }
}

control WritePlace(in place_t place) {
    apply {
        place_bits bits;
        PackPlace.apply(place, bits);
        places.write(place.serial & PLACES - 1, bits);
    }
}

control ReadLane(in bit<16> number, out lane_t lane) {
    apply {
        lane_bits bits;
        lanes.read(bits, (index_t)number);
        UnpackLane.apply(bits, lane);
    }
}

control WriteLane(in bit<16> number, in lane_t lane) {
    apply {
        lane_bits bits;
        PackLane.apply(lane, bits);
        lanes.write((index_t)number, bits);
    }
}

// Nothing will ever release it: it is dropped, or it is overdue and has no copy here.
bool is_dead(in bit<3> status, in time_t due, in bit<4> loop, in time_t time) {
    return status >= DROPPED || status == WAITING && time >= due && loop == 0;
}

// The next serial, or zero if there is no credit for that lane.
control TakeCredit(in lane_t lane, out bit<32> serial) {
    apply {
        bit<32> used;
        place_t old;
        in_flight.read(used, 0);
        last_serial.read(serial, 0);
        serial = serial == 0xffffffff ? 1 : serial + 1;
        ReadPlace.apply(serial, old);
        if (used >= (lane.length < MOUSE ? 32w1 * CREDITS : CREDITS / 2)) {
            serial = 0;
        } else {
            last_serial.write(0, serial);
            // The ring has come round within one deadline. The next packet tries the next place.
            if (old.status != GONE) {
                serial = 0;
            }
        }
    }
}

control Append(in bit<32> serial, inout lane_t lane) {
    apply {
        if (lane.length == 0) {
            lane.first = serial;
        } else {
            behind.write(place_of(lane.last), serial);
        }
        behind.write(place_of(serial), 0);
        lane.last = serial;
        lane.length = lane.length + 1;

        bit<32> newest;
        bit<32> used;
        older.read(newest, PLACES);
        older.write(place_of(serial), newest);
        newer.write(place_of(serial), 0);
        newer.write(place_of(newest), serial);
        older.write(PLACES, serial);
        in_flight.read(used, 0);
        in_flight.write(0, used + 1);
    }
}

// `place` is the lane's first.
control Pop(inout place_t place, inout lane_t lane) {
    apply {
        index_t at = place_of(place.serial);
        if (place.status == CONDEMNED) {
            lane.condemned = place.incarnation;
        }
        place.status = GONE;
        behind.read(lane.first, at);
        lane.length = lane.length - 1;
        if (lane.length == 0) {
            lane.condemned = 0;
        }

        bit<32> before;
        bit<32> after;
        bit<32> used;
        older.read(before, at);
        newer.read(after, at);
        newer.write(place_of(before), after);
        older.write(place_of(after), before);
        in_flight.read(used, 0);
        in_flight.write(0, used - 1);
    }
}
