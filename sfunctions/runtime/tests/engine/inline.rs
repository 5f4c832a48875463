//! TCP through an inline entry: honest peers never stall, and dishonest ones get nothing past.

use fastrand::Rng;
use pass_decode::build;
use pass_decode::tcp_flags::{ACK, FIN, RST, SYN};
use pass_protocol::DropReason::{Conflict, Flow, Rule, Untracked};

use crate::harness::Frame;
use crate::rig::{Policy, Rig};
use crate::wire::{CLIENT, Connection, SERVER, get};

const MARKER: &str = r#"drop tcp any any -> any any (content:"marker"; sid:1;)"#;

/// The receiving half of a host. The first copy of a byte stays, and a FIN is one more byte.
#[derive(Default)]
struct Inbox(Vec<Option<u8>>);

const END: u8 = 0;

impl Inbox {
    fn take(&mut self, offset: usize, bytes: &[u8], flags: u8) {
        let bytes = bytes.iter().copied().chain((flags & FIN != 0).then_some(END));
        for (at, byte) in (offset..).zip(bytes).filter(|_| flags & (SYN | RST) == 0) {
            self.0.resize(self.0.len().max(at + 1), None);
            self.0[at].get_or_insert(byte);
        }
    }

    fn read(&self) -> Vec<u8> {
        let bytes: Vec<u8> = self.0.iter().map_while(|&byte| byte).collect();
        bytes.split_inclusive(|&byte| byte == END).next().unwrap_or_default().into()
    }
}

/// Two hosts, each of which acknowledges what it has really got.
struct Hosts {
    bases: [u32; 2],
    /// By sender.
    inboxes: [Inbox; 2],
}

impl Hosts {
    fn new(random: &mut Rng) -> Self {
        Self { bases: [random.u32(..), random.u32(..)], inboxes: Default::default() }
    }

    fn frame(&self, side: usize, offset: i64, bytes: &[u8], flags: u8) -> Frame {
        let ends = ["10.0.0.1:1000", "192.0.2.1:80"].map(|end| end.parse().unwrap());
        let ack = self.bases[1 - side].wrapping_add(self.inboxes[1 - side].read().len() as u32);
        let segment = build::tcp(ends[side], ends[1 - side]).flags(flags).payload(bytes);
        segment.seq(self.bases[side].wrapping_add(offset as u32)).ack(ack).ethernet()
    }

    /// The last ACK of the handshake is lost.
    fn greetings(&self) -> [Frame; 2] {
        [self.frame(CLIENT, -1, b"", SYN), self.frame(SERVER, -1, b"", SYN | ACK)]
    }
}

#[test]
fn honest_peers_lose_no_packet_whatever_else_is_lost_or_passes_unseen() {
    let policy = Policy::new(MARKER);
    for seed in 0..150 {
        let (mut random, mut rig) = (Rng::with_seed(seed), Rig::with(|config| config.window = 128));
        // Each connection takes the ports of the one before.
        for _ in 0..3 {
            let mut hosts = Hosts::new(&mut random);
            let mut offer = |frame: Frame, random: &mut Rng| {
                if seed % 3 == 0 && random.usize(..6) == 0 {
                    rig.resumed = true;
                } else {
                    assert_eq!(rig.drops(&policy, &[frame]), [None], "seed {seed}");
                }
            };
            hosts.greetings().into_iter().for_each(|frame| offer(frame, &mut random));
            let texts = [0, 1].map(|_| {
                (0..random.usize(1..2000)).map(|_| random.digit(10) as u8).collect::<Vec<_>>()
            });
            let mut side = CLIENT;
            while [0, 1].iter().any(|&side| hosts.inboxes[side].read().len() <= texts[side].len()) {
                let (text, got) = (&texts[side], hosts.inboxes[side].read().len());
                let from = (got + random.usize(..400)).saturating_sub(200).min(text.len());
                let to = text.len().min(from + random.usize(..300));
                let flags = if to == text.len() { ACK | FIN } else { ACK };
                match random.usize(..10) {
                    // Keep-alives and window probes, as Linux and as others send them.
                    0 => offer(hosts.frame(side, got as i64 - 1, b"", ACK), &mut random),
                    1 if got == 0 => offer(hosts.frame(side, -1, b"?", ACK), &mut random),
                    _ => {
                        offer(hosts.frame(side, from as i64, &text[from..to], flags), &mut random);
                        if random.usize(..4) > 0 {
                            hosts.inboxes[side].take(from, &text[from..to], flags);
                        }
                    }
                }
                side = random.usize(..2);
            }
            for side in [CLIENT, SERVER] {
                offer(hosts.frame(side, texts[side].len() as i64 + 1, b"", ACK), &mut random);
            }
            if rig.resumed {
                break;
            }
        }
    }
}

