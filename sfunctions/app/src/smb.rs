//! SMB, as far as its NetBIOS records.

use pass_decode::Direction;

use crate::bytes::{Fixed, share};
use crate::detect::{Miss, Probe, byte, require};
use crate::parser::Parse;
use crate::{Sink, Status};

const SESSION_MESSAGE: u8 = 0;
const SESSION_REQUEST: u8 = 0x81;
const SESSION_ACCEPTED: u8 = 0x82;

pub(crate) fn probe(mut bytes: &[u8]) -> Probe {
    // On port 139 a NetBIOS session is set up first.
    if matches!(byte(bytes, 0)?, SESSION_REQUEST | SESSION_ACCEPTED) {
        require(byte(bytes, 1)? == 0 && byte(bytes, 2)? == 0)?;
        bytes = bytes.get(4 + usize::from(byte(bytes, 3)?)..).ok_or(Miss::NotYet)?;
    }
    let reply = match version(bytes)? {
        0xff => byte(bytes, 13)? & 0x80 != 0,
        0xfe => byte(bytes, 20)? & 1 != 0,
        _ => return Ok(None),
    };
    Ok(Some(if reply { Direction::ToClient } else { Direction::ToServer }))
}

/// The first byte of the SMB signature in the record that starts `bytes`.
fn version(bytes: &[u8]) -> Result<u8, Miss> {
    require(byte(bytes, 0)? == SESSION_MESSAGE)?;
    let version = byte(bytes, 4)?;
    require(version >= 0xfc)?;
    require([byte(bytes, 5)?, byte(bytes, 6)?, byte(bytes, 7)?] == *b"SMB")?;
    Ok(version)
}

#[derive(Default)]
pub(crate) struct Smb([Side; 2]);

#[derive(Default)]
struct Side {
    header: Fixed<4>,
    left: u64,
    /// After a gap, the last eight bytes, until they are the start of a record.
    lost: Option<u64>,
}

fn record_len([_, high, middle, low]: [u8; 4]) -> u64 {
    u32::from_be_bytes([0, high, middle, low]).into()
}

impl Parse for Smb {
    fn feed(&mut self, direction: Direction, bytes: &[u8], sink: &mut impl Sink) -> Status {
        let side = &mut self.0[direction as usize];
        let mut at = 0;
        while at < bytes.len() {
            if let Some(recent) = &mut side.lost {
                *recent = *recent << 8 | u64::from(bytes[at]);
                at += 1;
                let start @ [a, b, c, d, ..] = recent.to_be_bytes();
                if version(&start).is_ok() {
                    side.left = record_len([a, b, c, d]).saturating_sub(4);
                    side.lost = None;
                }
            } else if side.left > 0 {
                let taken = share(side.left, bytes.len() - at);
                side.left -= taken as u64;
                at += taken;
            } else {
                if side.header.is_empty() {
                    sink.frame(at);
                }
                side.left = side.header.fill(bytes, &mut at).map_or(0, record_len);
            }
        }
        Status::Parsing
    }

    fn gap(&mut self, direction: Direction, missing: u64, _: &mut impl Sink) {
        let side = &mut self.0[direction as usize];
        match side.left.checked_sub(missing) {
            Some(left) => side.left = left,
            None => *side = Side { lost: Some(u64::MAX), ..Side::default() },
        }
    }
}
