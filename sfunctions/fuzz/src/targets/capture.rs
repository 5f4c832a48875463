//! A capture file. Each record must lie within the bytes that were read.

use std::io::Cursor;
use std::path::Path;
use std::sync::Mutex;

use pass_capture::{MIN_BUFFER, Reader, Writer};

use crate::build::{gzip, zstd};
use crate::device::ETHERNET;

/// A compressed input can stand for gigabytes.
const MOST_BATCHES: usize = 4;

pub fn run(input: &[u8]) {
    static BUFFER: Mutex<[u8; MIN_BUFFER]> = Mutex::new([0; MIN_BUFFER]);
    let stream = Cursor::new(input.to_vec());
    let Ok(mut reader) = Reader::of_stream(Path::new("input"), stream) else { return };
    let (mut buffer, mut records) = (BUFFER.lock().unwrap(), Vec::new());
    for _ in 0..MOST_BATCHES {
        match reader.fill(&mut *buffer, &mut records) {
            Ok(used) => records.iter().for_each(|record| {
                assert!((record.at + record.len) as usize <= used && record.len <= record.wire_len);
            }),
            Err(error) => return assert!(error.to_string().contains("input"), "{error}"),
        }
    }
}

pub fn seeds() -> Vec<Vec<u8>> {
    let mut writer = Writer::new(Vec::new(), ETHERNET).unwrap();
    (1..4).for_each(|time| writer.write(time, &[7; 20], 60).unwrap());
    let pcap = writer.finish().unwrap();
    vec![gzip(&pcap), zstd(&pcap), pcap, pcapng(u32::to_le_bytes), pcapng(u32::to_be_bytes)]
}

fn pcapng(word: fn(u32) -> [u8; 4]) -> Vec<u8> {
    let is_little = word(1)[0] == 1;
    let pair = |a: u32, b: u32| if is_little { a | b << 16 } else { a << 16 | b };
    let (resolution, offset) = ([pair(9, 1), 0x0909_0909], [pair(14, 8), 0, 1]);
    let blocks: [(u32, &[u32]); 5] = [
        (0x0a0d_0d0a, &[0x1a2b_3c4d, pair(1, 0), !0, !0]),
        (1, &[&[pair(ETHERNET, 0), 100], &resolution[..], &offset, &[0]].concat()),
        (6, &[0, 1, 2, 8, 60, 7, 7]),
        (3, &[8, 7, 7]),
        (2, &[0, 1, 2, 4, 4, 7]),
    ];
    let framed = |(kind, body): (u32, &[u32])| {
        let len = 12 + 4 * body.len() as u32;
        [&[kind, len], body, &[len]].concat()
    };
    blocks.into_iter().flat_map(framed).flat_map(word).collect()
}
