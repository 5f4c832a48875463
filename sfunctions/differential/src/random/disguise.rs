//! From a packet to frames: tags, tunnels, and the forms in which the same flow may escape a target.

use std::net::SocketAddr;

use fastrand::Rng;
use pass_decode::build::{self, Builder};
use pass_decode::protocol::GRE;
use pass_protocol::Port;
use pass_protocol::wire::{Claim, Metadata, Verdicts};

use super::talks::Talk;
use super::{one_in, pick};

const SHORTEST: usize = 60;

fn is_ipv6(packet: &Builder) -> bool {
    packet.ip()[0] >> 4 == 6
}

/// The same link headers, but for the last EtherType, round other content.
fn behind(packet: &Builder, ether_type: u16, content: &[u8]) -> Vec<u8> {
    let frame = packet.ethernet();
    [&frame[..frame.len() - packet.ip().len() - 2], &ether_type.to_be_bytes(), content].concat()
}

fn with_extension(packet: &Builder) -> Vec<u8> {
    const DESTINATION_OPTIONS: u8 = 60;
    let mut ip = packet.ip();
    let next = std::mem::replace(&mut ip[6], DESTINATION_OPTIONS);
    ip.splice(40..40, [next, 0, 1, 4, 0, 0, 0, 0]);
    let length = ip.len() as u16 - 40;
    ip[4..6].copy_from_slice(&length.to_be_bytes());
    behind(packet, 0x86dd, &ip)
}

fn fragments(rng: &mut Rng, packet: &Builder) -> Vec<Vec<u8>> {
    let size = pick(rng, &[8, 16, 24, 64]).max(packet.ip().len() / 4);
    let mut fragments = packet.fragments(rng.u32(..40), size);
    if rng.bool() {
        rng.shuffle(&mut fragments);
    }
    if fragments.len() > 1 && one_in(rng, 6) {
        fragments.pop();
    }
    fragments
}

fn damaged(rng: &mut Rng, mut frame: Vec<u8>) -> Vec<u8> {
    if rng.bool() {
        frame.truncate(rng.usize(24..frame.len().max(25)));
    } else {
        let (at, any) = (rng.usize(12..frame.len().min(130)), rng.u8(..));
        frame[at] = pick(rng, &[0, 1, 0xff, any, frame[at] ^ 1 << (any % 8)]);
    }
    frame
}

fn odd_forms(rng: &mut Rng, packet: &Builder) -> Vec<Vec<u8>> {
    const MPLS_LABEL: [u8; 4] = [0, 1, 1, 64];
    let frame = match rng.u8(..8) {
        0..3 => return fragments(rng, packet),
        3 if is_ipv6(packet) => with_extension(packet),
        3 => behind(packet, 0x8847, &[&MPLS_LABEL[..], &packet.ip()].concat()),
        4 => {
            let head = pick(rng, &[0, 1, 2]);
            let messages = [
                Metadata::default().encode().map(Vec::from),
                Claim { lease: 60, ..Claim::default() }.encode().map(Vec::from),
                Verdicts::default().encode(),
            ];
            [messages[head].clone().expect("zeros fit"), packet.ethernet()].concat()
        }
        _ => damaged(rng, packet.ethernet()),
    };
    vec![frame]
}

/// ARP, LLDP, spanning tree, and an EtherType that nobody knows.
fn without_ip(rng: &mut Rng, packet: &Builder) -> Vec<u8> {
    let ether_type = pick(rng, &[0x0806, 0x88cc, 38, 0x88b6]);
    behind(
        packet,
        ether_type,
        &[&[0x42, 0x42, 3][..], &rng.u128(..).to_be_bytes(), &[0; 20]].concat(),
    )
}

fn tagged(packet: Builder, vlans: &[u16]) -> Builder {
    vlans.iter().fold(packet, |packet, &vlan| packet.vlan(vlan))
}

fn tunnelled(
    rng: &mut Rng,
    talk: &Talk,
    port: Port,
    frame: Vec<u8>,
    is_plain: bool,
) -> Vec<Vec<u8>> {
    let Some((vni, ends)) = talk.tunnel else { return vec![frame] };
    let (from, to) = (ends[port as usize], ends[port.other() as usize]);
    let udp = |to_port| build::udp(SocketAddr::new(from, 49152), SocketAddr::new(to, to_port));
    let within = |start: [u8; 4]| [&start[..], &(vni << 8).to_be_bytes(), &frame].concat();
    let outer = match rng.u8(..if is_plain { 1 } else { 60 }) {
        1 => udp(6081).payload(within([0, 0, 0x65, 0x58])),
        2 => build::ip(from, to, GRE).payload([&[0, 0, 0x65, 0x58][..], &frame].concat()),
        3 => return odd_forms(rng, &tagged(udp(4789).payload(within([8, 0, 0, 0])), &talk.vlans)),
        _ => udp(4789).payload(within([if one_in(rng, 50) { 0 } else { 8 }, 0, 0, 0])),
    };
    vec![tagged(outer, &talk.vlans).ethernet()]
}

/// At least one.
pub(super) fn frames(
    rng: &mut Rng,
    talk: &Talk,
    port: Port,
    mut packet: Builder,
    is_plain: bool,
) -> Vec<Vec<u8>> {
    // Most frames in a tunnel have only its tags.
    if talk.tunnel.is_none_or(|(vni, _)| vni == 0) {
        packet = tagged(packet, &talk.vlans);
    }
    if !is_ipv6(&packet) && one_in(rng, 12) {
        packet = packet.ip_options(pick(rng, &[&[148, 4, 0, 0][..], &[1, 7, 7, 4, 0, 0, 0, 0, 0]]));
    }
    let frames = match rng.u8(..100) {
        0 => vec![without_ip(rng, &packet)],
        1..4 if !is_plain => odd_forms(rng, &packet),
        _ => vec![packet.ethernet()],
    };
    let mut frames: Vec<_> =
        frames.into_iter().flat_map(|it| tunnelled(rng, talk, port, it, is_plain)).collect();
    for frame in frames.iter_mut().filter(|frame| frame.len() < SHORTEST) {
        // A link's padding, which need not be zeros.
        if rng.bool() {
            frame.resize(SHORTEST, pick(rng, &[0, 0xaa]));
        }
    }
    frames
}
