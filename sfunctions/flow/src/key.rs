//! The name of a flow: the same for both of its directions.

use std::hash::{Hash, Hasher};

use pass_decode::{Packet, Segment, Time, Transport, Tuple, protocol};
use pass_protocol::Port;

/// Which of a flow's two ends sent a packet: 0 for the lower address and port, else 1. Unlike a
/// direction it never changes, even when a flow picked up midstream turns out to be reversed.
pub type Side = usize;

/// Segment and 5-tuple, packed so that comparing and hashing are a few word operations. It also says
/// which end is inside, since traffic between two tenants crosses the device once for each.
#[derive(Clone, Copy, Debug, Eq)]
pub struct FlowKey([u64; 6]);

impl PartialEq for FlowKey {
    /// The derived one calls `memcmp`.
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).fold(0, |differences, (a, b)| differences | a ^ b) == 0
    }
}

impl FlowKey {
    /// `None` for packets that belong to no flow: fragments, ICMP errors, other protocols.
    #[inline(always)]
    pub fn of(packet: &Packet) -> Option<(Self, Side)> {
        let (tuple, segment) = (&packet.tuple, &packet.segment);
        let ports = match packet.transport {
            Transport::Opaque => return None,
            Transport::Icmp { kind, .. } => [icmp_exchange(tuple.protocol, kind)?.into(); 2],
            _ => tuple.ports,
        };
        let (source, destination) =
            ((tuple.addresses[0], ports[0]), (tuple.addresses[1], ports[1]));
        // Two ends may have the same address and port, and then differ only in where they are.
        let side =
            Side::from((source, packet.ingress == Some(Port::Outside)) > (destination, false));
        let (low, high) = (tuple.addresses[side], tuple.addresses[1 - side]);
        let inside_end = packet.ingress.map_or(0, |port| 1 + (port as u64 ^ side as u64));
        let transport = u64::from(ports[side]) << 48
            | u64::from(ports[1 - side]) << 32
            | inside_end << 24
            | u64::from(tuple.protocol) << 16
            | u64::from(tuple.ipv6) << 8
            | u64::from(packet.depth);
        let segment = u64::from(segment.vlans[0]) << 52
            | u64::from(segment.vlans[1]) << 40
            | u64::from(tuple.realm) << 24
            | u64::from(segment.vni);
        let words =
            [low as u64, high as u64, transport, segment, (low >> 64) as u64, (high >> 64) as u64];
        Some((Self(words), side))
    }

    /// The flow that an ICMP error is about. The error comes from the side that did not send the
    /// packet which it quotes.
    pub fn quoted_in(packet: &Packet, bytes: &[u8]) -> Option<(Self, Side)> {
        let tuple = packet.quoted_tuple(bytes).filter(|tuple| tuple.ports != [0, 0])?;
        Self::of(&Packet { tuple: tuple.reverse(), transport: Transport::Udp, ..*packet })
    }

    /// An empty TCP packet from side 0, for the alerts of a flush to refer to.
    pub fn stand_in(&self, time: Time, frame: u32) -> Packet {
        let [low, high, transport, segment, low_upper, high_upper] = self.0;
        let address = |upper: u64, lower: u64| u128::from(upper) << 64 | u128::from(lower);
        let tuple = Tuple {
            addresses: [address(low_upper, low), address(high_upper, high)],
            ports: [(transport >> 48) as u16, (transport >> 32) as u16],
            protocol: (transport >> 16) as u8,
            ipv6: (transport >> 8) as u8 != 0,
            realm: self.realm(),
        };
        let inside_end = usize::from((transport >> 24) as u8);
        let vlans = [(segment >> 52) as u16, (segment >> 40) as u16 & 0xfff];
        let segment = Segment { vlans, vni: segment as u32 & 0xff_ffff };
        let transport = Transport::Tcp { seq: 0, ack: 0, flags: 0, window: 0 };
        let ingress = [None, Some(Port::Inside), Some(Port::Outside)][inside_end];
        Packet { tuple, segment, transport, time, frame, ingress, ..Packet::default() }
    }

    /// They are stored from one release to the next, in a target's roster.
    pub fn words(&self) -> [u64; 6] {
        self.0
    }

    pub fn from_words(words: [u64; 6]) -> Self {
        Self(words)
    }

    /// [`Packet::depth`] of its packets.
    pub fn depth(&self) -> u8 {
        self.0[2] as u8
    }

    /// [`Tuple::realm`] of its packets.
    pub fn realm(&self) -> u16 {
        (self.0[3] >> 24) as u16
    }

    /// The same on every run and machine, so never for a hash table that an attacker can fill.
    #[inline]
    pub fn fingerprint(&self) -> u64 {
        let [a, b, c, d, e, f] = self.0;
        let mix = |x: u64, y: u64| {
            let product =
                u128::from(x ^ 0x9e37_79b9_7f4a_7c15) * u128::from(y ^ 0xc2b2_ae3d_27d4_eb4f);
            product as u64 ^ (product >> 64) as u64
        };
        mix(mix(a, b) ^ mix(e, f), c ^ d.rotate_left(24))
    }
}

impl Hash for FlowKey {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.iter().for_each(|&word| state.write_u64(word));
    }
}

/// The type that names both a request and its reply. Errors belong to no exchange.
fn icmp_exchange(protocol: u8, kind: u8) -> Option<u8> {
    match (protocol, kind) {
        (protocol::ICMP, 3..=5 | 11 | 12) | (protocol::ICMPV6, 0..=127) => None,
        (protocol::ICMP, 0) => Some(8),
        (protocol::ICMP, 9) => Some(10),
        (protocol::ICMP, 14 | 16 | 18) | (protocol::ICMPV6, 129 | 134 | 136) => Some(kind - 1),
        _ => Some(kind),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn udp() -> Packet {
        let tuple =
            Tuple { addresses: [9, 3], ports: [1000, 53], protocol: 17, ..Tuple::default() };
        Packet { tuple, transport: Transport::Udp, ..Packet::default() }
    }

    #[test]
    fn both_directions_share_a_key() {
        let reply = Packet { tuple: udp().tuple.reverse(), ..udp() };
        let ((key, side), (reply_key, reply_side)) =
            (FlowKey::of(&udp()).unwrap(), FlowKey::of(&reply).unwrap());
        assert_eq!((key, side, reply_side), (reply_key, 1, 0));
        assert_eq!(key.stand_in(0, 0).tuple, reply.tuple);
    }

    #[test]
    fn each_crossing_of_the_device_is_a_flow_of_its_own() {
        let key =
            |tuple, port| FlowKey::of(&Packet { tuple, ingress: Some(port), ..udp() }).unwrap().0;
        let (there, back) = (udp().tuple, udp().tuple.reverse());
        assert_eq!(key(there, Port::Inside), key(back, Port::Outside));
        assert_ne!(key(there, Port::Inside), key(there, Port::Outside));
        assert_eq!(key(there, Port::Inside).stand_in(0, 0).ingress, Some(Port::Outside));
    }

    #[test]
    fn the_same_tuple_in_another_segment_is_another_flow() {
        let (mut tagged, mut tunnelled) = (udp(), udp());
        tagged.segment.vlans[0] = 10;
        tunnelled.segment.vni = 10;
        let [plain, tagged, tunnelled] = [udp(), tagged, tunnelled].map(|p| FlowKey::of(&p));
        assert!(plain != tagged && plain != tunnelled && tagged != tunnelled);
    }
}
