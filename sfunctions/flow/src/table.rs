//! A table of flows that expire by packet time.
//!
//! The hash is seeded at random, but nothing observable follows it: slots are given out and
//! swept in an order that depends on the packets alone.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use pass_arena::prefetch;
use pass_decode::Time;

use crate::FlowKey;

/// A flow's place in its table. It is given to another flow once this one is removed.
pub type Slot = u32;

const VACANT: Time = Time::MAX;

pub struct Table<T> {
    /// The low half of each key's hash rides along, so growing touches no flow.
    index: HashTable<(u32, Slot)>,
    hasher: RandomState,
    flows: Vec<Option<(FlowKey, T)>>,
    /// Apart from the flows, so that a sweep reads eight bytes of each.
    deadlines: Vec<Time>,
    vacant: Vec<Slot>,
    hand: usize,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self {
            index: HashTable::new(),
            hasher: RandomState::default(),
            flows: Vec::new(),
            deadlines: Vec::new(),
            vacant: Vec::new(),
            hand: 0,
        }
    }
}

fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl<T> Table<T> {
    /// What a flow costs the table.
    pub const BYTES_PER_FLOW: usize = size_of::<Option<(FlowKey, T)>>() + 24;

    fn hash(&self, key: &FlowKey) -> u32 {
        self.hasher.hash_one(key) as u32
    }

    pub fn len(&self) -> usize {
        self.index.len()
    }

    pub fn is_empty(&self) -> bool {
        self.index.is_empty()
    }

    /// A caller that can guess a flow's slot is spared the hash.
    #[inline]
    pub fn holds(&self, slot: Slot, key: &FlowKey) -> bool {
        matches!(self.flows.get(slot as usize), Some(Some((known, _))) if known == key)
    }

    pub fn find(&self, key: &FlowKey) -> Option<Slot> {
        let hash = self.hash(key);
        self.index
            .find(spread(hash), |&(h, slot)| h == hash && self.holds(slot, key))
            .map(|found| found.1)
    }

    /// Starts loading the flow that probably has this key, and returns its slot.
    pub fn prefetch(&self, key: &FlowKey) -> Option<Slot> {
        let hash = self.hash(key);
        let &(_, slot) = self.index.find(spread(hash), |found| found.0 == hash)?;
        prefetch(&self.flows[slot as usize], size_of::<Option<(FlowKey, T)>>());
        prefetch(&self.deadlines[slot as usize], 1);
        Some(slot)
    }

    /// `key` is not in the table.
    pub fn insert(&mut self, key: FlowKey, flow: T, deadline: Time) -> Slot {
        let slot = self.vacant.pop().unwrap_or_else(|| {
            self.flows.push(None);
            self.deadlines.push(VACANT);
            self.flows.len() as Slot - 1
        });
        self.flows[slot as usize] = Some((key, flow));
        self.set_deadline(slot, deadline);
        let hash = self.hash(&key);
        self.index.insert_unique(spread(hash), (hash, slot), |&(hash, _)| spread(hash));
        slot
    }

    pub fn remove(&mut self, slot: Slot) -> (FlowKey, T) {
        let (key, flow) = self.flows[slot as usize].take().expect("the slot is in use");
        if let Ok(entry) = self.index.find_entry(spread(self.hash(&key)), |found| found.1 == slot) {
            entry.remove();
        }
        self.deadlines[slot as usize] = VACANT;
        self.vacant.push(slot);
        (key, flow)
    }

    pub fn get(&mut self, slot: Slot) -> &mut T {
        &mut self.flows[slot as usize].as_mut().expect("the slot is in use").1
    }

    pub fn has_expired(&self, slot: Slot, now: Time) -> bool {
        self.deadlines[slot as usize] < now
    }

    pub fn set_deadline(&mut self, slot: Slot, deadline: Time) {
        self.deadlines[slot as usize] = deadline.min(VACANT - 1);
    }

    fn advance_hand(&mut self) -> usize {
        self.hand = if self.hand + 1 < self.deadlines.len() { self.hand + 1 } else { 0 };
        self.hand
    }

    /// The next expired flow, looking at no more slots than `budget` allows.
    pub fn sweep(&mut self, now: Time, budget: &mut usize) -> Option<Slot> {
        *budget = self.deadlines.len().min(*budget);
        while *budget > 0 {
            *budget -= 1;
            let slot = self.advance_hand();
            if self.deadlines[slot] < now {
                return Some(slot as Slot);
            }
        }
        None
    }

    /// The first slot in use at or after `from`.
    pub fn next_in_use(&self, from: Slot) -> Option<Slot> {
        let rest = self.deadlines.get(from as usize..)?;
        rest.iter().position(|&deadline| deadline != VACANT).map(|at| from + at as Slot)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use pass_decode::{Packet, Transport, Tuple};

    use super::*;

    fn key(port: u16) -> FlowKey {
        let tuple = Tuple { ports: [port, 53], ..Tuple::default() };
        FlowKey::of(&Packet { tuple, transport: Transport::Udp, ..Packet::default() }).unwrap().0
    }

    #[test]
    fn the_table_agrees_with_a_plain_map() {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut table, mut deadlines) = (Table::default(), BTreeMap::new());
        for now in 0..5000 {
            let port = random.u16(..300);
            match table.find(&key(port)) {
                Some(slot) => assert_eq!(*table.get(slot), port),
                None => {
                    let deadline = now + random.u64(..500);
                    table.insert(key(port), port, deadline);
                    assert_eq!(deadlines.insert(port, deadline), None);
                }
            }
            let mut budget = usize::MAX;
            while let Some(slot) = table.sweep(now, &mut budget) {
                assert!(deadlines.remove(&table.remove(slot).1).unwrap() < now);
            }
            assert!(deadlines.values().all(|&deadline| deadline >= now));
            assert_eq!(table.len(), deadlines.len());
        }
    }
}
