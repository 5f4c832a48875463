//! Stands in for the stages before the judge: parse, scopes and classify. It knows nothing of flows.

use pass_decode::protocol::{ICMP, ICMPV6};
use pass_decode::tcp_flags::{ACK, FIN, RST, SYN};
use pass_decode::{Decoder, Outcome, Packet, Transport, Tuple};
use pass_differential::arrival;
use pass_protocol::pattern::{NO_PORT, has_ports, span_of};
use pass_protocol::tables::{Action, Scope, Tables};
use pass_protocol::{DropReason, Owner, Port};
use pass_soft::Config;

use crate::layer::{Entry, Key, Layer, Role, Tcp};

pub struct Front {
    pub tables: Tables,
    pub epoch: u16,
    config: Config,
}

/// What an ICMP message is, and the ports of its key.
fn exchange(ipv6: bool, kind: u8) -> (Role, [u16; 2]) {
    let (role, query) = match (ipv6, kind) {
        (false, 3..=5 | 11 | 12) | (true, 0..=127) => (Role::Error, kind),
        (false, 8 | 13 | 15 | 17) | (true, 128) => (Role::Request, kind),
        (false, 0) => (Role::Reply, 8),
        (false, 14 | 16 | 18) | (true, 129) => (Role::Reply, kind - 1),
        _ => (Role::Datagram, kind),
    };
    (role, [Role::Request, Role::Reply].map(|it| u16::from_be_bytes([(role == it).into(), query])))
}

fn is_icmp(tuple: &Tuple) -> bool {
    tuple.protocol == if tuple.ipv6 { ICMPV6 } else { ICMP }
}

fn key_of(packet: &Packet, tuple: Tuple, from_outside: bool) -> Key {
    let Tuple { addresses, ports, protocol, ipv6, .. } =
        if from_outside { tuple.reverse() } else { tuple };
    let (vlans, vni) = (packet.segment.vlans, packet.segment.vni);
    Key { tunnelled: packet.depth != 0, ipv6, protocol, vlans, vni, ports, addresses }
}

/// Of the packet that an ICMP error quotes, if the error is addressed to its sender.
fn quoted(error: &Packet, bytes: &[u8]) -> Option<Tuple> {
    let mut tuple = error.quoted_tuple(bytes)?;
    if is_icmp(&tuple) {
        tuple.ports = exchange(tuple.ipv6, error.quoted_icmp_kind(bytes)?).1;
    }
    (tuple.addresses[0] == error.tuple.addresses[1]).then_some(tuple)
}

fn is_local(key: &Key) -> bool {
    let address = key.addresses[0];
    address == 0 || if key.ipv6 { address >> 118 == 0x3fa } else { address >> 16 == 0xa9fe }
}

impl Front {
    pub fn new(tables: Tables, config: &Config) -> Self {
        Self { tables, epoch: 0, config: config.clone() }
    }

    pub fn layers(&self, port: Port, bytes: &[u8]) -> Vec<Layer> {
        let (frame, mut packets) = (arrival(port, bytes, 0).frame, Vec::new());
        let mut decoder = Decoder::new(self.config.decode.clone());
        // Any tenant will do to mark what lies in a tunnel without a VNI, which only the host judges.
        let outcome =
            decoder.decode_among(&|_| Some(1), bytes, &frame, &mut Vec::new(), &mut packets);
        let unjudged =
            Layer { from_outside: port == Port::Outside, epoch: self.epoch, ..Layer::default() };
        let is_whole = |it: &Packet| {
            let has_header = has_ports(it.tuple.protocol) || is_icmp(&it.tuple);
            !(it.fragment || it.missing > 0 || has_header && it.transport == Transport::Opaque)
        };
        let is_for_card = |it: &Packet| is_whole(it) && it.tuple.realm == 0;
        let ruled = |action| {
            let drop_reason = if action == Action::Deny { DropReason::NotIp.number() } else { 0 };
            vec![Layer { role: Role::Ruled, drop_reason, ..unjudged }]
        };
        match (outcome, packets.len()) {
            (Outcome::LinkControl, 0) => ruled(self.tables.device.link_control),
            (Outcome::NotIp, 0) => ruled(self.tables.device.other_frames),
            (Outcome::Decoded, 1 | 2) if packets.iter().all(is_for_card) => {
                let mut layers: Vec<Layer> = Vec::new();
                for packet in &packets {
                    let owner = layers.last().map(|outer| outer.owner).unwrap_or_default();
                    self.describe(packet, bytes, Layer { owner, ..unjudged }, &mut layers);
                }
                layers
            }
            _ => vec![unjudged],
        }
    }