#[test]
fn no_trick_of_one_peer_lets_the_other_read_a_marker() {
    let (policy, mut caught) = (Policy::new(MARKER), 0);
    let texts: [&[u8]; 3] = [b"..marker..", b"..mar-----", b"-----ker.."];
    for seed in 0..1500 {
        let (mut random, mut rig) = (Rng::with_seed(seed), Rig::new());
        let mut hosts = Hosts::new(&mut random);
        rig.pass(&policy, &hosts.greetings());
        let (cheat, honest) = if random.bool() { (CLIENT, SERVER) } else { (SERVER, CLIENT) };
        rig.pass(&policy, &[hosts.frame(CLIENT, 0, b"", ACK)]);
        let mut story = Vec::new();
        for _ in 0..30 {
            let from = [0, 0, 5, 10, random.usize(..10)][random.usize(..5)];
            let bytes = &texts[random.usize(..3)][from..[5, 10][random.usize(..2)].max(from)];
            let (side, from, bytes, flags) = match random.usize(..16) {
                0 => (cheat, from as i64 - 1, &b""[..], SYN),
                1 => (cheat, from as i64 - 1, &b""[..], SYN | ACK),
                2 => (cheat, from as i64, &b""[..], RST),
                3..5 => (cheat, from as i64, bytes, ACK | FIN),
                5 => (honest, 0, &b"hm"[..], ACK | FIN),
                6 => (honest, 0, &b"hm"[..], ACK),
                7 => {
                    rig.wait(&policy, [61, 61, 601][random.usize(..3)]);
                    story.push(format!("at {}", rig.now));
                    continue;
                }
                _ => (cheat, from as i64, bytes, ACK),
            };
            let passes = rig.drops(&policy, &[hosts.frame(side, from, bytes, flags)]) == [None];
            // The cheat can make a packet expire behind the device.
            let arrives = passes && from >= 0 && (side == honest || random.bool());
            story.push(format!(
                "{side} {from} {:?} {flags:#x} {passes} {arrives}",
                bytes.escape_ascii().to_string()
            ));
            if arrives {
                hosts.inboxes[side].take(from as usize, bytes, flags);
            }
        }
        let read = hosts.inboxes[cheat].read();
        assert!(!read.windows(6).any(|bytes| bytes == b"marker"), "seed {seed}: {story:#?}");
        caught += rig.sids().len().min(1);
    }
    assert!(caught > 300, "only {caught} markers were sent");
}

#[test]
fn bytes_are_compared_until_their_fin_is_acknowledged() {
    let (policy, mut rig, mut connection) = (Policy::new(MARKER), Rig::new(), Connection::open(1));
    let frames = connection
        .signal(SERVER, FIN | ACK)
        .send(CLIENT, "benign")
        .signal(CLIENT, FIN | ACK)
        .take();
    let resent = connection.push(CLIENT, -7, b"others").push(CLIENT, -7, b"benign").take();
    assert_eq!(rig.pass(&policy, &frames).drops(&policy, &resent), [Some(Conflict), None]);
}

#[test]
fn the_bytes_that_announce_encryption_cannot_be_sent_again_as_others() {
    let (policy, mut rig, mut connection) = (Policy::new(MARKER), Rig::new(), Connection::open(1));
    let opening = b"SSH-2.0-x\r\n\0\0\0\x0c\x0a\x15\0\0\0\0\0\0\0\0\0\0ciphertext";
    connection.send(SERVER, opening);
    rig.pass(&policy, &connection.push(CLIENT, 0, opening).push(CLIENT, 0, opening).take());
    assert!(rig.count("stream.encrypted_bytes") > 0);
    assert_eq!(
        rig.drops(&policy, &connection.push(CLIENT, 0, &get("/", "")).take()),
        [Some(Conflict)]
    );
}

#[test]
fn bytes_that_are_not_acknowledged_are_never_too_old_to_compare() {
    let policy = Policy::new(MARKER);
    let small = || Rig::with(|config| (config.window, config.held_limit) = (128, 4000));
    let (mut rig, mut connection) = (small(), Connection::open(1));
    connection
        .send(CLIENT, [b'.'; 50_000])
        .take()
        .chunks(1)
        .for_each(|frame| _ = rig.pass(&policy, frame));
    assert_eq!(
        rig.drops(&policy, &connection.push(CLIENT, -50_000, b"others").take()),
        [Some(Untracked)]
    );

    // A receiver that does acknowledge holds its sender back, and so can have any byte again.
    let (mut rig, mut connection) = (small(), Connection::open(1));
    rig.pass(
        &policy,
        &connection.send(CLIENT, ".").signal(SERVER, ACK).send(CLIENT, [b'.'; 4380]).take(),
    );
    let next = connection.push(CLIENT, 0, b"more").take();
    assert_eq!(rig.drops(&policy, &next), [Some(Untracked)]);
    rig.pass(&policy, &connection.push(CLIENT, -4380, b"...").signal(SERVER, ACK).take())
        .pass(&policy, &next);
}

