//! Running a program's tests, with a cursor and backtracking.
//!
//! A test that needs bytes yet to come does not pass, so a program without open-ended negations
//! that matches some bytes also matches every longer run of them.

use pass_counters::Tally;
use pass_native::pcre2::{self, Outcome, Search};
use pass_rules::{MAX_REGISTERS, Operand};

use super::{base64, transform};
use crate::compile::pattern::{FAR_AHEAD, Pattern};
use crate::compile::program::{Check, Literal, Op, Program};
use crate::costs::Meter;
use crate::{Limits, Skip, prices};

/// The limit of a regex with the `O` flag, which is PCRE2's own default.
const UNLIMITED_MATCHING: u32 = 10_000_000;
/// How much wider the limits are where reaching one drops traffic. A regex that only steps through
/// a long run of bytes, as honest pages make some do, then gets through a whole window.
const PATIENCE: u32 = 32;
/// What a regex search costs of the step budget.
const REGEX_STEPS: i64 = 8;
/// In so many bytes, it pays to search for the literal that a regex starts with, for a few times.
const LONG_SUBJECT: usize = 1024;
const MOST_STARTS: usize = 16;
/// The most bytes that a rationed regex search reads, and its steps over all of its starts.
pub(super) const RATIONED_BYTES: usize = 4096;
const RATIONED_STEPS: usize = 1 << 17;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum End {
    /// More bytes may follow.
    Open,
    /// More may follow, but out of a match's reach, so negations are decided.
    Reach,
    Closed,
}

/// Part of a buffer. Positions count from the start of the whole.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    pub bytes: &'a [u8],
    /// `bytes` with what is known to come before them, for a regex to look back at.
    pub known: &'a [u8],
    pub base: i64,
    pub end: End,
}

impl<'a> Subject<'a> {
    pub fn whole(bytes: &'a [u8]) -> Self {
        Self { bytes, known: bytes, base: 0, end: End::Closed }
    }

    pub fn limit(&self) -> i64 {
        self.base + self.bytes.len() as i64
    }

    /// For a regex whose buffer begins at `start`: the bytes, where in them to search from, and
    /// whether their front is cut off.
    fn for_regex(&self, start: i64) -> Option<(&'a [u8], usize, bool)> {
        if start >= self.base {
            return Some((self.from(start)?, 0, false));
        }
        let before = self.known.len() - self.bytes.len();
        Some((self.known, before, self.base > before as i64))
    }

    /// `None` if `at` lies outside these bytes.
    pub fn from(&self, at: i64) -> Option<&'a [u8]> {
        self.bytes.get(usize::try_from(at - self.base).ok()?..)
    }
}

/// One worker's state for evaluating rules.
pub(crate) struct Machine {
    pub limits: Limits,
    pub skipped: Tally<Skip>,
    pub meter: Meter,
    /// A limit has been hit since this was last taken.
    pub gave_up: bool,
    pub is_patient: bool,
    /// The work that is still allowed. Below zero nothing matches.
    pub left: i64,
    /// Otherwise `left` is more than can be spent.
    pub is_metered: bool,
    /// If regex searches are rationed, how many may still run. One that gives up is the last.
    pub(super) searches_left: Option<u32>,
    /// See [`Self::tentatively`].
    is_tentative: bool,
    /// The byte order of the DCERPC call that is being matched.
    pub call_is_little: bool,
    /// They live from one program of a rule to the next.
    pub(super) registers: [u64; MAX_REGISTERS],
    regex: pcre2::Scratch,
    steps_left: i64,
    /// By the number of ops left: the cursor from which those are known to fail.
    hopeless_from: Vec<i64>,
    remembers: bool,
    spare_buffers: Vec<Vec<u8>>,
}

impl Machine {
    pub fn new(limits: Limits) -> Self {
        Self {
            limits,
            skipped: Tally::default(),
            meter: Meter::default(),
            gave_up: false,
            is_patient: false,
            left: i64::MAX,
            is_metered: false,
            searches_left: None,
            is_tentative: false,
            call_is_little: false,
            registers: [0; MAX_REGISTERS],
            regex: pcre2::Scratch::default(),
            steps_left: 0,
            hopeless_from: Vec::new(),
            remembers: false,
            spare_buffers: Vec::new(),
        }
    }

    /// `None` allows any amount of work.
    pub fn allow(&mut self, work: Option<i64>) {
        (self.left, self.is_metered) = (work.unwrap_or(i64::MAX), work.is_some());
    }

