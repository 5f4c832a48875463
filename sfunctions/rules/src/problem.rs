//! What is wrong, and where.

use std::fmt::{self, Write};
use std::sync::Arc;

use crate::Position;
use crate::text::readable;

#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    pub file: Arc<str>,
    /// Line 0 stands for the file as a whole.
    pub at: Position,
    pub sid: Option<u32>,
    pub message: String,
}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write_escaped(out, &self.file)?;
        if self.at.line != 0 {
            write!(out, ":{}:{}", self.at.line, self.at.column)?;
        }
        out.write_str(": ")?;
        write_escaped(out, &self.message)
    }
}

impl std::error::Error for Problem {}

/// Rule files come from strangers, and problems go to terminals and logs.
fn write_escaped(out: &mut impl Write, text: &str) -> fmt::Result {
    text.chars().try_for_each(|c| match c {
        '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => write!(out, "{}", c.escape_unicode()),
        _ if c.is_control() => write!(out, "{}", c.escape_default()),
        _ => out.write_char(c),
    })
}

/// Shows a user's text as it is, but for characters that would steer a terminal.
pub struct Printable<'a>(pub &'a str);

impl fmt::Display for Printable<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write_escaped(out, self.0)
    }
}

/// The result of a step that does not know its place in the file.
pub(crate) type Outcome<T = ()> = Result<T, String>;

/// Shows a user's text in a message: quoted, escaped, and cut if it is long.
pub(crate) struct Shown<'a>(pub &'a str);

impl fmt::Display for Shown<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        const LONGEST: usize = 60;
        let end = self.0.char_indices().nth(LONGEST).map_or(self.0.len(), |(at, _)| at);
        out.write_char('"')?;
        write_escaped(out, &readable(&self.0[..end]))?;
        out.write_str(if end < self.0.len() { "...\"" } else { "\"" })
    }
}

/// The end of a message that names the known word nearest to `word`, if that looks like a slip.
pub(crate) fn suggestion<'a>(word: &str, known: impl Iterator<Item = &'a str>) -> String {
    let lower = word.to_ascii_lowercase();
    let slips = (word.len() / 3).clamp(1, 2);
    known
        .filter(|name| name.len().abs_diff(word.len()) <= slips)
        .map(|name| (strsim::osa_distance(&lower, &name.to_ascii_lowercase()), name))
        .filter(|&(distance, _)| distance <= slips)
        .min()
        .map_or_else(String::new, |(_, name)| format!(" (did you mean {}?)", Shown(name)))
}

/// The message for a word that is none of the `known` ones of its `kind`.
pub fn unknown<'a>(kind: &str, word: &str, known: impl Iterator<Item = &'a str>) -> String {
    format!("unknown {kind} {}{}", Shown(word), suggestion(word, known))
}
