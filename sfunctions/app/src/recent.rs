//! A small table that forgets its oldest entry when it is full.

use std::collections::VecDeque;

pub(crate) struct Recent<K, V, const MOST: usize>(VecDeque<(K, V)>);

impl<K, V, const MOST: usize> Default for Recent<K, V, MOST> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<K: PartialEq, V, const MOST: usize> Recent<K, V, MOST> {
    /// What is in use is most often new.
    fn position(&self, key: &K) -> Option<usize> {
        self.0.iter().rposition(|(known, _)| known == key)
    }

    pub fn get(&self, key: &K) -> Option<&V> {
        self.position(key).map(|index| &self.0[index].1)
    }

    pub fn get_mut(&mut self, key: &K) -> Option<&mut V> {
        self.position(key).map(|index| &mut self.0[index].1)
    }

    pub fn remove(&mut self, key: &K) -> Option<V> {
        self.0.remove(self.position(key)?).map(|(_, value)| value)
    }

    pub fn pop_oldest(&mut self) -> Option<V> {
        self.0.pop_front().map(|(_, value)| value)
    }

    /// Returns the value of another key, if that had to make room.
    pub fn insert(&mut self, key: K, value: V) -> Option<V> {
        self.remove(&key);
        let forgotten = if self.0.len() == MOST { self.pop_oldest() } else { None };
        self.0.push_back((key, value));
        forgotten
    }

    /// For a table that is mostly full, and too long to add up: `heap` is a guess for each value.
    pub fn rough_memory(&self, heap: usize) -> usize {
        self.0.len() * (size_of::<(K, V)>() + heap)
    }

    /// `heap` is what a value has beyond its own size.
    pub fn memory(&self, heap: impl Fn(&V) -> usize) -> usize {
        self.0.iter().map(|(_, value)| size_of::<(K, V)>() + heap(value)).sum()
    }
}
