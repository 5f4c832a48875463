//! A queue that is fair between tenants by weight and, within a tenant, serves its mice first and
//! its elephants in turn. Each lane stays in order.
//!
//! Tenants go by start-time fair queueing: each has a clock that runs as it is served, and the one
//! that is furthest behind is next. A tenant that was idle saves nothing up.

use std::collections::{BTreeSet, VecDeque};

use foldhash::HashMap;
use pass_protocol::Owner;

use crate::{Class, LaneId, Load};

/// Keeps the division by a weight exact enough.
const CLOCK_SCALE: u64 = 1 << 10;
/// How far a tenant's items of one class may get ahead of another's of the other, at weight one.
const LEAD: u64 = (512 << 10) * CLOCK_SCALE;
const SPARE_LANES: usize = 256;
const SPARE_LANE_ITEMS: usize = 256;

struct Item<T> {
    item: T,
    cost: u32,
    class: Class,
}

#[derive(Default)]
struct Tenant {
    clock: u64,
    weight: u32,
    /// By the class of each lane's first item.
    lanes: [VecDeque<LaneId>; 2],
}

pub struct FairQueue<T> {
    lanes: HashMap<LaneId, VecDeque<Item<T>>>,
    spare: Vec<VecDeque<Item<T>>>,
    tenants: HashMap<Owner, Tenant>,
    /// By class, the tenants that have a lane of it, with their clocks.
    waiting: [BTreeSet<(u64, Owner)>; 2],
    /// Of the tenant that was furthest behind at the latest turn.
    clock: u64,
    cost: usize,
}

impl<T> Default for FairQueue<T> {
    fn default() -> Self {
        let (lanes, spare, tenants, waiting, clock, cost) = Default::default();
        Self { lanes, spare, tenants, waiting, clock, cost }
    }
}

impl<T> FairQueue<T> {
    /// Of all that waits.
    pub fn cost(&self) -> usize {
        self.cost
    }

    pub fn is_empty(&self) -> bool {
        self.lanes.is_empty()
    }

    /// Whether there are items of `class`, and the tenant that has them is not too far ahead.
    pub fn is_due(&self, class: Class) -> bool {
        let clock = |class: Class| self.waiting[class as usize].first().map(|&(clock, _)| clock);
        let earliest = [Class::Mouse, Class::Elephant].into_iter().filter_map(clock).min();
        clock(class).zip(earliest).is_some_and(|(clock, earliest)| clock <= earliest + LEAD)
    }

    /// The class that has the next turn.
    pub fn next_class(&self) -> Option<Class> {
        [Class::Mouse, Class::Elephant].into_iter().find(|&class| self.is_due(class))
    }

    pub fn push(&mut self, load: &Load, class: Class, item: T) {
        self.cost += load.cost as usize;
        let lane =
            self.lanes.entry(load.lane).or_insert_with(|| self.spare.pop().unwrap_or_default());
        lane.push_back(Item { item, cost: load.cost, class });
        if lane.len() > 1 {
            return;
        }
        let tenant = self.tenants.entry(load.owner).or_default();
        if tenant.lanes.iter().all(VecDeque::is_empty) {
            tenant.clock = tenant.clock.max(self.clock);
        }
        tenant.weight = load.weight;
        tenant.lanes[class as usize].push_back(load.lane);
        if tenant.lanes[class as usize].len() == 1 {
            self.waiting[class as usize].insert((tenant.clock, load.owner));
        }
    }

    /// Hands out items of `class`, lane by lane, until they have used up `budget`. `serve` gets
    /// each with its cost, and returns what its tenant is to be charged.
    pub fn pop(&mut self, class: Class, budget: usize, mut serve: impl FnMut(T, usize) -> usize) {
        let mut spent = 0;
        while spent < budget
            && let Some(&(clock, owner)) = self.waiting[class as usize].first()
        {
            let earliest = self.waiting.iter().filter_map(BTreeSet::first).min();
            self.clock = self.clock.max(earliest.map_or(clock, |&(clock, _)| clock));
            self.waiting.iter_mut().for_each(|waiting| _ = waiting.remove(&(clock, owner)));

            let tenant = self.tenants.get_mut(&owner).expect("it waits");
            let id = tenant.lanes[class as usize].pop_front().expect("it has such a lane");
            let (lane, before) = (self.lanes.get_mut(&id).expect("it has items"), spent);
            // An elephant's turn takes its whole queue along, so that its jobs are large.
            let is_due = |item: &mut Item<T>| class == Class::Elephant || item.class == class;
            while spent < budget
                && let Some(Item { item, cost, .. }) = lane.pop_front_if(is_due)
            {
                self.cost -= cost as usize;
                spent += serve(item, cost as usize);
            }
            match lane.front() {
                Some(next) => tenant.lanes[next.class as usize].push_back(id),
                None => {
                    let is_worth_keeping = |lane: &VecDeque<_>| {
                        self.spare.len() < SPARE_LANES && lane.capacity() <= SPARE_LANE_ITEMS
                    };
                    let lane = self.lanes.remove(&id).filter(is_worth_keeping);
                    self.spare.extend(lane);
                }
            }
            tenant.clock += (spent - before) as u64 * CLOCK_SCALE / u64::from(tenant.weight);
            for (waiting, lanes) in self.waiting.iter_mut().zip(&tenant.lanes) {
                if !lanes.is_empty() {
                    waiting.insert((tenant.clock, owner));
                }
            }
        }
    }

    /// Takes out all of a lane's items but the first, which keeps the lane's turn.
    pub fn take_backlog(&mut self, lane: LaneId) -> Vec<T> {
        let backlog = self.lanes.get_mut(&lane).into_iter().flat_map(|items| items.drain(1..));
        backlog.inspect(|taken| self.cost -= taken.cost as usize).map(|taken| taken.item).collect()
    }

    /// Takes out the stale items at the front of every lane, for when nobody pops.
    pub fn shed(&mut self, is_stale: impl Fn(&T) -> bool, mut shed: impl FnMut(T)) {
        self.waiting.iter_mut().for_each(BTreeSet::clear);
        for (&owner, tenant) in &mut self.tenants {
            for id in std::mem::take(&mut tenant.lanes).into_iter().flatten() {
                let lane = self.lanes.get_mut(&id).expect("it has items");
                while let Some(stale) = lane.pop_front_if(|first| is_stale(&first.item)) {
                    self.cost -= stale.cost as usize;
                    shed(stale.item);
                }
                let Some(next) = lane.front() else {
                    self.lanes.remove(&id);
                    continue;
                };
                tenant.lanes[next.class as usize].push_back(id);
                self.waiting[next.class as usize].insert((tenant.clock, owner));
            }
        }
    }

    /// Forgets the idle tenants that owe nothing, and all clocks if nobody waits.
    pub fn tidy(&mut self) {
        if self.is_empty() {
            self.clock = 0;
            self.tenants.clear();
        }
        let is_busy = |tenant: &Tenant| tenant.lanes.iter().any(|lanes| !lanes.is_empty());
        self.tenants.retain(|_, tenant| is_busy(tenant) || tenant.clock > self.clock);
    }
}
