//! A bounded map whose entries lapse by packet time, and in which every owner finds room.

use std::hash::Hash;

use foldhash::HashMap;
use pass_decode::Time;
use pass_protocol::Owner;

const MOST_ENTRIES: usize = 1 << 20;
const FIRST_PURGE: usize = 1 << 10;

pub(crate) struct Expiring<K, V> {
    entries: HashMap<(Owner, K), (Time, V)>,
    counts: HashMap<Owner, usize>,
    most: usize,
    /// Lapsed entries go after as many insertions as there were live ones, so purging is linear.
    insertions_until_purge: usize,
}

impl<K, V> Default for Expiring<K, V> {
    fn default() -> Self {
        let (entries, counts) = Default::default();
        Self { entries, counts, most: MOST_ENTRIES, insertions_until_purge: FIRST_PURGE }
    }
}

impl<K: Eq + Hash, V> Expiring<K, V> {
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn get(&mut self, key: &(Owner, K), now: Time) -> Option<&mut V> {
        self.entries.get_mut(key).filter(|(until, _)| now <= *until).map(|(_, value)| value)
    }

    /// Returns false if there is no room. Of a full map, an owner still gets a quarter of an equal share.
    pub fn insert(&mut self, key: (Owner, K), value: V, now: Time, lifetime: Time) -> bool {
        self.insertions_until_purge -= 1;
        if self.insertions_until_purge == 0 {
            self.purge(now);
        }
        if !self.entries.contains_key(&key) {
            let share = self.most / 4 / self.counts.len().max(1);
            let count = self.counts.entry(key.0).or_default();
            if self.entries.len() >= self.most && *count >= share {
                return false;
            }
            *count += 1;
        }
        self.entries.insert(key, (now.saturating_add(lifetime), value));
        true
    }

    pub fn remove(&mut self, key: &(Owner, K)) {
        if self.entries.remove(key).is_some() {
            self.counts.entry(key.0).and_modify(|count| *count -= 1);
        }
    }

    fn purge(&mut self, now: Time) {
        self.counts.clear();
        self.entries.retain(|(owner, _), (until, _)| {
            let lives = now <= *until;
            if lives {
                *self.counts.entry(*owner).or_default() += 1;
            }
            lives
        });
        self.insertions_until_purge = self.entries.len().max(FIRST_PURGE);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ONE: Owner = Owner { tenant: 1, generation: 1 };
    const OTHER: Owner = Owner { tenant: 2, generation: 1 };

    #[test]
    fn lapsed_entries_are_unseen_and_then_freed() {
        let mut map = Expiring::default();
        for now in 0..100_000 {
            assert!(map.insert((ONE, now), (), now, 10));
        }
        assert!(map.get(&(ONE, 99_990), 100_000).is_some());
        assert!(map.get(&(ONE, 99_989), 100_000).is_none());
        assert!(map.entries.len() < 2 * FIRST_PURGE);
    }

    #[test]
    fn one_owner_cannot_fill_the_map_for_another() {
        let mut map = Expiring { most: 800, ..Expiring::default() };
        let mut fill = |owner| (0..5000).filter(|&key| map.insert((owner, key), (), 0, 10)).count();
        assert_eq!([fill(ONE), fill(OTHER)], [800, 100]);
    }
}
