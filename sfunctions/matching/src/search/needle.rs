//! Searching for one literal, with or without case.
//!
//! `memmem` has no caseless search and its finders are large, and a rule set has some 100,000
//! literals. This compares a needle's three rarest bytes at 64 places at once, and the rest on a hit.

use wide::u8x16;

use super::rarity;

const LANES: usize = 16;
const BLOCK: usize = 4 * LANES;
/// The rarest bytes are chosen among so many.
const CONSIDERED: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Needle {
    /// In lower case if `nocase`. Never empty.
    bytes: Box<[u8]>,
    nocase: bool,
    rarest: [u8; 3],
}

/// Whether `bytes` are `own`, which is as long, and in lower case if `nocase`.
#[inline(always)]
pub(super) fn is_same(bytes: &[u8], own: &[u8], nocase: bool) -> bool {
    if nocase {
        bytes.iter().zip(own).all(|(byte, own)| byte.to_ascii_lowercase() == *own)
    } else if own.len() <= 4 {
        bytes.iter().zip(own).all(|(byte, own)| byte == own)
    } else {
        bytes[0] == own[0] && bytes == own
    }
}

impl Needle {
    pub fn new(bytes: &[u8], nocase: bool) -> Self {
        let nocase = nocase && bytes.iter().any(u8::is_ascii_alphabetic);
        let bytes: Box<[u8]> =
            if nocase { bytes.to_ascii_lowercase().into() } else { bytes.into() };
        // Rarity and place, best first. Distinct bytes say more than the same one twice.
        let (mut best, mut seen) = ([0; 3], [0_u64; 4]);
        for (at, &byte) in (0..).zip(bytes.iter().take(CONSIDERED)) {
            let (word, bit) = (&mut seen[usize::from(byte >> 6)], 1 << (byte & 63));
            let mut rank = (rarity::of_byte(byte) + 16 * u32::from(*word & bit == 0)) << 8 | at;
            *word |= bit;
            for best in &mut best {
                (*best, rank) = (rank.max(*best), rank.min(*best));
            }
        }
        Self { bytes, nocase, rarest: best.map(|rank| rank as u8) }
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

    #[inline(always)]
    pub fn is_at(&self, haystack: &[u8], at: usize) -> bool {
        haystack.get(at..at + self.len()).is_some_and(|it| is_same(it, &self.bytes, self.nocase))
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
        let row = |at: u8| {
            let byte = self.bytes[usize::from(at)];
            let fold = if self.nocase && byte.is_ascii_lowercase() { 0x20 } else { 0 };
            Row { bytes: &haystack[at.into()..][..places], byte, fold }
        };
        let [a, b, c] = self.rarest;
        let search = Search { needle: self, haystack, rows: [row(a), row(b), row(c)] };
        match places {
            ..LANES => (0..places).find(|&at| search.rows[0].holds(at) && self.is_at(haystack, at)),
            LANES..BLOCK => search.lanes(0, places),
            _ => pulp::Arch::new().dispatch(&search),
        }
    }
}

/// For each place where the needle could start, the byte that one of its own would meet.
#[derive(Clone, Copy)]
struct Row<'a> {
    bytes: &'a [u8],
    byte: u8,
    fold: u8,
}

impl<'a> Row<'a> {
    #[inline(always)]
    fn block(&self, place: usize) -> Option<&'a [u8; BLOCK]> {
        self.bytes.get(place..)?.first_chunk()
    }

    fn holds(&self, place: usize) -> bool {
        self.bytes[place] | self.fold == self.byte
    }

    #[inline(always)]
    fn compare(&self, place: usize) -> Option<u8x16> {
        let bytes = u8x16::from_array(*self.bytes[place..].first_chunk()?);
        Some((bytes | u8x16::splat(self.fold)).simd_eq(u8x16::splat(self.byte)))
    }
}

struct Search<'a> {
    needle: &'a Needle,
    haystack: &'a [u8],
    rows: [Row<'a>; 3],
}

impl Search<'_> {
    /// The last stretch overlaps the one before it, rather than be shorter.
    #[inline(always)]
    fn lanes(&self, mut from: usize, to: usize) -> Option<usize> {
        let [a, b, c] = &self.rows;
        while from < to {
            let base = from.min(to - LANES);
            let mut hits = (a.compare(base)? & b.compare(base)? & c.compare(base)?).to_bitmask();
            while hits != 0 {
                let at = base + hits.trailing_zeros() as usize;
                if self.needle.is_at(self.haystack, at) {
                    return Some(at);
                }
                hits &= hits - 1;
            }
            from += LANES;
        }
        None
    }
}

/// Plain code, which the compiler vectorises for each instruction set that `pulp` may pick.
impl pulp::WithSimd for &Search<'_> {
    type Output = Option<usize>;

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, _: S) -> Option<usize> {
        let [a, b, c] = self.rows;
        let places = a.bytes.len();
        let (b, c) =
            (Row { bytes: &b.bytes[..places], ..b }, Row { bytes: &c.bytes[..places], ..c });
        let mut from = 0;
        while from < places {
            // The last block overlaps the one before it.
            let base = from.min(places.checked_sub(BLOCK)?);
            let (x, y, z) = (a.block(base)?, b.block(base)?, c.block(base)?);
            let mut holds = false;
            for place in 0..BLOCK {
                holds |= (x[place] | a.fold == a.byte)
                    & (y[place] | b.fold == b.byte)
                    & (z[place] | c.fold == c.byte);
            }
            if holds && let Some(at) = self.lanes(base, base + BLOCK) {
                return Some(at);
            }
            from += BLOCK;
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::search::random_text;

    #[test]
    fn finds_what_a_naive_search_finds() {
        let random = &mut fastrand::Rng::with_seed(3);
        for _ in 0..20_000 {
            let (needle, haystack) = (random_text(random, 1..9), random_text(random, 0..300));
            for nocase in [false, true] {
                let naive = haystack.windows(needle.len()).position(|window| {
                    window == needle || (nocase && window.eq_ignore_ascii_case(&needle))
                });
                assert_eq!(Needle::new(&needle, nocase).find(&haystack), naive);
            }
        }
    }
}
