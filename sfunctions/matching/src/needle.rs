//! Searching for one literal, with or without case.
//!
//! `memmem` has no caseless search and its finders are large, and a rule set has some 100,000
//! literals. This compares a needle's two rarest bytes at 32 places at once, and the rest on a hit.

use wide::u8x16;

use crate::compile::rarity;

const LANES: usize = 16;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Needle {
    /// In lower case if `nocase`. Never empty.
    bytes: Box<[u8]>,
    nocase: bool,
    rarest: [u16; 2],
}

impl Needle {
    pub fn new(bytes: &[u8], nocase: bool) -> Self {
        let nocase = nocase && bytes.iter().any(u8::is_ascii_alphabetic);
        let bytes: Box<[u8]> =
            if nocase { bytes.to_ascii_lowercase().into() } else { bytes.into() };
        let places = || 0..bytes.len().min(u16::MAX.into());
        let first = places().max_by_key(|&at| rarity::of_byte(bytes[at])).unwrap_or(0);
        let rank =
            |&at: &usize| (at != first, bytes[at] != bytes[first], rarity::of_byte(bytes[at]));
        let second = places().max_by_key(rank).unwrap_or(0);
        Self { bytes, nocase, rarest: [first as u16, second as u16] }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn len(&self) -> usize {
        self.bytes.len()
    }

    pub fn nocase(&self) -> bool {
        self.nocase
    }

    #[inline]
    pub fn is_at(&self, haystack: &[u8], at: usize) -> bool {
        let Some(bytes) = haystack.get(at..at + self.len()) else { return false };
        if self.nocase {
            bytes.iter().zip(&self.bytes).all(|(byte, own)| byte.to_ascii_lowercase() == *own)
        } else {
            bytes[0] == self.bytes[0] && *bytes == *self.bytes
        }
    }

    /// Where the first occurrence starts.
    #[inline]
    pub fn find(&self, haystack: &[u8]) -> Option<usize> {
        match haystack.len().checked_sub(self.len())? {
            0 => self.is_at(haystack, 0).then_some(0),
            more => self.search(haystack, more + 1),
        }
    }

    fn search(&self, haystack: &[u8], places: usize) -> Option<usize> {
        let row = |at: u16| {
            let byte = self.bytes[usize::from(at)];
            let fold = if self.nocase && byte.is_ascii_lowercase() { 0x20 } else { 0 };
            (byte, fold, &haystack[at.into()..][..places])
        };
        let ((a, a_fold, a_row), (b, b_fold, b_row)) = (row(self.rarest[0]), row(self.rarest[1]));
        if places < LANES {
            return (0..places).find(|&at| a_row[at] | a_fold == a && self.is_at(haystack, at));
        }
        let (a, a_fold) = (u8x16::splat(a), u8x16::splat(a_fold));
        let (b, b_fold) = (u8x16::splat(b), u8x16::splat(b_fold));
        let hits = |x: [u8; LANES], y: [u8; LANES]| {
            ((u8x16::from_array(x) | a_fold).simd_eq(a)
                & (u8x16::from_array(y) | b_fold).simd_eq(b))
            .to_bitmask()
        };
        let confirm = |base: usize, mut mask: u32| {
            while mask != 0 {
                let at = base + mask.trailing_zeros() as usize;
                if self.is_at(haystack, at) {
                    return Some(at);
                }
                mask &= mask - 1;
            }
            None
        };
        let (a_chunks, b_chunks) = (a_row.as_chunks::<LANES>().0, b_row.as_chunks::<LANES>().0);
        let ((a_pairs, a_odd), (b_pairs, b_odd)) =
            (a_chunks.as_chunks::<2>(), b_chunks.as_chunks::<2>());
        for (index, (x, y)) in a_pairs.iter().zip(b_pairs).enumerate() {
            let mask = hits(x[0], y[0]) | hits(x[1], y[1]) << LANES;
            if mask != 0
                && let Some(at) = confirm(index * 2 * LANES, mask)
            {
                return Some(at);
            }
        }
        let odd = a_odd.first().zip(b_odd.first());
        odd.and_then(|(x, y)| confirm(a_pairs.len() * 2 * LANES, hits(*x, *y)))
            .or_else(|| confirm(places - LANES, hits(*a_row.last_chunk()?, *b_row.last_chunk()?)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_what_a_naive_search_finds() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..20_000 {
            let mut text = |longest: usize| -> Vec<u8> {
                (0..random.usize(1..longest)).map(|_| b"aAbB\0 @`"[random.usize(..8)]).collect()
            };
            let (needle, haystack) = (text(5), text(150));
            for nocase in [false, true] {
                let naive = haystack.windows(needle.len()).position(|window| {
                    window == needle || (nocase && window.eq_ignore_ascii_case(&needle))
                });
                assert_eq!(Needle::new(&needle, nocase).find(&haystack), naive);
            }
        }
    }
}
