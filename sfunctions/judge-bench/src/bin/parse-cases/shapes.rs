//! Frames that try a parser rather than a flow table: every header at every depth, and then damaged.

use std::net::{IpAddr, SocketAddr};

use fastrand::Rng;
use pass_decode::build::{self, Builder};
use pass_decode::checksum;
use pass_decode::protocol::{SCTP, TCP};
use pass_decode::tcp_flags::{FIN, RST, SYN};
use pass_differential::{Script, Step};
use pass_protocol::Port;
use pass_soft::Config;

const VXLAN_PORTS: [u16; 2] = [4789, 8472];
const OTHER_TUNNEL_PORTS: [u16; 2] = [6081, 3544];
/// As in `fpga/rtl/pass_parsing.sv`.
const MOST_OPTIONS: usize = 10;

fn pick<T: Copy>(rng: &mut Rng, among: &[T]) -> T {
    among[rng.usize(..among.len())]
}

fn noise(rng: &mut Rng, length: usize) -> Vec<u8> {
    (0..length).map(|_| rng.u8(..)).collect()
}

fn address(rng: &mut Rng, ipv6: bool) -> IpAddr {
    if ipv6 { rng.u128(..).to_be_bytes().into() } else { rng.u32(..).to_be_bytes().into() }
}

fn sockets(rng: &mut Rng, ends: [IpAddr; 2]) -> [SocketAddr; 2] {
    ends.map(|it| SocketAddr::new(it, rng.u16(9000..)))
}

/// Well-formed, and no more than the parser walks, counting the END that pads them.
fn options(rng: &mut Rng, kinds: &[u8]) -> Vec<u8> {
    let mut options = Vec::new();
    for _ in 0..rng.usize(..MOST_OPTIONS) * rng.usize(..2) {
        let (kind, any) = (pick(rng, kinds), rng.u8(2..=40));
        let length = pick(rng, &[2, 3, 3, 4, any]);
        let values = (2..length).map(|_| rng.u8(..) >> rng.u8(..6));
        let option: Vec<u8> =
            if kind == 1 { vec![1] } else { [kind, length].into_iter().chain(values).collect() };
        if options.len() + option.len() <= 40 {
            options.extend(option);
        }
    }
    options
}

fn segment(rng: &mut Rng, ends: [IpAddr; 2], flags: u8) -> Builder {
    let [from, to] = sockets(rng, ends);
    let it = build::tcp(from, to).seq(rng.u32(..)).ack(rng.u32(..)).window(rng.u16(..));
    let it = it.flags(flags).tcp_options(&options(rng, &[1, 2, 3, 8]));
    if rng.u8(..4) == 0 { it.bad_checksum() } else { it }
}

fn packet(rng: &mut Rng, ends: [IpAddr; 2], may_quote: bool) -> Builder {
    let ([from, to], ipv6) = (ends, ends[0].is_ipv6());
    let (length, flags) = (rng.usize(..70) >> rng.u8(..4), rng.u8(..));
    match rng.u8(..if may_quote { 9 } else { 7 }) {
        0..3 => segment(rng, ends, flags).payload(noise(rng, length)),
        3 => {
            let [from, to] = sockets(rng, ends);
            build::udp(from, to).payload(noise(rng, length))
        }
        4 => {
            let protocol = pick(rng, &[SCTP, SCTP, 50, 255, if ipv6 { 1 } else { 58 }]);
            build::ip(from, to, protocol).payload(noise(rng, length + 12))
        }
        5 | 6 => {
            let kinds: &[u8] = if ipv6 {
                &[0, 5, 127, 128, 129, 130, 132, 133, 134, 135, 136, 137, 138]
            } else {
                &[0, 2, 6, 8, 10, 13, 14, 15, 16, 17, 18, 19, 133]
            };
            let it = build::icmp(from, to, pick(rng, kinds), pick(rng, &[0, 0, 1]));
            it.ttl(pick(rng, &[255, 255, 254])).echo(rng.u16(..), 1).payload(noise(rng, length))
        }
        _ => {
            let kinds: &[u8] = if ipv6 { &[1, 2, 3, 4] } else { &[3, 4, 5, 11, 12] };
            let quoted_ends = [pick(rng, &[to, to, to, from]), address(rng, ipv6)];
            let mut quoted = packet(rng, quoted_ends, false).ip();
            quoted.truncate(if ipv6 { 44 } else { 24 } + length);
            build::icmp(from, to, pick(rng, kinds), 0).payload(quoted)
        }
    }
}

fn ends(rng: &mut Rng) -> [IpAddr; 2] {
    let ipv6 = rng.bool();
    [address(rng, ipv6), address(rng, ipv6)]
}

/// With tags, IPv4 options and a link's padding.
fn framed(rng: &mut Rng, mut packet: Builder) -> Vec<u8> {
    let tags = rng.usize(..3);
    for _ in 0..tags {
        packet = packet.vlan(pick(rng, &[0, 0xe000, 10, 0x2fff, 0x800]));
    }
    let mut frame = packet.ip_options(&options(rng, &[1, 7, 148])).ethernet();
    for at in (12..).step_by(4).take(tags) {
        frame[at..at + 2].copy_from_slice(&pick(rng, &[0x8100u16, 0x88a8, 0x9100]).to_be_bytes());
    }
    let padding = pick(rng, &[0, 0, 0, 1, 6, 70]);
    [frame, noise(rng, padding)].concat()
}

