//! Write a security function for PASS.

mod function;

pub use function::{Fid, Function, HeaderHalf, Outcome};
