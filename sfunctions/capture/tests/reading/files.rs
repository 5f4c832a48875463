//! Writes captures in every dialect, independently of the crate's own writer.

use std::io::Write;

#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    pub bytes: Vec<u8>,
    pub wire_len: u32,
    pub link: u32,
    pub time: u64,
}

pub const SECOND: u64 = 1_000_000_000;
pub const MICRO: u32 = 0xa1b2_c3d4;
pub const NANO: u32 = 0xa1b2_3c4d;
pub const MODIFIED: u32 = 0xa1b2_cd34;

/// Ethernet frames with times in whole microseconds, which every dialect can hold.
pub fn frames(seed: u64, count: usize, max_len: usize) -> Vec<Frame> {
    let mut random = fastrand::Rng::with_seed(seed);
    let frame = |_| {
        let mut bytes = vec![0; random.usize(..=max_len)];
        random.fill(&mut bytes);
        let wire_len = bytes.len() as u32 + random.u32(..3);
        Frame { bytes, wire_len, link: 1, time: random.u64(..4_000_000_000_000_000) * 1000 }
    };
    (0..count).map(frame).collect()
}

#[derive(Clone, Copy)]
pub enum Order {
    Little,
    Big,
}

impl Order {
    pub fn halves(self, halves: &[u16]) -> Vec<u8> {
        halves.iter().flat_map(|half| self.arrange(half.to_le_bytes())).collect()
    }

    pub fn words(self, words: &[u32]) -> Vec<u8> {
        words.iter().flat_map(|word| self.arrange(word.to_le_bytes())).collect()
    }

    pub fn arrange<const N: usize>(self, mut little: [u8; N]) -> [u8; N] {
        if let Self::Big = self {
            little.reverse();
        }
        little
    }

    pub fn pcap(self, magic: u32, link: u32, frames: &[Frame]) -> Vec<u8> {
        let mut file =
            [self.words(&[magic]), self.halves(&[2, 4]), self.words(&[0, 0, 65535, link])].concat();
        for Frame { bytes, wire_len, time, .. } in frames {
            let fraction = (time % SECOND / if magic == NANO { 1 } else { 1000 }) as u32;
            file.extend(self.words(&[
                (time / SECOND) as u32,
                fraction,
                bytes.len() as u32,
                *wire_len,
            ]));
            if magic == MODIFIED {
                file.extend([0; 8]);
            }
            file.extend(bytes);
        }
        file
    }

    pub fn pcapng(self, frames: &[Frame]) -> Vec<u8> {
        let packets = frames.iter().map(|frame| self.packet(0, frame.time / 1000, frame));
        [self.section(), self.interface(1, 0, &[])].into_iter().chain(packets).flatten().collect()
    }

    pub fn block(self, kind: u32, body: &[&[u8]]) -> Vec<u8> {
        let body = padded(&body.concat());
        let len = body.len() as u32 + 12;
        [self.words(&[kind, len]), body, self.words(&[len])].concat()
    }

    pub fn section(self) -> Vec<u8> {
        self.block(0x0a0d_0d0a, &[&self.words(&[0x1a2b_3c4d]), &self.halves(&[1, 0]), &[0xff; 8]])
    }

    pub fn interface(self, link: u16, snap_len: u32, options: &[(u16, &[u8])]) -> Vec<u8> {
        let mut body = [self.halves(&[link, 0]), self.words(&[snap_len])].concat();
        for &(code, value) in options {
            body.extend([self.halves(&[code, value.len() as u16]), padded(value)].concat());
        }
        self.block(1, &[&body])
    }

    pub fn packet(self, interface: u32, ticks: u64, frame: &Frame) -> Vec<u8> {
        let (high, low, len) = ((ticks >> 32) as u32, ticks as u32, frame.bytes.len() as u32);
        self.block(6, &[&self.words(&[interface, high, low, len, frame.wire_len]), &frame.bytes])
    }
}

fn padded(bytes: &[u8]) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    bytes.resize(bytes.len().next_multiple_of(4), 0);
    bytes
}

pub type Encoder<T> = fn(&[T]) -> Vec<u8>;

pub const COMPRESSORS: [Encoder<u8>; 3] = [gzip, xz, zstd];

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn xz(bytes: &[u8]) -> Vec<u8> {
    liblzma::encode_all(bytes, 0).unwrap()
}

pub fn zstd(bytes: &[u8]) -> Vec<u8> {
    zstd::encode_all(bytes, 1).unwrap()
}
