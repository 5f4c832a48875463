//! What every parser does, and the one type that stands for them all.

use pass_decode::Direction;

use crate::registry::Any;
use crate::{Config, Field, Protocol, Sink, Transfer, ftp};

/// What the caller should do with the rest of a direction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Parsing,
    /// This direction is ciphertext from this offset in the bytes fed, and need not be fed again.
    /// TLS goes on finding its frames if it is.
    Encrypted {
        from: usize,
    },
    /// Another protocol starts in both directions: in this one, at this offset in the bytes fed.
    Switch {
        from: usize,
    },
}

/// One protocol's parser. [`Parser`] documents the calls.
pub(crate) trait Parse {
    fn feed(&mut self, direction: Direction, bytes: &[u8], sink: &mut impl Sink) -> Status;
    fn gap(&mut self, _direction: Direction, _missing: u64, _sink: &mut impl Sink) {}
    fn close(&mut self, _direction: Direction, _sink: &mut impl Sink) {}
    fn held(&self) -> usize {
        0
    }
}

/// Gives the sink a field if it wants it.
pub(crate) fn offer(sink: &mut impl Sink, field: Field, value: &[u8]) {
    if wants(sink, field) {
        sink.field(field, value);
    }
}

pub(crate) fn wants(sink: &impl Sink, field: Field) -> bool {
    sink.wanted().fields.contains(field)
}

/// The state of one flow, in both directions.
pub struct Parser(Any);

impl Parser {
    pub fn for_stream(protocol: Protocol, config: &Config) -> Self {
        Self(Any::new(protocol, true, config))
    }

    /// For a connection that FTP has announced.
    pub fn for_transfer(transfer: Transfer) -> Self {
        Self(Any::FtpData(Over::Tcp(Box::new(ftp::Data::of(transfer)))))
    }

    /// It keeps its state from one datagram to the next. Only strands other than 0 stay open.
    pub fn for_datagrams(protocol: Protocol, config: &Config) -> Self {
        Self(Any::new(protocol, false, config))
    }

    /// Takes the next bytes of a stream, cut anywhere, or one whole datagram.
    pub fn feed(&mut self, direction: Direction, bytes: &[u8], sink: &mut impl Sink) -> Status {
        self.0.feed(direction, bytes, sink)
    }

    /// Bytes were lost. Parsing goes on if they lay within a body of known length or a
    /// record, and otherwise starts again at the next message.
    pub fn gap(&mut self, direction: Direction, missing: u64, sink: &mut impl Sink) {
        if missing > 0 {
            self.0.gap(direction, missing, sink);
        }
    }

    /// Roughly how much memory the parser has. It depends on the flow's bytes alone.
    pub fn memory(&self) -> usize {
        const OWN_STATE: usize = 2 << 10;
        OWN_STATE + self.0.held()
    }

    /// The direction is over: publishes what there is of an open message, and ends it.
    pub fn close(&mut self, direction: Direction, sink: &mut impl Sink) {
        self.0.close(direction, sink);
    }
}

/// A protocol's parser for the transport that the flow has.
pub(crate) enum Over<T, U> {
    Tcp(Box<T>),
    Udp(Box<U>),
    Neither,
}

pub(crate) fn boxed<P>(new: impl FnOnce(&Config) -> P, config: &Config) -> Box<P> {
    Box::new(new(config))
}

macro_rules! either {
    ($over:expr, $state:ident => $call:expr, $otherwise:expr) => {
        match $over {
            Over::Tcp($state) => $call,
            Over::Udp($state) => $call,
            Over::Neither => $otherwise,
        }
    };
}

impl<T: Parse, U: Parse> Parse for Over<T, U> {
    fn feed(&mut self, direction: Direction, bytes: &[u8], sink: &mut impl Sink) -> Status {
        either!(self, state => state.feed(direction, bytes, sink), Status::Parsing)
    }

    fn gap(&mut self, direction: Direction, missing: u64, sink: &mut impl Sink) {
        either!(self, state => state.gap(direction, missing, sink), ());
    }

    fn close(&mut self, direction: Direction, sink: &mut impl Sink) {
        either!(self, state => state.close(direction, sink), ());
    }

    fn held(&self) -> usize {
        either!(self, state => state.held(), 0)
    }
}

/// For a protocol that only raw rules look at.
pub(crate) struct Opaque;

impl Parse for Opaque {
    fn feed(&mut self, _: Direction, _: &[u8], _: &mut impl Sink) -> Status {
        Status::Parsing
    }
}
