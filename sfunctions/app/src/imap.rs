//! IMAP, followed only to see TLS start.

use pass_decode::Direction;

use crate::bytes::starts_caseless;
use crate::detect::{Probe, prefix};
use crate::line::Line;
use crate::parser::Parse;
use crate::{Sink, Status};

pub(crate) fn probe(bytes: &[u8]) -> Probe {
    prefix(bytes, &[b"* OK ", b"* PREAUTH "]).map(|_| Some(Direction::ToClient))
}

#[derive(Default)]
pub(crate) struct Imap {
    asked_for_tls: bool,
    /// Enough for a tag and a verb.
    lines: [Line<64>; 2],
}

impl Parse for Imap {
    fn feed(&mut self, direction: Direction, bytes: &[u8], _: &mut impl Sink) -> Status {
        let (line, mut at) = (&mut self.lines[direction as usize], 0);
        while line.take(bytes, &mut at) {
            let (tag, rest) = line.words();
            if direction == Direction::ToServer {
                self.asked_for_tls |= rest.trim_ascii_end().eq_ignore_ascii_case(b"STARTTLS");
            } else if tag != b"*"
                && std::mem::take(&mut self.asked_for_tls)
                && starts_caseless(rest, b"OK")
            {
                return Status::Switch { from: at };
            }
            line.clear();
        }
        Status::Parsing
    }

    fn gap(&mut self, direction: Direction, _: u64, _: &mut impl Sink) {
        self.lines[direction as usize].clear();
    }
}
