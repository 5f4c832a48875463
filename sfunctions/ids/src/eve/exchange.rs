//! A transaction as a protocol's format sees it.

use pass_app::{Field, big_endian};
use pass_decode::Direction;
use pass_track::{Fields, Transaction};
use serde_json::Value;

use super::{Object, text};

/// A message that has not come has no fields.
#[derive(Clone, Debug, Default)]
pub(crate) struct Exchange {
    pub id: u64,
    /// Of the message that alerted, or that ended last.
    pub direction: Direction,
    pub request: Fields,
    pub response: Fields,
}

impl Exchange {
    /// `None` before the first message.
    pub fn of(transaction: &Transaction) -> Option<Self> {
        let (direction, own) = (transaction.direction, transaction.fields.clone());
        let (request, response) = match direction {
            Direction::ToServer => (own, Fields::default()),
            Direction::ToClient => (transaction.request.clone(), own),
        };
        Some(Self { id: transaction.id?, direction, request, response })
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
