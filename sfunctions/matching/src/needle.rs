//! Searching for one literal, with or without case.
//!
//! `memmem` has no caseless search and its finders are large, and a rule set has some 100,000
//! literals. This compares a needle's three rarest bytes at 64 places at once, and the rest on a hit.

use wide::u8x16;

use crate::compile::rarity;

const LANES: usize = 16;
const BLOCK: usize = 4 * LANES;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Needle {
    /// In lower case if `nocase`. Never empty.
    bytes: Box<[u8]>,
    nocase: bool,
    rarest: [u16; 3],
}

impl Needle {
    pub fn new(bytes: &[u8], nocase: bool) -> Self {
        let nocase = nocase && bytes.iter().any(u8::is_ascii_alphabetic);
        let bytes: Box<[u8]> =
            if nocase { bytes.to_ascii_lowercase().into() } else { bytes.into() };
        // Distinct bytes say more than the same one twice.
        let mut rarest = [0; 3];
        for count in 0..rarest.len() {
            let taken = &rarest[..count];
            let rank = |&at: &u16| {
                let byte = bytes[usize::from(at)];
                let is_new = taken.iter().all(|&other| bytes[usize::from(other)] != byte);
                (!taken.contains(&at), is_new, rarity::of_byte(byte))
            };
            rarest[count] =
                (0..bytes.len().min(u16::MAX.into()) as u16).max_by_key(rank).unwrap_or(0);
        }
        Self { bytes, nocase, rarest }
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
        let [a, b, c] = self.rarest;
        let rows = [
            self.row(a, haystack, places),
            self.row(b, haystack, places),
            self.row(c, haystack, places),
        ];
        let [a, b, c] = &rows;
        if places < LANES {
            return (0..places).find(|&at| a.holds(at) && self.is_at(haystack, at));
        }
        let (blocks, mut from) = (places / BLOCK, 0);
        while from < places {
            if from.is_multiple_of(BLOCK) && from / BLOCK < blocks {
                from = pulp::Arch::new().dispatch(SkipBlocks { rows: &rows, first: from / BLOCK })
                    * BLOCK;
            }
            // The last stretch overlaps the one before it, rather than be shorter.
            let base = from.min(places - LANES);
            let mut hits = (a.compare(base)? & b.compare(base)? & c.compare(base)?).to_bitmask();
            while hits != 0 {
                let at = base + hits.trailing_zeros() as usize;
                if self.is_at(haystack, at) {
                    return Some(at);
                }
                hits &= hits - 1;
            }
            from += LANES;
        }
        None
    }

    #[inline]
    fn row<'a>(&self, at: u16, haystack: &'a [u8], places: usize) -> Row<'a> {
        let byte = self.bytes[usize::from(at)];
        let fold = if self.nocase && byte.is_ascii_lowercase() { 0x20 } else { 0 };
        Row { bytes: &haystack[at.into()..][..places], byte, fold }
    }
}

/// For each place where the needle could start, the byte that one of its own would meet.
#[derive(Clone, Copy)]
struct Row<'a> {
    bytes: &'a [u8],
    byte: u8,
    fold: u8,
}

impl Row<'_> {
    fn holds(&self, place: usize) -> bool {
        self.bytes[place] | self.fold == self.byte
    }

    #[inline]
    fn compare(&self, place: usize) -> Option<u8x16> {
        let bytes = u8x16::from_array(*self.bytes[place..].first_chunk()?);
        Some((bytes | u8x16::splat(self.fold)).simd_eq(u8x16::splat(self.byte)))
    }
}

/// Finds the first block with a place where all rows hold. It is plain code, which the compiler
/// vectorises once for each instruction set that `pulp` may pick at run time.
struct SkipBlocks<'a> {
    rows: &'a [Row<'a>; 3],
    first: usize,
}

impl pulp::WithSimd for SkipBlocks<'_> {
    type Output = usize;

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, _: S) -> usize {
        let [a, b, c] = *self.rows;
        let blocks = |bytes| &<[u8]>::as_chunks::<BLOCK>(bytes).0[self.first..];
        let mut block = self.first;
        for ((x, y), z) in blocks(a.bytes).iter().zip(blocks(b.bytes)).zip(blocks(c.bytes)) {
            let mut holds = false;
            for place in 0..BLOCK {
                holds |= (x[place] | a.fold == a.byte)
                    & (y[place] | b.fold == b.byte)
                    & (z[place] | c.fold == c.byte);
            }
            if holds {
                break;
            }
            block += 1;
        }
        block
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
            let (needle, haystack) = (text(5), text(300));
            for nocase in [false, true] {
                let naive = haystack.windows(needle.len()).position(|window| {
                    window == needle || (nocase && window.eq_ignore_ascii_case(&needle))
                });
                assert_eq!(Needle::new(&needle, nocase).find(&haystack), naive);
            }
        }
    }
}
