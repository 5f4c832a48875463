// Sends a packet and its copies on their way. protocol/bmv2.md has the multicast groups.

control Route(in route_t route, in meta_t meta, inout standard_metadata_t standard) {
    apply {
        bit<9> port = route.to_outside == 1 ? 9w1 * BMV2_OUTSIDE_PORT : BMV2_INSIDE_PORT;
        bit<16> group = 0;
        mark_to_drop(standard);
        if (route.leaves) {
            queued.count((index_t)port);
            standard.egress_spec = port;
            group = 16w1 << route.to_outside;
        } else if (route.circles) {
            standard.egress_spec = port_of_loop(meta.loop);
            group = (bit<16>)meta.loop * 16;
        }
        if (route.to_host) {
            queued.count(BMV2_FUNCTION_PORT);
            standard.egress_spec = BMV2_FUNCTION_PORT;
        }
        if (route.to_trace) {
            queued.count(BMV2_TRACE_PORT);
        }
        // BMv2 copies a packet for each member of a group, so a packet alone goes without.
        if (route.to_trace || route.to_host && group != 0) {
            standard.mcast_grp = group | (bit<16>)((bit<1>)route.to_trace ++ (bit<1>)route.to_host) * 4;
        }
    }
}
