//! The contracts of `protocol/`, as Rust types.

mod judgement;
mod reasons;
pub mod tables;

pub use judgement::{Judgement, Reject};
pub use reasons::{DropReason, Uninspected};
pub use tables::{Fid, Owner, Port};
