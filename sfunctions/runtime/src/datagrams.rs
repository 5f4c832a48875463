//! Bars the id of a fragmented datagram once it has been judged.
//!
//! The receiver may hold only some of its fragments: the device dropped one, or the sender had one
//! discarded on the way. A later fragment with that id would complete what was never inspected.

use foldhash::HashMap;
use pass_decode::{SECOND, Time};
use pass_protocol::{DropReason, Judgement, Owner};
use pass_soft::Fragment;

/// No host keeps the fragments of a datagram for longer.
const LIFETIME: Time = 120 * SECOND;
/// A fast sender comes round to an id again within that time. So the id of a datagram that passed
/// is free after this many more between the same hosts: Linux gives up on one after 64 fragments.
const REUSE_DISTANCE: u64 = 1024;
/// A tenant that has this many barred gets no fragments through.
const MOST_FOR_A_TENANT: usize = 1 << 18;
const SWEEP_INTERVAL: Time = SECOND;

struct Bar {
    owner: Owner,
    hosts: u64,
    until: Time,
    /// It also ends once its hosts have had this many datagrams.
    until_count: u64,
}

#[derive(Default)]
pub struct Datagrams {
    /// By lane.
    bars: HashMap<u64, Bar>,
    by_owner: HashMap<Owner, usize>,
    /// By pair of hosts, how many have passed whole.
    passed: HashMap<u64, u64>,
    next_sweep: Time,
}

impl Bar {
    fn holds(&self, now: Time, passed: &HashMap<u64, u64>) -> bool {
        now <= self.until && passed.get(&self.hosts).is_none_or(|&count| count < self.until_count)
    }
}

impl Datagrams {
    /// Sees each fragment's final judgement, in the order of its datagram's lane.
    pub fn enforce(&mut self, fragment: &Fragment, now: Time, judgement: &mut Judgement) {
        self.sweep(now);
        let &Fragment { lane, owner, hosts, completes } = fragment;
        let is_full = self.by_owner.get(&owner).is_some_and(|&bars| bars >= MOST_FOR_A_TENANT);
        if is_full || self.bars.get(&lane).is_some_and(|bar| bar.holds(now, &self.passed)) {
            judgement.drop.get_or_insert(DropReason::Datagram);
            return;
        }
        let until_count = match judgement.drop {
            Some(_) => u64::MAX,
            None if completes => {
                let passed = self.passed.entry(hosts).or_default();
                *passed += 1;
                *passed + REUSE_DISTANCE
            }
            None => return,
        };
        let bar = Bar { owner, hosts, until: now.saturating_add(LIFETIME), until_count };
        if self.bars.insert(lane, bar).is_none() {
            *self.by_owner.entry(owner).or_default() += 1;
        }
    }

    fn sweep(&mut self, now: Time) {
        if now < self.next_sweep {
            return;
        }
        self.bars.retain(|_, bar| bar.holds(now, &self.passed));
        let passed = std::mem::take(&mut self.passed);
        self.by_owner.clear();
        for bar in self.bars.values() {
            *self.by_owner.entry(bar.owner).or_default() += 1;
            self.passed.extend(passed.get(&bar.hosts).map(|&count| (bar.hosts, count)));
        }
        // A large table is swept less often, so that each second pays for a bounded part of it.
        self.next_sweep =
            now.saturating_add(SWEEP_INTERVAL * (1 + self.bars.len() as u64 / 16_384));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn last(lane: u64, hosts: u64) -> Fragment {
        Fragment { lane, hosts, owner: Owner::default(), completes: true }
    }

    fn passes(datagrams: &mut Datagrams, fragment: Fragment, now: Time) -> bool {
        let mut judgement = Judgement::default();
        datagrams.enforce(&fragment, now, &mut judgement);
        judgement.drop.is_none()
    }

    #[test]
    fn an_id_is_barred_from_its_completion_to_the_end_of_its_lifetime() {
        let (datagrams, first) =
            (&mut Datagrams::default(), Fragment { completes: false, ..last(1, 1) });
        assert!(passes(datagrams, first, 0) && passes(datagrams, last(1, 1), 0));
        assert!(!passes(datagrams, first, LIFETIME));
        assert!(passes(datagrams, first, LIFETIME + 1));
    }

    #[test]
    fn a_fast_sender_may_reuse_its_ids_but_not_one_that_was_dropped() {
        let datagrams = &mut Datagrams::default();
        datagrams.enforce(&last(0, 1), 0, &mut Judgement::dropping(DropReason::Rule));
        for count in 0..20_000 {
            let id = count % 4096;
            assert_eq!(passes(datagrams, last(id, 1), count * SECOND / 1000), id != 0);
        }
    }

    #[test]
    fn a_flood_frees_no_id_of_other_hosts_and_bars_no_other_tenant() {
        let (datagrams, flooder) = (&mut Datagrams::default(), Owner { tenant: 1, generation: 1 });
        assert!(passes(datagrams, last(0, 0), 0));
        let flood = (1..).map(|n| Fragment { owner: flooder, ..last(n, n) });
        assert_eq!(flood.take_while(|&it| passes(datagrams, it, 0)).count(), MOST_FOR_A_TENANT);
        assert!(!passes(datagrams, last(0, 0), 0) && passes(datagrams, last(u64::MAX, 0), 0));
    }
}
