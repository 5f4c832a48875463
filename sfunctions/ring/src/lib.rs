//! `protocol/functions.md`, for both ends: the engine's host and the SDK.
//!
//! `handshake` passes the descriptors, `memory` maps them, `ring` moves bytes through them, and
//! `message` says what those bytes mean. Neither end trusts what the other writes.

mod codec;
pub mod handshake;
mod memory;
pub mod message;
mod ring;

pub use codec::{Message, Wire};
pub use memory::ReadOnly;
pub use ring::{Descriptors, End, Receiver, Sender, Woken};

/// The other end has broken the protocol.
pub fn violation(what: impl Into<String>) -> std::io::Error {
    std::io::Error::new(std::io::ErrorKind::InvalidData, what.into())
}
