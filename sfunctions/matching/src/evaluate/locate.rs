//! Where, in a job's new bytes, the matches of a program end.
//!
//! A match ends at the first byte with which the bytes so far match. That does not depend on how
//! the stream was cut, so neither do the packet that an alert names nor the order of flowbits.

use pass_track::{Anchors, Text};

use super::{End, Machine, Subject};
use crate::compile::pattern::FAR_AHEAD;
use crate::compile::program::{Check, Closer, Program};
use crate::prices;
use crate::search::Needle;

/// How many old matches are stepped over one by one. After that, halving finds the last.
const STALE_STEPS: u32 = 8;
/// How far back a byte is looked for that ends every match of a regex.
const FARTHEST_BARRIER: u64 = 2048;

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
    /// No match starts before this.
    earliest: u64,
    /// The bytes before the new ones ended a message.
    resumes: bool,
    /// Whether to skip what the program's span and literals rule out.
    shortcuts: bool,
}

impl<'a> Locator<'a> {
    pub fn new(
        machine: &'a mut Machine,
        program: &'a Program,
        text: &'a Text,
        shortcuts: bool,
    ) -> Self {
        Self {
            machine,
            program,
            text,
            origin: text.origin,
            earliest: text.start,
            resumes: false,
            shortcuts,
        }
    }

    /// Lets matches begin in earlier messages.
    pub fn across_messages(self, resumes: bool) -> Self {
        let origin = if self.program.settles_late { self.origin } else { 0 };
        Self { origin, resumes, ..self }
    }

    pub fn not_before(self, offset: u64) -> Self {
        Self { earliest: self.earliest.max(offset), ..self }
    }

    fn window(&self) -> u64 {
        self.machine.limits.window
    }

    fn span(&self) -> u64 {
        let span = self.program.span.filter(|_| self.shortcuts);
        span.map_or(self.window(), |span| self.window().min(span.into()))
    }

    /// The earliest byte that a match ending in the new bytes can start at.
    pub fn floor(&self) -> u64 {
        self.text.fresh.saturating_sub(self.span()).max(self.earliest).max(self.origin)
    }