    /// `it` comes with the tunnel's tenant.
    fn describe(&self, packet: &Packet, bytes: &[u8], mut it: Layer, layers: &mut Vec<Layer>) {
        let (mut tuple, payload) = (packet.tuple, &bytes[packet.payload()]);
        it.role = match packet.transport {
            Transport::Tcp { seq, ack, flags, window } => {
                let is_checked = self.config.verify_checksums && flags & (SYN | FIN | RST) != 0;
                let scale = packet.tcp_window_scale(bytes).filter(|_| flags & SYN != 0);
                it.tcp = Tcp {
                    seq,
                    ack,
                    window,
                    payload_length: payload.len() as u16,
                    flags: [SYN, ACK, FIN, RST].map(|flag| flags & flag != 0),
                    has_bad_checksum: is_checked && !packet.checksum_ok(bytes),
                    scale: scale.map(|scale| scale.min(14)),
                };
                Role::Segment
            }
            Transport::Icmp { kind, code } => {
                let role;
                (role, tuple.ports) = exchange(tuple.ipv6, kind);
                let is_discovery = tuple.ipv6 && (133..=137).contains(&kind) && code == 0;
                if is_discovery && packet.ttl(bytes) == 255 { Role::Discovery } else { role }
            }
            _ => Role::Datagram,
        };
        it.key = key_of(packet, tuple, it.from_outside);
        it.payload = u64::from_be_bytes(std::array::from_fn(|at| *payload.get(at).unwrap_or(&0)));
        it.offsets =
            [packet.network_at, packet.transport_at, packet.payload_at].map(|at| at as u16);

        let owner = if it.owner.tenant == 0 { self.owner(&it.key) } else { Some(it.owner) };
        it.owner = owner.unwrap_or_default();
        let is_unowned = owner.is_some_and(|owner| owner.tenant == 0) && !it.from_outside;
        if is_unowned && (packet.carries_tunnel || !is_local(&it.key)) {
            (it.role, it.drop_reason) = (Role::Ruled, DropReason::Spoofed.number());
        } else if it.role == Role::Discovery && self.tables.device.link_control == Action::Deny {
            (it.role, it.drop_reason) = (Role::Ruled, DropReason::NotIp.number());
        }
        if let Some(tuple) = quoted(packet, bytes).filter(|_| it.role == Role::Error) {
            let key = key_of(packet, tuple, !it.from_outside);
            layers.push(self.classified(Layer { role: Role::Quote, key, ..it }));
        }
        layers.push(self.classified(it));
    }

    /// `None` if no scopes apply to its segment.
    fn owner(&self, key: &Key) -> Option<Owner> {
        let scopes = |name| {
            let name_of = |it: &Scope| (it.vni, it.vlan.filter(|_| it.vni.is_none()));
            let all = self.tables.tenants.iter();
            let all = all.flat_map(|tenant| tenant.scope.iter().map(|it| (it, tenant.owner())));
            all.filter(move |(scope, _)| name_of(scope) == name)
        };
        let names = [(Some(key.vni), None), (None, Some(key.vlans[0])), (None, None)];
        let name = names.into_iter().find(|&name| scopes(name).next().is_some())?;
        let found = scopes(name).find(|(scope, _)| {
            let [first, last] = span_of(scope.prefix);
            scope.prefix.addr().is_ipv6() == key.ipv6 && (first..=last).contains(&key.addresses[0])
        });
        Some(found.map(|(_, owner)| owner).unwrap_or_default())
    }

    fn classified(&self, layer: Layer) -> Layer {
        let key = &layer.key;
        let port =
            |end: usize| if has_ports(key.protocol) { key.ports[end].into() } else { NO_PORT };
        let entries = [0, 1].map(|client| {
            let values = [
                layer.owner.tenant.into(),
                key.vlans[0].into(),
                key.vni.into(),
                key.ipv6.into(),
                key.protocol.into(),
                key.addresses[client],
                key.addresses[1 - client],
                port(client),
                port(1 - client),
                client as u128,
            ];
            let matching = self.tables.entries.iter().filter(|entry| {
                entry.spans().iter().zip(values).all(|(span, it)| (span[0]..=span[1]).contains(&it))
            });
            matching.min_by_key(|it| (it.priority, it.fid)).map(Entry::new).unwrap_or_default()
        });
        Layer { entries, ..layer }
    }
}
