// Judges one IP layer. It reads the flow table, and what it would change waits in `write`.

// The flow of a packet that belongs to no known one. `it` comes with the flow that has its key.
control Begin(in Role role, in Relation relation, in segment_t segment, in layer_t layer,
              in bit<1> from_outside, in ruling_t ruling, inout connection_t it) {
    apply {
        flow_t old = it.flow;
        it = { ... };
        it.flow.tenant = ruling.tenant;
        it.flow.generation = ruling.generation;
        it.flow.client_outside = from_outside;
        if (relation == Relation.ANSWERS) {
            it.flow.client_outside = ~from_outside;
            it.flow.tcp_state = TCP_STATE_SYN_SENT;
            it.peer.heard = 1;
            StartEnd.apply(old.rival_isn, old.rival_next, old.rival_has_scale, old.rival_scale, true,
                           it.peer);
        } else if (role == Role.REPLY || role == Role.SEGMENT && !segment.is_bare_syn) {
            it.flow.guessed = 1;
            if (role == Role.REPLY || segment.has_syn ||
                layer.source_port < layer.destination_port) {
                it.flow.client_outside = ~from_outside;
            }
        }
        // The count wraps, and zero stands for no flow.
        incarnations.read(it.flow.incarnation, 0);
        incarnations.write(0, it.flow.incarnation + 2);
        it.flow.incarnation = it.flow.incarnation + 1;
    }
}

// Finds the packet's flow, or the one that an ICMP error quotes. That error then counts as a datagram
// of that flow, under its key.
control Lookup(in headers_t headers, in meta_t meta, in layer_t layer, in bit<1> from_outside,
               in index_t taken, in device_t device, in ruling_t ruling, inout Role role,
               inout key_t key, inout found_t found, inout connection_t it, out bool is_known) {
    apply {
        key_t wanted = key;
        bool has_key = role != Role.DISCOVERY;
        is_known = false;
        if (role == Role.ERROR) {
            QuotedKey.apply(layer, headers.last, meta.peek, from_outside, wanted, has_key);
        }
        if (has_key) {
            Find.apply(wanted, taken, device, found);
        }
        if (found.is_live) {
            ReadConnection.apply(found.slot, from_outside, it);
            is_known = it.flow.tenant == ruling.tenant && it.flow.generation == ruling.generation;
        }
        if (is_known && role == Role.ERROR) {
            key = wanted;
            role = Role.DATAGRAM;
        }
    }
}

// A flow without room is the host's to track. With no host, it passes unless it needs its state.
control Overflow(in found_t found, in device_t device, inout ruling_t ruling) {
    apply {
        if (device.has_host) {
            Mark.apply(found.mark, device.now + FIRST_LEASE * 1000);
            ruling.unclassified = true;
        } else if (ruling.entry.strict == 1 && ruling.entry.audit == 0) {
            ruling.drop_reason = DROP_REASON_FLOWS_FULL;
            ruling.path = 0;
        }
    }
}

// `ruling` comes with the tunnel's tenant, and `taken` is the slot that the tunnel's flow is to get.
control JudgeLayer(in headers_t headers, in meta_t meta, in layer_t layer, in bool is_inner,
                   in bool carries_tunnel, in bool has_bad_checksum, in bit<1> from_outside,
                   in bool in_grace, in index_t taken, in device_t device, inout ruling_t ruling,
                   inout write_t write) {
    apply {
        Role role;
        key_t key;
        bit<96> mixed;
        KeyOf.apply(layer, headers.last.icmp, is_inner, from_outside, role, key);
        Mix.apply(key, device.hash_key, _, mixed);
        ruling.lane = mixed[95:80];
        ruling.flow_hash = mixed[79:48];

        Scopes.apply(key, device.bank, from_outside, carries_tunnel, ruling);
        if (ruling.drop_reason == 0 && role == Role.DISCOVERY && device.denies_link_control == 1) {
            ruling.drop_reason = DROP_REASON_NOT_IP;
        }
        if (ruling.drop_reason != 0) {
            return;
        }

        bool is_tracked = role != Role.ERROR && role != Role.DISCOVERY;
        bool is_known;
        found_t found = { ... };
        connection_t it = { ... };
        segment_t segment = { ... };
        Relation relation = Relation.REPLACES;
        Lookup.apply(headers, meta, layer, from_outside, taken, device, ruling, role, key, found, it,
                     is_known);
        if (role == Role.SEGMENT) {
            ReadSegment.apply(headers.last.tcp, layer, meta.peek, has_bad_checksum, segment);
        }
        if (is_known && role == Role.SEGMENT) {
            Relate.apply(segment, from_outside, it, relation);
        } else if (is_known && !(role == Role.REQUEST && it.flow.guessed == 1)) {
            relation = Relation.BELONGS;
        }
        ruling.unclassified = found.is_marked;
        if (relation != Relation.BELONGS && !ruling.unclassified) {
            Begin.apply(role, relation, segment, layer, from_outside, ruling, it);
            if (it.flow.guessed == 0) {
                UsePinhole.apply(key, device, it.flow, write, ruling.unclassified);
            }
        }
        if (ruling.unclassified) {
            return;
        }

        Classify.apply(key, device.bank, it.flow, ruling.entry);
        // No entry can deny neighbour discovery, but one that inspects still sees it.
        if (role == Role.DISCOVERY && (!ruling.entry.exists || ruling.entry.denies == 1)) {
            ruling.entry = { ... };
            return;
        }
        if (!ruling.entry.exists) {
            ruling.drop_reason = DROP_REASON_NO_ENTRY;
            return;
        }
        Chain.apply(role, segment, meta.peek, from_outside, in_grace, it, ruling);
        if (carries_tunnel && !device.has_host) {
            it.flow.resumed = 1;
        }

        // A dropped packet changes nothing, but keeps a flow that the host has dropped in mind. A reset
        // starts no flow.
        bool is_refused = is_dropped(ruling.drop_reason, ruling.audited);
        if (!is_tracked || is_refused && ruling.drop_reason != DROP_REASON_FLOW ||
            segment.has_rst && relation != Relation.BELONGS && relation != Relation.RIVALS) {
            return;
        }
        if (found.slot == NO_SLOT) {
            Overflow.apply(found, device, ruling);
            return;
        }
        if (is_refused || relation == Relation.RIVALS) {
            ReadConnection.apply(found.slot, from_outside, it);
            write.uses_pinhole = false;
        }
        if (relation == Relation.RIVALS) {
            NoteRival.apply(segment, from_outside, it.flow);
        } else {
            ruling.slot = found.slot;
            ruling.incarnation = it.flow.incarnation;
        }
        PlanWrite.apply(it, from_outside, found, key.protocol, device, write);
    }
}
