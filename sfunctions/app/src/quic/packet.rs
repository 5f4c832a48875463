//! Long headers (RFC 9000, section 17.2), and the frames that an Initial packet may hold.

use crate::bytes::Reader;

pub(super) const LONG_HEADER: u8 = 0x80;
const LONGEST_CONNECTION_ID: usize = 20;

pub(super) struct Version {
    pub salt: [u8; 20],
    pub label: &'static str,
    /// The type of its Initial packets. That of its Retry packets is the one before.
    initial: u8,
}

const V1: Version = Version {
    salt: *b"\x38\x76\x2c\xf7\xf5\x59\x34\xb3\x4d\x17\x9a\xe6\xa4\xc8\x0c\xad\xcc\xbb\x7f\x0a",
    label: "quic",
    initial: 0,
};
const V2: Version = Version {
    salt: *b"\x0d\xed\xe3\xde\xf7\x00\xa6\xdb\x81\x93\x81\xbe\x6e\x26\x9d\xcb\xf9\xbd\x2e\xd9",
    label: "quicv2",
    initial: 1,
};
const DRAFT_29: Version = Version {
    salt: *b"\xaf\xbf\xec\x28\x99\x93\xd2\x4c\x9e\x97\x86\xf1\x9c\x61\x11\xe0\x43\x90\xa8\x99",
    ..V1
};
const DRAFT_23: Version = Version {
    salt: *b"\xc3\xee\xf7\x12\xc7\x2e\xbb\x5a\x11\xa7\xd2\x43\x2b\xb4\x63\x65\xbe\xf9\xf5\x02",
    ..V1
};

impl Version {
    pub fn of(number: u32) -> Option<&'static Self> {
        match number {
            1 | 0xff00_0021 | 0xff00_0022 => Some(&V1),
            0x6b33_43cf => Some(&V2),
            0xff00_001d..=0xff00_0020 => Some(&DRAFT_29),
            // The last is Facebook's name for draft 27.
            0xff00_0017..=0xff00_001c | 0xface_b002 => Some(&DRAFT_23),
            _ => None,
        }
    }
}

pub(super) struct Initial<'a> {
    pub version: &'static Version,
    pub destination: &'a [u8],
    pub bytes: &'a [u8],
    /// Where in `bytes` the protected packet number starts.
    pub number_at: usize,
}

pub(super) fn varint(reader: &mut Reader) -> Option<usize> {
    let width = 1 << (reader.0.first()? >> 6);
    Some(reader.number(width)? & usize::MAX >> (usize::BITS as usize + 2 - 8 * width))
}

/// Takes a packet with a long header off the datagram. The inner `None` is one that is no Initial.
pub(super) fn take<'a>(datagram: &mut &'a [u8]) -> Option<Option<Initial<'a>>> {
    let mut reader = Reader(datagram);
    let first = reader.number(1)? as u8;
    let version = Version::of(reader.number(4)? as u32).filter(|_| first & LONG_HEADER != 0)?;
    let [destination, source] = [reader.vector(1)?, reader.vector(1)?];
    if destination.len().max(source.len()) > LONGEST_CONNECTION_ID {
        return None;
    }
    let kind = (first >> 4).wrapping_sub(version.initial) & 3;
    let (is_initial, is_retry) = (kind == 0, kind == 3);
    if is_initial {
        let token = varint(&mut reader)?;
        reader.take(token)?;
    }
    let len = if is_retry { reader.0.len() } else { varint(&mut reader)? };
    let number_at = datagram.len() - reader.0.len();
    let bytes = datagram.split_off(..number_at.checked_add(len)?)?;
    Some(is_initial.then_some(Initial { version, destination, bytes, number_at }))
}

/// Gives the offset and the bytes of each CRYPTO frame. `None` if a frame is malformed.
pub(super) fn crypto_frames(frames: &[u8], mut each: impl FnMut(usize, &[u8])) -> Option<()> {
    let reader = &mut Reader(frames);
    let skip = |reader: &mut Reader, numbers: usize| {
        (0..numbers).try_for_each(|_| varint(reader).map(drop))
    };
    while !reader.0.is_empty() {
        match varint(reader)? {
            // PADDING and PING
            0 | 1 => {}
            // ACK, without and with counts of congestion marks
            kind @ (2 | 3) => {
                skip(reader, 2)?;
                let ranges = varint(reader)?;
                skip(reader, 1 + 2 * ranges + if kind == 3 { 3 } else { 0 })?;
            }
            6 => {
                let (offset, len) = (varint(reader)?, varint(reader)?);
                each(offset, reader.take(len)?);
            }
            // CONNECTION_CLOSE
            0x1c => {
                skip(reader, 2)?;
                let reason = varint(reader)?;
                reader.take(reason)?;
            }
            _ => return None,
        }
    }
    Some(())
}
