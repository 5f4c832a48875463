//! Credits: how much each tenant and each flow has in the device, and whether it may have more.

use std::collections::hash_map::Entry;

use foldhash::HashMap;
use pass_protocol::Owner;

use crate::{Class, LaneId, Load};

/// More than a TCP sender's first flight.
const MOUSE_COST: usize = 24 << 10;
/// Elephants leave one part in this many of their tenant's credits to the mice.
const MICE_PART: usize = 8;

/// What a frame needs its credit for. Each has a pool of its own, so a backlog of one kind never
/// costs a frame of another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Claim {
    Inspection,
    /// The workers get it, but it waits for no verdict. Nothing slows its sender down.
    Mirror,
    /// It only waits for its port.
    Passage,
}

struct Tenant {
    used: usize,
    weight: u32,
}

#[derive(Default)]
struct Pool {
    cap: usize,
    used: usize,
    /// Only those that have credits out. They alone count in `weights`.
    tenants: HashMap<Owner, Tenant>,
    weights: usize,
    lanes: HashMap<LaneId, usize>,
}

/// The pools, by claim.
pub struct Credits([Pool; 3]);

impl Credits {
    pub fn new(cap: usize) -> Self {
        Self([cap / 2, cap / 4, cap / 4].map(|cap| Pool { cap, ..Pool::default() }))
    }

    pub fn used(&self) -> usize {
        self.0.iter().map(|pool| pool.used).sum()
    }

    pub fn class_of(&self, lane: LaneId) -> Class {
        let used: usize = self.0.iter().filter_map(|pool| pool.lanes.get(&lane)).sum();
        if used >= MOUSE_COST { Class::Elephant } else { Class::Mouse }
    }

    pub fn take(&mut self, load: &Load, class: Class, claim: Claim) -> bool {
        self.0[claim as usize].take(load, class)
    }

    pub fn give_back(&mut self, load: &Load, claim: Claim) {
        self.0[claim as usize].give_back(load);
    }
}

impl Pool {
    /// The busy tenants divide half of the cap by weight. The other half is for those that come
    /// while the others still hold what was their part before.
    fn take(&mut self, load: &Load, class: Class) -> bool {
        let (tenant, lane) = (self.tenants.entry(load.owner), self.lanes.entry(load.lane));
        let (used, weights) = match &tenant {
            Entry::Occupied(tenant) => (tenant.get().used, self.weights),
            Entry::Vacant(_) => (0, self.weights + load.weight as usize),
        };
        let part = self.cap / 2 * load.weight as usize / weights;
        // An elephant leaves as much free as it has, so one that ignores losses shuts out no other.
        let to_leave = match (class, &lane) {
            (Class::Mouse, _) => 0,
            (Class::Elephant, Entry::Occupied(held)) => (part / MICE_PART).max(*held.get()),
            (Class::Elephant, Entry::Vacant(_)) => part / MICE_PART,
        };
        let cost = load.cost as usize;
        if used + to_leave > part || self.used + cost > self.cap {
            return false;
        }
        let new = Tenant { used: 0, weight: load.weight };
        tenant.or_insert(new).used += cost;
        *lane.or_default() += cost;
        (self.used, self.weights) = (self.used + cost, weights);
        true
    }

    fn give_back(&mut self, load: &Load) {
        let cost = load.cost as usize;
        self.used -= cost;
        if let Entry::Occupied(mut lane) = self.lanes.entry(load.lane) {
            *lane.get_mut() -= cost;
            if *lane.get() == 0 {
                lane.remove();
            }
        }
        if let Entry::Occupied(mut tenant) = self.tenants.entry(load.owner) {
            tenant.get_mut().used -= cost;
            if tenant.get().used == 0 {
                self.weights -= tenant.remove().weight as usize;
            }
        }
    }
}
