//! Choosing, for each rule, the one thing whose absence rules it out most cheaply.

use std::ops::Range;

use foldhash::HashMap;
use pass_rules::{Buffer, Carrier, Transform};

use super::index::source_of;
use super::program::{Literal, Program, Rewrite};
use super::{Compiled, Kind};
use crate::search::{LONGEST_LITERAL, Needle, SHORTEST_KEY, rarity};

/// Outside a field, a literal enters a bulk scan only with this many bits: a run of zeros would hit
/// at every byte of many packets.
const BULK_BITS: u32 = 11;
/// A literal this rare is cheaper in the bulk scan than as a probe.
const RARE_BITS: i32 = 32;
/// Beyond this, more rarity no longer matters.
const ENOUGH_BITS: u32 = 64;
/// A probe looks this far into a buffer, and at this many places.
const PROBE_DEPTH: i64 = 128;
const PROBE_PLACES: i64 = 16;
/// A watch costs a pass of its own, so it beats only a field that nearly every message has.
const WATCH_BITS: i32 = 6;
/// What knowing its place adds to a literal's rarity.
const PLACE_BITS: i32 = 10;
/// And what the tests next to it do, which scan tries where it finds the literal.
const NEIGHBOUR_BITS: i32 = 2;

pub(crate) struct Trigger {
    /// The program and the op that hold the literal.
    pub program: usize,
    pub op: usize,
    pub search: Search,
}

pub(crate) enum Search {
    /// Found in one pass with all others. `rest` is how many bytes of the content follow this part of it.
    Bulk { literal: Needle, rest: u32 },
    /// Compared at a few offsets from each anchor.
    Probe(Needle, Range<usize>),
    /// Searched for by itself, in the traffic that the rest of the rule admits.
    Watch(Needle),
}

/// What many rules use is common in traffic too.
pub(crate) struct Popularity<'a> {
    /// How many rules use each literal.
    users: HashMap<&'a [u8], u32>,
}

/// The part of a long literal that says most.
fn rarest_part(needle: Needle) -> Search {
    if needle.len() <= LONGEST_LITERAL {
        return Search::Bulk { literal: needle, rest: 0 };
    }
    let costs: Vec<u32> = rarity::costs(needle.bytes()).collect();
    let parts = costs.windows(LONGEST_LITERAL).map(|part| part.iter().sum::<u32>());
    let start = parts.enumerate().max_by_key(|&(_, cost)| cost).map_or(0, |(start, _)| start);
    let (part, rest) = needle.bytes()[start..].split_at(LONGEST_LITERAL);
    Search::Bulk { literal: Needle::new(part, needle.nocase()), rest: rest.len() as u32 }
}

impl<'a> Popularity<'a> {
    pub fn of(rules: &'a [Compiled]) -> Self {
        let mut users = HashMap::<&[u8], u32>::default();
        let ops = rules.iter().flat_map(|rule| &rule.programs).flat_map(|program| &program.ops);
        for literal in ops.filter_map(|op| op.test.required_literal()) {
            *users.entry(literal.needle.bytes()).or_default() += 1;
        }
        Self { users }
    }

    fn bits(&self, literal: &Literal) -> i32 {
        let needle = &literal.needle;
        let bits = rarity::of_literal(needle.bytes()).min(ENOUGH_BITS) as i32;
        let users = self.users.get(needle.bytes()).map_or(1, |&users| users);
        let bits = bits - bits * users.ilog2().min(10) as i32 / 14;
        // A rule's author knows the traffic, so `fast_pattern` outweighs much of our guess.
        if literal.preferred { 2 * bits } else { bits }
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
            for (op, (check, base)) in
                program.ops.iter().map(|op| &op.test).zip(program.bases()).enumerate()
            {
                let option =
                    check.required_literal().and_then(|l| self.weigh(l, base, program, rule));
                if let Some((score, search)) = option
                    && let score = score + NEIGHBOUR_BITS * i32::from(program.has_neighbours(op))
                    && best.as_ref().is_none_or(|(best, _)| score > *best)
                {
                    best = Some((score, Trigger { program: index, op, search }));
                }
            }
        }
        best.map(|(_, trigger)| match trigger.search {
            Search::Bulk { literal, .. } => Trigger { search: rarest_part(literal), ..trigger },
            _ => trigger,
        })
    }

    fn weigh(
        &self,
        literal: &Literal,
        base: Option<i64>,
        program: &Program,
        rule: &Compiled,
    ) -> Option<(i32, Search)> {
        let (bits, needle) = (self.bits(literal), untransformed(literal, program)?);
        let starts = literal.bounds().zip(base).filter(|_| program.transforms.is_empty());
        let starts = starts
            .map(|((from, to), base)| ((base + from).max(0), base + to + 1 - needle.len() as i64))
            .filter(|(from, to)| *to <= PROBE_DEPTH && to - from <= PROBE_PLACES)
            .map(|(from, to)| from as usize..to.max(from) as usize);
        let (is_short, bulk) =
            (needle.len() < SHORTEST_KEY, |literal| Search::Bulk { literal, rest: 0 });
        let rarity = rarity::of_literal(needle.bytes()) as i32;
        if matches!(program.buffer, Buffer::Field(_)) {
            // A field is short, but a rule that it arms is tried on every piece of the body.
            let score = if rule.texts == 0 { bits } else { bits * 2 / 3 - 1 };
            return Some(match starts {
                Some(starts) if is_short => (score + 1, Search::Probe(needle, starts)),
                _ => (score, bulk(needle)),
            });
        }
        // The raw bytes of a message are scanned as part of their stream, which a datagram lacks.
        let is_scanned = rule.kind != Kind::Message
            || program.buffer != Buffer::Payload
            || rule.rule.header.carrier == Carrier::Tcp;
        let is_bulky = is_scanned && !is_short && rarity::of_letters(needle.bytes()) >= BULK_BITS;
        Some(match starts {
            Some(starts) if !is_bulky || rarity < RARE_BITS => {
                (bits + WATCH_BITS + PLACE_BITS, Search::Probe(needle, starts))
            }
            _ if is_bulky => (bits + WATCH_BITS, bulk(needle)),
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
