//! QUIC's Initial packets, which anyone can seal.

use aes_gcm::aes::Aes128;
use aes_gcm::aes::cipher::BlockCipherEncrypt;
use aes_gcm::{AeadInOut, Aes128Gcm, KeyInit};
use hkdf::Hkdf;
use pass_decode::Direction;
use sha2::Sha256;

use crate::build::vector;

const SALT: &[u8] =
    b"\x38\x76\x2c\xf7\xf5\x59\x34\xb3\x4d\x17\x9a\xe6\xa4\xc8\x0c\xad\xcc\xbb\x7f\x0a";

fn expand<const N: usize>(secret: &Hkdf<Sha256>, label: &str) -> [u8; N] {
    let label = vector(1, format!("tls13 {label}").as_bytes());
    let mut out = [0; N];
    secret.expand(&[&[0, N as u8], &label[..], &[0]].concat(), &mut out).unwrap();
    out
}

fn varint(number: usize) -> [u8; 4] {
    (number as u32 | 0x8000_0000).to_be_bytes()
}

/// An Initial packet of version 1, in the connection that the client opened with the id `first`.
pub fn initial(direction: Direction, first: &[u8], number: u8, frames: &[u8]) -> Vec<u8> {
    let side = if direction == Direction::ToServer { "client in" } else { "server in" };
    let secret = Hkdf::from_prk(&expand::<32>(&Hkdf::new(Some(SALT), first), side)).unwrap();
    let mut body = [frames, &[0; 4]].concat();
    let ids =
        [vector(1, if direction == Direction::ToServer { first } else { b"" }), vec![0]].concat();
    let mut header =
        [&[0xc0, 0, 0, 0, 1], &ids[..], &[0], &varint(body.len() + 17), &[number]].concat();
    let mut nonce = expand::<12>(&secret, "quic iv");
    nonce[11] ^= number;
    let cipher = Aes128Gcm::new(&expand::<16>(&secret, "quic key").into());
    let tag = cipher.encrypt_inout_detached(&nonce.into(), &header, (&mut body[..]).into());
    body.extend(tag.unwrap());
    let mut mask = (*body[3..].first_chunk::<16>().unwrap()).into();
    Aes128::new(&expand::<16>(&secret, "quic hp").into()).encrypt_block(&mut mask);
    header[0] ^= mask[0] & 0xf;
    *header.last_mut().unwrap() ^= mask[1];
    [header, body].concat()
}

pub fn crypto(offset: usize, bytes: &[u8]) -> Vec<u8> {
    [&[6], &varint(offset)[..], &varint(bytes.len()), bytes].concat()
}
