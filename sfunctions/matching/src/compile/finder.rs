//! Finding every occurrence of some literals.
//!
//! A Hyperscan database takes kilobytes and milliseconds however little it holds, and a device may
//! have a small rule set for each of thousands of tenants. Those look for one literal at a time.

use pass_native::hyperscan::{Database, Literal, Scratch};

use crate::needle::Needle;

/// Each is one more pass over the bytes.
const MOST_NEEDLES: usize = 16;
/// In a larger set, the databases are little beside the rules.
const MOST_RULES: usize = 256;

pub(crate) enum Finder {
    Few(Box<[Needle]>),
    Many(Database),
}

impl Finder {
    /// `None` if these literals, of a set of so many rules, are worth a database.
    pub fn few(literals: &[Literal], rules: usize) -> Option<Self> {
        let needles = literals.iter().map(|literal| Needle::new(&literal.bytes, literal.nocase));
        (literals.len() <= MOST_NEEDLES && rules <= MOST_RULES)
            .then(|| Self::Few(needles.collect()))
    }

    pub fn fit(&self, scratch: &mut Scratch) {
        if let Self::Many(database) = self {
            scratch.fit(database);
        }
    }

    /// Fills the empty `found` with the index and the end of each occurrence, by ascending end.
    #[inline]
    pub fn scan(&self, bytes: &[u8], scratch: &mut Scratch, found: &mut Vec<(u32, u32)>) {
        match self {
            Self::Many(all) => all.scan(bytes, scratch, |id, end| found.push((id, end as u32))),
            Self::Few(needles) => find_each(needles, bytes, found),
        }
    }
}

fn find_each(needles: &[Needle], bytes: &[u8], found: &mut Vec<(u32, u32)>) {
    for (id, needle) in (0..).zip(needles) {
        let mut from = 0;
        while let Some(at) = needle.find(&bytes[from..]) {
            found.push((id, (from + at + needle.len()) as u32));
            from += at + 1;
        }
    }
    found.sort_by_key(|&(_, end)| end);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn needles_find_what_a_database_finds() {
        let (mut random, mut compared) = (fastrand::Rng::with_seed(5), 0);
        let mut text = |longest: usize| -> Vec<u8> {
            (0..random.usize(1..longest)).map(|_| b"aAbB\0 @`"[random.usize(..8)]).collect()
        };
        for count in 1..=MOST_NEEDLES {
            let literals: Vec<_> =
                (0..count).map(|n| Literal { bytes: text(6), nocase: n % 2 == 0 }).collect();
            let few = Finder::few(&literals, count).unwrap();
            let many = Finder::Many(Database::compile(&literals).unwrap());
            for bytes in (0..50).map(|_| text(400)) {
                let [few, many] = [&few, &many].map(|finder| {
                    let (mut scratch, mut found) = (Scratch::default(), Vec::new());
                    finder.fit(&mut scratch);
                    finder.scan(&bytes, &mut scratch, &mut found);
                    assert!(found.is_sorted_by_key(|&(_, end)| end));
                    found.sort_unstable();
                    found
                });
                assert_eq!(few, many);
                compared += few.len();
            }
        }
        assert!(compared > 10_000, "{compared}");
    }
}
