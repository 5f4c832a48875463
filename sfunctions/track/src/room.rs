//! Which flow goes when a tracker is out of memory.
//!
//! Flows queue by tenant and by standing. Sound flows may take seven eighths of the cap, and give
//! way only to each other. The other two standings share the rest, and each can count on half of
//! that eighth. Within a standing, the tenant that holds most gives way.

use std::collections::BTreeMap;

use pass_flow::Slot;
use pass_protocol::tables::TenantId;

const NONE: Slot = Slot::MAX;
/// How many flows at the front of a queue are compared.
const SAMPLE: usize = 8;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Standing {
    /// Half open, closed, or hardly answered: what a flood of single packets makes.
    #[default]
    Unproven,
    /// It keeps segments behind a hole, or far more than a window.
    Hoarding,
    Sound,
}

/// What the room has on its books for a flow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Claim {
    pub account: u16,
    pub standing: Standing,
    pub bytes: u32,
}

#[derive(Clone, Copy)]
struct Queue {
    bytes: usize,
    /// The first and the last.
    ends: [Slot; 2],
}

pub(crate) struct Room {
    pub cap: usize,
    /// By standing.
    totals: [usize; 3],
    /// By standing, then by account.
    queues: [Vec<Queue>; 3],
    accounts: BTreeMap<TenantId, u16>,
    /// By slot: the flow before it in its queue, and the one after.
    links: Vec<[Slot; 2]>,
}

impl Room {
    pub fn new(cap: usize) -> Self {
        let (totals, queues, accounts, links) = Default::default();
        Self { cap, totals, queues, accounts, links }
    }

    pub fn used(&self) -> usize {
        self.totals.iter().sum()
    }

    pub fn account(&mut self, tenant: TenantId) -> u16 {
        *self.accounts.entry(tenant).or_insert_with(|| {
            self.queues.iter_mut().for_each(|all| all.push(Queue { bytes: 0, ends: [NONE; 2] }));
            (self.queues[0].len() - 1) as u16
        })
    }

    pub fn enter(&mut self, slot: Slot, claim: Claim) {
        if self.links.len() <= slot as usize {
            self.links.resize(slot as usize + 1, [NONE; 2]);
        }
        let queue = &mut self.queues[claim.standing as usize][usize::from(claim.account)];
        let last = std::mem::replace(&mut queue.ends[1], slot);
        *self.links.get_mut(last as usize).map_or(&mut queue.ends[0], |link| &mut link[1]) = slot;
        self.links[slot as usize] = [last, NONE];
        queue.bytes += claim.bytes as usize;
        self.totals[claim.standing as usize] += claim.bytes as usize;
    }

    pub fn leave(&mut self, slot: Slot, claim: Claim) {
        let queue = &mut self.queues[claim.standing as usize][usize::from(claim.account)];
        let ([before, after], [first, last]) = (self.links[slot as usize], &mut queue.ends);
        *self.links.get_mut(before as usize).map_or(first, |link| &mut link[1]) = after;
        *self.links.get_mut(after as usize).map_or(last, |link| &mut link[0]) = before;
        queue.bytes -= claim.bytes as usize;
        self.totals[claim.standing as usize] -= claim.bytes as usize;
    }

    /// A flow keeps its place in the queue for as long as it keeps its standing.
    #[inline]
    pub fn amend(&mut self, slot: Slot, old: Claim, new: Claim) {
        if old.standing != new.standing {
            self.leave(slot, old);
            self.enter(slot, new);
        } else if old.bytes != new.bytes {
            let queue = &mut self.queues[old.standing as usize][usize::from(old.account)];
            for bytes in [&mut queue.bytes, &mut self.totals[old.standing as usize]] {
                *bytes = *bytes + new.bytes as usize - old.bytes as usize;
            }
        }
    }

    /// The standing that has to give up a flow, if any.
    #[inline]
    pub fn crowded(&self) -> Option<Standing> {
        let [unproven, _, sound] = self.totals;
        match () {
            () if sound > self.cap - self.cap / 8 => Some(Standing::Sound),
            () if self.used() <= self.cap => None,
            () if unproven > self.cap / 16 => Some(Standing::Unproven),
            () => Some(Standing::Hoarding),
        }
    }

    /// The first few flows of the tenant that holds most in a standing. Under a flood that is
    /// mostly `suspect`, which spares looking at the others.
    pub fn candidates(&self, standing: Standing, suspect: u16) -> impl Iterator<Item = Slot> {
        let queues = &self.queues[standing as usize];
        let hog = Some(&queues[usize::from(suspect)])
            .filter(|queue| queue.bytes > self.totals[standing as usize] / 2)
            .or_else(|| queues.iter().max_by_key(|queue| queue.bytes));
        let some = |slot| (slot != NONE).then_some(slot);
        let first = hog.and_then(|queue| some(queue.ends[0]));
        std::iter::successors(first, move |&slot| some(self.links[slot as usize][1])).take(SAMPLE)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_room_agrees_with_a_plain_list() {
        const STANDINGS: [Standing; 3] = [Standing::Unproven, Standing::Hoarding, Standing::Sound];
        let (mut random, mut room) = (fastrand::Rng::with_seed(3), Room::new(0));
        let mut flows: Vec<(Slot, Claim)> = Vec::new();
        for _ in 0..5000 {
            let (slot, standing) = (random.u32(..100), STANDINGS[random.usize(..3)]);
            let account = room.account(random.u16(..3) * 1000);
            let claim = Claim { account, standing, bytes: random.u32(1..1 << 30) };
            match flows.iter().position(|flow| flow.0 == slot) {
                None => {
                    room.enter(slot, claim);
                    flows.push((slot, claim));
                }
                Some(at) if random.bool() => room.leave(slot, flows.remove(at).1),
                Some(at) => {
                    let (old, new) = (flows[at].1, Claim { account: flows[at].1.account, ..claim });
                    room.amend(slot, old, new);
                    flows[at].1 = new;
                    flows[at..].rotate_left(usize::from(old.standing != standing));
                }
            }
            let queue = |account| {
                flows.iter().filter(move |(_, c)| (c.account, c.standing) == (account, standing))
            };
            let bytes = |&account: &u16| queue(account).map(|f| u64::from(f.1.bytes)).sum::<u64>();
            let expected = queue((0..3).max_by_key(bytes).unwrap()).map(|flow| flow.0).take(SAMPLE);
            assert!(room.candidates(standing, account).eq(expected));
            assert_eq!(room.used(), flows.iter().map(|flow| flow.1.bytes as usize).sum());
        }
    }
}
