//! The sink, for protocols of calls and replies: a message starts before its transaction is known,
//! and several layers may add to it.

use pass_decode::Direction;

use crate::parser::{offer, wants};
use crate::{Field, FieldSet, Protocol, Role, Sink, Skip};

/// What wakes a parser that otherwise only finds its records: these buffers, its events and its
/// frames. Its other fields only describe a message, and are always wanted.
pub(crate) fn wakers(protocol: Protocol, buffers: &[Field]) -> FieldSet {
    let is_named = |field: &Field| {
        field.protocols() == protocol.into() && !matches!(field.role(), Role::Buffer { .. })
    };
    Field::ALL.iter().copied().filter(is_named).chain(buffers.iter().copied()).collect()
}

/// A flow's open messages.
#[derive(Default)]
pub(crate) struct Messages {
    next_tx: u64,
    open: [Option<Open>; 2],
}

#[derive(Default)]
struct Open {
    tx: Option<u64>,
    is_published: bool,
    has_news: bool,
}

/// Lasts for one call to a parser.
pub(crate) struct Outlet<'a, S> {
    pub sink: &'a mut S,
    pub direction: Direction,
    /// How many of the bytes being fed have been read.
    pub at: usize,
    messages: &'a mut Messages,
}

impl<'a, S: Sink> Outlet<'a, S> {
    pub fn new(messages: &'a mut Messages, direction: Direction, sink: &'a mut S) -> Self {
        Self { sink, direction, at: 0, messages }
    }

    pub fn is_request(&self) -> bool {
        self.direction == Direction::ToServer
    }

    pub fn wants(&self, field: Field) -> bool {
        wants(self.sink, field)
    }

    /// The open message, which starts here if there is none.
    fn open(&mut self) -> &mut Open {
        self.messages.open[self.direction as usize].get_or_insert_with(|| {
            self.sink.begin(self.messages.next_tx, self.at);
            Open::default()
        })
    }

    pub fn begin(&mut self) {
        self.open();
    }

    /// The message's transaction: a new one, unless it has joined another.
    pub fn tx(&mut self) -> u64 {
        self.open().tx.unwrap_or_else(|| {
            let tx = self.messages.next_tx;
            self.messages.next_tx += 1;
            self.join(tx);
            tx
        })
    }

    pub fn join(&mut self, tx: u64) {
        if !self.open().is_published {
            self.open().tx = Some(tx);
            self.sink.set_tx(tx);
        }
    }

    pub fn give(&mut self, field: Field, value: &[u8]) {
        self.open().has_news = true;
        offer(self.sink, field, value);
    }

    pub fn number(&mut self, field: Field, value: u64) {
        self.give(field, &value.to_be_bytes());
    }

    pub fn event(&mut self, event: Field) {
        self.sink.event(event, self.at);
    }

    /// Counts what a full table gave up, if it did.
    pub fn forget<V>(&mut self, forgotten: Option<V>) {
        if forgotten.is_some() {
            self.sink.skipped(Skip::Forgotten, 1);
        }
    }

    pub fn publish(&mut self) {
        self.tx();
        if std::mem::take(&mut self.open().has_news) {
            self.open().is_published = true;
            self.sink.publish(self.at);
        }
    }

    pub fn end(&mut self) {
        if self.messages.open[self.direction as usize].is_some() {
            self.publish();
            self.sink.end(self.at);
            self.messages.open[self.direction as usize] = None;
        }
    }
}