    /// Returns whether that was allowed.
    #[inline]
    pub fn spend(&mut self, work: usize) -> bool {
        self.left -= work as i64;
        self.left >= 0
    }

    /// If the program matches, roughly where in `subject.bytes` the match ends.
    pub fn matches(&mut self, program: &Program, subject: Subject) -> Option<usize> {
        self.matches_if(program, subject, |_| true)
    }

    /// The same, if `agrees` does with the bytes that have matched, as the transforms left them.
    pub fn matches_if(
        &mut self,
        program: &Program,
        subject: Subject,
        mut agrees: impl FnMut(&[u8]) -> bool,
    ) -> Option<usize> {
        let ops = (&*program.ops, program.uses_registers);
        if program.transforms.is_empty() {
            return self.run_all(ops, subject).filter(|_| agrees(subject.bytes));
        }
        let (mut bytes, mut spare) = (self.take_buffer(), self.take_buffer());
        bytes.extend_from_slice(subject.bytes);
        let rewritten = program.transforms.iter().all(|rewrite| {
            spare.clear();
            let worked = self.spend(bytes.len() * prices::REWRITTEN_BYTE)
                && transform::apply(rewrite, &bytes, subject.base, &mut spare, self);
            std::mem::swap(&mut bytes, &mut spare);
            worked
        });
        let matched = rewritten
            && self.run_all(ops, Subject { bytes: &bytes, known: &bytes, ..subject }).is_some()
            && agrees(&bytes);
        self.spare_buffers.extend([bytes, spare]);
        matched.then_some(subject.bytes.len())
    }

    fn take_buffer(&mut self) -> Vec<u8> {
        let mut buffer = self.spare_buffers.pop().unwrap_or_default();
        buffer.clear();
        buffer
    }

    fn run_all(&mut self, (ops, uses_registers): (&[Op], bool), subject: Subject) -> Option<usize> {
        // The traffic is lost already, so more patience would only serve an attacker.
        if self.is_patient && self.gave_up {
            return None;
        }
        self.steps_left =
            i64::from(self.widened(self.limits.steps)) + subject.bytes.len() as i64 / 2;
        self.remembers = !uses_registers;
        self.hopeless_from.clear();
        let end = self.run(ops, &subject, 0);
        if end.is_none() && self.steps_left < 0 {
            self.give_up(Skip::StepLimit);
        }
        end.map(|end| (end.clamp(subject.base, subject.limit()) - subject.base) as usize)
    }

    fn give_up(&mut self, why: Skip) {
        self.skipped.add(why, (!self.is_tentative).into());
        self.gave_up = true;
    }

    /// For a test that only spares a later one. It passes at a limit, which that one then counts.
    pub fn tentatively(&mut self, test: impl FnOnce(&mut Self) -> bool) -> bool {
        let had_given_up = std::mem::take(&mut self.gave_up);
        self.is_tentative = true;
        let passes = test(self);
        self.is_tentative = false;
        std::mem::replace(&mut self.gave_up, had_given_up) || passes
    }

    /// One test by itself.
    pub(super) fn passes(&mut self, op: &Op, subject: Subject) -> bool {
        self.run_all((std::slice::from_ref(op), false), subject).is_some()
    }

    /// Tries an anchored regex on the first bytes of its buffer.
    pub(super) fn search_start(&mut self, pattern: &Pattern, bytes: &[u8]) -> Outcome {
        let match_limit = self.limits.regex_matches;
        let search =
            Search { from: 0, last_start: None, cut_start: false, partial: true, match_limit };
        self.find(pattern, bytes, search)
    }

    #[inline]
    fn find(&mut self, pattern: &Pattern, bytes: &[u8], search: Search) -> Outcome {
        if !self.is_metered {
            return pattern.regex.find(bytes, search, &mut self.regex);
        }
        if self.spend(prices::RULE)
            && let Some(metered) = pattern.metered()
        {
            return metered.find(bytes, search, &mut self.regex, &mut self.left);
        }
        self.left = -1;
        Outcome::GaveUp
    }

    fn widened(&self, limit: u32) -> u32 {
        if self.is_patient { limit.saturating_mul(PATIENCE) } else { limit }
    }

    pub(super) fn value(&self, operand: Operand) -> i64 {
        match operand {
            Operand::Number(number) => number,
            Operand::Register(index) => self.registers[usize::from(index)] as i64,
        }
    }

