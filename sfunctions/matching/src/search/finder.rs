//! Finding every occurrence of some literals: in one pass if they are many, else one at a time.

use super::pairs::Pairs;
use super::sieve::{SHORTEST_KEY, Sieve, key_length};
use super::{LONGEST_LITERAL, Needle, Occurrences, Scratch, Wanted};

/// So many passes take about as long as one through a sieve, and half as long as one for pairs.
const MOST_NEEDLES: usize = 6;

pub(crate) struct Finder {
    sieve: Option<Sieve>,
    pairs: Option<Pairs>,
    /// With their ids.
    needles: Box<[(u32, Needle)]>,
}

impl Finder {
    pub fn needs_keys(literals: &[Needle]) -> bool {
        literals.iter().filter(|literal| literal.len() >= SHORTEST_KEY).count() > MOST_NEEDLES
    }

    /// A literal's id is its index. A key that does not fit its literal is moved until it does.
    pub fn new(literals: &[Needle], keys: &[u8]) -> Self {
        let (mut sieved, mut needles, has_sieve) =
            (Vec::new(), Vec::new(), Self::needs_keys(literals));
        for (id, literal) in (0..).zip(literals) {
            if has_sieve && (SHORTEST_KEY..=LONGEST_LITERAL).contains(&literal.len()) {
                let last = (literal.len() - key_length(literal.len())) as u8;
                sieved.push((id, literal, keys.get(id as usize).map_or(0, |&key| key.min(last))));
            } else {
                needles.push((id, literal.clone()));
            }
        }
        let has_pair = |(_, needle): &mut (u32, Needle)| needle.len() > 1;
        let pairs = (needles.len() > 2 * MOST_NEEDLES)
            .then(|| Pairs::new(needles.extract_if(.., has_pair).collect()));
        Self { sieve: has_sieve.then(|| Sieve::new(&sieved)), pairs, needles: needles.into() }
    }

    /// Fills `found`. The occurrences of one literal come in order.
    #[inline]
    pub fn scan(
        &self,
        bytes: &[u8],
        wanted: Wanted,
        scratch: &mut Scratch,
        found: &mut Occurrences,
    ) {
        found.begin(wanted);
        if let Some(sieve) = &self.sieve {
            sieve.scan(bytes, scratch, found);
        }
        if let Some(pairs) = &self.pairs {
            pairs.scan(bytes, found);
        }
        for (id, needle) in &self.needles {
            let mut from = 0;
            while let Some(at) = needle.find(&bytes[from..]) {
                found.add(*id, from + at + needle.len());
                from = if wanted == Wanted::First { bytes.len() } else { from + at + 1 };
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::search::{choose_keys, random_text};

    #[test]
    fn any_keys_find_what_a_naive_search_finds() {
        let (random, mut scratch) = (&mut fastrand::Rng::with_seed(5), Scratch::default());
        let (mut found, mut compared) = (Occurrences::default(), 0);
        for count in [1, MOST_NEEDLES, MOST_NEEDLES + 1, 30, 200, 700].repeat(4) {
            let stock = random_text(random, 3000..3001);
            let literal = |_| {
                let (at, length) = (random.usize(..2000), random.usize(1..=LONGEST_LITERAL));
                Needle::new(&stock[at..at + length], random.bool())
            };
            let literals: Vec<_> = (0..count).map(literal).collect();
            let any_keys: Vec<_> = (0..count).map(|_| random.u8(..24)).collect();
            let finders = [choose_keys(&literals), any_keys].map(|it| Finder::new(&literals, &it));
            for longest in [8, 40, 70, 110, 600, 1200] {
                let bytes = &stock[random.usize(..1800)..][..random.usize(..longest)];
                let mut naive = Vec::new();
                for (id, literal) in (0..).zip(&literals) {
                    let starts = (0..bytes.len()).filter(|&at| literal.is_at(bytes, at));
                    naive.extend(starts.map(|at| (id, (at + literal.len()) as u32)));
                }
                compared += naive.len();
                for wanted in [Wanted::Every, Wanted::First] {
                    for finder in &finders {
                        finder.scan(bytes, wanted, &mut scratch, &mut found);
                        found.list.sort_by_key(|&(id, _)| id);
                        assert_eq!(found.list, naive);
                    }
                    naive.dedup_by_key(|(id, _)| *id);
                }
            }
        }
        assert!(compared > 10_000, "{compared}");
    }
}
