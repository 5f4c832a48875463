//! Choosing, for each rule, the one thing whose absence rules it out most cheaply.

use foldhash::HashMap;
use pass_native::hyperscan;
use pass_rules::{Buffer, Transform};

use super::program::{Literal, Program, Rewrite};
use super::{Compiled, Kind, rarity};
use crate::needle::Needle;

/// A literal enters a bulk scan only with this many bytes and bits: short ones hit all the time,
/// and slow the scan for all others.
const BULK_BYTES: usize = 4;
const BULK_BITS: i32 = 16;
/// Longer literals are cut to their rarest part, which bounds how much is scanned twice.
pub(crate) const LONGEST_LITERAL: usize = 24;
/// Beyond this, more rarity no longer matters.
const ENOUGH_BITS: u32 = 64;
/// A probe looks this far into a buffer, and at this many places.
const PROBE_DEPTH: i64 = 128;
const PROBE_PLACES: i64 = 16;

pub(crate) enum Trigger {
    /// Found by Hyperscan.
    Literal { program: usize, literal: hyperscan::Literal },
    /// Compared at a few offsets from each anchor.
    Probe { program: usize, needle: Needle, offsets: std::ops::Range<usize> },
    /// Searched for by itself, in the flows that the rule's header accepts.
    Watch { program: usize, needle: Needle },
    /// Nothing rules the rule out but its header.
    Always,
}

/// How many rules use each literal. One that many rules use is common in traffic too.
pub(crate) struct Popularity<'a>(HashMap<&'a [u8], u32>);

impl<'a> Popularity<'a> {
    pub fn of(rules: &'a [Compiled]) -> Self {
        let mut counts = HashMap::default();
        let ops = rules.iter().flat_map(|rule| &rule.programs).flat_map(|program| &program.ops);
        for literal in ops.filter_map(|op| op.test.required_literal()) {
            *counts.entry(literal.needle.bytes()).or_default() += 1;
        }
        Self(counts)
    }

    fn bits(&self, literal: &Literal) -> i32 {
        let needle = &literal.needle;
        let bits = rarity::of_literal(needle.bytes(), needle.nocase()).min(ENOUGH_BITS) as i32;
        let users = self.0.get(needle.bytes()).map_or(1, |&users| users);
        // A rule's author knows the traffic, so `fast_pattern` outweighs most of our guess.
        if literal.preferred {
            bits + bits / 2
        } else {
            bits - bits * users.ilog2().min(10) as i32 / 14
        }
    }

    pub fn choose(&self, rule: &Compiled) -> Trigger {
        let mut best = (i32::MIN, Trigger::Always);
        for (index, program) in rule.programs.iter().enumerate() {
            for (check, follows) in program.placed() {
                let option = check
                    .required_literal()
                    .and_then(|literal| self.weigh(literal, follows, index, program, rule.kind));
                best = option.filter(|(score, _)| *score > best.0).unwrap_or(best);
            }
        }
        best.1
    }

    fn weigh(
        &self,
        literal: &Literal,
        follows: bool,
        index: usize,
        program: &Program,
        kind: Kind,
    ) -> Option<(i32, Trigger)> {
        let bits = self.bits(literal);
        let needle = match (program.buffer, &*program.transforms) {
            (Buffer::Header(_), _) => return None,
            (_, []) => literal.needle.clone(),
            (_, [Rewrite::Plain(Transform::Lowercase | Transform::Uppercase)]) => {
                Needle::new(literal.needle.bytes(), true)
            }
            (_, [Rewrite::Plain(Transform::DotPrefix)]) => {
                let bytes = literal.needle.bytes();
                let bytes =
                    Some(bytes.strip_prefix(b".").unwrap_or(bytes)).filter(|b| !b.is_empty())?;
                Needle::new(bytes, literal.needle.nocase())
            }
            _ => return None,
        };
        let scanned = || Trigger::Literal { program: index, literal: rarest_part(&needle) };
        if matches!(program.buffer, Buffer::Field(_)) {
            return Some((bits + 8, scanned()));
        }
        // The raw bytes of a message are scanned for stream rules already, and not once more.
        let may_scan = kind != Kind::Message || program.buffer != Buffer::Payload;
        let is_bulky = needle.len() >= BULK_BYTES
            && rarity::of_literal(needle.bytes(), needle.nocase()) as i32 >= BULK_BITS;
        let offsets = literal.bounds().filter(|_| !follows && program.transforms.is_empty());
        let offsets = offsets.map(|(from, to)| (from.max(0), to + 1 - needle.len() as i64));
        let offsets = offsets.filter(|(from, to)| *to <= PROBE_DEPTH && to - from <= PROBE_PLACES);
        Some(match offsets {
            _ if may_scan && is_bulky && (bits >= 2 * BULK_BITS || offsets.is_none()) => {
                (bits, scanned())
            }
            Some((from, to)) => {
                let offsets = from as usize..to.max(from) as usize;
                (bits + 8, Trigger::Probe { program: index, needle, offsets })
            }
            None => (bits / 4 - BULK_BITS, Trigger::Watch { program: index, needle }),
        })
    }
}

/// Hyperscan filters by a literal's last eight bytes, so those count double.
fn rarest_part(needle: &Needle) -> hyperscan::Literal {
    let (bytes, nocase) = (needle.bytes(), needle.nocase());
    let score = |part: &&[u8]| {
        rarity::of_literal(part, nocase)
            + rarity::of_literal(&part[part.len().saturating_sub(8)..], nocase)
    };
    let part = if bytes.len() > LONGEST_LITERAL {
        bytes.windows(LONGEST_LITERAL).max_by_key(score)
    } else {
        None
    };
    hyperscan::Literal { bytes: part.unwrap_or(bytes).to_vec(), nocase }
}
