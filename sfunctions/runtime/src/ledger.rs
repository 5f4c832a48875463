//! What became of every frame, by the tenant whose flow it was and the policy that judged it.

use foldhash::{HashMap, HashSet};
use pass_counters::Tally;
use pass_protocol::{DropReason, Judgement, Owner, Uninspected};

use crate::Bank;

/// Names no fid, since it outlives the packet. The default is the device itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Payer {
    pub(crate) owner: Owner,
    pub(crate) policy: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Account {
    pub packets: u64,
    pub bytes: u64,
    pub dropped: Tally<DropReason>,
    /// What would have been dropped but for `audit`.
    pub audited: Tally<DropReason>,
    pub uninspected: Tally<Uninspected>,
}

impl Account {
    pub fn book(&mut self, bytes: usize, judgement: Judgement) {
        (self.packets, self.bytes) = (self.packets + 1, self.bytes + bytes as u64);
        self.amend(judgement);
    }

    /// For what is learnt of a frame after it has been booked.
    pub fn amend(&mut self, judgement: Judgement) {
        if let Some(reason) = judgement.drop {
            return self.dropped.add(reason, 1);
        }
        judgement.audited.into_iter().for_each(|reason| self.audited.add(reason, 1));
        judgement.uninspected.into_iter().for_each(|why| self.uninspected.add(why, 1));
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        (self.packets, self.bytes) = (self.packets + other.packets, self.bytes + other.bytes);
        self.dropped.merge(&other.dropped);
        self.audited.merge(&other.audited);
        self.uninspected.merge(&other.uninspected);
    }
}

/// The tenants and policies of one epoch.
pub struct Heirs {
    owners: HashSet<Owner>,
    policies: HashSet<u64>,
}

impl Bank {
    pub fn heirs(&self) -> Heirs {
        let document = &self.document;
        Heirs {
            owners: document.tenants.iter().map(|tenant| tenant.owner()).collect(),
            policies: document.entries.iter().map(|entry| self.plan(entry.fid).policy).collect(),
        }
    }
}

#[derive(Clone, Default)]
pub struct Ledger(pub(crate) HashMap<Payer, Account>);

impl Ledger {
    pub fn of(&mut self, payer: Payer) -> &mut Account {
        self.0.entry(payer).or_default()
    }

    /// Folds the accounts of policies that are gone into their tenant's, and those of tenants that
    /// are gone into the device's, so that totals never fall and the ledger does not grow.
    pub fn close_accounts(&mut self, Heirs { owners, policies }: &Heirs) {
        let heir = |&Payer { owner, policy }: &Payer| Payer {
            owner: if owners.contains(&owner) { owner } else { Owner::default() },
            policy: if policies.contains(&policy) { policy } else { 0 },
        };
        let closed: Vec<_> = self.0.extract_if(|payer, _| heir(payer) != *payer).collect();
        closed.iter().for_each(|(payer, account)| self.of(heir(payer)).merge(account));
    }
}
