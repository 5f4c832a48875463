//! The bytes that a finding's rule has matched. They are found again for each alert, so that a
//! finding stays small and the evaluator records nothing. That happens in commit, which all tenants
//! wait for, so regexes are rationed: an alert would rather go without its bytes.

use std::cmp::Reverse;
use std::ops::Range;

use pass_native::pcre2::Outcome;
use pass_rules::Buffer;
use pass_track::{Text, Work};

use super::checks::Moment;
use super::machine::RATIONED_BYTES;
use super::{End, Machine, Subject};
use crate::compile::index::source_of;
use crate::compile::program::{Check, Program};
use crate::{Compiled, Finding, Found, Limits};

const MOST_BYTES: usize = 512;
/// Of those, so many may follow the last span.
const AFTER: usize = 128;
/// What a regex counts for, against the bytes of a content.
const REGEX_WORTH: usize = 8;
/// Regex searches for one alert.
const MOST_SEARCHES: u32 = 16;

/// Part of one buffer, after its transforms.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Matched {
    pub buffer: Buffer,
    /// Of `data` in the buffer.
    pub start: u64,
    pub data: Vec<u8>,
    /// Of `data`: its contents and regexes. They rise, and do not overlap.
    pub spans: Vec<Range<usize>>,
}

pub struct Highlighter(Machine);

impl Default for Highlighter {
    fn default() -> Self {
        Self(Machine::new(Limits::default()))
    }
}

/// How much a program's match shows of why its rule fired.
fn worth(program: &Program) -> usize {
    let worth = |check: &Check| match check {
        Check::Pcre { negated: false, .. } => REGEX_WORTH,
        check => check.required_literal().map_or(0, |literal| literal.needle.len()),
    };
    program.ops.iter().map(|op| worth(&op.test)).sum()
}

impl Highlighter {
    /// From the buffer of which the rule spells out most, among those that are still there.
    pub fn matched(&mut self, rule: &Compiled, work: &Work, finding: &Finding) -> Option<Matched> {
        self.0.searches_left = Some(MOST_SEARCHES);
        let mut programs: Vec<_> = rule.programs.iter().collect();
        programs.sort_by_key(|program| Reverse(worth(program)));
        programs.into_iter().find_map(|program| match (finding.found, program.buffer) {
            (Found::InStream { job, start }, _) => {
                self.in_stream(program, &work.streams[job as usize].text, start..finding.end.0)
            }
            (Found::InMessage { job, .. }, Buffer::Field(field)) => {
                // The others are numbers and events, which the alert's own members tell better.
                program.buffer.sticky_keyword()?;
                let mut values = work.messages[job as usize].transaction.fields.values(field);
                values.find_map(|value| self.search(program, Subject::whole(value)))
            }
            (Found::InMessage { job, .. }, buffer) => {
                let text = &work.messages[job as usize].texts[source_of(buffer)? as usize];
                self.in_text(program, text, finding.end.1)
            }
            (_, Buffer::Header(header)) => {
                self.search(program, Subject::whole(Moment::of(work, finding.step).header(header)?))
            }
            _ => self.search(program, Subject::whole(Moment::of(work, finding.step).payload())),
        })
    }

    fn in_stream(&mut self, program: &Program, text: &Text, found: Range<u64>) -> Option<Matched> {
        (text.start < found.end && found.end <= text.end()).then_some(())?;
        // The start of a match from an anchor is not known.
        let from = if found.is_empty() { text.origin.min(found.end) } else { found.start };
        let [from, end] = [from.max(text.start), found.end].map(|at| (at - text.start) as usize);
        Some(self.excerpt(program, (&text.bytes, text.start), from..end))
    }

    /// `hint` is where the match ends, if this is the buffer that completed it.
    fn in_text(&mut self, program: &Program, text: &Text, hint: u64) -> Option<Matched> {
        let has_regex = program.ops.iter().any(|op| matches!(op.test, Check::Pcre { .. }));
        let window = if has_regex { RATIONED_BYTES as u64 / 2 } else { self.0.limits.window };
        let first = text.start.max(text.origin);
        let near = if (first + 1..=text.end()).contains(&hint) { hint } else { text.end() };
        let (from, to) = (near.saturating_sub(window).max(first), text.end().min(near + window));
        let bytes = (from < to).then(|| text.slice(from, to))?;
        let end = if text.closed && to == text.end() { End::Closed } else { End::Reach };
        self.search(
            program,
            Subject { base: (from - text.origin) as i64, end, ..Subject::whole(bytes) },
        )
    }

    fn search(&mut self, program: &Program, subject: Subject) -> Option<Matched> {
        let mut transformed = None;
        let end = self.0.matches_if(program, subject, |bytes| {
            transformed = (!program.transforms.is_empty()).then(|| bytes.to_vec());
            true
        })?;
        let (bytes, end) = transformed.as_deref().map_or((subject.bytes, end), |it| (it, it.len()));
        Some(self.excerpt(program, (bytes, subject.base as u64), 0..end))
    }

    fn excerpt(
        &mut self,
        program: &Program,
        (bytes, base): (&[u8], u64),
        found: Range<usize>,
    ) -> Matched {
        let mut spans = self.spans(program, &bytes[found.clone()]);
        spans.iter_mut().for_each(|span| *span = span.start + found.start..span.end + found.start);
        spans.sort_by_key(|span| span.start);
        spans.dedup_by(|next, kept| {
            let overlaps = next.start < kept.end;
            kept.end = if overlaps { kept.end.max(next.end) } else { kept.end };
            overlaps
        });
        let focus = spans.last().map_or(found.end, |span| span.end);
        let last = bytes.len().min(MOST_BYTES.max(focus + AFTER));
        let first = last.saturating_sub(MOST_BYTES);
        let shown = spans.into_iter().filter(|span| span.end > first);
        Matched {
            buffer: program.buffer,
            start: base + first as u64,
            data: bytes[first..last].into(),
            spans: shown.map(|span| span.start.saturating_sub(first)..span.end - first).collect(),
        }
    }

    /// `bytes` end with the match, so contents are sought from the back, each before what follows it.
    fn spans(&mut self, program: &Program, bytes: &[u8]) -> Vec<Range<usize>> {
        let (mut spans, mut limit) = (vec![None; program.ops.len()], bytes.len());
        for (op, span) in program.ops.iter().zip(&mut spans).rev() {
            let Some(literal) = op.test.required_literal() else { continue };
            let (needle, end) = (&literal.needle, if op.is_followed { limit } else { bytes.len() });
            let mut starts = 0..(end + 1).saturating_sub(needle.len());
            *span = starts.rfind(|&at| needle.is_at(bytes, at)).map(|at| at..at + needle.len());
            limit = span.as_ref().map_or(limit, |span| span.start);
        }
        let mut cursor = 0;
        for (op, span) in program.ops.iter().zip(&mut spans) {
            if let Check::Pcre { pattern, relative, negated: false } = &op.test
                && let start = if *relative { cursor } else { 0 }
                && let from = start.max(bytes.len().saturating_sub(RATIONED_BYTES))
                && let Outcome::Match(it) =
                    self.0.search(pattern, &bytes[from..], (0, from > start, false))
            {
                *span = Some(from + it.start..from + it.end);
            }
            cursor = span.as_ref().map_or(cursor, |span| span.end);
        }
        spans.into_iter().flatten().filter(|span| !span.is_empty()).collect()
    }
}
