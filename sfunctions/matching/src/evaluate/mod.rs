//! Deciding a rule in full: its programs on bytes, and its checks on a packet's headers.
//!
//! `machine` says whether a program matches some bytes. `locate` asks it about stretches of a
//! stream until it knows where new matches end. `outlook` rules out a trigger by the bytes round it.

mod base64;
mod ber;
pub(crate) mod checks;
pub(crate) mod locate;
mod machine;
pub(crate) mod matched;
mod numbers;
mod outlook;
pub(crate) mod standalone;
mod transform;

pub(crate) use machine::{End, Machine, Subject};
