//! Searching one payload for many short literals.
//!
//! Each costs a pass of its own, and a family of rules can have a hundred. After a few, one more
//! pass notes the pairs of bytes that the payload has, and that rules out most of the rest.

use crate::needle::Needle;

/// Few payloads meet this many without meeting many more.
const SEARCHES_BEFORE_PAIRS: u32 = 4;

pub(super) struct Watches {
    /// By pair, the stamp of the latest payload that had it. It is never cleared: a stamp that has
    /// come round again costs a search, and changes no result.
    stamps: Box<[u8; 1 << 16]>,
    stamp: u8,
    searches: u32,
}

impl Default for Watches {
    fn default() -> Self {
        Self { stamps: Box::new([0; _]), stamp: 0, searches: 0 }
    }
}

#[inline]
fn pair_at(bytes: &[u8]) -> Option<usize> {
    bytes.first_chunk().map(|&pair| u16::from_le_bytes(pair).into())
}

impl Watches {
    pub fn begin_payload(&mut self) {
        self.searches = 0;
    }

    /// `payload` is the same in every call since [`Self::begin_payload`].
    #[inline]
    pub fn finds(&mut self, needle: &Needle, payload: &[u8]) -> bool {
        self.searches += 1;
        if self.searches == SEARCHES_BEFORE_PAIRS {
            self.note_pairs(payload);
        }
        let is_absent = self.searches >= SEARCHES_BEFORE_PAIRS
            && !needle.nocase()
            && pair_at(needle.bytes()).is_some_and(|pair| self.stamps[pair] != self.stamp);
        !is_absent && needle.find(payload).is_some()
    }

    fn note_pairs(&mut self, payload: &[u8]) {
        let (stamps, stamp) = (&mut *self.stamps, self.stamp.wrapping_add(1));
        payload.windows(2).filter_map(pair_at).for_each(|pair| stamps[pair] = stamp);
        self.stamp = stamp;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pairs_rule_out_only_what_is_absent() {
        let (mut random, mut watches, mut found) =
            (fastrand::Rng::with_seed(9), Watches::default(), 0);
        let mut text = |longest: usize| -> Vec<u8> {
            (0..random.usize(1..longest))
                .map(|_| b"aAbBzZ\0 @`\x9c\xbc"[random.usize(..12)])
                .collect()
        };
        for _ in 0..600 {
            let payload = text(60);
            watches.begin_payload();
            for count in 0..40 {
                let needle = Needle::new(&text(4), count % 2 == 0);
                let is_there = needle.find(&payload).is_some();
                assert_eq!(watches.finds(&needle, &payload), is_there);
                found += usize::from(is_there);
            }
        }
        assert!((4000..20_000).contains(&found), "{found}");
    }
}
