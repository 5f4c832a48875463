//! Flows that a hardware target hands over: which keys a frame needs, and their state from the wire.
//!
//! The wire names a flow's ends inside and outside, and the flow table by [`Side`].

use pass_decode::protocol::TCP;
use pass_decode::tcp_flags::{RST, SYN};
use pass_decode::{MILLISECOND, Packet, Segment, Time, Transport, Tuple};
use pass_flow::{FlowKey, Side};
use pass_protocol::wire::{self, Claim, FlowEnd, FlowState};
use pass_protocol::{Owner, Port};

use crate::flow::{Fate, Flow, Parent, reversed};
use crate::parse::{Role, key_of, parse, quoted};
use crate::sfw::Connection;
use crate::verdicts::pinhole_key;
use crate::{Expectation, Parsed, Skip, Target};

/// Of a flow or a pinhole that a hardware target could have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key(FlowKey);

/// What follows an answer with `has_flow`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Handover {
    pub state: FlowState,
    pub inside: FlowEnd,
    pub outside: FlowEnd,
}

impl Handover {
    pub fn decode(bytes: &[u8]) -> Result<Self, wire::Error> {
        let end = |index| {
            let rest = bytes.get(FlowState::SIZE + index * FlowEnd::SIZE..);
            FlowEnd::decode(rest.unwrap_or_default())
        };
        Ok(Self { state: FlowState::decode(bytes)?, inside: end(0)?, outside: end(1)? })
    }
}

impl Key {
    /// `None` for a key that is always the host's.
    fn new(key: FlowKey) -> Option<Self> {
        (key.depth().min(!key.depth()) <= 1 && key.realm() == 0).then_some(Self(key))
    }

    pub fn of_flow(packet: &Packet) -> Option<Self> {
        Self::new(key_of(packet).0)
    }

    pub fn of_claim(claim: &Claim) -> Self {
        let address = |high: u64, low: u64| u128::from(high) << 64 | u128::from(low);
        let tuple = Tuple {
            addresses: [
                address(claim.inside_high, claim.inside_low),
                address(claim.outside_high, claim.outside_low),
            ],
            ports: [claim.inside_port, claim.outside_port],
            protocol: claim.protocol,
            ipv6: claim.ipv6,
            realm: 0,
        };
        let depth = u8::from(claim.tunnelled);
        let from_inside = Packet {
            tuple,
            segment: Segment { vlans: [claim.outer_vlan, claim.inner_vlan], vni: claim.vni },
            transport: Transport::Udp,
            depth: if claim.pinhole { !depth } else { depth },
            ingress: Some(Port::Inside),
            ..Packet::default()
        };
        Self(key_of(&from_inside).0)
    }

    pub fn claim(&self, tag: u16, lease: u16) -> Claim {
        let (Packet { tuple, segment, .. }, inside) = (self.0.stand_in(0, 0), self.inside());
        let (addresses, depth) = (tuple.addresses, self.0.depth());
        Claim {
            tag,
            lease,
            answered: false,
            has_flow: false,
            pinhole: self.is_pinhole(),
            tunnelled: depth.min(!depth) != 0,
            ipv6: tuple.ipv6,
            protocol: tuple.protocol,
            outer_vlan: segment.vlans[0],
            inner_vlan: segment.vlans[1],
            vni: segment.vni,
            inside_port: tuple.ports[inside],
            outside_port: tuple.ports[1 - inside],
            inside_high: (addresses[inside] >> 64) as u64,
            inside_low: addresses[inside] as u64,
            outside_high: (addresses[1 - inside] >> 64) as u64,
            outside_low: addresses[1 - inside] as u64,
        }
    }

    fn is_pinhole(&self) -> bool {
        self.0.depth() > !self.0.depth()
    }

    fn inside(&self) -> Side {
        Side::from(self.0.stand_in(0, 0).ingress == Some(Port::Outside))
    }
}

