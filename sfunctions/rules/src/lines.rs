//! Joins continued lines and drops comments, remembering where each character stood.

use std::borrow::Cow;
use std::sync::Arc;

use crate::{Position, Problem};

/// One rule or directive. `text` is not blank.
pub(crate) struct Line<'a> {
    text: Cow<'a, str>,
    number: u32,
    /// The offset in `text` and the number of each physical line after the first.
    continuations: Vec<(usize, u32)>,
    /// It has lines that no `\` joins.
    is_free_form: bool,
}

impl Line<'_> {
    pub fn text(&self) -> &str {
        self.text.trim()
    }

    pub fn is_free_form(&self) -> bool {
        self.is_free_form
    }

    pub fn followed_by(mut self, next: Line) -> Self {
        let text = self.text.to_mut();
        text.push('\n');
        let lines = [(0, next.number)].into_iter().chain(next.continuations);
        self.continuations.extend(lines.map(|(start, number)| (text.len() + start, number)));
        text.push_str(&next.text);
        Self { is_free_form: true, ..self }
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
    lines_with_comments(text, |_| false)
}

/// Also gives the comments that `is_kept` picks.
pub(crate) fn lines_with_comments(
    text: &str,
    is_kept: fn(&str) -> bool,
) -> impl Iterator<Item = Line<'_>> {
    // Files that were concatenated bring their byte order marks along.
    let mut physical =
        physical_lines(text).map(|line| line.trim_start_matches('\u{feff}')).zip(1..);
    let logical = std::iter::from_fn(move || {
        let (first, number) =
            physical.find(|(line, _)| !is_comment(line) || is_kept(line.trim()))?;
        let line = |text, continuations| Line { text, number, continuations, is_free_form: false };
        let Some(first) = continued(first).filter(|_| !is_comment(first)) else {
            return Some(line(first.into(), Vec::new()));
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
        Some(line(text.into(), continuations))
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
