//! TFTP's requests. The transfer that follows one is a flow of its own, between other ports.

use crate::bytes::split_before;
use crate::detect::{Probe, require};
use crate::field::fields;
use crate::parser::offer;
use crate::units::{Read, Turn, Unit};
use crate::{Field, Sink, Skip};

fields! {
    Tftp {
        /// One byte: 1 to read, 2 to write.
        TftpOpcode: Tftp, EITHER;
        TftpFile: Tftp, EITHER;
        TftpMode: Tftp, EITHER;
    }
}

const MODES: [&[u8]; 3] = [b"octet", b"netascii", b"mail"];

/// The opcode, the file and the mode.
fn request(datagram: &[u8]) -> Option<(u8, &[u8], &[u8])> {
    let [0, opcode @ (1 | 2), rest @ ..] = datagram else { return None };
    let (file, rest) = split_before(rest, |byte| byte == 0);
    Some((*opcode, file, split_before(rest.get(1..)?, |byte| byte == 0).0))
}

pub(crate) fn probe(datagram: &[u8]) -> Probe {
    let is_known = |mode: &[u8]| MODES.iter().any(|known| known.eq_ignore_ascii_case(mode));
    require(request(datagram).is_some_and(|(_, _, mode)| is_known(mode))).map(|()| None)
}

#[derive(Default)]
pub(crate) struct Tftp;

impl Read for Tftp {
    const MALFORMED: Skip = Skip::TftpMalformed;

    fn read(&mut self, unit: Unit, sink: &mut impl Sink) -> Option<Turn> {
        // Data and the like, from a server that stays on its port.
        if matches!(unit.bytes, [0, 3..=6, ..]) {
            return Some(Turn::Idles);
        }
        let (opcode, file, mode) = request(unit.bytes)?;
        offer(sink, Field::TftpOpcode, &[opcode]);
        offer(sink, Field::TftpFile, file);
        offer(sink, Field::TftpMode, mode);
        Some(Turn::Opens)
    }
}
