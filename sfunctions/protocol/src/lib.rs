//! The contracts of `protocol/`, as Rust types.

mod check;
mod contract;
mod judgement;
pub mod pattern;
mod reasons;
pub mod tables;

pub use contract::*;
pub use judgement::{Judgement, Reject};
pub use reasons::{DropReason, Uninspected};
pub use tables::{Fid, Owner, Port};
