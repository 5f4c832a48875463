//! Finding many literals that are too short for a sieve, by the rarest two bytes of each.

use super::{Needle, Occurrences, rarity};

pub(super) struct Pairs {
    /// A bit for each pair that some literal has.
    present: Box<[u8; 1 << 13]>,
    /// By ascending pair.
    entries: Box<[Entry]>,
}

struct Entry {
    pair: u16,
    pair_at: usize,
    id: u32,
    needle: Needle,
}

impl Pairs {
    /// Each literal comes with its id, and has at least two bytes.
    pub fn new(literals: Vec<(u32, Needle)>) -> Self {
        let (mut present, mut entries) = (Box::new([0; _]), Vec::new());
        for (id, needle) in literals {
            let rarity = |&at: &usize| rarity::of_letters(&needle.bytes()[at..at + 2]);
            let pair_at = (0..needle.len() - 1).max_by_key(rarity).unwrap_or(0);
            let cases = |at: usize| {
                let byte = needle.bytes()[pair_at + at];
                let other =
                    Some(byte.to_ascii_uppercase()).filter(|&it| needle.nocase() && it != byte);
                [byte].into_iter().chain(other)
            };
            for pair in cases(0).flat_map(|a| cases(1).map(move |b| u16::from_le_bytes([a, b]))) {
                present[usize::from(pair / 8)] |= 1 << (pair % 8);
                entries.push(Entry { pair, pair_at, id, needle: needle.clone() });
            }
        }
        entries.sort_by_key(|entry| entry.pair);
        Self { present, entries: entries.into() }
    }

    pub fn scan(&self, bytes: &[u8], found: &mut Occurrences) {
        for (at, pair) in bytes.windows(2).enumerate() {
            let pair = u16::from_le_bytes([pair[0], pair[1]]);
            if self.present[usize::from(pair / 8)] >> (pair % 8) & 1 == 1 {
                self.compare(bytes, at, pair, found);
            }
        }
    }

    #[cold]
    fn compare(&self, bytes: &[u8], at: usize, pair: u16, found: &mut Occurrences) {
        let entries = &self.entries[self.entries.partition_point(|entry| entry.pair < pair)..];
        for Entry { pair_at, id, needle, .. } in entries.iter().take_while(|it| it.pair == pair) {
            if !found.may_compare(1) {
                return;
            }
            if let Some(start) =
                at.checked_sub(*pair_at).filter(|&start| needle.is_at(bytes, start))
            {
                found.add(*id, start + needle.len());
            }
        }
    }
}
