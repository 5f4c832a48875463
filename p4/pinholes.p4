// Pinholes. Each is kept as a flow that nobody has answered, under a key with no client port.

// `opening` becomes the key of the pinhole that a flow with this client would come through.
control ToPinhole(in bit<1> client_outside, inout key_t opening) {
    apply {
        opening.pinhole = 1;
        if (client_outside == 1) {
            opening.outside_port = 0;
        } else {
            opening.inside_port = 0;
        }
    }
}

// Gives a new flow the parent of the pinhole that it fits.
control UsePinhole(in key_t opening, in device_t device, inout flow_t flow, inout write_t write,
                   inout bool needs_host) {
    apply {
        time_t until;
        pinholes_until.read(until, 0);
        if (device.now >= until || !has_ports(opening.protocol)) {
            return;
        }
        key_t key = opening;
        found_t found;
        ToPinhole.apply(flow.client_outside, key);
        Find.apply(key, NO_SLOT, device, found);
        needs_host = found.is_marked;
        if (!found.is_live) {
            return;
        }
        flow_t pinhole;
        flow_t parent;
        index_t parent_slot;
        bool has_parent;
        ReadFlow.apply(found.slot, pinhole);
        slot_parents.read(parent_slot, found.slot);
        Recall.apply(parent_slot, pinhole.incarnation, device.now, parent, has_parent);
        if (!has_parent) {
            // It has ended, or the host has claimed it.
            needs_host = device.has_host;
        } else if (parent.fate != FATE_DROPPED && pinhole.tenant == flow.tenant &&
                   pinhole.generation == flow.generation) {
            flow.has_parent = 1;
            flow.parent_protocol = pinhole.parent_protocol;
            flow.parent_inside_port = pinhole.parent_inside_port;
            flow.parent_outside_port = pinhole.parent_outside_port;
            flow.parent_client_outside = pinhole.parent_client_outside;
            write.uses_pinhole = true;
            write.pinhole = found.slot;
        }
    }
}

// EXPECT. A pinhole that cannot be kept here is left in `meta.write`, and a clone takes it to the host.
control OpenPinhole(in verdict_h verdict, in index_t parent_slot, in flow_t parent,
                    in device_t device, inout meta_t meta) {
    apply {
        key_bits bits;
        key_t key;
        slot_keys.read(bits, parent_slot);
        UnpackKey.apply(bits, key);
        if (!has_ports(key.protocol) || !has_ports(verdict.protocol)) {
            return;
        }
        connection_t pinhole = { ... };
        pinhole.flow.tenant = parent.tenant;
        pinhole.flow.generation = parent.generation;
        pinhole.flow.incarnation = parent.incarnation;
        pinhole.flow.client_outside = parent.client_outside ^ ~verdict.server_listens;
        pinhole.flow.has_parent = 1;
        pinhole.flow.parent_protocol = key.protocol;
        pinhole.flow.parent_inside_port = key.inside_port;
        pinhole.flow.parent_outside_port = key.outside_port;
        pinhole.flow.parent_client_outside = parent.client_outside;
        pinhole.flow.lifetime = (bit<32>)(verdict.protocol == TCP ? device.tcp_new : device.other_new);

        key.protocol = verdict.protocol;
        key.inside_port = verdict.server_port;
        key.outside_port = verdict.server_port;
        ToPinhole.apply(pinhole.flow.client_outside, key);
        found_t found;
        Find.apply(key, NO_SLOT, device, found);
        PlanWrite.apply(pinhole, 0, found, key.protocol, device, meta.write);
        ExpectPinholes.apply(meta.write.expires);
        if (found.slot == NO_SLOT || found.is_marked) {
            Mark.apply(found.mark, device.now + FIRST_LEASE * 1000);
            clone_preserving_field_list(CloneType.I2E, BMV2_FUNCTION_PORT, KEPT);
        } else {
            Commit.apply(meta.write);
            slot_parents.write(found.slot, parent_slot);
        }
    }
}