fn tunnelled(rng: &mut Rng, frame: &[u8], ports: &[u16]) -> Vec<u8> {
    let ends = ends(rng);
    let ([mut from, mut to], mut header) = (sockets(rng, ends), noise(rng, 8));
    header[0] |= 8;
    to.set_port(pick(rng, ports));
    // VXLAN wins over the source port of Teredo.
    from.set_port(pick(rng, &[from.port(), 3544]));
    framed(rng, build::udp(from, to).payload([&header, frame].concat()))
}

/// One that the parser must judge.
fn plain(rng: &mut Rng) -> Vec<u8> {
    let ends = ends(rng);
    let packet = packet(rng, ends, true);
    let frame = framed(rng, packet);
    if rng.bool() { tunnelled(rng, &frame, &VXLAN_PORTS) } else { frame }
}

/// Its checksum is right, but for the end of its route and not for its next hop.
fn source_routed(rng: &mut Rng) -> Vec<u8> {
    let ([from, next_hop], end) = ([address(rng, false), address(rng, false)], rng.u32(..));
    let route = [&[pick(rng, &[131, 137]), 7, 4][..], &end.to_be_bytes()].concat();
    let mut frame =
        segment(rng, [from, end.to_be_bytes().into()], SYN).ip_options(&route).ethernet();
    frame[30..34].copy_from_slice(&build::ip(from, next_hop, TCP).ip()[16..20]);
    checksum::seal_ipv4(&mut frame[14..42]);
    frame
}

fn odd(rng: &mut Rng) -> Vec<u8> {
    const ETHER_TYPES: [u16; 16] = [
        0x0806, 0x8809, 0x88cc, 0x8847, 0x8848, 0x8864, 0x880b, 0x6558, 0x88e7, 0x8926, 0x8100,
        0x0800, 0x86dd, 1500, 1501, 38,
    ];
    const PROTOCOLS: [u8; 14] = [0, 4, 6, 17, 41, 43, 44, 47, 51, 60, 135, 137, 139, 140];
    let mut frame = plain(rng);
    match rng.u8(..16) {
        0 => frame = source_routed(rng),
        1 => frame = tunnelled(rng, &frame, &OTHER_TUNNEL_PORTS),
        2 => frame[12..14].copy_from_slice(&pick(rng, &ETHER_TYPES).to_be_bytes()),
        3 => frame[12..17].copy_from_slice(&[0, 38, 0x42, 0x42, rng.u8(2..4)]),
        4 => {
            let ([from, to], protocol) = (ends(rng), pick(rng, &PROTOCOLS));
            let packet = build::ip(from, to, protocol).payload(&frame[14..]);
            frame = framed(rng, packet);
        }
        5 | 6 => frame.truncate(rng.usize(1..frame.len())),
        _ => {
            for _ in 0..rng.u8(1..4) {
                let (at, any) = (rng.usize(12..frame.len()), rng.u8(..));
                let near = [frame[at].wrapping_add(1), frame[at].wrapping_sub(1)];
                frame[at] = pick(rng, &[0, any, frame[at] ^ 1 << (any % 8), near[0], near[1]]);
            }
        }
    }
    if rng.u8(..4) == 0 { tunnelled(rng, &frame, &VXLAN_PORTS) } else { frame }
}

fn script_of(name: String, is_plain: bool, frames: impl Iterator<Item = Vec<u8>>) -> Script {
    let ports = [Port::Inside, Port::Outside].into_iter().cycle();
    let steps = ports.zip(frames).map(|(port, bytes)| Step::frame(port, bytes)).collect();
    let mut config = Config { verify_checksums: true, ..Config::default() };
    config.decode.vxlan_ports = VXLAN_PORTS.into();
    Script { name, config, is_plain, is_lenient: false, steps }
}

pub fn script(seed: u64, frames: usize, is_plain: bool) -> Script {
    let (rng, kind) = (&mut Rng::with_seed(seed), if is_plain { plain } else { odd });
    let name = format!("shapes of seed {seed}{}", if is_plain { ", plain" } else { "" });
    script_of(name, is_plain, (0..frames).map(|_| kind(rng)))
}

/// A segment that is summed, in a frame of just this length.
fn of_length(rng: &mut Rng, length: usize) -> Vec<u8> {
    loop {
        let (ends, flags) = (ends(rng), pick(rng, &[SYN, FIN, RST]));
        let (segment, seed) = (segment(rng, ends, flags), rng.u64(..));
        let frame_of = |payload: Vec<u8>| {
            let rng = &mut Rng::with_seed(seed);
            let frame = framed(rng, segment.clone().payload(payload));
            if rng.bool() { tunnelled(rng, &frame, &VXLAN_PORTS) } else { frame }
        };
        if let Some(room) = length.checked_sub(frame_of(Vec::new()).len()) {
            // All ones give the largest sum.
            return frame_of(if rng.u8(..8) == 0 { vec![0xff; room] } else { noise(rng, room) });
        }
    }
}

pub fn lengths(rng: &mut Rng, stride: usize) -> Script {
    let lengths = (60..400).chain((400..=9600).rev().step_by(stride));
    script_of("lengths".into(), true, lengths.map(|length| of_length(rng, length)))
}

pub fn shortest(rng: &mut Rng, frames: usize) -> Script {
    script_of("64 bytes".into(), true, (0..frames).map(|_| of_length(rng, 64)))
}
