//! HTTP/2 as it is sent. The pipeline's tests use this file too.

pub const PREFACE: &[u8] = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";
pub const END_STREAM: u8 = 1;
pub const END_HEADERS: u8 = 4;

pub fn frame(kind: u8, flags: u8, stream: u32, payload: &[u8]) -> Vec<u8> {
    let len = (payload.len() as u32).to_be_bytes();
    [&len[1..], &[kind, flags], &stream.to_be_bytes(), payload].concat()
}

/// Plain literals, each of which enters the table.
pub fn block(headers: &[(&str, &str)]) -> Vec<u8> {
    let literal = |text: &str| [&integer(0, 7, text.len()), text.as_bytes()].concat();
    headers
        .iter()
        .flat_map(|(name, value)| [vec![0x40], literal(name), literal(value)].concat())
        .collect()
}

pub fn integer(high_bits: u8, prefix_bits: u32, number: usize) -> Vec<u8> {
    let full = (1 << prefix_bits) - 1;
    let Some(mut rest) = number.checked_sub(full) else { return vec![high_bits | number as u8] };
    let mut bytes = vec![high_bits | full as u8];
    while rest >= 0x80 {
        bytes.push(rest as u8 | 0x80);
        rest >>= 7;
    }
    [bytes, vec![rest as u8]].concat()
}

pub fn headers(stream: u32, flags: u8, headers: &[(&str, &str)]) -> Vec<u8> {
    frame(1, flags | END_HEADERS, stream, &block(headers))
}

pub fn data(stream: u32, flags: u8, bytes: impl AsRef<[u8]>) -> Vec<u8> {
    frame(0, flags, stream, bytes.as_ref())
}

pub fn settings(payload: &[u8]) -> Vec<u8> {
    frame(4, 0, 0, payload)
}
