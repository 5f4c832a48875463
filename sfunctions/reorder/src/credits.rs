//! Credits: how much each tenant and each flow has in the device, and whether it may have more.

use std::collections::hash_map::Entry;

use foldhash::HashMap;
use pass_protocol::Owner;

use crate::{Class, LaneId, Load};

/// More than a TCP sender's first flight.
const MOUSE_COST: usize = 24 << 10;

/// What a frame needs its credit for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Claim {
    Inspection,
    /// It only waits for its port, so it may come in when the workers' queues are full.
    Passage,
}

struct Tenant {
    used: usize,
    weight: u32,
}

pub struct Credits {
    cap: usize,
    used: usize,
    /// Only those that have credits out. They alone count in `weights`.
    tenants: HashMap<Owner, Tenant>,
    weights: usize,
    lanes: HashMap<LaneId, usize>,
}

impl Credits {
    pub fn new(cap: usize) -> Self {
        Self { cap, used: 0, tenants: HashMap::default(), weights: 0, lanes: HashMap::default() }
    }

    pub fn used(&self) -> usize {
        self.used
    }

    pub fn class_of(&self, lane: LaneId) -> Class {
        match self.lanes.get(&lane) {
            Some(&used) if used >= MOUSE_COST => Class::Elephant,
            _ => Class::Mouse,
        }
    }

    /// The busy tenants divide half of the cap by weight. The other half is for those that come
    /// while the others still hold what was their share before.
    pub fn take(&mut self, load: &Load, class: Class, claim: Claim) -> bool {
        let (used, weights) = match self.tenants.get(&load.owner) {
            Some(tenant) => (tenant.used, self.weights),
            None => (0, self.weights + load.weight as usize),
        };
        let quarter = self.cap / 8 * load.weight as usize / weights;
        let quarters =
            2 + usize::from(class == Class::Mouse) + usize::from(claim == Claim::Passage);
        let cost = load.cost as usize;
        if used > quarter * quarters || self.used + cost > self.cap {
            return false;
        }
        let new = Tenant { used: 0, weight: load.weight };
        self.tenants.entry(load.owner).or_insert(new).used += cost;
        *self.lanes.entry(load.lane).or_default() += cost;
        (self.used, self.weights) = (self.used + cost, weights);
        true
    }

    pub fn give_back(&mut self, load: &Load) {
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
