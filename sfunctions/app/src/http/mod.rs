//! HTTP/1: two streams of messages, paired by their number.
//!
//! `side` follows one stream. It collects a `head`, whose `line` (with its `uri`) and `headers`
//! become `buffers`, and then finds the end of the body by its length or its `chunks`. The
//! `content` of the body goes through `inflate` or `unpack` (and its `brotli`), and `multipart`.

mod best_fit;
mod brotli;
mod buffers;
mod chunks;
mod content;
mod events;
pub(crate) mod fields;
mod head;
mod headers;
mod inflate;
mod line;
mod multipart;
mod pairing;
mod side;
mod unpack;
mod uri;

use pass_decode::Direction;

use crate::parser::Parse;
use crate::{Config, Sink, Status};
pub(crate) use buffers::{REQUEST_VALUES, RESPONSE_VALUES, build, file_name_in};
pub(crate) use content::Content;
pub(crate) use headers::{Headers, Known};
pub(crate) use line::probe;
use pairing::Pairing;
use side::{Call, Side};
pub(crate) use uri::{Uri, without_port};

pub(crate) struct Http {
    config: Config,
    pairing: Pairing,
    sides: [Side; 2],
}

impl Http {
    pub fn new(config: &Config) -> Self {
        Self { config: *config, pairing: Pairing::default(), sides: Default::default() }
    }

    fn side<'a, S>(
        &'a mut self,
        direction: Direction,
        sink: &'a mut S,
    ) -> (&'a mut Side, Call<'a, S>) {
        let call = Call { direction, config: &self.config, pairing: &mut self.pairing, sink };
        (&mut self.sides[direction as usize], call)
    }
}

impl Parse for Http {
    fn feed(&mut self, direction: Direction, bytes: &[u8], sink: &mut impl Sink) -> Status {
        let (side, mut call) = self.side(direction, sink);
        side.feed(bytes, &mut call)
    }

    fn held(&self) -> usize {
        self.sides.iter().map(Side::held).sum::<usize>() + self.pairing.held()
    }

    fn gap(&mut self, direction: Direction, missing: u64, sink: &mut impl Sink) {
        let (side, mut call) = self.side(direction, sink);
        side.gap(missing, &mut call);
    }

    fn close(&mut self, direction: Direction, sink: &mut impl Sink) {
        let (side, mut call) = self.side(direction, sink);
        side.close(&mut call);
    }
}
