//! Holds a hardware target, with its host, to the results of the soft target.
//!
//! A [`Script`] is tables, time, frames and verdicts. It comes from the contract's `vectors`, from a
//! `capture` or from a seed (`random`). The `bench` plays it to a target over network interfaces.

pub mod bench;
pub mod capture;
pub mod random;
mod script;
pub mod vectors;

pub use script::{FlowVerdict, Milliseconds, Script, Step, arrival};
