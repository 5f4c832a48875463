//! PostgreSQL, as far as its request for TLS.

use pass_decode::Direction;

use crate::bytes::Fixed;
use crate::detect::{Miss, Probe, byte, require};
use crate::parser::Parse;
use crate::{Sink, Status};

const TLS_REQUEST: [u8; 8] = [0, 0, 0, 8, 4, 210, 22, 47];

/// A request to cancel or to encrypt, or a version 3 startup message with a first parameter.
pub(crate) fn probe(bytes: &[u8]) -> Probe {
    require(byte(bytes, 0)? == 0 && byte(bytes, 1)? == 0 && matches!(byte(bytes, 4)?, 0 | 4))?;
    require(match *bytes.first_chunk().ok_or(Miss::NotYet)? {
        [_, _, 0, 8, 4, 210, 22, 47 | 48] | [_, _, _, _, 4, 210, 22, 46] => true,
        [_, _, ..40, _, 0, 3, 0, ..=2] => {
            let is_name = |byte: u8| byte.is_ascii_alphabetic() || byte == b'_';
            (8..12).try_for_each(|at| require(is_name(byte(bytes, at)?)))?;
            true
        }
        _ => false,
    })?;
    Ok(Some(Direction::ToServer))
}

#[derive(Default)]
pub(crate) struct Pgsql {
    request: Fixed<8>,
    asked_for_tls: bool,
    is_settled: bool,
}

impl Parse for Pgsql {
    fn feed(&mut self, direction: Direction, bytes: &[u8], _: &mut impl Sink) -> Status {
        match (direction, bytes) {
            _ if self.is_settled => {}
            (Direction::ToServer, _) if !self.asked_for_tls => {
                if let Some(request) = self.request.fill(bytes, &mut 0) {
                    self.asked_for_tls = request == TLS_REQUEST;
                    self.is_settled = !self.asked_for_tls;
                }
            }
            (Direction::ToClient, [answer, ..]) => {
                self.is_settled = true;
                if self.asked_for_tls && *answer == b'S' {
                    return Status::Switch { from: 1 };
                }
            }
            _ => {}
        }
        Status::Parsing
    }

    fn gap(&mut self, _: Direction, _: u64, _: &mut impl Sink) {
        self.is_settled = true;
    }
}
