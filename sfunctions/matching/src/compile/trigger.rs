//! Choosing, for each rule, the one thing whose absence rules it out most cheaply.

use std::ops::Range;

use foldhash::HashMap;
use pass_native::hyperscan;
use pass_rules::{Buffer, Carrier, Transform};

use super::index::source_of;
use super::program::{Literal, Program, Rewrite};
use super::{Compiled, Kind, rarity};
use crate::needle::Needle;

/// A literal enters a bulk scan only with this many bytes and bits: short ones hit all the time,
/// and slow the scan for all others.
const BULK_BYTES: usize = 4;
const BULK_BITS: u32 = 11;
/// A literal this rare is cheaper in the bulk scan than as a probe.
const RARE_BITS: i32 = 32;
/// Longer literals are cut to their rarest part, which bounds how much is scanned twice.
const LONGEST_LITERAL: usize = 24;
const FILTERED_BYTES: usize = 8;
const GRAM_BITS: u32 = 18;
/// Beyond this, more rarity no longer matters.
const ENOUGH_BITS: u32 = 64;
/// A probe looks this far into a buffer, and at this many places.
const PROBE_DEPTH: i64 = 128;
const PROBE_PLACES: i64 = 16;
/// A watch costs a pass of its own, so it beats only a field that nearly every message has.
const WATCH_BITS: i32 = 6;
/// What knowing its place adds to a literal's rarity.
const PLACE_BITS: i32 = 10;

pub(crate) struct Trigger {
    /// The program and the op that hold the literal.
    pub program: usize,
    pub op: usize,
    pub search: Search,
}

pub(crate) enum Search {
    /// Found by Hyperscan. `rest` is how many bytes of the content follow this part of it.
    Bulk { literal: hyperscan::Literal, rest: u32 },
    /// Compared at a few offsets from each anchor.
    Probe(Needle, Range<usize>),
    /// Searched for by itself, in the traffic that the rest of the rule admits.
    Watch(Needle),
}

/// What many rules use is common in traffic too.
pub(crate) struct Popularity<'a> {
    /// How many rules use each literal.
    users: HashMap<&'a [u8], u32>,
    /// How many literals hold each run of four bytes, by [`gram`].
    grams: Vec<u16>,
}

/// A hash of four bytes that ignores case.
fn gram(bytes: &[u8; 4]) -> usize {
    ((u32::from_le_bytes(*bytes) | 0x2020_2020).wrapping_mul(0x9e37_79b1) >> (32 - GRAM_BITS))
        as usize
}

fn grams(bytes: &[u8]) -> impl Iterator<Item = usize> {
    bytes.windows(4).filter_map(<[u8]>::first_chunk).map(gram)
}

impl<'a> Popularity<'a> {
    pub fn of(rules: &'a [Compiled]) -> Self {
        let mut users = HashMap::<&[u8], u32>::default();
        let ops = rules.iter().flat_map(|rule| &rule.programs).flat_map(|program| &program.ops);
        for literal in ops.filter_map(|op| op.test.required_literal()) {
            *users.entry(literal.needle.bytes()).or_default() += 1;
        }
        let mut counts = vec![0_u16; 1 << GRAM_BITS];
        users
            .keys()
            .flat_map(|bytes| grams(bytes))
            .for_each(|gram| counts[gram] = counts[gram].saturating_add(1));
        Self { users, grams: counts }
    }

    /// Hyperscan filters by a literal's last bytes alone, so the literal is cut where those are
    /// rarest.
    fn rarest_part(&self, needle: &Needle) -> Search {
        let (bytes, nocase) = (needle.bytes(), needle.nocase());
        let score = |&end: &usize| {
            let tail = &bytes[end.saturating_sub(FILTERED_BYTES)..end];
            let common: u32 =
                grams(tail).map(|gram| self.grams[gram].saturating_add(1).ilog2()).sum();
            (4 * rarity::of_literal(tail, nocase) as usize + end.min(LONGEST_LITERAL)) as i64
                - 2 * i64::from(common)
        };
        let end = (bytes.len().min(FILTERED_BYTES)..=bytes.len())
            .max_by_key(score)
            .unwrap_or(bytes.len());
        let literal = hyperscan::Literal {
            bytes: bytes[end.saturating_sub(LONGEST_LITERAL)..end].to_vec(),
            nocase,
        };
        Search::Bulk { literal, rest: (bytes.len() - end) as u32 }
    }

    fn bits(&self, literal: &Literal) -> i32 {
        let needle = &literal.needle;
        let bits = rarity::of_literal(needle.bytes(), needle.nocase()).min(ENOUGH_BITS) as i32;
        let users = self.users.get(needle.bytes()).map_or(1, |&users| users);
        // A rule's author knows the traffic, so `fast_pattern` outweighs most of our guess.
        if literal.preferred {
            bits * 5 / 2
        } else {
            bits - bits * users.ilog2().min(10) as i32 / 14
        }
    }

