//! Two honest TCP ends are never cut off, whatever the network loses or repeats on either side of
//! the device, and whatever a blind attacker sends.

use std::collections::VecDeque;
use std::net::SocketAddr;

use fastrand::Rng;
use pass_decode::build::{self, Builder};
use pass_decode::tcp_flags::{ACK, FIN, RST, SYN};
use pass_protocol::Port::{Inside, Outside};
use serde_json::json;

use crate::device::{Device, at, live, tables};

const LENGTH: u32 = 2_000_000;
/// The FIN has this number.
const LAST: u32 = LENGTH + 1;

/// Numbers count from each end's SYN.
#[derive(Clone, Copy, Debug)]
struct Segment {
    flags: u8,
    seq: u32,
    len: u32,
    ack: u32,
    window: u32,
}

struct End {
    address: SocketAddr,
    isn: u32,
    scale: u8,
    acked: u32,
    sent: u32,
    /// How far its peer lets it send.
    limit: u32,
    received: u32,
    /// How far it lets its peer send.
    offered: u32,
    early: Vec<(u32, u32)>,
}

impl End {
    fn new(address: &str, random: &mut Rng) -> Self {
        let (address, isn, scale) = (at(address), random.u32(..), random.u8(..8));
        Self {
            address,
            isn,
            scale,
            acked: 1,
            sent: 1,
            limit: 65_536,
            received: 1,
            offered: 65_536,
            early: vec![],
        }
    }

    /// New data, a retransmission, a keep-alive or window probe, or a bare ACK.
    fn send(&mut self, random: &mut Rng) -> Segment {
        let size = [1, 1448, 65_000][random.usize(..3)];
        let (seq, end) = match random.u8(..8) {
            0..4 => (self.sent, self.limit.max(self.sent)),
            4 | 5 => (self.acked, self.sent),
            6 => (self.acked - 1, self.acked - 1),
            _ => (self.sent, self.sent),
        };
        let end = end.min(seq + size).min(LAST + 1);
        self.sent = self.sent.max(end);
        if random.u8(..4) == 0 {
            self.offered = self.offered.max(self.received + (random.u32(..65_536) << self.scale));
        }
        let has_fin = seq < end && end > LAST;
        let (flags, len) = if has_fin { (ACK | FIN, end - seq - 1) } else { (ACK, end - seq) };
        let window = (self.offered.saturating_sub(self.received) >> self.scale).min(65_535);
        Segment { flags, seq, len, ack: self.received, window }
    }

    fn receive(&mut self, segment: Segment, peer_scale: u8) {
        self.acked = self.acked.max(segment.ack);
        self.limit = self.limit.max(segment.ack + (segment.window << peer_scale));
        self.early.push((segment.seq, segment.seq + segment.len + u32::from(segment.flags & FIN)));
        self.early.sort_unstable();
        self.early.retain(|&(seq, end)| {
            self.received =
                if seq <= self.received { self.received.max(end) } else { self.received };
            end > self.received
        });
    }

    fn packet(&self, peer: &Self, it: Segment) -> Builder {
        let packet =
            build::tcp(self.address, peer.address).flags(it.flags).window(it.window as u16);
        let packet = packet.seq(self.isn.wrapping_add(it.seq)).ack(peer.isn.wrapping_add(it.ack));
        packet.payload(vec![0; it.len as usize])
    }
}

fn transfer(seed: u64) {
    let random = &mut Rng::with_seed(seed);
    let mut device =
        Device::new(live(), tables(json!([]), json!([{"chain": [{"function": "sfw"}]}])));
    let mut ends = [End::new("10.1.0.1:40000", random), End::new("8.8.8.8:80", random)];
    let ports = [Inside, Outside];
    for (side, flags) in [SYN, SYN | ACK].into_iter().enumerate() {
        let syn = Segment { flags, seq: 0, len: 0, ack: 1, window: 65_535 };
        let syn = ends[side].packet(&ends[1 - side], syn).tcp_options(&[3, 3, ends[side].scale]);
        assert_eq!(device.send(ports[side], syn), None);
    }
    let mut under_way = [VecDeque::new(), VecDeque::new()];
    while ends.iter().any(|end| end.acked <= LAST) {
        let side = random.usize(..2);
        let segment = ends[side].send(random);
        if random.u8(..10) > 0 {
            let drop = device.send(ports[side], ends[side].packet(&ends[1 - side], segment));
            assert_eq!(drop, None, "seed {seed}: {segment:?}");
            // Lost beyond the device, delivered, or delivered twice, and perhaps out of order.
            for _ in 0..[0, 1, 1, 1, 1, 2][random.usize(..6)] {
                under_way[side].insert(random.usize(..=under_way[side].len()), segment);
            }
        }
        while under_way[side].len() > random.usize(..20) {
            let scale = ends[side].scale;
            ends[1 - side].receive(under_way[side].pop_front().unwrap(), scale);
        }
        // Once all has arrived, a SYN may start the next connection.
        if random.u8(..10) == 0 && ends.iter().any(|end| end.received <= LAST) {
            let flags = [RST, RST | ACK, SYN, SYN | ACK, ACK, FIN | ACK][random.usize(..6)];
            let blind =
                Segment { flags, seq: random.u32(..), len: 0, ack: random.u32(..), window: 0 };
            device.send(ports[side], ends[side].packet(&ends[1 - side], blind));
        }
    }
}

#[test]
fn a_lossy_transfer_both_ways_is_never_cut() {
    (0..30).for_each(transfer);
}
