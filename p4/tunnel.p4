// Which UDP datagrams are tunnels.

enum bit<2> Tunnel { NONE = 0, VXLAN = 1, OTHER = 2 }

// BMv2 applies each table at most once, so each layer has its own.
#define TUNNEL_PORTS(Name, table_name)                                                             \
    control Name(in layer_t layer, inout Tunnel tunnel) {                                          \
        action vxlan() { tunnel = Tunnel.VXLAN; }                                                  \
        action other_tunnel() { tunnel = Tunnel.OTHER; }                                           \
        @name(table_name) table ports {                                                            \
            key = {                                                                                \
                layer.destination_port: ternary @name("destination");                              \
                layer.source_port: ternary @name("source");                                        \
            }                                                                                      \
            actions = { vxlan; other_tunnel; @defaultonly NoAction; }                              \
            const default_action = NoAction();                                                     \
            size = 1024;                                                                           \
        }                                                                                          \
        apply {                                                                                    \
            if (layer.protocol == UDP) {                                                           \
                ports.apply();                                                                     \
            }                                                                                      \
        }                                                                                          \
    }

TUNNEL_PORTS(OuterPorts, ".tunnel_ports")
TUNNEL_PORTS(InnerPorts, ".inner_tunnel_ports")

// Whether the frame has a second IP layer, and whether it has more than the switch can judge.
control Unwrap(in headers_t headers, in meta_t meta, out bool has_inner, out bool is_unjudged) {
    apply {
        Tunnel outer = Tunnel.NONE;
        Tunnel inner = Tunnel.NONE;
        OuterPorts.apply(meta.outer, outer);
        is_unjudged = meta.outer.content == Content.UNJUDGED || outer == Tunnel.OTHER;
        has_inner = false;
        if (outer == Tunnel.VXLAN && headers.vxlan.isValid()) {
            InnerPorts.apply(meta.inner, inner);
            is_unjudged = meta.inner.content == Content.UNJUDGED || inner != Tunnel.NONE;
            has_inner = meta.inner.content == Content.IP;
        }
    }
}