    /// Mostly one trigger, or `None` if nothing but its header rules the rule out. The texts of a
    /// rule that matches them apart each need their own, unless a field comes before them all.
    pub fn choose(&self, rule: &Compiled) -> Vec<Option<Trigger>> {
        // An event is rarer than any literal, and a frame's bytes are no part of a scanned message.
        if rule.occasion().is_some() {
            return vec![None];
        }
        let all = 0..rule.programs.len();
        let in_text = |&program: &usize| source_of(rule.programs[program].buffer).is_some();
        match self.best(rule, all.clone()) {
            Some(trigger) if rule.matches_apart && in_text(&trigger.program) => {
                all.filter(in_text).map(|text| self.best(rule, text..text + 1)).collect()
            }
            trigger => vec![trigger],
        }
    }

    fn best(&self, rule: &Compiled, programs: Range<usize>) -> Option<Trigger> {
        let mut best: Option<(i32, Trigger)> = None;
        for (index, program) in programs.clone().zip(&rule.programs[programs]) {
            for (op, (check, follows)) in program.placed().enumerate() {
                let option =
                    check.required_literal().and_then(|l| self.weigh(l, follows, program, rule));
                if let Some((score, search)) = option
                    && best.as_ref().is_none_or(|(best, _)| score > *best)
                {
                    best = Some((score, Trigger { program: index, op, search }));
                }
            }
        }
        best.map(|(_, trigger)| trigger)
    }

    fn weigh(
        &self,
        literal: &Literal,
        follows: bool,
        program: &Program,
        rule: &Compiled,
    ) -> Option<(i32, Search)> {
        let (bits, needle) = (self.bits(literal), untransformed(literal, program)?);
        if matches!(program.buffer, Buffer::Field(_)) {
            // A field is short, but a rule that it arms is tried on every piece of the body.
            let score = if rule.texts == 0 { bits } else { bits * 2 / 3 - 1 };
            return Some((score, self.rarest_part(&needle)));
        }
        // The raw bytes of a message are scanned as part of their stream, which a datagram lacks.
        let is_scanned = rule.kind != Kind::Message
            || program.buffer != Buffer::Payload
            || rule.rule.header.carrier == Carrier::Tcp;
        let rarity = rarity::of_literal(needle.bytes(), needle.nocase());
        let is_bulky = is_scanned && needle.len() >= BULK_BYTES && rarity >= BULK_BITS;
        let offsets = literal.bounds().filter(|_| !follows && program.transforms.is_empty());
        let offsets = offsets.map(|(from, to)| (from.max(0), to + 1 - needle.len() as i64));
        Some(match offsets.filter(|(from, to)| *to <= PROBE_DEPTH && to - from <= PROBE_PLACES) {
            Some((from, to)) if !is_bulky || (rarity as i32) < RARE_BITS => (
                bits + WATCH_BITS + PLACE_BITS,
                Search::Probe(needle, from as usize..to.max(from) as usize),
            ),
            _ if is_bulky => (bits + WATCH_BITS, self.rarest_part(&needle)),
            _ => (bits.min(RARE_BITS) * WATCH_BITS / RARE_BITS, Search::Watch(needle)),
        })
    }
}

/// What the buffer itself has to hold if, after its transforms, it holds `literal`.
fn untransformed(literal: &Literal, program: &Program) -> Option<Needle> {
    let (bytes, nocase) = (literal.needle.bytes(), literal.needle.nocase());
    match (program.buffer, &*program.transforms) {
        (Buffer::Header(_), _) => None,
        (_, [] | [Rewrite::Extract(_)]) => Some(literal.needle.clone()),
        (
            _,
            [Rewrite::Plain(Transform::QuerySpaces)]
            | [Rewrite::Plain(Transform::QuerySpaces), Rewrite::Extract(_)],
        ) => {
            let word = bytes.split(|&byte| byte == b' ').max_by_key(|word| word.len())?;
            (!word.is_empty()).then(|| Needle::new(word, nocase))
        }
        (
            _,
            [
                Rewrite::Plain(
                    Transform::Lowercase | Transform::Uppercase | Transform::HeaderLowercase,
                ),
            ],
        ) => Some(Needle::new(bytes, true)),
        (_, [Rewrite::Plain(Transform::DotPrefix)]) => {
            let bytes = bytes.strip_prefix(b".").unwrap_or(bytes);
            (!bytes.is_empty()).then(|| Needle::new(bytes, nocase))
        }
        _ => None,
    }
}
