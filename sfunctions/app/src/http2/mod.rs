//! HTTP/2 in the clear, from its start or after an upgrade.
//!
//! `side` cuts one direction into `frame`s. Blocks of headers go through `hpack` into a `head`, and
//! `streams` makes messages of heads and data. Bodies are treated as those of HTTP/1 are.

pub(crate) mod fields;
mod frame;
mod head;
mod hpack;
mod side;
mod streams;

use pass_decode::Direction;

use crate::detect::{Probe, byte, or_else, prefix_by, require};
use crate::parser::Parse;
use crate::{Config, Sink, Status};
use side::Side;
use streams::{Call, Streams};

const PREFACE: &[u8] = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";
const PREFACE_LINE: usize = 14;

/// A client starts with the preface, and a server with its settings.
pub(crate) fn probe(bytes: &[u8]) -> Probe {
    let client = prefix_by(bytes, &[&PREFACE[..PREFACE_LINE]], u8::eq);
    or_else(client.map(|_| Some(Direction::ToServer)), || {
        require(byte(bytes, 0)? == 0 && byte(bytes, 1)? == 0)?;
        require(usize::from(byte(bytes, 2)?).is_multiple_of(frame::SETTING_BYTES))?;
        prefix_by(&bytes[3..], &[&[frame::SETTINGS, 0, 0, 0, 0, 0]], u8::eq)?;
        Ok(Some(Direction::ToClient))
    })
}

pub(crate) struct Http2 {
    config: Config,
    streams: Streams,
    sides: [Option<Box<Side>>; 2],
}

impl Http2 {
    pub fn new(config: &Config) -> Self {
        Self { config: *config, streams: Streams::default(), sides: Default::default() }
    }

    fn side<'a, S>(
        &'a mut self,
        direction: Direction,
        sink: &'a mut S,
    ) -> (&'a mut Side, Call<'a, S>) {
        let new = || Box::new(Side::new(direction == Direction::ToServer));
        let call = Call { streams: &mut self.streams, direction, config: &self.config, sink };
        (self.sides[direction as usize].get_or_insert_with(new), call)
    }
}

impl Parse for Http2 {
    fn feed(&mut self, direction: Direction, bytes: &[u8], sink: &mut impl Sink) -> Status {
        let (side, mut call) = self.side(direction, sink);
        side.feed(bytes, &mut call);
        Status::Parsing
    }

    fn gap(&mut self, direction: Direction, missing: u64, sink: &mut impl Sink) {
        let (side, mut call) = self.side(direction, sink);
        side.gap(missing, &mut call);
    }

    fn close(&mut self, direction: Direction, sink: &mut impl Sink) {
        let (side, mut call) = self.side(direction, sink);
        side.close(&mut call);
    }

    fn held(&self) -> usize {
        self.sides.iter().flatten().map(|side| side.held()).sum::<usize>() + self.streams.held()
    }
}
