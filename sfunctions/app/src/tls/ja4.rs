//! JA4, the fingerprint of a client hello that does not change when its extensions are shuffled.

use std::io::Write;

use sha2::{Digest, Sha256};

use super::hello::{ALPN, Hello, SERVER_NAME, SIGNATURE_ALGORITHMS, SUPPORTED_VERSIONS, words};
use crate::bytes::hex_pair;
use crate::scratch::Scratch;

/// `transport` is `t` for TCP and `q` for QUIC.
pub(super) fn write(hello: &Hello, transport: u8, out: &mut Vec<u8>) {
    let offered = hello.extension(SUPPORTED_VERSIONS).and_then(|mut body| body.vector(1));
    let version = match words(offered.unwrap_or_default()).max().unwrap_or(hello.legacy_version) {
        0x0304 => "13",
        0x0303 => "12",
        0x0302 => "11",
        0x0301 => "10",
        0x0300 => "s3",
        0x0002 => "s2",
        _ => "00",
    };
    let mut ciphers: Vec<u16> = words(hello.ciphers).collect();
    let mut kinds: Vec<u16> = hello.extension_kinds().collect();
    let name = if kinds.contains(&SERVER_NAME) { 'd' } else { 'i' };
    out.push(transport);
    _ = write!(out, "{version}{name}{:02}{:02}", ciphers.len().min(99), kinds.len().min(99));
    out.extend(ends_of(hello.protocols().next().unwrap_or_default()));

    ciphers.sort_unstable();
    write_digest(&[&ciphers], out);
    kinds.retain(|kind| ![SERVER_NAME, ALPN].contains(kind));
    kinds.sort_unstable();
    let algorithms = hello.extension(SIGNATURE_ALGORITHMS).and_then(|mut body| body.vector(2));
    write_digest(&[&kinds, &words(algorithms.unwrap_or_default()).collect::<Vec<_>>()], out);
}

/// The first and the last character of a protocol's name, or of its hex if they are no letters or digits.
fn ends_of(name: &[u8]) -> [u8; 2] {
    match name.first().zip(name.last()) {
        None => *b"00",
        Some((&first, &last)) if [first, last].iter().all(u8::is_ascii_alphanumeric) => {
            [first, last]
        }
        Some((&first, &last)) => [hex_pair(first)[0], hex_pair(last)[1]],
    }
}

fn write_digest(lists: &[&[u16]], out: &mut Vec<u8>) {
    let text = &mut Scratch::new();
    for list in lists.iter().take_while(|list| !list.is_empty()) {
        for (index, number) in list.iter().enumerate() {
            _ = write!(text, "{}{number:04x}", if index == 0 { '_' } else { ',' });
        }
    }
    let digest: [u8; 32] = text.get(1..).map_or([0; 32], |text| Sha256::digest(text).into());
    out.push(b'_');
    out.extend(digest[..6].iter().flat_map(|&byte| hex_pair(byte)));
}
