//! The datagrams that await fragments, within a time limit and a memory cap that tenants share.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use pass_counters::{Holdings, Tally};
use pass_protocol::Port;
use pass_protocol::tables::TenantId;

use crate::datagram::{Arrival, Datagram};
use crate::packet::{Packet, Segment, Time, Tuple};
use crate::{Config, Skip};

/// What a datagram costs in the maps, before it holds anything.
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
    waiting: HashMap<Key, ((TenantId, Age), Datagram)>,
    /// These two decide all expiry and eviction, so that neither depends on hashing.
    by_age: BTreeMap<Age, Key>,
    by_tenant: BTreeSet<(TenantId, Age)>,
    serial: u64,
    memory: Holdings,
}

impl Defrag {
    pub fn add(
        &mut self,
        config: &Config,
        (packet, arrival, tenant): (&Packet, &Arrival, Option<TenantId>),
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
        if full || !self.make_room(config, (&key, arrival, tenant), skipped) {
            skipped.add(Skip::FragmentsRefused, 1);
            return Added { conflict: true, complete: None };
        }
        let mut datagram = self.remove(&key).unwrap_or_default();
        datagram.add(arrival);
        if datagram.is_complete() {
            return Added { conflict, complete: Some(datagram) };
        }
        self.insert(key, (tenant.unwrap_or(0), packet.time), datagram);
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

    /// Evicts other datagrams, the oldest of the tenant that holds most, until `arrival` fits.
    fn make_room(
        &mut self,
        config: &Config,
        (key, arrival, tenant): (&Key, &Arrival, Option<TenantId>),
        skipped: &mut Tally<Skip>,
    ) -> bool {
        let entry = if self.waiting.contains_key(key) { 0 } else { DATAGRAM_OVERHEAD };
        let (more, cap) = (entry + arrival.cost(), config.fragment_memory);
        // Inline, held fragments have been forwarded. Were they forgotten, the rest of their
        // datagram would follow them, and the whole would never be inspected.
        if config.inline {
            return match tenant {
                Some(tenant) => self.memory.leaves_room(tenant, more, cap),
                None => self.memory.total() + more <= cap,
            };
        }
        while self.memory.total() + more > cap {
            let hog = self.memory.largest(tenant.unwrap_or(0));
            let held = self.by_tenant.range((hog, (0, 0))..).take_while(|it| it.0 == hog);
            let Some(oldest) = held.map(|it| self.by_age[&it.1]).find(|other| other != key) else {
                return false;
            };
            self.give_up(&oldest, Skip::FragmentsEvicted, skipped);
        }
        true
    }

    fn give_up(&mut self, key: &Key, why: Skip, skipped: &mut Tally<Skip>) {
        skipped.add(why, self.remove(key).map_or(0, |datagram| datagram.fragments));
    }

    fn insert(&mut self, key: Key, (tenant, time): (TenantId, Time), datagram: Datagram) {
        self.serial += 1;
        let age = (time, self.serial);
        self.memory.add(tenant, DATAGRAM_OVERHEAD + datagram.memory);
        self.by_age.insert(age, key);
        self.by_tenant.insert((tenant, age));
        self.waiting.insert(key, ((tenant, age), datagram));
    }

    fn remove(&mut self, key: &Key) -> Option<Datagram> {
        let ((tenant, age), datagram) = self.waiting.remove(key)?;
        self.by_age.remove(&age);
        self.by_tenant.remove(&(tenant, age));
        self.memory.remove(tenant, DATAGRAM_OVERHEAD + datagram.memory);
        Some(datagram)
    }
}
