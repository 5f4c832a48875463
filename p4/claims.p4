// Claims: the host takes a flow over, and the answer tells it what the switch knew.

const bit<32> ANSWER_WITH_FLOW_SIZE = CLAIM_SIZE + FLOW_STATE_SIZE + 2 * FLOW_END_SIZE;

bool is_claim(in claim_h claim) {
    return claim.link_source == CLAIM_LINK_SOURCE && claim.ether_type == CLAIM_ETHER_TYPE &&
           claim.version == CLAIM_VERSION && claim.message == CLAIM_MESSAGE &&
           (claim.answered | claim.has_flow) == 0;
}

// Turns the claim into its answer.
control Yield(inout claim_h claim, inout handover_h handover, in device_t device,
              inout meta_t meta) {
    apply {
        claim.answered = 1;
        meta.frame_length = CLAIM_SIZE;
        if (claim.lease == 0) {
            return;
        }
        key_t key = { claim.pinhole, claim.tunnelled, claim.ipv6, claim.protocol, claim.outer_vlan,
                      claim.inner_vlan, claim.vni, claim.inside_port, claim.outside_port,
                      claim.inside_high ++ claim.inside_low, claim.outside_high ++ claim.outside_low };
        found_t found;
        time_t until = device.now + (time_t)claim.lease * 1000;
        Find.apply(key, NO_SLOT, device, found);
        Mark.apply(found.mark, until);
        if (claim.pinhole == 1) {
            ExpectPinholes.apply(until);
        }
        if (!found.has_key) {
            return;
        }
        // The slot is free from now on, but keeps its content for a claim that is sent again.
        if (found.is_live) {
            slot_claims.write(found.slot, claim.tag ++ found.expires);
            slot_expiries.write(found.slot, 0);
        }
        bit<64> claimed;
        slot_claims.read(claimed, found.slot);
        if (claimed[63:48] == claim.tag && device.now < claimed[47:0]) {
            flow_t flow;
            flow_bits bits;
            end_bits inside;
            end_bits outside;
            ReadFlow.apply(found.slot, flow);
            flow.lifetime = (bit<32>)(claimed[47:0] - 1 - device.now);
            PackFlow.apply(flow, bits);
            slot_inside_ends.read(inside, found.slot);
            slot_outside_ends.read(outside, found.slot);
            claim.has_flow = 1;
            handover = { bits ++ inside ++ outside };
            meta.frame_length = (bit<16>)ANSWER_WITH_FLOW_SIZE;
        }
    }
}

// The answer that nobody asked for, in place of the batch that opened the pinhole.
control GivePinhole(in write_t pinhole, out claim_h claim, out handover_h handover) {
    apply {
        key_t key;
        UnpackKey.apply(pinhole.key, key);
        claim = { CLAIM_LINK_DESTINATION, CLAIM_LINK_SOURCE, CLAIM_ETHER_TYPE, CLAIM_VERSION,
                  CLAIM_MESSAGE, 0, 0, 1, 1, 0, key.pinhole, key.tunnelled, key.ipv6, key.protocol,
                  key.outer_vlan, key.inner_vlan, key.vni, key.inside_port, key.outside_port,
                  key.inside[127:64], key.inside[63:0], key.outside[127:64], key.outside[63:0] };
        handover = { pinhole.flow ++ pinhole.inside ++ pinhole.outside };
    }
}
