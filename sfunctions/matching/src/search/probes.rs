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
    /// By the byte that lies here: its group, counted from one. Past 255, bytes share the last.
    places: [u8; 256],
    groups: Vec<Vec<Entry<T>>>,
}

struct Entry<T> {
    /// The needle's first bytes, and the bits of them that have to agree.
    word: u32,
    mask: u32,
    start: u32,
    /// Apart, since few get that far.
    rest: Box<(Needle, T)>,
}

impl<T> Default for Probes<T> {
    fn default() -> Self {
        Self { columns: Vec::new(), extent: 0 }
    }
}

impl<T> Column<T> {
    fn group(&mut self, byte: u8) -> &mut Vec<Entry<T>> {
        let place = &mut self.places[usize::from(byte)];
        if *place == 0 {
            self.groups.resize_with((self.groups.len() + 1).min(u8::MAX.into()), Vec::new);
            *place = self.groups.len() as u8;
        }
        &mut self.groups[usize::from(*place - 1)]
    }
}

impl<T: Copy> Probes<T> {
    pub fn add(&mut self, value: T, needle: &Needle, starts: Range<usize>) {
        let (own, nocase) = (needle.bytes(), needle.nocase());
        let (mut word, mut mask) = ([0; WORD], [0; WORD]);
        for (at, &byte) in own.iter().enumerate().take(WORD) {
            (word[at], mask[at]) = (byte, if nocase { !0x20 } else { !0 });
        }
        let (word, mask) = (u32::from_le_bytes(word), u32::from_le_bytes(mask));
        for start in starts {
            // A column costs every anchor a little, so only a zero is worth one of its own.
            let place =
                |&at: &usize| self.columns.binary_search_by_key(&(start + at), |it| it.offset);
            let rank = |at: &usize| (own[*at] != 0, place(at).is_ok(), rarity::of_byte(own[*at]));
            let at = (0..own.len()).rev().max_by_key(rank).unwrap_or(0);
            let column = place(&at).unwrap_or_else(|place| {
                self.columns.insert(
                    place,
                    Column { offset: start + at, places: [0; _], groups: Vec::new() },
                );
                place
            });
            let other_case =
                Some(own[at].to_ascii_uppercase()).filter(|&it| nocase && it != own[at]);
            for byte in [own[at]].into_iter().chain(other_case) {
                let rest = Box::new((needle.clone(), value));
                self.columns[column].group(byte).push(Entry {
                    word,
                    mask,
                    start: start as u32,
                    rest,
                });
            }
            self.extent = self.extent.max(start + needle.len());
        }
    }

    pub fn is_empty(&self) -> bool {
        self.columns.is_empty()
    }

    /// With repeats.
    pub fn values(&self) -> impl Iterator<Item = T> {
        self.columns.iter().flat_map(|column| &column.groups).flatten().map(|entry| entry.rest.1)
    }

    /// Calls `found(value, end)` for each probe that `bytes`, which start at an anchor, satisfy.
    #[inline]
    pub fn run(&self, bytes: &[u8], mut found: impl FnMut(T, usize)) {
        for column in &self.columns {
            let Some(&byte) = bytes.get(column.offset) else { return };
            let Some(group) = column.places[usize::from(byte)].checked_sub(1) else { continue };
            for entry in &column.groups[usize::from(group)] {
                let agrees = |&there| (u32::from_le_bytes(there) ^ entry.word) & entry.mask == 0;
                let start = entry.start as usize;
                if bytes[start..].first_chunk().is_none_or(agrees)
                    && let (needle, value) = &*entry.rest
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
