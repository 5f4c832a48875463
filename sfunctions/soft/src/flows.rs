//! The flow table, within its memory cap.
//!
//! Flows that are not established wait in queues, two for each tenant, and room is made at the head
//! of the longest. So a flood evicts itself. An eighth of the table is shared out among the tenants,
//! so that not even established flows of one can shut out another.

use pass_counters::Tally;
use pass_decode::Time;
use pass_flow::{FlowKey, Slot, Table};
use pass_protocol::tables::TenantId;

use crate::Skip;
use crate::flow::{Flow, Standing};

const RESERVED_PART: usize = 8;

/// A tenant, and which of its two queues.
type QueueId = (TenantId, usize);

struct Node {
    flow: Flow,
    queue: Option<u8>,
    older: Option<Slot>,
    newer: Option<Slot>,
}

#[derive(Clone, Copy, Default)]
struct Queue {
    len: usize,
    oldest: Option<Slot>,
    newest: Option<Slot>,
}

#[derive(Clone, Copy, Default)]
struct Ledger {
    flows: usize,
    /// New and closed flows; answered ones.
    queues: [Queue; 2],
}

pub(crate) struct Flows {
    table: Table<Node>,
    pub capacity: usize,
    /// By tenant id.
    ledgers: Vec<Ledger>,
    /// The longest queue, as of the last time that one grew.
    longest: QueueId,
    pub skipped: Tally<Skip>,
}

fn queue_of(flow: &Flow) -> Option<u8> {
    match flow.standing() {
        Standing::New | Standing::Closed => Some(0),
        Standing::Answered => Some(1),
        Standing::Established => None,
    }
}

impl Flows {
    pub const BYTES_PER_FLOW: usize = Table::<Node>::BYTES_PER_FLOW;

    pub fn new(memory_cap: usize) -> Self {
        Self {
            table: Table::default(),
            capacity: (memory_cap / Self::BYTES_PER_FLOW).min(Slot::MAX as usize),
            ledgers: vec![Ledger::default()],
            longest: (0, 0),
            skipped: Tally::default(),
        }
    }

    pub fn len(&self) -> usize {
        self.table.len()
    }

    /// The slot with this key, even if its flow has timed out.
    pub fn slot(&self, key: &FlowKey) -> Option<Slot> {
        self.table.find(key)
    }

    /// Its standing and its owner are changed only by [`Self::store`].
    pub fn get(&mut self, slot: Slot, now: Time) -> Option<&mut Flow> {
        (!self.table.has_expired(slot, now)).then(|| &mut self.table.get(slot).flow)
    }

    pub fn find(&mut self, key: &FlowKey, now: Time) -> Option<&mut Flow> {
        self.get(self.slot(key)?, now)
    }

    /// The first flow at or after `slot`, with its deadline.
    pub fn next_from(&self, slot: Slot) -> Option<(Slot, &FlowKey, &Flow, Time)> {
        let slot = self.table.next_in_use(slot)?;
        let (key, node, deadline) = self.table.peek(slot);
        Some((slot, key, &node.flow, deadline))
    }

    /// `change` is bound as a caller of [`Self::get`] is.
    pub fn for_each(&mut self, mut change: impl FnMut(&FlowKey, &mut Flow)) {
        let mut from = 0;
        while let Some(slot) = self.table.next_in_use(from) {
            let key = *self.table.peek(slot).0;
            change(&key, &mut self.table.get(slot).flow);
            from = slot + 1;
        }
    }

