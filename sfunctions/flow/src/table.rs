//! A table of flows that expire by packet time.
//!
//! The hash is seeded at random, but nothing observable follows it: slots are given out and
//! swept in an order that depends on the packets alone.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use pass_arena::prefetch;
use pass_decode::Time;

use crate::FlowKey;
use crate::index::Index;

/// A flow's place in its table. It is given to another flow once this one is removed.
pub type Slot = u32;

const VACANT: Time = Time::MAX;
const PAGE: usize = 256;
const AHEAD: usize = 8;

/// A key's hash in one table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct KeyHash(u32);

pub struct Table<T> {
    index: Index,
    hasher: RandomState,
    /// In pages, so that growing moves no flow.
    flows: Vec<Vec<Option<(FlowKey, T)>>>,
    /// Apart from the flows, so that a sweep reads eight bytes of each.
    deadlines: Vec<Time>,
    hashes: Vec<KeyHash>,
    vacant: Vec<Slot>,
    hand: usize,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self {
            index: Index::default(),
            hasher: RandomState::default(),
            flows: Vec::new(),
            deadlines: Vec::new(),
            hashes: Vec::new(),
            vacant: Vec::new(),
            hand: 0,
        }
    }
}

impl<T> Table<T> {
    /// What a flow costs the table.
    pub const BYTES_PER_FLOW: usize = size_of::<Option<(FlowKey, T)>>()
        + size_of::<Time>()
        + size_of::<KeyHash>()
        + Index::BYTES_PER_FLOW;

    #[inline]
    pub fn hash(&self, key: &FlowKey) -> KeyHash {
        KeyHash(self.hasher.hash_one(key) as u32)
    }

    pub fn len(&self) -> usize {
        self.index.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    fn place(&self, slot: Slot) -> Option<&Option<(FlowKey, T)>> {
        self.flows.get(slot as usize / PAGE)?.get(slot as usize % PAGE)
    }

    #[inline]
    fn place_mut(&mut self, slot: Slot) -> &mut Option<(FlowKey, T)> {
        &mut self.flows[slot as usize / PAGE][slot as usize % PAGE]
    }

    /// A caller that can guess a flow's slot is spared the hash.
    #[inline]
    pub fn holds(&self, slot: Slot, key: &FlowKey) -> bool {
        matches!(self.place(slot), Some(Some((known, _))) if known == key)
    }

    #[inline]
    pub fn find(&self, key: &FlowKey) -> Option<Slot> {
        self.index.find(self.hash(key).0, |slot| self.holds(slot, key))
    }

    /// Starts loading what [`Self::prefetch`] will read.
    #[inline]
    pub fn prefetch_index(&self, hash: KeyHash) {
        self.index.prefetch(hash.0);
    }

    /// Starts loading the flow that probably has a key with this hash, and returns its slot.
    #[inline]
    pub fn prefetch(&self, hash: KeyHash) -> Option<Slot> {
        self.index.find(hash.0, |_| true).inspect(|&slot| self.prefetch_slot(slot))
    }

    #[inline]
    fn prefetch_slot(&self, slot: Slot) {
        if let Some(place) = self.place(slot) {
            prefetch(place, size_of_val(place));
            prefetch(&self.deadlines[slot as usize], 1);
        }
    }

    /// `key` is not in the table.
    #[inline]
    pub fn insert(&mut self, key: FlowKey, flow: T, deadline: Time) -> Slot {
        let slot = self.vacant.pop().unwrap_or_else(|| {
            let slot = self.deadlines.len();
            self.flows.resize_with(slot / PAGE + 1, || Vec::with_capacity(PAGE));
            self.flows[slot / PAGE].push(None);
            self.deadlines.push(VACANT);
            self.hashes.push(KeyHash::default());
            slot as Slot
        });
        *self.place_mut(slot) = Some((key, flow));
        self.set_deadline(slot, deadline);
        self.hashes[slot as usize] = self.hash(&key);
        self.index.insert(self.hashes[slot as usize].0, slot);
        slot
    }

    #[inline]
    pub fn remove(&mut self, slot: Slot) -> (FlowKey, T) {
        let (key, flow) = self.place_mut(slot).take().expect("the slot is in use");
        // Flows that came together tend to go together.
        if let Some(&hash) = self.hashes.get(slot as usize + AHEAD) {
            self.prefetch_index(hash);
            self.prefetch_slot(slot + AHEAD as Slot);
        }
        self.index.remove(self.hashes[slot as usize].0, slot);
        self.deadlines[slot as usize] = VACANT;
        self.vacant.push(slot);
        (key, flow)
    }

    #[inline]
    pub fn get(&mut self, slot: Slot) -> &mut T {
        &mut self.place_mut(slot).as_mut().expect("the slot is in use").1
    }

    /// With its key and its deadline.
    pub fn peek(&self, slot: Slot) -> (&FlowKey, &T, Time) {
        let (key, flow) = self.place(slot).and_then(Option::as_ref).expect("the slot is in use");
        (key, flow, self.deadlines[slot as usize])
    }

    pub fn has_expired(&self, slot: Slot, now: Time) -> bool {
        self.deadlines[slot as usize] < now
    }

    pub fn set_deadline(&mut self, slot: Slot, deadline: Time) {
        self.deadlines[slot as usize] = deadline.min(VACANT - 1);
    }

    /// The next expired flow, looking at no more slots than `budget` allows.
    pub fn sweep(&mut self, now: Time, budget: &mut usize) -> Option<Slot> {
        *budget = self.deadlines.len().min(*budget);
        while *budget > 0 {
            let from = if self.hand + 1 < self.deadlines.len() { self.hand + 1 } else { 0 };
            let run = &self.deadlines[from..self.deadlines.len().min(from + *budget)];
            let expired = run.iter().position(|&deadline| deadline < now);
            let passed = expired.map_or(run.len(), |at| at + 1);
            (self.hand, *budget) = (from + passed - 1, *budget - passed);
            if expired.is_some() {
                return Some(self.hand as Slot);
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
