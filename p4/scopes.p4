// Whose packet it is: the tenant that owns its inside end.

// What a host sends from before it has an address, or to its neighbours only.
bool is_local(in bit<1> ipv6, in bit<128> address) {
    return address == 0 || (ipv6 == 1 ? address[127:118] == 0x3fa : address[31:16] == 0xa9fe);
}

// `ruling` comes with the tenant of the tunnel around the packet, if that has one.
control Scopes(in key_t flow, in bit<1> bank, in bit<1> from_outside, in bool carries_tunnel,
               inout ruling_t ruling) {
    @name(".set_owner") action set_owner(bit<16> tenant, bit<32> generation) {
        ruling.tenant = tenant;
        ruling.generation = generation;
    }
    @name(".scopes") table scopes {
        key = {
            bank: exact @name("bank");
            flow.vni: ternary @name("vni");
            flow.outer_vlan: ternary @name("vlan");
            flow.ipv6: ternary @name("ipv6");
            flow.inside: ternary @name("address");
        }
        actions = { set_owner; @defaultonly NoAction; }
        const default_action = NoAction();
        size = 2 * 131072;
    }

    apply {
        if (ruling.tenant == 0) {
            if (scopes.apply().hit) {
                if (ruling.tenant == 0 && from_outside == 0 &&
                    (carries_tunnel || !is_local(flow.ipv6, flow.inside))) {
                    ruling.drop_reason = DROP_REASON_SPOOFED;
                }
            }
        }
    }
}
