//! Whether a trigger, where it was found, can be part of a match at all.
//!
//! Most cannot, and the few bytes round them show it. Asking those at once spares arming the rule,
//! and searching a whole window for it with every job. Whatever is not sure to fail, with any bytes
//! that may follow, passes.

use std::ops::Range;

use pass_native::pcre2::Outcome;
use pass_rules::{Encoding, JumpFrom, Operand, Read, Test};
use pass_track::Text;

use super::{End, Machine, Subject};
use crate::compile::program::{Check, Literal, Op, Program, constant};
use crate::prices;

/// How far from the trigger bytes are looked at, and how many places of a content are followed up.
const SIGHT: u64 = 512;
const MOST_PLACES: u32 = 8;

struct Outlook<'a> {
    machine: &'a mut Machine,
    subject: Subject<'a>,
    /// Positions count from where the program's do.
    has_origin: bool,
    places_left: u32,
}

impl Program {
    /// As it is, and with no wait for its end.
    pub(crate) fn reads_its_text(&self) -> bool {
        self.transforms.is_empty() && !self.settles_late
    }

    /// Whether [`Machine::may_match_round`] can say anything about this op.
    pub(crate) fn has_neighbours(&self, op: usize) -> bool {
        let follows = self
            .ops
            .get(op + 1)
            .is_some_and(|next| next.test.is_relative() && !next.test.is_open_search());
        self.reads_its_text() && (follows || self.leader_of(op).is_some())
    }

    /// The literal that `op` counts from, and the range after it in which `op` lies.
    fn leader_of(&self, op: usize) -> Option<(&Literal, (i64, i64))> {
        let own = self.ops[op].test.required_literal().filter(|own| own.relative)?;
        Some((self.ops[op.checked_sub(1)?].test.required_literal()?, own.bounds()?))
    }
}

impl Machine {
    /// Whether the program may come to match with its positions counting from `anchor`.
    pub fn may_match_from(&mut self, program: &Program, text: &Text, anchor: u64) -> bool {
        let bytes = text.slice(anchor, text.end().min(anchor + SIGHT));
        !program.reads_its_text() || self.outlook(bytes, true).may_pass(&program.ops, 0)
    }

    /// Whether it may come to match with the literal of `op` at `place`, which may reach past the text.
    pub fn may_match_round(
        &mut self,
        program: &Program,
        op: usize,
        text: &Text,
        place: Range<u64>,
    ) -> bool {
        let Some(own) = program.ops[op].test.required_literal() else { return true };
        if place.start < text.start {
            return false;
        }
        if place.end > text.end() {
            return true;
        }
        if !own.needle.is_at(text.slice(place.start, place.end), 0) {
            return false;
        }
        if let Some((leader, (skip, reach))) = program.leader_of(op)
            && let from =
                place.end.saturating_add_signed(-reach).saturating_sub(leader.needle.len() as u64)
            && let to = place.start.saturating_add_signed(-skip)
            && to <= text.end()
            && to.saturating_sub(from) <= SIGHT
            && leader
                .needle
                .find(text.slice(
                    from.clamp(text.start, text.end()),
                    to.max(from).clamp(text.start, text.end()),
                ))
                .is_none()
        {
            return false;
        }
        let bytes = text.slice(place.end, text.end().min(place.end + SIGHT));
        self.outlook(bytes, false).may_pass(&program.ops[op + 1..], 0)
    }

    fn outlook<'a>(&'a mut self, bytes: &'a [u8], has_origin: bool) -> Outlook<'a> {
        let subject = Subject { end: End::Open, ..Subject::whole(bytes) };
        Outlook { machine: self, subject, has_origin, places_left: MOST_PLACES }
    }
}

/// Without a register, and with nothing that the message has to say.
fn stands_alone(read: &Read) -> bool {
    constant(read.bytes).and(constant(read.offset)).is_some() && read.encoding != Encoding::Dce
}

impl Outlook<'_> {
    fn may_pass(&mut self, ops: &[Op], cursor: i64) -> bool {
        let Some((op, rest)) = ops.split_first() else { return true };
        if !self.has_origin && !op.test.is_relative() || !self.machine.spend(prices::TEST) {
            return true;
        }
        match &op.test {
            Check::Content(literal) => self.content(literal, rest, cursor),
            Check::Pcre { pattern, relative, negated: false } if pattern.is_anchored => {
                let bytes = self.subject.from(if *relative { cursor } else { 0 });
                bytes.filter(|bytes| !bytes.is_empty()).is_none_or(|bytes| {
                    self.machine.search_start(pattern, bytes) != Outcome::NoMatch
                })
            }
            Check::Plain(test) => self.plain(test, rest, cursor),
            _ => true,
        }
    }

    fn content(&mut self, literal: &Literal, rest: &[Op], cursor: i64) -> bool {
        let Some((skip, reach)) = literal.bounds().filter(|_| !literal.ends_with) else {
            return true;
        };
        let (start, limit) = (if literal.relative { cursor } else { 0 }, self.subject.limit());
        let (mut from, to, bytes) = (start + skip, start + reach, self.subject.bytes);
        if from < 0 || to < from {
            return true;
        }
        let find = |from: i64| {
            let bytes = bytes.get(from as usize..to.min(limit) as usize)?;
            literal.needle.find(bytes).map(|at| from + at as i64)
        };
        if literal.negated {
            return find(from).is_none() && self.may_pass(rest, cursor);
        }
        while to <= limit && self.places_left > 0 {
            let Some(at) = find(from) else { return false };
            if self.may_pass(rest, at + literal.needle.len() as i64) {
                return true;
            }
            (from, self.places_left) = (at + 1, self.places_left.saturating_sub(1));
        }
        true
    }

    fn plain(&mut self, test: &Test, rest: &[Op], cursor: i64) -> bool {
        let fails_for_good = match *test {
            Test::ByteTest(test) if stands_alone(&test.read) && constant(test.value).is_some() => {
                self.machine.read(&test.read, &self.subject, cursor).is_some()
            }
            // A jump back may be cut short by the start of the buffer, which only the origin tells.
            Test::ByteJump(jump)
                if stands_alone(&jump.read)
                    && (self.has_origin
                        || (jump.from == JumpFrom::Here && jump.post_offset >= 0)) =>
            {
                false
            }
            Test::IsDataAt { at: Operand::Number(at), negated: true, relative, .. } => {
                return at + if relative { cursor } else { 0 } >= self.subject.limit();
            }
            Test::IsDataAt { negated: false, .. } => return self.may_pass(rest, cursor),
            _ => return true,
        };
        match self.machine.plain(test, &self.subject, cursor) {
            Some((cursor, _)) => self.may_pass(rest, cursor),
            None => !fails_for_good,
        }
    }
}