    /// An operand that is added to positions, and so has to stay far from overflow.
    pub(super) fn distance(&self, operand: Operand) -> i64 {
        self.value(operand).clamp(-(1 << 48), 1 << 48)
    }

    /// Returns the furthest position that the match used.
    fn run(&mut self, ops: &[Op], subject: &Subject, cursor: i64) -> Option<i64> {
        let Some((op, rest)) = ops.split_first() else { return Some(cursor) };
        self.steps_left -= 1;
        if self.steps_left < 0
            || !self.spend(prices::TEST)
            || self.hopeless_from.get(ops.len()).is_some_and(|&from| cursor >= from)
        {
            return None;
        }
        let found = match &op.test {
            Check::Content(literal) => self.content(literal, op.retries, rest, subject, cursor),
            Check::Pcre { pattern, relative, negated } => {
                let start = if *relative { cursor } else { 0 };
                match negated {
                    false => self.regex(pattern, start, op, rest, subject),
                    true if self.regex_is_absent(pattern, start, subject) => {
                        self.run(rest, subject, cursor)
                    }
                    true => None,
                }
            }
            Check::Base64 { bytes, offset, relative, then } => {
                let start = i64::from(*offset) + if *relative { cursor } else { 0 };
                let end = self.base64(start, *bytes, then, subject)?;
                self.run(rest, subject, cursor).map(|rest| rest.max(end))
            }
            Check::Plain(test) => {
                let (cursor, end) = self.plain(test, subject, cursor)?;
                self.run(rest, subject, cursor).map(|rest| rest.max(end))
            }
        };
        let forgets_cursor = op.test.moves_cursor() && !op.test.is_relative();
        if found.is_none() && self.remembers && (forgets_cursor || op.test.is_open_search()) {
            self.hopeless_from.resize(self.hopeless_from.len().max(ops.len() + 1), i64::MAX);
            self.hopeless_from[ops.len()] = if forgets_cursor { i64::MIN } else { cursor };
        }
        found
    }

    fn content(
        &mut self,
        literal: &Literal,
        retries: bool,
        rest: &[Op],
        subject: &Subject,
        cursor: i64,
    ) -> Option<i64> {
        let (needle, length) = (&literal.needle, literal.needle.len() as i64);
        let start = self.distance(literal.skip) + if literal.relative { cursor } else { 0 };
        let reach = literal.reach.map(|reach| start + self.distance(reach));
        let (mut from, to) =
            (start.max(subject.base), reach.unwrap_or(i64::MAX).min(subject.limit()));
        if literal.ends_with {
            let may_end_here = subject.end == End::Closed;
            from = if may_end_here { from.max(subject.limit() - length) } else { to };
        }
        let find = |machine: &mut Self, from: i64| {
            let range = subject.from(from)?.get(..usize::try_from(to - from).ok()?)?;
            let found = needle.find(range);
            if machine.is_metered {
                machine.spend(prices::search(needle.len(), found.unwrap_or(range.len())));
            }
            found.map(|at| from + at as i64)
        };
        if literal.negated {
            let is_decided = match reach {
                _ if literal.ends_with => subject.end == End::Closed,
                Some(reach) => {
                    start.max(0) >= subject.base && (reach <= to || subject.end == End::Closed)
                }
                None => subject.end != End::Open,
            };
            if !is_decided || find(self, from).is_some() {
                return None;
            }
            return self.run(rest, subject, cursor).map(|end| end.max(to));
        }
        loop {
            let at = find(self, from)?;
            let found = self.run(rest, subject, at + length);
            if found.is_some() || !retries || self.steps_left < 0 || self.left < 0 {
                return found.map(|end| end.max(at + length));
            }
            from = at + 1;
        }
    }

