//! A transaction as a protocol's format sees it.

use pass_app::{Field, big_endian};
use pass_decode::Direction;
use pass_track::{Fields, Transaction};
use serde_json::Value;

use super::{Object, text};

const MOST_EARLIER: usize = 8;
/// Fields hold on to a block of the arena, which is at least this large.
const LEAST_BLOCK: usize = 2 << 10;

/// A message that has not come has no fields.
#[derive(Clone, Debug, Default)]
pub(crate) struct Exchange {
    pub id: u64,
    /// Of the message that alerted, or that ended last.
    pub direction: Direction,
    pub request: Fields,
    pub response: Fields,
    /// The bytes of the response after its last fields, as they were sent.
    pub response_tail: u64,
    /// In a record: the first few messages that `request` and `response` have since replaced.
    pub earlier: Vec<Fields>,
    /// By direction.
    has_ended: [bool; 2],
}

impl Exchange {
    /// `None` before the first message.
    pub fn of(transaction: &Transaction) -> Option<Self> {
        let (direction, own) = (transaction.direction, transaction.fields.clone());
        let (request, response) = match direction {
            Direction::ToServer => (own, Fields::default()),
            Direction::ToClient => (transaction.request.clone(), own),
        };
        let response_tail = if direction == Direction::ToClient { transaction.tail } else { 0 };
        Some(Self {
            id: transaction.id?,
            direction,
            request,
            response,
            response_tail,
            ..Self::default()
        })
    }

    pub fn end_message(&mut self, message: &Transaction) {
        self.direction = message.direction;
        let place = match message.direction {
            Direction::ToServer => &mut self.request,
            Direction::ToClient => {
                self.response_tail = message.tail;
                &mut self.response
            }
        };
        let last = std::mem::replace(place, message.fields.clone());
        let had_ended = std::mem::replace(&mut self.has_ended[message.direction as usize], true);
        if had_ended && self.earlier.len() < MOST_EARLIER {
            self.earlier.push(last);
        }
    }

    /// Whether a message has ended in each direction.
    pub fn is_whole(&self) -> bool {
        self.has_ended == [true; 2]
    }

    pub fn memory(&self) -> usize {
        let messages = [&self.request, &self.response].into_iter().chain(&self.earlier);
        messages.map(|fields| LEAST_BLOCK.max(2 * fields.size())).sum()
    }

    /// The message that `direction` names.
    pub fn latest(&self) -> &Fields {
        match self.direction {
            Direction::ToServer => &self.request,
            Direction::ToClient => &self.response,
        }
    }

    /// From the request, or else from the response.
    pub fn get(&self, field: Field) -> Option<&[u8]> {
        self.request.get(field).or_else(|| self.response.get(field))
    }

    pub fn text(&self, field: Field) -> Option<Value> {
        self.get(field).map(text)
    }

    pub fn number(&self, field: Field) -> Option<u64> {
        self.get(field).map(big_endian)
    }

    /// A member for each row whose field is there.
    pub fn texts(&self, rows: &[(&str, Field)]) -> Object {
        rows.iter().fold(Object::new(), |all, &(name, field)| all.with(name, self.text(field)))
    }
}