    /// `slot` is what [`Self::slot`] says of `key`, and `tenants` how many there are. Fails if no room
    /// can be made.
    pub fn store(
        &mut self,
        (key, slot): (FlowKey, Option<Slot>),
        flow: &Flow,
        deadline: Time,
        tenants: usize,
    ) -> bool {
        if let Some(slot) = slot {
            let node = self.table.get(slot);
            if (node.flow.owner, node.flow.started) == (flow.owner, flow.started) {
                node.flow = *flow;
                if node.queue != queue_of(flow) {
                    self.unlink(slot);
                    self.link(slot);
                }
                self.table.set_deadline(slot, deadline);
                return true;
            }
            self.remove(slot);
        }
        let tenant = flow.owner.tenant;
        self.ledgers.resize(self.ledgers.len().max(usize::from(tenant) + 1), Ledger::default());
        if !self.make_room(tenant, tenants) {
            return false;
        }
        let node = Node { flow: *flow, queue: None, older: None, newer: None };
        let slot = self.table.insert(key, node, deadline);
        self.ledger(tenant).flows += 1;
        self.link(slot);
        true
    }

    pub fn remove(&mut self, slot: Slot) {
        self.unlink(slot);
        let (_, node) = self.table.remove(slot);
        self.ledger(node.flow.owner.tenant).flows -= 1;
    }

    /// Removes the flows that have timed out, among the next `budget`.
    #[inline]
    pub fn sweep(&mut self, now: Time, mut budget: usize) {
        while let Some(slot) = self.table.sweep(now, &mut budget) {
            self.remove(slot);
        }
    }

    fn ledger(&mut self, tenant: TenantId) -> &mut Ledger {
        &mut self.ledgers[usize::from(tenant)]
    }

    fn queue(&mut self, (tenant, queue): QueueId) -> &mut Queue {
        &mut self.ledger(tenant).queues[queue]
    }

    fn make_room(&mut self, tenant: TenantId, tenants: usize) -> bool {
        let reserve = if tenants == 0 { 0 } else { self.capacity / RESERVED_PART };
        // The operator has a part too.
        let part = reserve / (tenants + 1);
        let is_within_part = self.ledger(tenant).flows < part;
        if self.len() < self.capacity - if is_within_part { 0 } else { reserve } {
            return true;
        }
        if self.queue(self.longest).len == 0 {
            self.find_longest();
        }
        let own = [(tenant, 1), (tenant, 0)].into_iter().max_by_key(|&id| self.queue(id).len);
        let longest = Some(self.longest).filter(|&(other, _)| self.ledger(other).flows > part);
        let chosen = longest.into_iter().chain(own).max_by_key(|&id| self.queue(id).len);
        let Some(victim) = chosen.and_then(|id| self.queue(id).oldest) else { return false };
        self.remove(victim);
        self.skipped.add(Skip::Evicted, 1);
        true
    }

    fn find_longest(&mut self) {
        let ids = (0..=TenantId::MAX).take(self.ledgers.len()).flat_map(|it| [(it, 0), (it, 1)]);
        self.longest = ids.max_by_key(|&id| self.queue(id).len).unwrap_or_default();
    }

    fn link(&mut self, slot: Slot) {
        let node = self.table.get(slot);
        node.queue = queue_of(&node.flow);
        let Some(queue) = node.queue else { return };
        let id = (node.flow.owner.tenant, queue.into());
        let queue = self.queue(id);
        let older = queue.newest.replace(slot);
        queue.oldest.get_or_insert(slot);
        queue.len += 1;
        if queue.len > self.queue(self.longest).len {
            self.longest = id;
        }
        let node = self.table.get(slot);
        (node.older, node.newer) = (older, None);
        if let Some(older) = older {
            self.table.get(older).newer = Some(slot);
        }
    }

    fn unlink(&mut self, slot: Slot) {
        let node = self.table.get(slot);
        let Some(queue) = node.queue.take() else { return };
        let (id, older, newer) = ((node.flow.owner.tenant, queue.into()), node.older, node.newer);
        self.queue(id).len -= 1;
        match older {
            Some(older) => self.table.get(older).newer = newer,
            None => self.queue(id).oldest = newer,
        }
        match newer {
            Some(newer) => self.table.get(newer).older = older,
            None => self.queue(id).newest = older,
        }
    }
}
