//! Where, in a job's new bytes, the matches of a program end.
//!
//! A match ends at the first byte with which the bytes so far match. That does not depend on how
//! the stream was cut, so neither do the packet that an alert names nor the order of flowbits.

use pass_track::{Anchors, Text};

use super::{End, Machine, Subject};
use crate::compile::program::Program;

/// How many old matches are stepped over one by one before half of the rest are passed at once.
const STALE_STEPS: u32 = 8;

/// The end of a match.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Ending {
    pub at: u64,
    /// No byte completed it, but the end of the message.
    pub by_closing: bool,
}

/// One program at work on one text.
pub(crate) struct Locator<'a> {
    machine: &'a mut Machine,
    program: &'a Program,
    text: &'a Text,
    /// Where the program's positions count from.
    origin: u64,
    /// The bytes before the new ones ended a message.
    resumes: bool,
    /// Whether to skip what the program's literals and anchors rule out.
    shortcuts: bool,
}

impl<'a> Locator<'a> {
    pub fn new(
        machine: &'a mut Machine,
        program: &'a Program,
        text: &'a Text,
        shortcuts: bool,
    ) -> Self {
        Self { machine, program, text, origin: text.origin, resumes: false, shortcuts }
    }

    /// Lets matches begin in earlier messages.
    pub fn across_messages(self, resumes: bool) -> Self {
        let origin = if self.program.settles_late { self.origin } else { 0 };
        Self { origin, resumes, ..self }
    }

    fn window(&self) -> u64 {
        self.machine.limits.window
    }

    fn span(&self) -> u64 {
        // Which old matches a new one may not overlap follows from this, so it is no shortcut.
        let span = self.program.span.filter(|_| self.shortcuts || !self.program.anchored);
        span.map_or(self.window(), |span| self.window().min(span.into()))
    }

    /// The earliest byte that a match ending in the new bytes can start at.
    pub fn floor(&self) -> u64 {
        self.text.fresh.saturating_sub(self.span()).max(self.text.start).max(self.origin)
    }

    fn test(&mut self, from: u64, to: u64, end: End) -> Option<u64> {
        let subject =
            Subject { bytes: self.text.slice(from, to), base: (from - self.origin) as i64, end };
        self.machine.matches(self.program, subject).map(|at| from + at as u64)
    }

    fn test_so_far(&mut self, from: u64, to: u64) -> Option<u64> {
        let closed = self.text.closed && to == self.text.end();
        self.test(from, to, if closed { End::Closed } else { End::Open })
    }

    fn test_stale(&mut self, from: u64) -> Option<u64> {
        let end = if self.resumes { End::Closed } else { End::Open };
        (from < self.text.fresh).then(|| self.test(from, self.text.fresh, end))?
    }

    /// Whether an earlier job's bytes already held a match.
    pub fn matched_before(&mut self) -> bool {
        let from =
            self.text.fresh.saturating_sub(self.window()).max(self.text.start).max(self.origin);
        self.test_stale(from).is_some()
    }

    /// The first end of a match from `from`, given that there is one by `to`, near `hint`.
    fn first_end(&mut self, from: u64, hint: u64, to: u64) -> Ending {
        let mut low = self.text.fresh.max(from);
        let mut guesses = [hint, hint.saturating_sub(1), hint + 1].into_iter();
        // Nothing matches by `low`. `to + 1` stands for the closing.
        let mut high = to + u64::from(self.text.closed && to == self.text.end());
        while high - low > 1 {
            let middle =
                guesses.find(|guess| (low + 1..high).contains(guess)).unwrap_or(low.midpoint(high));
            *(if self.test(from, middle, End::Open).is_some() { &mut high } else { &mut low }) =
                middle;
        }
        Ending { at: high.min(to), by_closing: high > to }
    }

    /// The first new match that starts at or after `from`, and after any old one.
    pub fn next(&mut self, mut from: u64) -> Option<Ending> {
        let (fresh, end) = (self.text.fresh, self.text.end());
        if self.program.settles_late {
            return self.settle();
        }
        if self.shortcuts && !self.may_end_in_new_bytes(from) {
            return None;
        }
        while from < end {
            let hint = self.test_so_far(from, end)?;
            let first = from;
            for step in 1.. {
                let Some(stale) = self.test_stale(from) else { break };
                let halfway = if step % STALE_STEPS == 0 { from.midpoint(fresh) } else { 0 };
                from = stale.max(from + 1).max(halfway);
            }
            if from > first {
                continue;
            }
            let ending = self.first_end(from, hint, end);
            let earliest = ending.at.saturating_sub(self.window());
            let how = if ending.by_closing { End::Closed } else { End::Open };
            if earliest <= from || self.test(earliest, ending.at, how).is_some() {
                return Some(ending);
            }
            from = earliest;
        }
        None
    }

    /// Rules out most jobs of an armed rule by looking at little more than their new bytes.
    fn may_end_in_new_bytes(&self, from: u64) -> bool {
        let (program, text) = (self.program, self.text);
        if program.anchored && text.fresh > self.origin + self.span() && program.span.is_some() {
            return false;
        }
        let Some(closers) = &program.closers else { return true };
        closers.iter().filter_map(|&op| program.ops[op].test.required_literal()).any(|literal| {
            let from = (text.fresh + 1).saturating_sub(literal.needle.len() as u64).max(from);
            literal.needle.find(text.slice(from.min(text.end()), text.end())).is_some()
        })
    }

    /// An open-ended negation reaches as far as the window. It is decided at the end of the
    /// message and, in a longer one, on whole windows that start at every half window.
    fn settle(&mut self) -> Option<Ending> {
        let (window, end) = (self.window(), self.text.end());
        let stride = window / 2;
        let first = (self.text.fresh + 1 - self.origin).next_multiple_of(stride).max(window);
        for at in (self.origin + first..=end).step_by(stride as usize) {
            if self.test((at - window).max(self.text.start), at, End::Reach).is_some() {
                return Some(Ending { at, by_closing: false });
            }
        }
        let from = end.saturating_sub(window).max(self.text.start).max(self.origin);
        let closes = self.text.closed && from < end && self.test(from, end, End::Closed).is_some();
        closes.then_some(Ending { at: end, by_closing: true })
    }

    /// Reports the first new match from each anchor that lies before `before`.
    pub fn at_anchors(&mut self, anchors: &Anchors, before: u64, mut found: impl FnMut(Ending)) {
        let (span, fresh) = (self.span(), self.text.fresh);
        let head = self.program.head.filter(|_| self.shortcuts);
        let head = head.and_then(|op| self.program.ops[op].test.required_literal());
        let head = head.and_then(|literal| Some((&literal.needle, literal.bounds()?)));
        for anchor in anchors.between(self.floor(), before.min(self.text.end())) {
            let to = self.text.end().min(anchor + span);
            if let Some((needle, (first, last))) = head {
                let place = |offset: i64| anchor.saturating_add_signed(offset.max(0)).min(to);
                if needle.find(self.text.slice(place(first), place(last.max(first)))).is_none() {
                    continue;
                }
            }
            self.origin = anchor;
            if (to > fresh || self.text.closed)
                && let Some(hint) = self.test_so_far(anchor, to)
                && self.test_stale(anchor).is_none()
            {
                found(self.first_end(anchor, hint, to));
            }
        }
    }
}
