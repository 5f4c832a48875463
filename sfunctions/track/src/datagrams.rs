//! The datagrams of a flow in a known protocol, and what its parser makes of them.
//!
//! No bytes outlast a datagram, so such a flow keeps a tenth of what a conversation does.

use pass_app::{Parser, Protocol, Sink};
use pass_decode::Direction;
use pass_flow::{Side, Window};

use crate::frames::Frames;
use crate::message::{Exchange, Message, Recorder};
use crate::strands::Parked;
use crate::tracker::Context;

pub(crate) struct Datagrams {
    protocol: Protocol,
    parser: Parser,
    exchange: Exchange,
    /// By side, like the next.
    frames: [Frames; 2],
    parked: [Parked; 2],
}

impl Datagrams {
    pub fn new(protocol: Protocol, config: &pass_app::Config) -> Self {
        let (exchange, frames, parked) = Default::default();
        Self { protocol, parser: Parser::for_datagrams(protocol, config), exchange, frames, parked }
    }

    pub fn memory(&self) -> usize {
        let open = self.parked.iter().map(Parked::memory).sum::<usize>();
        size_of::<Self>() + open + self.parser.memory() + self.exchange.memory()
    }

    pub fn hear(&mut self, side: Side, direction: Direction, bytes: &[u8], context: &mut Context) {
        let (mut raw, mut message) = (Window::default(), Message::default());
        raw.append(bytes, 0, context.pool);
        let mut recorder = Recorder {
            context,
            message: &mut message,
            frames: &mut self.frames[side],
            parked: &mut self.parked[side],
            exchange: &mut self.exchange,
            raw: &raw,
            anchors: None,
            base: 0,
            side,
            direction,
            protocol: self.protocol,
        };
        self.parser.feed(direction, bytes, &mut recorder);
        recorder.advance_frames(bytes.len());
        recorder.end_frames();
        recorder.select(0);
        self.parked[side].end_datagram();
    }
}