impl Target {
    /// The keys that judging the frame may read or write, as far as the flows at hand tell. Once those
    /// have been adopted there may be more: a pinhole names its parent.
    pub fn keys_needed(&mut self, bytes: &[u8], parsed: &Parsed) -> Vec<Key> {
        let mut keys = Vec::new();
        for (at, packet) in parsed.packets.iter().enumerate() {
            if packet.fragment && at + 1 < parsed.packets.len() {
                continue;
            }
            let bytes = if packet.rebuilt { &parsed.rebuilt } else { bytes };
            let (head, role) = parse(packet, bytes, false);
            let head = Packet { ingress: packet.ingress, ..head };
            match role {
                Role::NeighbourDiscovery | Role::Headless { .. } => {}
                Role::Error => keys.extend(quoted(&head, bytes).map(|it| key_of(&it).0)),
                _ => {
                    keys.push(key_of(&head).0);
                    keys.extend(self.pinhole_keys(&head, role).into_iter().flatten());
                }
            }
        }
        keys.into_iter().filter_map(Key::new).collect()
    }

    /// Of the pinhole that the packet's flow may be about to come through, and of its parent.
    fn pinhole_keys(&mut self, head: &Packet, role: Role) -> [Option<FlowKey>; 2] {
        if !head.has_ports() || Some(head.time) > self.last_pinhole {
            return [None; 2];
        }
        let flow = self.flows.find(&key_of(head).0, head.time);
        let has_rival = flow.is_some_and(|flow| flow.connection.tcp.has_rival());
        let opening = match role {
            Role::Tcp(segment) if segment.is_bare_syn() => *head,
            Role::Tcp(segment) if has_rival && segment.has(SYN | RST) => reversed(head),
            Role::Tcp(_) => return [None; 2],
            _ => *head,
        };
        let key = pinhole_key(&opening);
        let parent = self.flows.find(&key, head.time).and_then(|pinhole| pinhole.parent);
        [Some(key), parent.map(|parent| key_of(&parent.packet(&opening)).0)]
    }

    /// The key under which [`Self::expect`] would keep its pinhole, if it would open one.
    pub fn key_expected(&mut self, packet: &Packet, expected: Expectation) -> Option<Key> {
        Key::new(self.pinhole(packet, expected)?.0)
    }

    /// The hardware target has been told to open a pinhole, so openings now need a pinhole's key.
    pub fn look_for_pinholes(&mut self, now: Time) {
        let longest = self.config.tcp_timeouts.new.max(self.config.other_timeouts.new);
        self.last_pinhole = self.last_pinhole.max(Some(now.saturating_add(longest)));
    }

    /// Replaces whatever is kept under the key.
    pub fn adopt(&mut self, key: Key, handover: &Handover, now: Time) {
        let deadline = now.saturating_add(Time::from(handover.state.lifetime) * MILLISECOND);
        if key.is_pinhole() {
            self.last_pinhole = self.last_pinhole.max(Some(deadline));
        }
        let place = (key.0, self.flows.slot(&key.0));
        if !self.flows.store(place, &flow_of(key, handover), deadline, self.tenants) {
            self.flows.skipped.add(Skip::NoRoom, 1);
        }
    }

    pub fn holds(&mut self, key: Key, now: Time) -> bool {
        self.flows.find(&key.0, now).is_some()
    }

    pub fn forget(&mut self, key: Key) {
        if let Some(slot) = self.flows.slot(&key.0) {
            self.flows.remove(slot);
        }
    }
}

fn flow_of(key: Key, Handover { state, inside, outside }: &Handover) -> Flow {
    let (inside_side, client) = (key.inside(), usize::from(state.client_outside));
    let ends = if inside_side == 0 { [inside, outside] } else { [outside, inside] };
    let parent_ports = [state.parent_inside_port, state.parent_outside_port];
    let owner = Owner { tenant: state.tenant, generation: state.generation };
    let mut flow = Flow::default();
    (flow.owner, flow.client) = (owner, inside_side ^ client);
    // As a time it lies before every packet, and a pinhole still shares it with its parent.
    flow.started = state.incarnation.into();
    flow.is_tcp = key.0.stand_in(0, 0).tuple.protocol == TCP;
    (flow.is_guessed, flow.is_audited) = (state.guessed, state.audited);
    flow.parent = state.has_parent.then_some(Parent {
        protocol: state.parent_protocol,
        ports: [parent_ports[client], parent_ports[1 - client]],
        client: u8::from(state.parent_client_outside != state.client_outside),
    });
    flow.fate = match state.fate {
        wire::Fate::None => None,
        wire::Fate::Dropped => Some(Fate::Dropped),
        wire::Fate::Bypassed => Some(Fate::Bypassed),
    };
    flow.connection = Connection::adopted(state, ends, inside_side as u8);
    flow
}
