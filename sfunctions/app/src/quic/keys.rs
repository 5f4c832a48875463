//! The protection of Initial packets (RFC 9001, section 5), whose keys anyone can derive.

use aes_gcm::aes::Aes128;
use aes_gcm::aes::cipher::BlockCipherEncrypt;
use aes_gcm::{AeadInOut, Aes128Gcm, KeyInit};
use hkdf::Hkdf;
use pass_decode::Direction;
use sha2::Sha256;

use super::packet::{Initial, Version};
use crate::big_endian;

pub(super) struct Keys {
    key: [u8; 16],
    iv: [u8; 12],
    header_key: [u8; 16],
}

/// TLS 1.3's `HKDF-Expand-Label`, with the label in two parts.
fn expand<const N: usize>(secret: &Hkdf<Sha256>, [prefix, name]: [&str; 2]) -> [u8; N] {
    let lengths = [0, N as u8, ("tls13 ".len() + prefix.len() + name.len()) as u8];
    let info = [&lengths[..], b"tls13 ", prefix.as_bytes(), name.as_bytes(), &[0]];
    let mut out = [0; N];
    secret.expand_multi_info(&info, &mut out).expect("no key is longer than a digest");
    out
}

impl Keys {
    /// `connection` is the destination id that the client chose.
    pub fn new(version: &Version, connection: &[u8], direction: Direction) -> Self {
        let initial = Hkdf::<Sha256>::new(Some(&version.salt), connection);
        let secret: [u8; 32] = expand(&initial, [["client", "server"][direction as usize], " in"]);
        let secret = Hkdf::<Sha256>::from_prk(&secret).expect("it is as long as a digest");
        Self {
            key: expand(&secret, [version.label, " key"]),
            iv: expand(&secret, [version.label, " iv"]),
            header_key: expand(&secret, [version.label, " hp"]),
        }
    }

    /// The packet's number and its frames, which are decrypted in `room`. Numbers are sent short,
    /// and completed to lie near the `expected` one.
    pub fn open<'a>(
        &self,
        packet: &Initial,
        expected: u64,
        room: &'a mut Vec<u8>,
    ) -> Option<(u64, &'a [u8])> {
        let mut mask = (*packet.bytes.get(packet.number_at + 4..)?.first_chunk::<16>()?).into();
        Aes128::new(&self.header_key.into()).encrypt_block(&mut mask);
        room.clear();
        room.extend_from_slice(packet.bytes);
        room[0] ^= mask[0] & 0x0f;
        let width = usize::from(room[0] & 3) + 1;
        let (header, rest) = room.split_at_mut(packet.number_at + width);
        let short = &mut header[packet.number_at..];
        short.iter_mut().zip(&mask[1..]).for_each(|(byte, mask)| *byte ^= mask);
        let number = complete(big_endian(&*short), 8 * width as u32, expected);

        let mut nonce = self.iv;
        nonce[4..].iter_mut().zip(number.to_be_bytes()).for_each(|(byte, digit)| *byte ^= digit);
        let (frames, tag) = rest.split_last_chunk_mut::<16>()?;
        Aes128Gcm::new(&self.key.into())
            .decrypt_inout_detached(&nonce.into(), header, (&mut *frames).into(), &(*tag).into())
            .ok()?;
        Some((number, frames))
    }
}

/// RFC 9000, appendix A.3.
fn complete(short: u64, bits: u32, expected: u64) -> u64 {
    let window = 1 << bits;
    let candidate = expected & !(window - 1) | short;
    if candidate + window / 2 <= expected {
        candidate + window
    } else if candidate > expected + window / 2 && candidate >= window {
        candidate - window
    } else {
        candidate
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_version_gives_the_key_of_its_specifications_example() {
        for (version, key) in [
            (1, 0x1f369613_dd76d546_7730efcb_e3b1a22d_u128),
            (0x6b33_43cf, 0x8b1a0bc1_21284290_a29e0971_b5cd045d),
            (0xff00_001d, 0x175257a3_1eb09dea_9366d8bb_79ad80ba),
            (0xff00_001b, 0xaf7fd7ef_ebd21878_ff668112_48983694),
        ] {
            let connection = 0x8394_c8f0_3e51_5708_u64.to_be_bytes();
            let keys = Keys::new(Version::of(version).unwrap(), &connection, Direction::ToServer);
            assert_eq!(keys.key, key.to_be_bytes(), "{version:x}");
        }
    }

    #[test]
    fn a_short_number_is_completed_to_the_nearest() {
        assert_eq!(complete(0x9b32, 16, 0xa82f_30eb), 0xa82f_9b32);
        assert_eq!(
            [complete(1, 8, 255), complete(255, 8, 257), complete(255, 8, 0)],
            [257, 255, 255]
        );
    }
}
