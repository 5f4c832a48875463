//! A bounded map whose entries lapse by packet time.

use std::hash::Hash;

use foldhash::HashMap;
use pass_decode::Time;

const MOST_ENTRIES: usize = 1 << 20;
const FIRST_PURGE: usize = 1 << 10;

pub(crate) struct Expiring<K, V> {
    entries: HashMap<K, (Time, V)>,
    /// Lapsed entries go after as many insertions as there were live ones, so purging is linear.
    insertions_until_purge: usize,
}

impl<K, V> Default for Expiring<K, V> {
    fn default() -> Self {
        Self { entries: HashMap::default(), insertions_until_purge: FIRST_PURGE }
    }
}

impl<K: Eq + Hash, V> Expiring<K, V> {
    pub fn get(&mut self, key: &K, now: Time) -> Option<&mut V> {
        self.entries.get_mut(key).filter(|(until, _)| now <= *until).map(|(_, value)| value)
    }

    /// Returns false if there is no room.
    pub fn insert(&mut self, key: K, value: V, now: Time, lifetime: Time) -> bool {
        self.insertions_until_purge -= 1;
        if self.insertions_until_purge == 0 {
            self.entries.retain(|_, (until, _)| now <= *until);
            self.insertions_until_purge = self.entries.len().max(FIRST_PURGE);
        }
        let has_room = self.entries.len() < MOST_ENTRIES || self.entries.contains_key(&key);
        if has_room {
            self.entries.insert(key, (now.saturating_add(lifetime), value));
        }
        has_room
    }

    pub fn remove(&mut self, key: &K) {
        self.entries.remove(key);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lapsed_entries_are_unseen_and_then_freed() {
        let mut map = Expiring::default();
        for now in 0..100_000 {
            assert!(map.insert(now, (), now, 10));
        }
        assert!(map.get(&99_990, 100_000).is_some() && map.get(&99_989, 100_000).is_none());
        assert!(map.entries.len() < 2 * FIRST_PURGE);
    }
}
