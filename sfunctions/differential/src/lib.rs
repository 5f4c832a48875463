//! Holds a hardware target, with its host, to the results of the soft target.
//!
//! A [`Script`] is tables, time, frames and verdicts. It comes from the contract's `vectors`, from a
//! `capture`, from a seed (`random`) or from `lengths`. The `bench` plays it to a target.

pub mod bench;
pub mod capture;
mod hex;
pub mod lengths;
pub mod random;
mod script;
pub mod vectors;

pub use hex::{from_hex, hex};
pub use script::{FlowVerdict, Milliseconds, Script, Step, arrival};
