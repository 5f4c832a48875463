//! Names for protocol and link type numbers.

/// IANA's keywords by protocol number, as EVE spells them.
#[rustfmt::skip]
const PROTOCOLS: [&str; 144] = [
    /*   0 */ "HOPOPT", "ICMP", "IGMP", "GGP", "IP-in-IP", "ST",
    /*   6 */ "TCP", "CBT", "EGP", "IGP", "BBN-RCC-MON", "NVP-II",
    /*  12 */ "PUP", "ARGUS", "EMCON", "XNET", "CHAOS", "UDP",
    /*  18 */ "MUX", "DCN-MEAS", "HMP", "PRM", "XNS-IDP", "TRUNK-1",
    /*  24 */ "TRUNK-2", "LEAF-1", "LEAF-2", "RDP", "IRTP", "ISO-TP4",
    /*  30 */ "NETBLT", "MFE-NSP", "MERIT-INP", "DCCP", "3PC", "IDPR",
    /*  36 */ "XTP", "DDP", "IDPR-CMTP", "TP++", "IL", "IPv6",
    /*  42 */ "SDRP", "IPv6-Route", "IPv6-Frag", "IDRP", "RSVP", "GRE",
    /*  48 */ "DSR", "BNA", "ESP", "AH", "I-NLSP", "SwIPe",
    /*  54 */ "NARP", "MOBILE", "TLSP", "SKIP", "IPv6-ICMP", "IPv6-NoNxt",
    /*  60 */ "IPv6-Opts", "Any", "CFTP", "Any", "SAT-EXPAK", "KRYPTOLAN",
    /*  66 */ "RVD", "IPPC", "Any", "SAT-MON", "VISA", "IPCU",
    /*  72 */ "CPNX", "CPHB", "WSN", "PVP", "BR-SAT-MON", "SUN-ND",
    /*  78 */ "WB-MON", "WB-EXPAK", "ISO-IP", "VMTP", "SECURE-VMTP", "VINES",
    /*  84 */ "TTP", "NSFNET-IGP", "DGP", "TCF", "EIGRP", "OSPF",
    /*  90 */ "Sprite-RPC", "LARP", "MTP", "AX.25", "OS", "MICP",
    /*  96 */ "SCC-SP", "ETHERIP", "ENCAP", "Any", "GMTP", "IFMP",
    /* 102 */ "PNNI", "PIM", "ARIS", "SCPS", "QNX", "A/N",
    /* 108 */ "IPComp", "SNP", "Compaq-Peer", "IPX-in-IP", "VRRP", "PGM",
    /* 114 */ "Any", "L2TP", "DDX", "IATP", "STP", "SRP",
    /* 120 */ "UTI", "SMP", "SM", "PTP", "IS-IS", "FIRE",
    /* 126 */ "CRTP", "CRUDP", "SSCOPMCE", "IPLT", "SPS", "PIPE",
    /* 132 */ "SCTP", "FC", "RSVP-E2E-IGNORE", "Mobility", "UDPLite", "MPLS-in-IP",
    /* 138 */ "manet", "HIP", "Shim6", "WESP", "ROHC", "Ethernet",
];

/// An IP protocol's name in EVE, which writes the number where there is none.
pub fn protocol_name(protocol: u8) -> Option<&'static str> {
    PROTOCOLS.get(usize::from(protocol)).copied()
}

/// Names the link types that are often captured but cannot be decoded.
pub fn link_name(link: u32) -> Option<&'static str> {
    Some(match link {
        6 => "Token Ring",
        8 => "SLIP",
        10 => "FDDI",
        100 | 106 | 123 => "ATM",
        105 => "802.11",
        107 => "Frame Relay",
        109 => "OpenBSD enc",
        117 => "pflog",
        119 => "802.11 with Prism headers",
        127 => "802.11 with radiotap headers",
        143 => "DOCSIS",
        147..=162 => "private use",
        163 => "802.11 with AVS headers",
        186 | 189 | 220 | 249 | 266 | 288 => "USB",
        187 | 201 | 251 | 254..=256 => "Bluetooth",
        192 => "PPI",
        195 | 215 | 230 | 283 => "802.15.4",
        197 => "ERF",
        227 => "SocketCAN",
        231 => "D-Bus",
        239 => "NFLOG",
        252 => "Wireshark exported PDUs",
        253 => "netlink",
        258 => "Apple PKTAP",
        _ => return None,
    })
}
