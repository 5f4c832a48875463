//! Which of its bytes each literal of a sieve is looked up by. Any choice finds the same.

use foldhash::HashMap;

use super::sieve::{SHORTEST_KEY, hash_of_key, key_length};
use super::{Needle, rarity};

/// Longer literals are cut to their rarest part, which bounds how much is scanned twice.
pub(crate) const LONGEST_LITERAL: usize = 32;
/// What a key loses each time that the number of literals which could take it doubles.
const SHARING: i64 = 6 * rarity::BIT as i64;

fn places(literal: &Needle) -> std::ops::Range<usize> {
    match literal.len() {
        ..SHORTEST_KEY => 0..0,
        length => 0..length - key_length(length) + 1,
    }
}

/// The offset of each key: one that is rare in traffic, and that the other literals lack.
pub(crate) fn choose_keys(literals: &[Needle]) -> Vec<u8> {
    let mut holders = HashMap::<u32, u32>::default();
    for literal in literals {
        places(literal)
            .for_each(|at| *holders.entry(hash_of_key(literal.bytes(), at)).or_default() += 1);
    }
    let choose = |literal: &Needle| {
        let mut before = [0; LONGEST_LITERAL + 1];
        for (at, cost) in rarity::costs(literal.bytes()).enumerate() {
            before[at + 1] = before[at] + cost;
        }
        let score = |&at: &usize| {
            let rarity = before[at + key_length(literal.len())] - before[at];
            let holders = holders[&hash_of_key(literal.bytes(), at)];
            i64::from(rarity) - SHARING * i64::from(holders.ilog2())
        };
        places(literal).max_by_key(score).unwrap_or(0) as u8
    };
    literals.iter().map(choose).collect()
}
