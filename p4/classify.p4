// Classify: the entry of a flow in the running bank.

struct query_t {
    bit<8> protocol;
    bit<16> inside_port;
    bit<16> outside_port;
    bit<1> client_outside;
}

// The same search, over a table of the given name. BMv2 applies each table at most once.
#define SEARCH(Name, table_name)                                                                   \
    control Name(in key_t flow, in bit<1> bank, in bit<16> tenant, in query_t query,               \
                 inout entry_t entry) {                                                            \
        bool is_turned = query.client_outside == 1;                                                \
        bit<128> client = is_turned ? flow.outside : flow.inside;                                  \
        bit<128> server = is_turned ? flow.inside : flow.outside;                                  \
        bit<16> client_port = is_turned ? query.outside_port : query.inside_port;                  \
        bit<16> server_port = is_turned ? query.inside_port : query.outside_port;                  \
        bit<1> with_ports = (bit<1>)has_ports(query.protocol);                                     \
                                                                                                   \
        action set_entry(bit<20> fid, bit<32> priority, bit<8> path, bit<1> denies, bit<1> strict, \
                         bit<1> loose, bit<1> is_inline, bit<1> fails_open, bit<1> audit) {        \
            entry = { true, fid, priority, path, denies, strict, loose, is_inline, fails_open,     \
                      audit };                                                                     \
        }                                                                                          \
        @name(table_name) table rows {                                                             \
            key = {                                                                                \
                bank: exact @name("bank");                                                         \
                tenant: ternary @name("tenant");                                                   \
                flow.outer_vlan: ternary @name("vlan");                                            \
                flow.vni: ternary @name("vni");                                                    \
                flow.ipv6: ternary @name("ipv6");                                                  \
                query.protocol: ternary @name("protocol");                                         \
                client: ternary @name("client");                                                   \
                server: ternary @name("server");                                                   \
                with_ports: ternary @name("has_ports");                                            \
                client_port: range @name("client_port");                                           \
                server_port: range @name("server_port");                                           \
                query.client_outside: ternary @name("opener_outside");                             \
            }                                                                                      \
            actions = { set_entry; @defaultonly NoAction; }                                        \
            const default_action = NoAction();                                                     \
            size = 2 * BMV2_FIDS;                                                                  \
        }                                                                                          \
        apply { rows.apply(); }                                                                    \
    }

SEARCH(Search, ".entries")
SEARCH(SecondSearch, ".second_entries")

// A flow has a second choice if its client is a guess, or if it came through a pinhole.
control Classify(in key_t key, in bit<1> bank, inout flow_t flow, inout entry_t entry) {
    apply {
        query_t query = { key.protocol, key.inside_port, key.outside_port, flow.client_outside };
        Search.apply(key, bank, flow.tenant, query, entry);
        if ((flow.guessed | flow.has_parent) == 1) {
            if (flow.guessed == 1) {
                query.client_outside = ~flow.client_outside;
            } else {
                query = { flow.parent_protocol, flow.parent_inside_port, flow.parent_outside_port,
                          flow.parent_client_outside };
            }
            entry_t second = { ... };
            SecondSearch.apply(key, bank, flow.tenant, query, second);
            if (second.exists &&
                (!entry.exists || second.priority ++ second.fid < entry.priority ++ entry.fid)) {
                entry = second;
                flow.client_outside = flow.client_outside ^ flow.guessed;
            }
        }
    }
}
