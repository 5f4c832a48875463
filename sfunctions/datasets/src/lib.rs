//! Datasets: the values that rules look up, and that change without a compile.
//!
//! A [`List`] holds values of one [`Kind`], each with a score, and never changes. `reputation` makes
//! a list of each category of Suricata's reputation files. A [`View`] names the lists that one
//! author's rules see. What rules add to a dataset, or take from it, is kept apart as [`Learned`].

mod kind;
mod learned;
mod lines;
mod list;
pub mod reputation;
mod view;

pub use kind::Kind;
pub use learned::Learned;
pub use lines::{STRAY_BYTES, stray_byte};
pub use list::{LONGEST_VALUE, List};
pub use view::{Lists, View};

/// What is wrong with a file. It quotes none of it.
#[derive(Debug, PartialEq, Eq)]
pub struct Fault {
    pub line: usize,
    pub message: String,
}

impl std::fmt::Display for Fault {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "line {}: {}", self.line, self.message)
    }
}
