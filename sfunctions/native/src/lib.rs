//! Safe faces for the C libraries that matching stands on.
//!
//! The ready-made wrappers lack what an IDS needs: PCRE2's match limit and partial matching, and
//! Hyperscan's pure-literal compiler with one scratch shared by many databases.

pub mod hyperscan;
pub mod magic;
pub mod pcre2;
