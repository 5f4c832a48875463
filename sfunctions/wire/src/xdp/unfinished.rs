//! Finishing the checksum that a veth peer has left to its interface.
//!
//! A packet socket is told of it, and XDP is not. But the field then holds the sum of the pseudo-header,
//! and where that happens to be the right checksum, finishing it changes nothing.

use pass_decode::checksum::sum;
use pass_decode::protocol::{GRE, TCP, UDP};

use crate::tunnel::{IPV4_IN_IP, IPV6_IN_IP, is_ipv4, outer_header, protocol, seal};
use crate::words::be16;

const HOP_BY_HOP: u8 = 0;
const DESTINATION_OPTIONS: u8 = 60;
const VXLAN_PORTS: [u16; 2] = [4789, 8472];
const GENEVE_PORT: u16 = 6081;
const BRIDGED_ETHERNET: u16 = 0x6558;
const MOST_TUNNELS: usize = 4;

/// Says whether it has finished that of the outermost packet, which is then known to be right.
pub(crate) fn finish(frame: &mut [u8]) -> bool {
    let Some(header) = outer_header(frame) else { return false };
    let mut packet = &mut frame[header.start..];
    for depth in 0..=MOST_TUNNELS {
        let Some((kind, pseudo, body)) = transport(packet) else { break };
        let field = match kind {
            TCP if body.len() >= 20 => Some(16),
            UDP if body.len() >= 8 => Some(6),
            _ => None,
        };
        if let Some(at) = field.filter(|&at| be16(body, at) == pseudo) {
            seal(body, at, pseudo.into());
            return depth == 0;
        }
        // A tunnel's own checksum already counts on the inner one being finished.
        let Some(inner) = inner_packet(kind, body) else { break };
        packet = &mut body[inner..];
    }
    false
}

/// Of a whole, unfragmented IP packet: its protocol, the sum of its pseudo-header, and its body.
fn transport(packet: &mut [u8]) -> Option<(u8, u16, &mut [u8])> {
    let (mut start, end, addresses) = match packet.get(..20)? {
        header @ [first @ 0x45..=0x4f, ..] if be16(header, 6) & 0x3fff == 0 => {
            (usize::from(first & 0xf) * 4, be16(header, 2).into(), 12..20)
        }
        header @ [0x60..=0x6f, ..] => (40, 40 + usize::from(be16(header, 4)), 8..40),
        _ => return None,
    };
    let mut kind = protocol(packet);
    while !is_ipv4(packet) && [HOP_BY_HOP, DESTINATION_OPTIONS].contains(&kind) {
        let &[next, len] = packet.get(start..)?.first_chunk()?;
        (kind, start) = (next, start + 8 + usize::from(len) * 8);
    }
    let addresses = usize::from(sum(packet.get(addresses)?));
    let body = packet.get_mut(start..end)?;
    let pseudo = (addresses + usize::from(kind) + body.len() + 0xfffe) % 0xffff + 1;
    Some((kind, pseudo as u16, body))
}

/// Where it starts in `body`, if that is a tunnel's.
fn inner_packet(kind: u8, body: &[u8]) -> Option<usize> {
    let word = |at: usize| body.get(at..at + 2).map(|word| be16(word, 0));
    let (at, ether_type) = match kind {
        IPV4_IN_IP | IPV6_IN_IP => return Some(0),
        // A checksum, a key and a sequence number take a word each.
        GRE => (4 + 4 * (word(0)? & 0xb000).count_ones() as usize, word(2)?),
        UDP if VXLAN_PORTS.contains(&word(2)?) => (16, BRIDGED_ETHERNET),
        UDP if word(2)? == GENEVE_PORT => (16 + usize::from(word(8)? >> 8 & 0x3f) * 4, word(10)?),
        _ => return None,
    };
    let inside = body.get(at..)?;
    match ether_type {
        BRIDGED_ETHERNET => Some(at + outer_header(inside)?.start),
        0x0800 | 0x86dd => Some(at),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use pass_decode::build;

    use super::*;
    use crate::words::put16;

    /// Each as it should be, and as a peer leaves it.
    fn frames() -> Vec<[Vec<u8>; 2]> {
        let mut frames = Vec::new();
        for (from, to) in [("10.0.0.1:7", "10.0.0.2:9"), ("[fd00::1]:7", "[fd00::2]:9")] {
            let (from, to) = (from.parse().unwrap(), to.parse().unwrap());
            for (packet, from_end) in [(build::tcp(from, to), 4), (build::udp(from, to), 2)] {
                let whole = packet.payload([7; 33]).ethernet();
                let mut left = whole.clone();
                let (_, pseudo, _) = transport(&mut left[14..]).unwrap();
                put16(&mut left, whole.len() - 33 - from_end, pseudo);
                frames.push([whole, left]);
            }
        }
        frames
    }

    #[test]
    fn only_a_checksum_that_was_left_is_changed() {
        for [whole, mut left] in frames() {
            assert!(finish(&mut left));
            assert_eq!(left, whole);
            *left.last_mut().unwrap() ^= 1;
            let damaged = left.clone();
            assert!(!finish(&mut left));
            assert_eq!(left, damaged);
        }
    }

    #[test]
    fn any_bytes_change_in_one_field_at_most() {
        let mut random = fastrand::Rng::with_seed(1);
        let kinds = [HOP_BY_HOP, IPV4_IN_IP, IPV6_IN_IP, GRE, UDP, TCP, 0x45, 0x60, 0x12, 0xb5];
        for [_, left] in frames().iter().cycle().take(100_000) {
            let mut frame = left.clone();
            for _ in 0..random.usize(..6) {
                frame[random.usize(12..left.len())] = random.choice(kinds).unwrap();
            }
            frame.truncate(random.usize(..2 * left.len()));
            let before = frame.clone();
            finish(&mut frame);
            assert!(before.iter().zip(&frame).filter(|(old, new)| old != new).count() <= 2);
        }
    }
}
