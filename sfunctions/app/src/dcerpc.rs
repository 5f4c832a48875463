//! DCERPC over TCP, which is only detected.

use pass_decode::Direction;

use crate::detect::{Probe, byte, prefix, require};

pub(crate) fn probe(bytes: &[u8]) -> Probe {
    prefix(bytes, &[&[5, 0]])?;
    let kind = byte(bytes, 2)?;
    require(kind <= 20)?;
    // The data representation: byte order and character set, then the floating-point format.
    require(byte(bytes, 4)? & 0xee == 0 && byte(bytes, 5)? <= 3)?;
    Ok(match kind {
        // Request, bind and alter-context, and then their answers.
        0 | 11 | 14 => Some(Direction::ToServer),
        2 | 3 | 12 | 13 | 15 => Some(Direction::ToClient),
        _ => None,
    })
}