#[test]
fn a_dropped_connection_is_not_picked_up_after_its_flow_has_timed_out() {
    let (policy, mut rig, mut connection) = (Policy::new(MARKER), Rig::new(), Connection::open(1));
    rig.judge(&policy, &connection.send(CLIENT, "mar").send(CLIENT, "ker").take());
    rig.wait(&policy, 601).resumed = true;
    assert_eq!(rig.drops(&policy, &connection.push(CLIENT, -3, b"ker").take()), [Some(Flow)]);
    rig.pass(&policy, &connection.reopened(90_000).send(CLIENT, "fine").close());
}

#[test]
fn the_ports_of_a_dropped_flow_serve_a_new_connection() {
    let (policy, mut rig, mut old) = (Policy::new(MARKER), Rig::new(), Connection::open(1));
    rig.judge(&policy, &old.send(CLIENT, "marker").take());
    let mut new = old.reopened(90_000);
    // A server that still has the old connection answers the SYN with an ACK, and is reset.
    rig.pass(&policy, &new.frames[..1])
        .pass(&policy, &old.signal(SERVER, ACK).signal(CLIENT, RST).take());
    assert_eq!(rig.drops(&policy, &old.push(CLIENT, -3, b"ker").take()), [Some(Flow)]);
    rig.pass(&policy, &new.send(CLIENT, "fine").send(SERVER, "fine").close());
}

#[test]
fn a_flow_that_is_dropped_for_its_addresses_lets_no_new_syn_through() {
    let (policy, mut rig) = (Policy::new("drop ip any any -> 192.0.2.1 any (sid:1;)"), Rig::new());
    let connection = Connection::open(1);
    let syns = [connection.frames[0].clone(), connection.reopened(500).frames[0].clone()];
    assert_eq!(rig.drops(&policy, &syns), [Some(Rule), Some(Flow)]);
}

#[test]
fn only_a_resumed_flow_is_picked_up_and_skips_acknowledged_holes() {
    let policy = Policy::new(MARKER);
    let mut connection = Connection::open(1);
    let handshake = connection.take();
    let frames = connection
        .send(CLIENT, "a")
        .advance(CLIENT, 99)
        .signal(SERVER, ACK)
        .send(CLIENT, "marker")
        .take();
    assert_eq!(Rig::new().drops(&policy, &frames)[0], Some(Untracked));
    for seen in 0..=3 {
        let mut rig = Rig::new();
        rig.pass(&policy, &handshake[..seen]).resumed = true;
        assert_eq!(
            (rig.drops(&policy, &frames), rig.count("stream.unseen_bytes")),
            (vec![None, None, Some(Rule)], 99)
        );
    }
    let mut rig = Rig::new();
    rig.pass(&policy, &handshake).pass(&policy, &frames);
    assert_eq!(
        rig.drops(&policy, &connection.push(CLIENT, -105, &[b'.'; 99]).take()),
        [Some(Rule)]
    );
}

#[test]
fn a_resumed_flow_finds_its_place_after_gigabytes_but_not_on_one_peers_word() {
    let policy = Policy::new(MARKER);
    for unseen in [3 << 29, 3 << 30] {
        let (mut rig, mut connection) = (Rig::new(), Connection::open(1));
        rig.pass(&policy, &connection.send(CLIENT, "a").take()).resumed = true;
        rig.pass(
            &policy,
            &connection.advance(CLIENT, unseen).send(CLIENT, "b").signal(SERVER, ACK).take(),
        );
        assert_eq!(
            rig.drops(&policy, &connection.send(CLIENT, "mar").send(CLIENT, "ker").take()),
            [None, Some(Rule)]
        );

        let (mut rig, mut connection) = (Rig::new(), Connection::open(1));
        rig.resumed = true;
        rig.pass(
            &policy,
            &connection
                .send(CLIENT, "mar")
                .push(CLIENT, unseen as i64, b"b")
                .signal(SERVER, ACK)
                .take(),
        );
        assert_eq!(rig.drops(&policy, &connection.send(CLIENT, "ker").take()), [Some(Rule)]);
    }
}

#[test]
fn offloaded_frames_are_large_and_have_no_checksum_yet() {
    let (policy, mut connection) = (Policy::new(MARKER), Connection::open(1));
    for (start, end) in [("", ""), ("", "mar"), ("ker", "")] {
        let bytes = format!("{start}{}{end}", ".".repeat(65_000));
        connection
            .frames
            .push(connection.segment(CLIENT, 0, bytes.as_bytes()).bad_checksum().ethernet());
        connection.advance(CLIENT, bytes.len());
    }
    assert_eq!(Rig::new().drops(&policy, &connection.frames)[3..], [Some(Untracked); 3]);
    let mut rig = Rig::new();
    rig.checksums_trusted = true;
    assert_eq!(rig.drops(&policy, &connection.frames)[3..], [None, None, Some(Rule)]);
}
