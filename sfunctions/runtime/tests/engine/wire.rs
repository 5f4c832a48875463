//! TCP connections, frame by frame.

use std::io::Write;
use std::net::SocketAddr;
use std::ops::Range;

use pass_decode::build::{self, Builder};
use pass_decode::tcp_flags::{ACK, FIN, SYN};

use crate::harness::Frame;

pub const CLIENT: usize = 0;
pub const SERVER: usize = 1;

pub struct Connection {
    pub frames: Vec<Frame>,
    ends: [SocketAddr; 2],
    vlan: Option<u16>,
    /// The sequence number of each side's next byte.
    next: [u32; 2],
}

impl Connection {
    pub fn open(client_port: u16) -> Self {
        Self::between(&format!("10.0.0.1:{client_port}"), "192.0.2.1:80", None)
    }

    /// The first three frames are the handshake. Both sequence numbers soon wrap.
    pub fn between(client: &str, server: &str, vlan: Option<u16>) -> Self {
        let ends = [client.parse().unwrap(), server.parse().unwrap()];
        let mut connection =
            Self { frames: Vec::new(), ends, vlan, next: [u32::MAX - 40, u32::MAX - 700] };
        for (side, flags) in [(CLIENT, SYN), (SERVER, SYN | ACK), (CLIENT, ACK)] {
            connection.signal(side, flags);
        }
        connection
    }

    /// Another connection on the same ports, whose numbers lie `ahead` of this one's.
    pub fn reopened(&self, ahead: u32) -> Self {
        let next = self.next.map(|next| next.wrapping_add(ahead));
        let mut connection = Self { frames: Vec::new(), next, ..*self };
        connection.signal(CLIENT, SYN).signal(SERVER, SYN | ACK).signal(CLIENT, ACK);
        connection
    }

    /// A segment that starts `ahead` bytes after the next one in order.
    pub fn segment(&self, side: usize, ahead: i64, bytes: &[u8]) -> Builder {
        let segment = build::tcp(self.ends[side], self.ends[1 - side]).payload(bytes);
        let segment =
            segment.seq(self.next[side].wrapping_add(ahead as u32)).ack(self.next[1 - side]);
        self.vlan.into_iter().fold(segment, Builder::vlan)
    }

    pub fn push(&mut self, side: usize, ahead: i64, bytes: &[u8]) -> &mut Self {
        self.frames.push(self.segment(side, ahead, bytes).ethernet());
        self
    }

    pub fn advance(&mut self, side: usize, bytes: usize) -> &mut Self {
        self.next[side] = self.next[side].wrapping_add(bytes as u32);
        self
    }

    pub fn signal(&mut self, side: usize, flags: u8) -> &mut Self {
        let segment = self.segment(side, 0, b"").flags(flags);
        self.frames.push(if flags == SYN { segment.ack(0) } else { segment }.ethernet());
        self.advance(side, usize::from(flags & (SYN | FIN) != 0))
    }

    /// In order, in segments of full size.
    pub fn send(&mut self, side: usize, bytes: impl AsRef<[u8]>) -> &mut Self {
        for segment in bytes.as_ref().chunks(1460) {
            self.push(side, 0, segment).advance(side, segment.len());
        }
        self
    }

    /// In random cuts, some of them reordered, repeated, overlapped or fragmented.
    pub fn send_mangled(&mut self, side: usize, bytes: &[u8], random: &mut fastrand::Rng) {
        let (longest, mut cuts) = ([3, 20, 200][random.usize(..3)], Vec::<Range<usize>>::new());
        while let from = cuts.last().map_or(0, |cut| cut.end)
            && from < bytes.len()
        {
            cuts.push(from..bytes.len().min(from + random.usize(1..=longest)));
        }
        for _ in 0..random.usize(..=cuts.len() / 4) {
            let (from, at) = (random.usize(..bytes.len()), random.usize(..cuts.len()));
            cuts.insert(at, from..bytes.len().min(from + random.usize(1..=longest)));
        }
        for _ in 0..random.usize(..=cuts.len() / 3) {
            let at = random.usize(..cuts.len());
            let other = (at + random.usize(..5)).min(cuts.len() - 1);
            cuts.swap(at, other);
        }
        for cut in cuts {
            let segment = self.segment(side, cut.start as i64, &bytes[cut]);
            if random.usize(..8) == 0 {
                let id = u32::from(self.ends[CLIENT].port()) * 2003 + self.frames.len() as u32;
                let mut fragments = segment.fragments(id % 0x10000, 8 * random.usize(1..4));
                random.shuffle(&mut fragments);
                self.frames.extend(fragments);
            } else {
                self.frames.push(segment.ethernet());
            }
        }
        self.advance(side, bytes.len());
    }

    pub fn close(&mut self) -> Vec<Frame> {
        self.signal(CLIENT, FIN | ACK).signal(SERVER, FIN | ACK).signal(CLIENT, ACK).take()
    }

    /// The frames since the last time.
    pub fn take(&mut self) -> Vec<Frame> {
        std::mem::take(&mut self.frames)
    }
}

/// One connection, on which the client speaks first and the sides then take turns.
pub fn talk(messages: &[&[u8]]) -> Vec<Frame> {
    let mut connection = Connection::open(40000);
    messages.iter().enumerate().for_each(|(turn, message)| _ = connection.send(turn % 2, message));
    connection.close()
}

pub fn get(uri: &str, headers: &str) -> Vec<u8> {
    format!("GET {uri} HTTP/1.1\r\nHost: example.com\r\n{headers}\r\n").into()
}

pub fn response(headers: &str, body: &[u8]) -> Vec<u8> {
    [format!("HTTP/1.1 200 OK\r\n{headers}Content-Length: {}\r\n\r\n", body.len()).as_bytes(), body]
        .concat()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}