    pub(super) fn search(
        &mut self,
        pattern: &Pattern,
        bytes: &[u8],
        search: (usize, bool, bool),
    ) -> Outcome {
        let (from, cut_start, partial) = search;
        let Some(match_limit) = self.match_limit(pattern, bytes.len().saturating_sub(from)) else {
            return Outcome::GaveUp;
        };
        let mut search = Search { from, last_start: None, cut_start, partial, match_limit };
        let is_long = !partial && !pattern.is_anchored && bytes.len() > from + LONG_SUBJECT;
        let start = is_long.then(|| pattern.shape().start.as_ref()).flatten();
        let mut outcome = Outcome::NoMatch;
        for tries in 0..=MOST_STARTS {
            search.last_start = None;
            if let Some(start) = start.filter(|_| tries < MOST_STARTS) {
                let (rest, found) = (bytes.len() - search.from, start.find(&bytes[search.from..]));
                self.spend(prices::search(start.len(), found.unwrap_or(rest)));
                let Some(at) = found else { break };
                search.from += at;
                search.last_start = Some(search.from);
            }
            outcome = self.find(pattern, bytes, search);
            if outcome != Outcome::NoMatch || search.last_start.is_none() {
                break;
            }
            search.from += 1;
        }
        self.steps_left -= REGEX_STEPS;
        // An overdrawn allowance is counted once, by whoever gave it.
        if outcome == Outcome::GaveUp && self.left >= 0 {
            self.give_up(Skip::RegexLimit);
            self.searches_left = self.searches_left.and(Some(0));
        }
        outcome
    }

    /// For one search of `length` bytes, unless it is beyond the ration.
    fn match_limit(&mut self, pattern: &Pattern, length: usize) -> Option<u32> {
        let usual = self.widened(self.limits.regex_matches);
        let Some(left) = &mut self.searches_left else {
            return Some(if pattern.unlimited { UNLIMITED_MATCHING } else { usual });
        };
        *left = left.checked_sub(1)?;
        // PCRE2 counts anew at each start.
        let starts = if pattern.is_anchored { 1 } else { length + 1 };
        (length <= RATIONED_BYTES).then(|| usual.min((RATIONED_STEPS / starts) as u32))
    }

    pub(super) fn first_capture(&self) -> Option<std::ops::Range<usize>> {
        self.regex.first_capture()
    }

    /// The regex sees the buffer as if it began at `start`.
    fn regex(
        &mut self,
        pattern: &Pattern,
        start: i64,
        op: &Op,
        rest: &[Op],
        subject: &Subject,
    ) -> Option<i64> {
        let (bytes, mut from, cut_start) =
            subject.for_regex(start).filter(|_| start >= subject.base || !pattern.pinned)?;
        let start = subject.limit() - bytes.len() as i64;
        // More bytes can also move the end of a greedy match, and the cursor with it.
        let lookahead = if op.is_followed { FAR_AHEAD } else { pattern.lookahead };
        while from <= bytes.len() && self.steps_left >= 0 {
            let mut outcome = self.search(pattern, bytes, (from, cut_start, false));
            if let Outcome::Match(found) = &outcome
                && subject.end != End::Closed
                && bytes.len() - found.end < lookahead
            {
                // The match may rest on the end of the bytes so far, which is no real end.
                outcome = self.search(pattern, bytes, (found.start, cut_start, true));
            }
            from = 1 + match outcome {
                Outcome::Match(found) => {
                    let end = start + found.end as i64;
                    match self.run(rest, subject, end) {
                        None if op.retries => found.start.max(from),
                        found => return found.map(|rest| rest.max(end)),
                    }
                }
                Outcome::Undecided(at) => at.max(from),
                Outcome::NoMatch | Outcome::GaveUp => return None,
            };
            if pattern.pinned {
                break;
            }
        }
        None
    }

    fn regex_is_absent(&mut self, pattern: &Pattern, start: i64, subject: &Subject) -> bool {
        // What the start of the buffer held is no longer known.
        if subject.end == End::Open || (start < subject.base && pattern.asserts_start) {
            return false;
        }
        let (bytes, from, cut_start) = subject.for_regex(start).unwrap_or_default();
        self.search(pattern, bytes, (from, cut_start, false)) == Outcome::NoMatch
    }

    fn base64(
        &mut self,
        start: i64,
        limit: Option<u32>,
        then: &[Op],
        subject: &Subject,
    ) -> Option<i64> {
        let available = subject.from(start)?;
        let limit = limit.map_or(usize::MAX, |limit| limit as usize);
        let mut decoded = self.take_buffer();
        let used = base64::decode_prefix(&available[..available.len().min(limit)], &mut decoded);
        self.spend(used * prices::REWRITTEN_BYTE);
        let end = if used < available.len() || used == limit { End::Closed } else { subject.end };
        let remembered =
            (std::mem::take(&mut self.hopeless_from), std::mem::take(&mut self.remembers));
        let matched = !decoded.is_empty()
            && self.run(then, &Subject { end, ..Subject::whole(&decoded) }, 0).is_some();
        (self.hopeless_from, self.remembers) = remembered;
        self.spare_buffers.push(decoded);
        matched.then_some(start + used as i64)
    }
}
