//! Two ends of a TCP connection, which mostly behave.

use std::net::SocketAddr;

use fastrand::Rng;
use pass_decode::build::{self, Builder};
use pass_decode::tcp_flags::{ACK, FIN, RST, SYN};

use super::{one_in, pick};

const PAYLOADS: [&str; 16] = [
    "GET /",
    "HEAD /",
    "POST / HTTP/1.1",
    "PUT ",
    "DELETE /",
    "CONNECT a:1",
    "OPTIONS *",
    "TRACE /",
    "PATCH ",
    "GET",
    "OPTIONS",
    "get / HTTP/1.1",
    "x",
    "",
    "",
    "",
];

/// Who sends, 0 being the client, and the flags.
type Move = (usize, u8);

#[derive(Clone)]
pub(super) struct Connection {
    /// The last is next.
    moves: Vec<Move>,
    isns: [u32; 2],
    next: [u32; 2],
    scales: [Option<u8>; 2],
}

fn moves(rng: &mut Rng) -> Vec<Move> {
    let opening: &[Move] = match rng.u8(..12) {
        0 => &[],
        1 => &[(0, SYN), (1, SYN), (0, SYN | ACK), (1, SYN | ACK)],
        2 => &[(0, SYN), (0, SYN), (1, SYN | ACK), (1, SYN | ACK), (0, ACK)],
        3 => &[(0, SYN), (1, RST | ACK), (0, SYN), (1, ACK), (1, SYN | ACK), (0, ACK)],
        4 => &[(1, SYN | ACK), (0, ACK)],
        _ => &[(0, SYN), (1, SYN | ACK), (0, ACK)],
    };
    let (a, count) = (rng.usize(..2), rng.usize(..14));
    let closing: &[Move] = match rng.u8(..6) {
        0 => &[],
        1 => &[(a, RST), (1 - a, ACK), (a, ACK), (a, RST)],
        2 => &[(a, FIN | ACK), (1 - a, ACK), (1 - a, ACK), (1 - a, RST | ACK)],
        _ => &[(a, FIN | ACK), (1 - a, FIN | ACK), (a, ACK), (1 - a, ACK)],
    };
    let middle: Vec<_> = (0..count).map(|_| (rng.usize(..2), ACK)).collect();
    [opening, &middle, closing].concat().into_iter().rev().collect()
}

/// Round the edges of the windows that the ends offer.
fn error(rng: &mut Rng) -> u32 {
    let edge: u32 = pick(rng, &[0, 0, 1000, 65535, 65536, 1000 << 7, 65535 << 2, 1 << 31]);
    let near = edge.wrapping_add(rng.u32(..5)).wrapping_sub(2);
    if rng.bool() { near } else { near.wrapping_neg() }
}

impl Connection {
    pub fn new(rng: &mut Rng) -> Self {
        let mut isn = || if one_in(rng, 4) { u32::MAX - rng.u32(..40) } else { rng.u32(..) };
        let isns = [isn(), isn()];
        let scales = [0; 2].map(|_| pick(rng, &[None, Some(0), Some(2), Some(7), Some(200)]));
        Self { moves: moves(rng), isns, next: isns.map(|it| it.wrapping_add(1)), scales }
    }

    fn options(&self, rng: &mut Rng, side: usize, flags: u8) -> Vec<u8> {
        let timestamps = [1, 1, 8, 10, 0, 0, 0, 1, 0, 0, 0, 2];
        match self.scales[side].filter(|_| flags & SYN != 0) {
            Some(scale) if rng.bool() => vec![3, 3, scale],
            Some(scale) => [&[2, 4, 5, 180][..], &timestamps, &[1, 3, 3, scale, 3, 3, 9]].concat(),
            None if rng.bool() => timestamps.to_vec(),
            None => Vec::new(),
        }
    }

    /// `ends` are the client and the server.
    pub fn next(&mut self, rng: &mut Rng, ends: [SocketAddr; 2]) -> Option<(usize, Builder)> {
        let is_stray = one_in(rng, 8) && !self.moves.is_empty();
        let (side, flags) = if is_stray {
            let any = rng.u8(..);
            (rng.usize(..2), pick(rng, &[ACK, ACK, ACK, RST, RST | ACK, SYN, SYN | ACK, any]))
        } else {
            self.moves.pop()?
        };
        let payload = match flags {
            ACK if one_in(rng, 12) => "long ".repeat(rng.usize(..260)),
            ACK => pick(rng, &PAYLOADS).into(),
            _ if one_in(rng, 8) => "some data".into(),
            _ => String::new(),
        };
        let mut seq = if flags & SYN != 0 { self.isns[side] } else { self.next[side] };
        let mut ack = self.next[1 - side];
        if !is_stray {
            let length = payload.len() as u32 + (flags & (SYN | FIN)).count_ones();
            self.next[side] = seq.wrapping_add(length);
        } else if rng.bool() {
            seq = seq.wrapping_add(error(rng));
        } else {
            ack = ack.wrapping_add(error(rng));
        }
        let segment = build::tcp(ends[side], ends[1 - side])
            .flags(flags)
            .seq(seq)
            .ack(ack)
            .window(pick(rng, &[0, 1000, 65535, 65535]))
            .tcp_options(&self.options(rng, side, flags))
            .payload(payload);
        Some((side, if one_in(rng, 40) { segment.bad_checksum() } else { segment }))
    }
}
