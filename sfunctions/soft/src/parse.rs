//! What a decoded packet is to its flow, and the key of that flow.

use pass_decode::protocol::{ICMP, ICMPV6};
use pass_decode::{Packet, Transport, Tuple};
use pass_flow::{FlowKey, Side};
use pass_protocol::pattern::has_ports;

use crate::tcp::Segment;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Tcp(Segment),
    /// An ICMP query, such as an echo request.
    Request,
    Reply,
    /// Whoever sends the first one is the client: UDP, SCTP, and protocols without ports.
    Datagram,
    /// An ICMP error.
    Error,
    NeighbourDiscovery,
    /// A fragment, or a packet cut short, that does not show its transport header.
    Headless {
        knows_protocol: bool,
    },
}

/// What the header halves see.
pub(crate) struct Headers<'a> {
    pub packet: &'a Packet,
    pub bytes: &'a [u8],
    pub role: Role,
    pub side: Side,
    pub in_grace: bool,
}

/// A packet as it is classified: a fragment shows what it knows of its datagram.
pub(crate) fn parse(packet: &Packet, bytes: &[u8], verify_checksums: bool) -> (Packet, Role) {
    let head = if packet.fragment { packet.datagram_head(bytes) } else { Some(*packet) };
    let Some(head) = head else { return (*packet, Role::Headless { knows_protocol: false }) };
    let role = match head.transport {
        Transport::Tcp { seq, ack, flags, window } => {
            Role::Tcp(Segment::new(&head, bytes, [seq, ack], flags, window, verify_checksums))
        }
        Transport::Icmp { .. } if is_neighbour_discovery(&head, bytes) => Role::NeighbourDiscovery,
        Transport::Icmp { kind, .. } => icmp_role(head.tuple.ipv6, kind).0,
        Transport::Opaque if head.fragment || has_ports(head.tuple.protocol) => {
            Role::Headless { knows_protocol: true }
        }
        Transport::Udp | Transport::Sctp | Transport::Opaque => Role::Datagram,
    };
    (head, role)
}

/// A receiver accepts these only whole (RFC 6980) and from its own link (RFC 4861).
pub fn is_neighbour_discovery(packet: &Packet, bytes: &[u8]) -> bool {
    packet.tuple.ipv6
        && matches!(packet.transport, Transport::Icmp { kind: 133..=137, code: 0 })
        && !packet.fragment
        && !packet.rebuilt
        && packet.ttl(bytes) == 255
}

/// Also the type that names its exchange.
fn icmp_role(ipv6: bool, kind: u8) -> (Role, u8) {
    match (ipv6, kind) {
        (false, 3..=5 | 11 | 12) | (true, 0..=127) => (Role::Error, kind),
        (false, 8 | 13 | 15 | 17) | (true, 128) => (Role::Request, kind),
        (false, 0) => (Role::Reply, 8),
        (false, 14 | 16 | 18) | (true, 129) => (Role::Reply, kind - 1),
        _ => (Role::Datagram, kind),
    }
}

/// Unlike the host's, this key covers every protocol, and names the end that asks an ICMP query: that
/// the inside may ping the outside must not let the outside ping back.
pub(crate) fn key_of(packet: &Packet) -> (FlowKey, Side) {
    let ports = match packet.transport {
        Transport::Icmp { kind, .. } => {
            let (role, exchange) = icmp_role(packet.tuple.ipv6, kind);
            [Role::Request, Role::Reply]
                .map(|asks| u16::from_be_bytes([(role == asks).into(), exchange]))
        }
        _ => packet.tuple.ports,
    };
    let tuple = Tuple { ports, ..packet.tuple };
    FlowKey::of(&Packet { tuple, transport: Transport::Udp, ..*packet }).expect("UDP has a key")
}

/// The packet that an ICMP error quotes, if the error is addressed to its sender.
pub(crate) fn quoted(error: &Packet, bytes: &[u8]) -> Option<Packet> {
    let tuple =
        error.quoted_tuple(bytes).filter(|it| it.addresses[0] == error.tuple.addresses[1])?;
    let transport = match (tuple.ipv6, tuple.protocol) {
        (false, ICMP) | (true, ICMPV6) => {
            Transport::Icmp { kind: error.quoted_icmp_kind(bytes)?, code: 0 }
        }
        (_, protocol) if has_ports(protocol) => Transport::Udp,
        _ => Transport::Opaque,
    };
    Some(Packet { tuple, transport, ingress: error.ingress.map(|port| port.other()), ..*error })
}
