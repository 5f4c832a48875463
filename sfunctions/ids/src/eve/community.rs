//! Community ID, version 1: the name that Suricata, Zeek and others all give to a flow.

use data_encoding::BASE64;
use pass_decode::{Packet, Transport, protocol};
use sha1::{Digest, Sha1};

/// The types of requests and their replies, which stand in for ports.
const ICMP_PAIRS: &[[u8; 2]] = &[[8, 0], [13, 14], [15, 16], [10, 9], [17, 18]];
const ICMPV6_PAIRS: &[[u8; 2]] =
    &[[128, 129], [130, 131], [133, 134], [135, 136], [139, 140], [144, 145]];

pub(super) fn id(packet: &Packet, seed: u16) -> String {
    let tuple = &packet.tuple;
    let (ports, is_one_way) = match packet.transport {
        Transport::Icmp { kind, code } => {
            let pairs = if tuple.protocol == protocol::ICMP { ICMP_PAIRS } else { ICMPV6_PAIRS };
            let pair = pairs.iter().find(|pair| pair.contains(&kind));
            let other = pair.map(|pair| pair[usize::from(pair[0] == kind)]);
            ([kind, other.unwrap_or(code)].map(u16::from), other.is_none())
        }
        _ => (tuple.ports, false),
    };
    let mut ends = [0, 1].map(|end| (tuple.addresses[end], ports[end]));
    if !is_one_way {
        ends.sort_unstable();
    }
    let mut hash = Sha1::new_with_prefix(seed.to_be_bytes());
    for (address, _) in ends {
        hash.update(&address.to_be_bytes()[if tuple.ipv6 { 0 } else { 12 }..]);
    }
    hash.update([tuple.protocol, 0]);
    if packet.transport != Transport::Opaque {
        ends.iter().for_each(|(_, port)| hash.update(port.to_be_bytes()));
    }
    format!("1:{}", BASE64.encode(&hash.finalize()))
}