    fn subject(&self, from: u64, to: u64, end: End) -> Subject<'a> {
        let known = self.text.slice(self.text.start.max(self.origin), to);
        Subject { bytes: self.text.slice(from, to), known, base: (from - self.origin) as i64, end }
    }

    fn test(&mut self, from: u64, to: u64, end: End) -> Option<u64> {
        self.machine.matches(self.program, self.subject(from, to, end)).map(|at| from + at as u64)
    }

    fn end_so_far(&self, to: u64) -> End {
        if self.text.closed && to == self.text.end() { End::Closed } else { End::Open }
    }

    fn test_so_far(&mut self, from: u64, to: u64) -> Option<u64> {
        self.test(from, to, self.end_so_far(to))
    }

    fn stale_end(&self) -> End {
        if self.resumes { End::Closed } else { End::Open }
    }

    fn test_stale(&mut self, from: u64) -> Option<u64> {
        (from < self.text.fresh).then(|| self.test(from, self.text.fresh, self.stale_end()))?
    }

    /// Whether an earlier job's bytes already held a match.
    pub fn matched_before(&mut self) -> bool {
        let from =
            self.text.fresh.saturating_sub(self.window()).max(self.earliest).max(self.origin);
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

    /// The last start of a match that ends by `to`, given one at `from` and none at `past`.
    fn last_start(&mut self, mut from: u64, mut past: u64, to: u64, end: End) -> u64 {
        // Most matches are short, so the search starts close and widens.
        let mut stride = 8;
        while past - from > 1 {
            let middle = past.saturating_sub(stride).max(from.midpoint(past));
            *(if self.test(middle, to, end).is_some() { &mut from } else { &mut past }) = middle;
            stride = stride.saturating_mul(2);
        }
        from
    }

    /// The first place from which the old bytes hold no match, given that they hold one at `from`.
    fn after_stale(&mut self, mut from: u64, mut stale_end: u64) -> u64 {
        let fresh = self.text.fresh;
        for step in 0.. {
            stale_end = stale_end.max(from + 1);
            let far = (step >= STALE_STEPS).then(|| stale_end.midpoint(fresh));
            let later =
                far.into_iter().chain([stale_end]).find_map(|at| Some((at, self.test_stale(at)?)));
            let Some(later) = later else { break };
            (from, stale_end) = later;
        }
        self.last_start(from, stale_end, fresh, self.stale_end()) + 1
    }

    /// The first match to end in the new bytes, if the old ones hold none.
    pub fn first(&mut self) -> Option<Ending> {
        self.search(self.floor(), false).map(|(_, ending)| ending)
    }

    /// The first match to end in the new bytes that starts at or after `from` and holds no shorter
    /// one, with its start. Such matches may overlap: commit keeps those that do not.
    pub fn next(&mut self, from: u64) -> Option<(u64, Ending)> {
        let (from, ending) = self.search(from, true)?;
        let end = if ending.by_closing { End::Closed } else { End::Open };
        Some((self.last_start(from, ending.at, ending.at, end), ending))
    }

    /// Returns the end of a match, and a place that it starts at or after.
    fn search(&mut self, mut from: u64, repeats: bool) -> Option<(u64, Ending)> {
        let end = self.text.end();
        if self.program.settles_late {
            return self.settle().map(|ending| (ending.at, ending));
        }
        if from >= end || (self.shortcuts && !self.may_end_in_new_bytes(from)) {
            return None;
        }
        while from < end {
            let hint = self.test_so_far(from, end)?;
            if let Some(stale_end) = self.test_stale(from) {
                from = repeats.then(|| self.after_stale(from, stale_end))?;
                continue;
            }
            let ending = self.first_end(from, hint, end);
            let earliest = ending.at.saturating_sub(self.window());
            let how = if ending.by_closing { End::Closed } else { End::Open };
            if earliest <= from || self.test(earliest, ending.at, how).is_some() {
                return Some((from.max(earliest), ending));
            }
            from = earliest;
        }
        None
    }

    /// Rules out most jobs of an armed rule by looking at little more than their new bytes.
    fn may_end_in_new_bytes(&mut self, from: u64) -> bool {
        let (program, text) = (self.program, self.text);
        if program.anchored && text.fresh > self.origin + self.span() && program.span.is_some() {
            return false;
        }
        self.has_head(self.origin, from) && self.may_close(from)
    }

    fn may_close(&mut self, from: u64) -> bool {
        let closers = self.program.closers.as_ref();
        closers
            .is_none_or(|closers| closers.iter().any(|&closer| self.meets_new_bytes(closer, from)))
    }

    fn meets_new_bytes(&mut self, closer: Closer, from: u64) -> bool {
        let (ops, text) = (&self.program.ops, self.text);
        let (op, earliest_end) = match closer {
            Closer::Literal(op) => (op, text.fresh + 1),
            Closer::LiteralThenRegex(op) => (op, self.barrier(&ops[op + 1].test, from)),
            Closer::Regex(op) => {
                let start = self.barrier(&ops[op].test, from);
                let subject = self.subject(start, text.end(), self.end_so_far(text.end()));
                return start == from
                    || self.machine.tentatively(|it| it.passes(&ops[op], subject));
            }
        };
        ops[op].test.required_literal().is_none_or(|literal| {
            let from = earliest_end.saturating_sub(literal.needle.len() as u64).max(from);
            self.holds(&literal.needle, from.min(text.end()), text.end())
        })
    }

    fn holds(&mut self, needle: &Needle, from: u64, to: u64) -> bool {
        let bytes = self.text.slice(from, to);
        self.machine.spend(prices::TEST + prices::search(needle.len(), bytes.len()))
            && needle.find(bytes).is_some()
    }

    /// The earliest start, `from` there on, of a match of the regex that the new bytes decide. It
    /// cannot run across a byte that no part of it takes.
    fn barrier(&self, regex: &Check, from: u64) -> u64 {
        let Check::Pcre { pattern, .. } = regex else { return from };
        let to = self.text.fresh.saturating_sub(pattern.lookahead as u64 + 1);
        let Some(alphabet) = (to > from).then(|| pattern.shape().alphabet.as_ref()).flatten()
        else {
            return from;
        };
        let start = to.saturating_sub(FARTHEST_BARRIER).max(from);
        let last =
            self.text.slice(start, to).iter().rposition(|&byte| !alphabet[usize::from(byte)]);
        last.map_or(from, |at| start + at as u64)
    }

    /// Whether the bytes `from` there on have the literal that has to lie near `origin`, if one has.
    fn has_head(&mut self, origin: u64, from: u64) -> bool {
        let (program, end) = (self.program, self.text.end());
        let head = program.head.and_then(|op| program.ops[op].test.required_literal());
        head.and_then(|literal| Some((&literal.needle, literal.bounds()?))).is_none_or(
            |(needle, (first, last))| {
                let place = |offset: i64| origin.saturating_add_signed(offset).max(from).min(end);
                self.holds(needle, place(first), place(last.max(first)))
            },
        )
    }

    /// An open-ended negation reaches as far as the window. It is decided at the end of the
    /// message and, in a longer one, on whole windows that start at every half window.
    fn settle(&mut self) -> Option<Ending> {
        let (window, end) = (self.window(), self.text.end());
        let stride = window / 2;
        let first = (self.text.fresh + 1 - self.origin).next_multiple_of(stride).max(window);
        for at in (self.origin + first..=end).step_by(stride as usize) {
            if at > self.earliest
                && self.test((at - window).max(self.earliest), at, End::Reach).is_some()
            {
                return Some(Ending { at, by_closing: false });
            }
        }
        let from = end.saturating_sub(window).max(self.earliest).max(self.origin);
        let closes = self.text.closed && from < end && self.test(from, end, End::Closed).is_some();
        closes.then_some(Ending { at: end, by_closing: true })
    }

    /// Reports the first new match from each anchor that lies before `before`.
    pub fn at_anchors(&mut self, anchors: &Anchors, before: u64, mut found: impl FnMut(Ending)) {
        let (span, fresh) = (self.span(), self.text.fresh);
        let (floor, origin, mut has_asked) = (self.floor(), self.origin, !self.shortcuts);
        for anchor in anchors.between(floor, before.min(self.text.end())) {
            if self.machine.left < 0 {
                return;
            }
            // The new bytes look the same from all anchors that lie before any barrier.
            if anchor + FARTHEST_BARRIER + 2 * FAR_AHEAD as u64 <= fresh
                && !std::mem::replace(&mut has_asked, true)
            {
                self.origin = origin;
                if !self.may_close(floor) {
                    return;
                }
            }
            let to = self.text.end().min(anchor + span);
            if self.shortcuts && !self.has_head(anchor, anchor) {
                continue;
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
