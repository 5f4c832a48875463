//! Joins continued lines and drops comments, remembering where each character stood.

use std::borrow::Cow;
use std::sync::Arc;

use crate::{Position, Problem};

/// One rule or directive. `text` is neither blank nor a comment.
pub(crate) struct Line<'a> {
    text: Cow<'a, str>,
    number: u32,
    /// The offset in `text` and the number of each physical line after the first.
    continuations: Vec<(usize, u32)>,
}

impl Line<'_> {
    pub fn text(&self) -> &str {
        self.text.trim()
    }

    /// Where `piece`, a slice of [`Self::text`], starts in the file.
    pub fn position(&self, piece: &str) -> Position {
        let offset = piece.as_ptr().addr().wrapping_sub(self.text.as_ptr().addr());
        let later = self.continuations.partition_point(|&(start, _)| start <= offset);
        let (start, line) = self.continuations[..later].last().copied().unwrap_or((0, self.number));
        let before = self.text.get(start..offset).map_or(0, |text| text.chars().count());
        Position { line, column: before as u32 + 1 }
    }

    pub fn problem(&self, file: &Arc<str>, piece: &str, message: String) -> Problem {
        Problem { file: file.clone(), at: self.position(piece), sid: None, message }
    }
}

pub(crate) fn lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    // Files that were concatenated bring their byte order marks along.
    let mut physical =
        physical_lines(text).map(|line| line.trim_start_matches('\u{feff}')).zip(1..);
    let logical = std::iter::from_fn(move || {
        let (first, number) = physical.find(|(line, _)| !is_comment(line))?;
        let Some(first) = continued(first) else {
            return Some(Line { text: first.into(), number, continuations: Vec::new() });
        };
        let mut text = first.to_owned();
        let mut continuations = Vec::new();
        let mut between_options = ends_option(first);
        for (next, number) in physical.by_ref() {
            // Anywhere else, the `#` could be part of a string.
            if between_options && is_comment(next) {
                continue;
            }
            continuations.push((text.len(), number));
            let Some(next) = continued(next) else {
                text.push_str(next);
                break;
            };
            text.push_str(next);
            between_options = ends_option(next);
        }
        Some(Line { text: text.into(), number, continuations })
    });
    logical.filter(|line| !line.text().is_empty())
}

/// Like `str::lines`, which is slow on lines as long as rules, but a `\r` stays as white space.
fn physical_lines(text: &str) -> impl Iterator<Item = &str> {
    let mut start = 0;
    let ends = memchr::memchr_iter(b'\n', text.as_bytes()).chain([text.len()]);
    ends.map(move |end| &text[std::mem::replace(&mut start, end + 1)..end])
}

fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with('#')
}

fn continued(line: &str) -> Option<&str> {
    line.trim_end().strip_suffix('\\')
}

fn ends_option(line: &str) -> bool {
    let line = line.trim_end();
    line.ends_with(';') && !line.ends_with("\\;") || line.ends_with('(') && !line.contains('"')
}
