//! The resets and ICMP errors that `reject` sends.

use std::net::{IpAddr, SocketAddr};

use pass_decode::tcp_flags::{ACK, FIN, RST, SYN};
use pass_decode::{Packet, Transport, Tuple, build, protocol};
use pass_protocol::Reject;

/// The frames for the source and for the destination of a dropped packet, each as if from the
/// other. The packet's offsets count from the start of `frame`, which may lack a link header.
pub fn refusals(frame: &[u8], packet: &Packet, reject: Reject) -> [Option<Vec<u8>>; 2] {
    let link = frame.get(..packet.network_at as usize);
    let ip = frame.get(packet.network_at as usize..packet.end as usize);
    let Some((link, ip)) = link.zip(ip).filter(|(link, _)| may_answer(link, packet)) else {
        return [None, None];
    };
    let back = reject.source.then(|| to_source(ip, packet));
    let onward = reject.destination.then(|| to_destination(packet)).flatten();
    let (addresses, types) = link.split_at(link.len().min(12));
    let (destination, source) = addresses.split_at(addresses.len() / 2);
    [
        back.map(|ip| [source, destination, types, &ip].concat()),
        onward.map(|ip| [link, &ip].concat()),
    ]
}

fn may_answer(link: &[u8], packet: &Packet) -> bool {
    let tuple = &packet.tuple;
    let deserves_answer = match packet.transport {
        Transport::Tcp { flags, .. } => flags & RST == 0,
        Transport::Icmp { kind, .. } if tuple.ipv6 => kind >= 128 && kind != 137,
        Transport::Icmp { kind, .. } => !matches!(kind, 3 | 4 | 5 | 11 | 12),
        Transport::Udp | Transport::Sctp => true,
        // With its header unread, it might be a reset or an error.
        Transport::Opaque => {
            !matches!(tuple.protocol, protocol::TCP | protocol::ICMP | protocol::ICMPV6)
        }
    };
    deserves_answer
        && !(packet.rebuilt || packet.fragment || packet.depth > 0 || packet.carries_tunnel)
        && (link.is_empty() || is_unicast_ethernet(link))
        && is_one_host(tuple.address(0))
        && is_one_host(tuple.address(1))
}

/// With VLAN tags at most: other link headers hold lengths or labels that would not fit an answer.
fn is_unicast_ethernet(link: &[u8]) -> bool {
    let Some((addresses, types)) = link.split_at_checked(12) else { return false };
    let (tags, last) = types.as_chunks::<4>();
    (addresses[0] | addresses[6]) & 1 == 0
        && tags.iter().all(|tag| matches!(tag, [0x81 | 0x91, 0x00, ..] | [0x88, 0xa8, ..]))
        && matches!(last, [0x08, 0x00] | [0x86, 0xdd])
}

fn is_one_host(address: IpAddr) -> bool {
    let is_broadcast = matches!(address, IpAddr::V4(address) if address.is_broadcast());
    !(is_broadcast || address.is_multicast() || address.is_unspecified())
}

fn to_source(ip: &[u8], packet: &Packet) -> Vec<u8> {
    let back = packet.tuple.reverse();
    let Transport::Tcp { seq, ack, flags, .. } = packet.transport else {
        return prohibited(&back, ip);
    };
    let controls = (flags & (SYN | FIN)).count_ones();
    let end = seq.wrapping_add(packet.payload().len() as u32 + packet.missing + controls);
    reset(&back, if flags & ACK == 0 { 0 } else { ack }, end)
}

fn to_destination(packet: &Packet) -> Option<Vec<u8>> {
    let tuple = &packet.tuple;
    match packet.transport {
        // It never gets the packet, so it still expects the packet's first byte.
        Transport::Tcp { seq, ack, flags, .. } if flags & ACK != 0 => Some(reset(tuple, seq, ack)),
        // A host heeds only an error that quotes a datagram which it might have sent.
        Transport::Udp => {
            let [source, destination] = ends(tuple);
            Some(prohibited(tuple, &build::udp(destination, source).ip()))
        }
        _ => None,
    }
}

fn ends(tuple: &Tuple) -> [SocketAddr; 2] {
    [0, 1].map(|end| SocketAddr::new(tuple.address(end), tuple.ports[end]))
}

fn reset(tuple: &Tuple, seq: u32, ack: u32) -> Vec<u8> {
    let [source, destination] = ends(tuple);
    build::tcp(source, destination).seq(seq).ack(ack).flags(RST | ACK).window(0).ip()
}

/// "Administratively prohibited", quoting as much as fits the smallest MTU (RFC 1812, RFC 4443).
fn prohibited(tuple: &Tuple, offender: &[u8]) -> Vec<u8> {
    let (kind, code, room) = if tuple.ipv6 { (1, 1, 1280 - 48) } else { (3, 13, 576 - 28) };
    let quote = &offender[..offender.len().min(room)];
    build::icmp(tuple.address(0), tuple.address(1), kind, code).payload(quote).ip()
}
