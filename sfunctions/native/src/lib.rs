//! Safe faces for the C libraries that matching stands on.
//!
//! The ready-made wrappers lack what an IDS needs, such as PCRE2's match limit and partial matching.

pub mod magic;
pub mod pcre2;
