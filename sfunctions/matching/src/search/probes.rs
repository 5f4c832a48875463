//! Literals at known offsets from an anchor, looked up by one of their bytes.

use std::ops::Range;

use super::{Needle, rarity};

/// So many of a literal's bytes are compared as one word.
const WORD: usize = 4;

pub(crate) struct Probes<T> {
    /// By ascending offset.
    columns: Vec<Column<T>>,
    /// No probe reads past this offset.
    pub extent: usize,
}

struct Column<T> {
    offset: usize,
    /// The bytes that some entry has here.
    present: [u64; 4],
    /// For each of those in order, where its entries end.
    ends: Vec<u32>,
    /// One for each entry, and apart from it since few get further.
    words: Vec<Word>,
    entries: Vec<(Needle, T)>,
}

/// A needle's first bytes, and where they lie.
#[derive(Clone, Copy)]
struct Word {
    bytes: u32,
    /// The bits that have to agree.
    mask: u32,
    start: u32,
}

impl<T> Column<T> {
    /// How many smaller bytes are present, and whether this one is.
    #[inline]
    fn rank(&self, byte: u8) -> (usize, bool) {
        let (word, bit) = (usize::from(byte >> 6), 1 << (byte & 63));
        let before: u32 = self.present[..word].iter().map(|word| word.count_ones()).sum();
        (
            (before + (self.present[word] & (bit - 1)).count_ones()) as usize,
            self.present[word] & bit != 0,
        )
    }

    fn range(&self, rank: usize) -> Range<usize> {
        rank.checked_sub(1).map_or(0, |before| self.ends[before] as usize)..self.ends[rank] as usize
    }

    fn insert(&mut self, byte: u8, word: Word, entry: (Needle, T)) {
        let (rank, is_present) = self.rank(byte);
        if !is_present {
            self.present[usize::from(byte >> 6)] |= 1 << (byte & 63);
            self.ends.insert(rank, rank.checked_sub(1).map_or(0, |before| self.ends[before]));
        }
        let place = self.range(rank).end;
        self.words.insert(place, word);
        self.entries.insert(place, entry);
        self.ends[rank..].iter_mut().for_each(|end| *end += 1);
    }
}

impl<T> Default for Probes<T> {
    fn default() -> Self {
        Self { columns: Vec::new(), extent: 0 }
    }
}

impl<T: Copy> Probes<T> {
    pub fn add(&mut self, value: T, needle: &Needle, starts: Range<usize>) {
        let (own, nocase) = (needle.bytes(), needle.nocase());
        let (mut word, mut mask) = ([0; WORD], [0; WORD]);
        for (at, &byte) in own.iter().enumerate().take(WORD) {
            (word[at], mask[at]) = (byte, if nocase { !0x20 } else { !0 });
        }
        let (bytes, mask) = (u32::from_le_bytes(word), u32::from_le_bytes(mask));
        for start in starts {
            // A column costs every anchor a little, so only a zero is worth one of its own.
            let place =
                |&at: &usize| self.columns.binary_search_by_key(&(start + at), |it| it.offset);
            let rank = |at: &usize| (own[*at] != 0, place(at).is_ok(), rarity::of_byte(own[*at]));
            let at = (0..own.len()).rev().max_by_key(rank).unwrap_or(0);
            let column = place(&at).unwrap_or_else(|place| {
                let (present, ends, words, entries) = Default::default();
                self.columns
                    .insert(place, Column { offset: start + at, present, ends, words, entries });
                place
            });
            let column = &mut self.columns[column];
            let other_case =
                Some(own[at].to_ascii_uppercase()).filter(|&it| nocase && it != own[at]);
            for byte in [own[at]].into_iter().chain(other_case) {
                column.insert(
                    byte,
                    Word { bytes, mask, start: start as u32 },
                    (needle.clone(), value),
                );
            }
            self.extent = self.extent.max(start + needle.len());
        }
    }

    pub fn is_empty(&self) -> bool {
        self.columns.is_empty()
    }

    /// With repeats.
    pub fn values(&self) -> impl Iterator<Item = T> {
        self.columns.iter().flat_map(|column| &column.entries).map(|&(_, value)| value)
    }

    /// Calls `found(value, end)` for each probe that `bytes`, which start at an anchor, satisfy.
    #[inline]
    pub fn run(&self, bytes: &[u8], mut found: impl FnMut(T, usize)) {
        for column in &self.columns {
            let Some(&byte) = bytes.get(column.offset) else { return };
            if column.present[usize::from(byte >> 6)] >> (byte & 63) & 1 == 0 {
                continue;
            }
            for index in column.range(column.rank(byte).0) {
                let (word, start) = (column.words[index], column.words[index].start as usize);
                let agrees = |&there| (u32::from_le_bytes(there) ^ word.bytes) & word.mask == 0;
                if bytes[start..].first_chunk().is_none_or(agrees)
                    && let (needle, value) = &column.entries[index]
                    && needle.is_at(bytes, start)
                {
                    found(*value, start + needle.len());
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::search::random_text;

    #[test]
    fn probes_find_each_literal_that_is_in_its_place() {
        let (random, mut compared) = (&mut fastrand::Rng::with_seed(6), 0);
        let probe = |_| {
            let start = random.usize(..12);
            (
                Needle::new(&random_text(random, 1..11), random.bool()),
                start..start + random.usize(1..4),
            )
        };
        let (all, mut probes) = ((0..200).map(probe).collect::<Vec<_>>(), Probes::default());
        for (id, (needle, starts)) in all.iter().enumerate() {
            probes.add(id, needle, starts.clone());
        }
        for bytes in (0..2000).map(|_| random_text(random, 0..30)) {
            let (mut found, mut naive) = (Vec::new(), Vec::new());
            probes.run(&bytes, |id, end| found.push((id, end)));
            found.sort_unstable();
            for (id, (needle, starts)) in all.iter().enumerate() {
                let starts = starts.clone().filter(|&at| needle.is_at(&bytes, at));
                naive.extend(starts.map(|at| (id, at + needle.len())));
            }
            assert_eq!(found, naive);
            compared += found.len();
        }
        assert!(compared > 5000, "{compared}");
    }
}
