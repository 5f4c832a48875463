//! Segmenting the large frames that cannot pass whole.
//!
//! The offload header of a tunnel's describes only the inner packet, so the kernel hands them over
//! but does not take them back. Those of UDP hold several datagrams, each to be judged by itself.

use std::ops::Range;

use pass_decode::checksum::sum;
use pass_decode::protocol::{GRE, TCP, UDP};
use pass_decode::tcp_flags::{CWR, FIN, PSH};

use crate::offload::Segmentation;
use crate::words::{be16, put16};

pub(crate) const IPV4_IN_IP: u8 = 4;
pub(crate) const IPV6_IN_IP: u8 = 41;

/// The finished frames that `frame` stands for, if it is such a frame.
pub(crate) fn segments(frame: &[u8], plan: &Segmentation) -> Option<Vec<Vec<u8>>> {
    let (headers, payload) = frame.split_at_checked(plan.transport.end)?;
    let outer = outer_header(headers)?;
    let carrier = protocol(&headers[outer.clone()]);
    if outer.end >= plan.transport.start || ![UDP, GRE, IPV4_IN_IP, IPV6_IN_IP].contains(&carrier) {
        return None;
    }
    let inner = inner_header(frame, outer.end..plan.transport.start)?;
    let least = if plan.protocol == TCP { 20 } else { 8 };
    if plan.transport.len() < least || protocol(&frame[inner.clone()]) != plan.protocol {
        return None;
    }

    let last = payload.len().div_ceil(plan.size).checked_sub(1)?;
    let segments = payload.chunks(plan.size).enumerate().map(|(number, piece)| {
        let mut segment = [headers, piece].concat();
        if plan.protocol == TCP {
            let tcp = &mut segment[inner.end..];
            let seq = u32::from_be_bytes([tcp[4], tcp[5], tcp[6], tcp[7]]);
            tcp[4..8].copy_from_slice(&seq.wrapping_add((number * plan.size) as u32).to_be_bytes());
            tcp[13] &= if number == 0 { !0 } else { !CWR };
            tcp[13] &= if number == last { !0 } else { !(FIN | PSH) };
        }
        finish(&mut segment[inner.start..], inner.len(), number, false);
        finish(&mut segment[outer.start..], outer.len(), number, true);
        segment
    });
    Some(segments.collect())
}

/// The same for UDP, in a tunnel or not.
pub(crate) fn datagrams(frame: &[u8], plan: &Segmentation) -> Option<Vec<Vec<u8>>> {
    let (headers, payload) = frame.split_at_checked(plan.transport.end)?;
    let ip = outer_header(headers)?;
    if ip.end != plan.transport.start {
        return segments(frame, plan);
    }
    if plan.transport.len() < 8 || protocol(&headers[ip.clone()]) != UDP || payload.is_empty() {
        return None;
    }
    let datagrams = payload.chunks(plan.size).enumerate().map(|(number, piece)| {
        let mut datagram = [headers, piece].concat();
        finish(&mut datagram[ip.start..], ip.len(), number, false);
        datagram
    });
    Some(datagrams.collect())
}

pub(crate) fn outer_header(frame: &[u8]) -> Option<Range<usize>> {
    let mut at = 14;
    let len = loop {
        match frame.get(at - 2..at + 1)? {
            [0x81, 0x00, _] | [0x88, 0xa8, _] => at += 4,
            [0x08, 0x00, first @ 0x45..=0x4f] => break usize::from(first & 0xf) * 4,
            [0x86, 0xdd, 0x60..=0x6f] => break 40,
            _ => return None,
        }
    };
    (at + len <= frame.len()).then_some(at..at + len)
}

/// It ends where `between` does, and is known by its version and lengths. So the tunnel's own
/// header need not be understood.
fn inner_header(frame: &[u8], between: Range<usize>) -> Option<Range<usize>> {
    let fits = |header: &Range<usize>| match frame[header.start] {
        0x60..=0x6f => {
            header.len() == 40
                && usize::from(be16(frame, header.start + 4)) == frame.len() - header.end
        }
        first => {
            usize::from(first) == 0x40 + header.len() / 4
                && usize::from(be16(frame, header.start + 2)) == frame.len() - header.start
        }
    };
    let lens = (20..=between.len().min(60)).step_by(4);
    lens.map(|len| between.end - len..between.end).find(fits)
}

pub(crate) fn is_ipv4(header: &[u8]) -> bool {
    header[0] >> 4 == 4
}

pub(crate) fn protocol(header: &[u8]) -> u8 {
    header[if is_ipv4(header) { 9 } else { 6 }]
}

