//! How dear each tenant's traffic is to inspect. Rules and bytes can differ a thousandfold in that,
//! and both a fair share and a short task are a matter of time.

use foldhash::HashMap;
use pass_protocol::Owner;

use crate::Load;

/// Nanoseconds for a unit of cost, up to which traffic counts as ordinary.
const ORDINARY: u64 = 4;
/// Each measurement takes this fraction off the weight of those before it.
const DECAY: u64 = 8;
const KEPT_TICKS: u8 = 60;

#[derive(Default)]
struct Record {
    nanoseconds: u64,
    cost: u64,
    idle_ticks: u8,
}

#[derive(Default)]
pub struct Paces(HashMap<Owner, Record>);

impl Paces {
    pub fn note(&mut self, owner: Owner, cost: u64, nanoseconds: u64) {
        let record = self.0.entry(owner).or_default();
        *record = Record {
            nanoseconds: record.nanoseconds - record.nanoseconds / DECAY + nanoseconds,
            cost: record.cost - record.cost / DECAY + cost,
            idle_ticks: 0,
        };
    }

    /// The cost of ordinary traffic that takes as long.
    pub fn price(&self, load: &Load) -> usize {
        let dearness = |record: &Record| record.nanoseconds.checked_div(record.cost * ORDINARY);
        load.cost as usize * self.0.get(&load.owner).and_then(dearness).unwrap_or(0).max(1) as usize
    }

    /// Forgets the tenants that have been idle for a good many ticks.
    pub fn tick(&mut self) {
        self.0.retain(|_, record| {
            record.idle_ticks += 1;
            record.idle_ticks < KEPT_TICKS
        });
    }
}
