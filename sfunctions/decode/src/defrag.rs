//! The datagrams that await fragments, within a time limit and a memory cap.

use std::collections::{BTreeMap, HashMap};

use pass_counters::Tally;
use pass_protocol::Port;

use crate::datagram::{Arrival, Datagram};
use crate::packet::{Packet, Segment, Time, Tuple};
use crate::{Config, Skip};

/// What a datagram costs in the two maps, before it holds anything.
const DATAGRAM_OVERHEAD: usize = 512;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key {
    /// Every IPv6 fragment has the same protocol here, so that it is no part of the key.
    tuple: Tuple,
    segment: Segment,
    ingress: Option<Port>,
    id: u32,
}

impl Key {
    fn of(packet: &Packet, id: u32) -> Self {
        Self { tuple: packet.tuple, segment: packet.segment, ingress: packet.ingress, id }
    }
}

/// When a datagram last grew, and a serial number to keep ties in input order.
type Age = (Time, u64);

#[derive(Default)]
pub(crate) struct Added {
    /// The fragment contradicts earlier ones, or could not be held.
    pub conflict: bool,
    pub complete: Option<Datagram>,
}

#[derive(Default)]
pub(crate) struct Defrag {
    waiting: HashMap<Key, (Age, Datagram)>,
    /// Decides all expiry and eviction, so that neither depends on hashing.
    by_age: BTreeMap<Age, Key>,
    serial: u64,
    memory: usize,
}

impl Defrag {
    pub fn add(
        &mut self,
        config: &Config,
        packet: &Packet,
        arrival: &Arrival,
        skipped: &mut Tally<Skip>,
    ) -> Added {
        self.expire(packet.time.saturating_sub(config.fragment_timeout), skipped);
        let key = Key::of(packet, arrival.fragment.id);
        let held = self.waiting.get(&key).map(|(_, datagram)| datagram);
        let conflict = held.is_some_and(|datagram| datagram.conflicts_with(arrival));
        let full = held.is_some_and(Datagram::is_full);
        if conflict {
            skipped.add(Skip::FragmentConflicts, 1);
            // Inline it is dropped, and what the receiver never sees must not shape the datagram.
            if config.inline {
                return Added { conflict, complete: None };
            }
        }
        if full || !self.make_room(config, &key, arrival, skipped) {
            skipped.add(Skip::FragmentsRefused, 1);
            return Added { conflict: true, complete: None };
        }
        let mut datagram = self.remove(&key).unwrap_or_default();
        datagram.add(arrival);
        if datagram.is_complete() {
            return Added { conflict, complete: Some(datagram) };
        }
        self.insert(key, packet.time, datagram);
        Added { conflict, complete: None }
    }

    pub fn would_complete(&self, packet: &Packet, arrival: &Arrival) -> bool {
        let held = self.waiting.get(&Key::of(packet, arrival.fragment.id));
        held.is_some_and(|(_, datagram)| datagram.is_completed_by(arrival))
    }

    pub fn withdraw(&mut self, packet: &Packet, id: u32) {
        let key = Key::of(packet, id);
        if self.waiting.get(&key).is_some_and(|(_, datagram)| datagram.fragments == 1) {
            self.remove(&key);
        }
    }

    pub fn finish(&mut self, skipped: &mut Tally<Skip>) {
        let lost = self.waiting.values().map(|(_, datagram)| datagram.fragments).sum();
        skipped.add(Skip::FragmentsIncomplete, lost);
        *self = Self::default();
    }

    pub fn expire(&mut self, before: Time, skipped: &mut Tally<Skip>) {
        while let Some((_, &key)) = self.by_age.range(..(before, 0)).next() {
            self.give_up(&key, Skip::FragmentsIncomplete, skipped);
        }
    }

    /// Evicts other datagrams, oldest first, until `arrival` fits.
    fn make_room(
        &mut self,
        config: &Config,
        key: &Key,
        arrival: &Arrival,
        skipped: &mut Tally<Skip>,
    ) -> bool {
        let entry = if self.waiting.contains_key(key) { 0 } else { DATAGRAM_OVERHEAD };
        while self.memory + entry + arrival.cost() > config.fragment_memory {
            // Inline, held fragments have been forwarded. Were they forgotten, the rest of their
            // datagram would follow them, and the whole would never be inspected.
            if config.inline {
                return false;
            }
            let Some(&oldest) = self.by_age.values().find(|&other| other != key) else {
                return false;
            };
            self.give_up(&oldest, Skip::FragmentsEvicted, skipped);
        }
        true
    }

    fn give_up(&mut self, key: &Key, why: Skip, skipped: &mut Tally<Skip>) {
        skipped.add(why, self.remove(key).map_or(0, |datagram| datagram.fragments));
    }

    fn insert(&mut self, key: Key, time: Time, datagram: Datagram) {
        self.serial += 1;
        self.memory += DATAGRAM_OVERHEAD + datagram.memory;
        self.by_age.insert((time, self.serial), key);
        self.waiting.insert(key, ((time, self.serial), datagram));
    }

    fn remove(&mut self, key: &Key) -> Option<Datagram> {
        let (age, datagram) = self.waiting.remove(key)?;
        self.by_age.remove(&age);
        self.memory -= DATAGRAM_OVERHEAD + datagram.memory;
        Some(datagram)
    }
}
