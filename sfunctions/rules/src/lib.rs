//! The rule language: text in, [`Rule`]s out.

mod rule;
mod test;

pub use rule::*;
pub use test::*;
