//! Google's QUIC up to version 46, whose client hello is a plain table of tags.

use md5::{Digest, Md5};

use crate::bytes::{Reader, hex_pair};
use crate::parser::{offer, wants};
use crate::scratch::Scratch;
use crate::{Field, Sink};

/// The packet's and the frame's headers fit into this.
const HELLO_WITHIN: usize = 128;

/// From a long header, or from the older public header with its flags for a version and an id.
pub(super) fn version(datagram: &[u8]) -> Option<[u8; 4]> {
    let at = match *datagram.first()? {
        0xc0.. => 1,
        flags if flags & 0xcb == 0x09 => 9,
        _ => return None,
    };
    let version = *datagram.get(at..)?.first_chunk()?;
    matches!(version, [b'Q' | b'T', b'0', b'2'..=b'5', b'0'..=b'9']).then_some(version)
}

/// `None` if the datagram starts no readable hello. Values that lie past its end are absent.
pub(super) fn give_fields(version: [u8; 4], datagram: &[u8], sink: &mut impl Sink) -> Option<()> {
    let start = memchr::memmem::find(&datagram[..datagram.len().min(HELLO_WITHIN)], b"CHLO")?;
    let mut reader = Reader(&datagram[start + 4..]);
    let count = u16::from_le_bytes(*reader.take(4)?.first_chunk()?);
    let table = reader.take(8 * usize::from(count))?.as_chunks::<8>().0;
    let ends = table.iter().map(|&[.., a, b, c, d]| u32::from_le_bytes([a, b, c, d]) as usize);
    let values =
        [0].into_iter().chain(ends.clone()).zip(ends).map(|(from, to)| reader.0.get(from..to));
    for (tag, field) in [(b"SNI\0", Field::QuicSni), (b"UAID", Field::QuicUserAgent)] {
        if let Some((_, Some(value))) =
            table.iter().zip(values.clone()).find(|(row, _)| row.starts_with(tag))
        {
            offer(sink, field, value);
        }
    }
    if wants(sink, Field::QuicCyuString) || wants(sink, Field::QuicCyuHash) {
        let cyu = &mut Scratch::new();
        cyu.extend_from_slice(&version[2..]);
        for (index, row) in table.iter().enumerate() {
            cyu.push(if index == 0 { b',' } else { b'-' });
            cyu.extend(row[..4].iter().filter(|&&byte| byte != 0));
        }
        offer(sink, Field::QuicCyuString, cyu);
        let digest: [u8; 16] = Md5::digest(&cyu[..]).into();
        offer(sink, Field::QuicCyuHash, digest.map(hex_pair).as_flattened());
    }
    Some(())
}
