//! The tests that read BER (X.690). None passes for want of bytes that may yet come.

use pass_app::big_endian;
use pass_rules::{Asn1, Ber};

/// How many elements `asn1` reads.
const MOST_ELEMENTS: usize = 256;
const LONGEST_REAL: u64 = 256;
const CONSTRUCTED: u8 = 0x20;
const BIT_STRING: u8 = 3;
const REAL: u8 = 9;

/// An element's identifier and length octets.
struct Head {
    tag: u8,
    size: usize,
    /// `None` is the indefinite form.
    length: Option<u64>,
}

impl Head {
    fn read(bytes: &[u8]) -> Option<Self> {
        let (&tag, rest) = bytes.split_first()?;
        let tag_size = match tag & 0x1f {
            0x1f => 2 + rest.iter().take(8).position(|byte| byte & 0x80 == 0)?,
            _ => 1,
        };
        let (&first, rest) = bytes[tag_size..].split_first()?;
        let digits = rest.get(..usize::from(first.saturating_sub(0x80)))?;
        let length = match first {
            ..0x80 => Some(first.into()),
            0x80 => None,
            _ if digits.iter().rev().skip(8).any(|&digit| digit != 0) => Some(u64::MAX),
            _ => Some(big_endian(digits)),
        };
        Some(Self { tag, size: tag_size + 1 + digits.len(), length })
    }
}

/// How far the cursor moves, and how many bytes it took to know.
pub(super) fn step(test: Ber, bytes: &[u8]) -> Option<(usize, usize)> {
    if *bytes.first()? != test.tag {
        return test.optional.then_some((0, 1));
    }
    let head = Head::read(bytes)?;
    let distance = match test.enters {
        true => head.size,
        false => head.size.checked_add(usize::try_from(head.length?).ok()?)?,
    };
    (distance <= bytes.len()).then_some((distance, distance))
}

/// How many bytes it takes to see the first flaw that `test` looks for.
pub(super) fn find_flaw(test: &Asn1, bytes: &[u8]) -> Option<usize> {
    let mut at = 0;
    for _ in 0..MOST_ELEMENTS {
        let Head { tag, size, length } = Head::read(bytes.get(at..)?)?;
        at += size;
        if length.zip(test.longest).is_some_and(|(length, longest)| length > longest.into()) {
            return Some(at);
        }
        // What a constructed element holds comes next, as more elements.
        if tag & CONSTRUCTED != 0 {
            continue;
        }
        let length = length?;
        let is_flawed = bytes.get(at).is_some_and(|&first| match tag {
            BIT_STRING if length > 0 => {
                test.bitstring_overflow && u64::from(first) > (length - 1).saturating_mul(8)
            }
            REAL => test.double_overflow && first & 0xc0 == 0 && length > LONGEST_REAL,
            _ => false,
        });
        if is_flawed {
            return Some(at + 1);
        }
        at = at.checked_add(usize::try_from(length).ok()?)?;
    }
    None
}
