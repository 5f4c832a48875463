//! Properties that hold for any frames, however jumbled or damaged.

use std::net::SocketAddr;

use fastrand::Rng;
use pass_decode::tcp_flags::{ACK, FIN, RST, SYN};
use pass_decode::{Decoder, Outcome, Packet, SECOND, Transport, build};
use pass_protocol::Port::{Inside, Outside};
use pass_protocol::{DropReason, Port};
use pass_soft::{Config, Expectation, Ruling, Target};
use serde_json::json;

use crate::device::{Device, at, frame_of, live, tables, two_tenants};

/// Few tuples and few numbers, so that packets meet each other's state.
fn traffic(seed: u64) -> Vec<(Port, Vec<u8>)> {
    let random = &mut Rng::with_seed(seed);
    let mut frames = Vec::new();
    for _ in 0..3000 {
        let hosts = [
            ["10.1.0.1:0", "8.8.8.8:0"],
            ["10.2.0.1:0", "10.1.0.1:0"],
            ["[fe80::1]:0", "[2001:db8::1]:0"],
        ];
        let mut ends =
            hosts[random.usize(..3)].map(|it| SocketAddr::new(at(it).ip(), random.u16(22..25)));
        let port = [Inside, Outside][random.usize(..2)];
        ends.rotate_left(port as usize);
        let [source, destination] = ends;
        let flags =
            [SYN, SYN | ACK, ACK, ACK, ACK, FIN | ACK, RST, random.u8(..)][random.usize(..8)];
        let kind = [0, 3, 8, 2, 128, 129, 135][random.usize(..7)];
        let icmp = build::icmp(source.ip(), destination.ip(), kind, 0).ttl(255);
        let mut packet = match random.u8(..6) {
            0 => build::udp(source, destination).payload([random.u8(..2); 30]),
            1 => icmp.payload(build::udp(destination, source).ip()),
            _ => build::tcp(source, destination).flags(flags).seq(random.u32(..2)).ack(1),
        };
        if random.u8(..8) == 0 {
            let version = if source.is_ipv6() { 41 } else { 4 };
            packet = build::ip(source.ip(), destination.ip(), version).payload(packet.ip());
        }
        let mut pieces = match random.u8(..8) {
            0 => packet.fragments(random.u32(..20), 8 * random.usize(1..5)),
            _ => vec![packet.ethernet()],
        };
        random.shuffle(&mut pieces);
        if random.u8(..8) == 0 {
            let at = random.usize(..pieces[0].len());
            pieces[0][at] = random.u8(..);
        }
        frames.extend(pieces.into_iter().map(|frame| (port, frame)));
    }
    frames
}

#[test]
fn a_catch_all_hands_the_host_just_what_the_decoder_finds() {
    for (mode, inline) in [("mirror", false), ("inline", true)] {
        let tables = tables(json!([]), json!([{"chain": [{"function": "ids", "mode": mode}]}]));
        let mut device = Device::new(Config::default(), tables);
        let mut decoder = Decoder::new(pass_decode::Config { inline, ..Default::default() });
        for (_, frame) in traffic(1) {
            let mut packets = Vec::new();
            let drop =
                match decoder.decode(&frame, &frame_of(&frame, 0), &mut Vec::new(), &mut packets) {
                    Outcome::Malformed if inline => Some(DropReason::Malformed),
                    Outcome::FragmentConflict if inline => Some(DropReason::Conflict),
                    _ => None,
                };
            assert_eq!(device.judge(None, &frame).drop, drop);
            assert_eq!(device.to_host.iter().map(|it| it.packet).collect::<Vec<_>>(), packets);
        }
        assert_eq!(device.target.flows(), 0);
    }
}

#[test]
fn a_live_mirror_drops_nothing_and_sees_every_packet() {
    let tables = tables(json!([]), json!([{"chain": [{"function": "ids", "mode": "mirror"}]}]));
    let (mut device, mut decoder) = (Device::new(live(), tables), Decoder::new(Default::default()));
    for (_, frame) in traffic(2) {
        let mut packets = Vec::new();
        decoder.decode(&frame, &frame_of(&frame, 0), &mut Vec::new(), &mut packets);
        assert_eq!(device.judge(None, &frame).drop, None);
        // The target gives a live packet a side, where it has no port.
        let as_decoded = |packet| Packet { is_flowless: false, ingress: None, ..packet };
        let seen = device.to_host.iter().map(|it| as_decoded(it.packet));
        assert_eq!(seen.collect::<Vec<_>>(), packets);
    }
}

fn is_bare_syn(packet: &Packet) -> bool {
    matches!(packet.transport, Transport::Tcp { flags, .. } if flags & (SYN | ACK) == SYN)
}

/// With a table of 16 flows, and verdicts at random. Calls `check` with each frame's result.
fn run(seed: u64, has_ports: bool, mut check: impl FnMut(&Device, Ruling)) {
    let entries = json!([
        {"match": {"serverPorts": [23, 23]}, "chain": [{"function": "pfw", "action": "deny"}]},
        {"tenant": 1, "chain": [{"function": "sfw"}, {"function": "ids"}]},
        {"chain": [{"function": "ids"}]},
    ]);
    let config = Config { memory_cap: 16 * Target::BYTES_PER_FLOW, ..live() };
    let mut device = Device::new(config, tables(two_tenants(), entries));
    let random = &mut Rng::with_seed(seed);
    for (port, frame) in traffic(seed) {
        device.now += random.u64(..SECOND << (seed % 7));
        let ruling = device.judge(has_ports.then_some(port), &frame);
        check(&device, ruling);
        assert!(device.target.flows() <= 16);
        let Some(packet) = device.to_host.last().map(|bound| bound.packet) else { continue };
        let expected = Expectation { protocol: 6, server_port: 23, server_listens: random.bool() };
        match random.u8(..40) {
            0 => device.target.drop_flow(&packet),
            1 => device.target.bypass_flow(&packet),
            2 => device.target.expect(&packet, expected),
            _ => {}
        }
    }
    device.target.expire(device.now + 10_000 * SECOND);
    assert_eq!(device.target.flows(), 0);
}

#[test]
fn no_syn_reaches_a_denied_port_except_to_meet_one_from_there() {
    for seed in 0..14 {
        let mut opened = std::collections::HashSet::new();
        run(seed, seed % 2 == 0, |device, ruling| {
            assert!(ruling.drop.is_none() || device.to_host.is_empty());
            let passed = ruling.packet.filter(|it| ruling.drop.is_none() && is_bare_syn(it));
            if let Some(Packet { tuple, .. }) = passed {
                assert!(tuple.ports[1] != 23 || opened.contains(&tuple.reverse()), "seed {seed}");
                opened.insert(tuple);
            }
        });
        assert!(!opened.is_empty());
    }
}

#[test]
fn rulings_and_evictions_follow_from_the_frames_alone() {
    let [first, second] = [(); 2].map(|()| {
        let mut seen = Vec::new();
        run(7, false, |device, it| {
            seen.push((Ruling { lane: 0, fragment: None, ..it }, device.to_host.clone()))
        });
        seen
    });
    assert!(first == second);
}
