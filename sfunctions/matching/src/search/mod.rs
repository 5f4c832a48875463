//! Searching bytes for literals: a `needle` for one, a `sieve` for thousands, `pairs` for many short
//! ones, and `probes` for those whose place is known.
//! Each looks first at the bytes that `rarity` takes to be least likely.

mod finder;
mod found;
mod keys;
mod needle;
mod pairs;
mod probes;
pub(crate) mod rarity;
mod sieve;

pub(crate) use finder::Finder;
pub(crate) use found::{Occurrence, Occurrences, Wanted};
pub(crate) use keys::{LONGEST_LITERAL, choose_keys};
pub(crate) use needle::Needle;
pub(crate) use probes::Probes;
pub(crate) use sieve::{SHORTEST_KEY, Scratch};

#[cfg(test)]
fn random_text(random: &mut fastrand::Rng, lengths: std::ops::Range<usize>) -> Vec<u8> {
    // Few letters make many matches, and these differ only in the bit that case is.
    let alphabet = &b"aAbB\0 @`"[..random.usize(2..=8)];
    (0..random.usize(lengths)).map(|_| alphabet[random.usize(..alphabet.len())]).collect()
}
