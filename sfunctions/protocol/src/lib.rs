//! The contracts of `protocol/`, as Rust types.

#[rustfmt::skip]
mod application_names;
pub mod applications;
mod check;
#[rustfmt::skip]
pub mod contract;
mod judgement;
mod layout;
pub mod overrides;
pub mod pattern;
pub mod tables;
pub mod wire;

pub use contract::{DropReason, HttpMethod, TcpState, Uninspected, path};
pub use judgement::{Expectation, Judgement, Reject};
pub use tables::{Fid, Owner, Port};