/// Gives the IP packet of segment `number` its lengths, identification and checksums.
fn finish(packet: &mut [u8], header_len: usize, number: usize, is_outer: bool) {
    let (header, body) = packet.split_at_mut(header_len);
    if is_ipv4(header) {
        put16(header, 2, (header_len + body.len()) as u16);
        put16(header, 4, be16(header, 4).wrapping_add(number as u16));
        seal(header, 10, 0);
    } else {
        put16(header, 4, body.len() as u16);
    }
    let addresses = &header[if is_ipv4(header) { 12..20 } else { 8..40 }];
    let pseudo = usize::from(sum(addresses)) + usize::from(protocol(header)) + body.len();
    match protocol(header) {
        TCP => seal(body, 16, pseudo),
        UDP => {
            put16(body, 4, body.len() as u16);
            // A tunnel may go without.
            if !is_outer || be16(body, 6) != 0 {
                seal(body, 6, pseudo);
            }
        }
        GRE if body[0] & 0x80 != 0 => seal(body, 4, 0),
        _ => {}
    }
}

/// Writes the Internet checksum at `at`. It is never zero, which to UDP would mean none.
pub(crate) fn seal(bytes: &mut [u8], at: usize, pseudo: usize) {
    put16(bytes, at, 0);
    put16(bytes, at, 0xffff - ((pseudo + usize::from(sum(bytes))) % 0xffff) as u16);
}

#[cfg(test)]
mod tests {
    use std::net::SocketAddr;

    use pass_decode::build::{self, Builder};
    use pass_decode::tcp_flags::ACK;

    use super::*;

    const PAYLOAD: [u8; 251] = [7; 251];

    fn ends() -> [SocketAddr; 2] {
        ["[fd00::1]:4000", "[fd00::2]:4789"].map(|end| end.parse().unwrap())
    }

    fn in_tunnels(inner: Builder) -> [Vec<u8>; 3] {
        let [from, to] = ends();
        let carried = |protocol, header: &[u8]| {
            build::ip(from.ip(), to.ip(), protocol).payload([header, &inner.ip()].concat())
        };
        let vxlan = build::udp(from, to).payload([&[8; 8][..], &inner.ethernet()].concat());
        [vxlan.vlan(5), carried(GRE, &[0, 0, 0x86, 0xdd]), carried(IPV6_IN_IP, &[])]
            .map(|packet| packet.ethernet())
    }

    fn plan(frame: &[u8]) -> Segmentation {
        let end = frame.len() - PAYLOAD.len();
        Segmentation { protocol: TCP, transport: end - 20..end, size: 100 }
    }

    fn tcp(seq: u32, flags: u8, len: usize) -> Builder {
        build::tcp(ends()[0], ends()[1]).seq(seq).flags(ACK | flags).payload(&PAYLOAD[..len])
    }

    #[test]
    fn the_segments_are_those_that_the_sender_would_have_made() {
        let expected = [tcp(1, CWR, 100), tcp(101, 0, 100), tcp(201, FIN, 51)].map(in_tunnels);
        for (kind, frame) in in_tunnels(tcp(1, CWR | FIN, 251)).iter().enumerate() {
            let expected = expected.iter().map(|frames| frames[kind].clone()).collect();
            assert_eq!(segments(frame, &plan(frame)), Some(expected));
        }
        let plain = tcp(1, 0, 251).ethernet();
        assert_eq!(segments(&plain, &plan(&plain)), None);
    }

    #[test]
    fn the_datagrams_are_those_that_the_sender_would_have_made() {
        let frames = |len: usize| {
            let udp = || build::udp(ends()[1], ends()[0]).payload(&PAYLOAD[..len]);
            [&in_tunnels(udp())[..], &[udp().ethernet(), udp().vlan(5).ethernet()]].concat()
        };
        for (kind, frame) in frames(251).iter().enumerate() {
            let end = frame.len() - PAYLOAD.len();
            let plan = Segmentation { protocol: UDP, transport: end - 8..end, size: 100 };
            let expected = [100, 100, 51].map(|len| frames(len).remove(kind));
            assert_eq!(datagrams(frame, &plan), Some(expected.to_vec()));
        }
    }

    #[test]
    fn a_damaged_frame_is_left_alone_or_keeps_its_payload() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..50_000 {
            let mut frame = random.choice(in_tunnels(tcp(1, 0, 251))).unwrap();
            let mut plan = plan(&frame);
            let place = random.usize(..plan.transport.end);
            frame[place] = random.u8(..);
            if random.u8(..4) == 0 {
                let start = random.usize(..400);
                plan.transport = start..start + random.usize(..60);
            }
            if let Some(segments) = segments(&frame, &plan) {
                let pieces = segments.iter().flat_map(|segment| &segment[plan.transport.end..]);
                assert!(pieces.eq(&frame[plan.transport.end..]));
            }
        }
    }
}
