//! Datasets: the values that rules look up, and that change without a compile.
//!
//! A [`List`] holds values of one [`Kind`], each with a score, and never changes. `reputation` makes
//! a list of each category of Suricata's reputation files. A [`View`] names the lists that one
//! author's rules see. What rules add to a dataset, or take from it, is kept apart as [`Learned`].

mod kind;
mod learned;
mod list;
pub mod reputation;
mod view;

pub use kind::Kind;
pub use learned::Learned;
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

/// Gives `take` each line that is not blank and no comment.
fn each_line(text: &str, mut take: impl FnMut(&str) -> Result<(), String>) -> Result<(), Fault> {
    let lines = (1..).zip(text.lines().map(str::trim));
    let mut lines = lines.filter(|(_, text)| !text.is_empty() && !text.starts_with('#'));
    lines.try_for_each(|(line, text)| take(text).map_err(|message| Fault { line, message }))
}
