//! The datasets that rules change. Like xbits they span flows, and are kept for the tenant whose
//! flow it is, apart for its own entries and the operator's.

use std::sync::{Arc, Mutex, MutexGuard};

use foldhash::HashMap;
use pass_counters::Tally;
use pass_datasets::{Learned, List, View};
use pass_matching::{Finding, Recall};
use pass_protocol::Owner;
use pass_protocol::tables::TenantId;
use pass_rules::{Ask, Lookup};
use pass_track::Work;

use crate::commit::Occasion;
use crate::tables::Entry;
use crate::{Skip, Tables};

type Shelf = HashMap<Arc<str>, Learned>;

/// What has been learned. A clone is another handle on the same.
#[derive(Clone, Debug, Default)]
pub struct Memory(Arc<Mutex<HashMap<(Owner, TenantId), Shelf>>>);

impl Memory {
    fn lock(&self) -> MutexGuard<'_, HashMap<(Owner, TenantId), Shelf>> {
        self.0.lock().expect("no holder panics")
    }

    /// As [`Learned::lines`], with what was learned from the flows of no tenant.
    pub fn lines(&self, name: &str, list: &List) -> (Vec<String>, usize) {
        let shelves = self.lock();
        let learned = shelves.get(&Default::default()).and_then(|shelf| shelf.get(name));
        learned.unwrap_or(&Learned::default()).lines(list)
    }
}

#[derive(Default)]
pub(crate) struct Learning {
    pub memory: Memory,
    recall: Recall,
    /// An own rule has run out of its allowance. Whoever reads this resets it.
    pub has_overdrawn: bool,
    /// Of the newest tables that have been met.
    serial: u64,
    /// What one shelf may hold.
    share: usize,
}

impl Learning {
    /// Forgets the tenants that have gone, and the datasets that no rule changes any more.
    pub fn follow(&mut self, tables: &Tables) {
        if tables.serial <= self.serial {
            return;
        }
        (self.serial, self.share) = (tables.serial, tables.learning_share);
        self.memory.lock().retain(|&(owner, author), shelf| {
            let view = tables.views.get(&author);
            shelf.retain(|name, _| view.is_some_and(|view| view.is_learned(name)));
            !shelf.is_empty() && tables.has_owner(owner)
        });
    }

    /// Whether the look-ups that inspect has left open hold. If so, it makes their changes.
    pub fn consult(
        &mut self,
        (entry, work): (&Entry, &Work),
        finding: &Finding,
        occasion: &Occasion,
        skipped: &mut Tally<Skip>,
    ) -> bool {
        let (rule, view) = (entry.profile.rule(finding.rule), entry.profile.datasets(finding.rule));
        if view.learned.is_empty() {
            return true;
        }
        let is_own = !entry.profile.is_operators(finding.rule);
        let mut buffers = self.recall.values((rule, view, is_own), work, finding);
        skipped.add(Skip::OwnLookups, self.recall.was_cut_short().into());
        self.has_overdrawn |= self.recall.was_cut_short();
        if buffers.is_empty() {
            return true;
        }
        let mut shelves = self.memory.lock();
        let shelf = shelves.entry((occasion.owner, occasion.author)).or_default();
        for (lookups, values) in &mut buffers {
            values.retain(|value| lookups.iter().all(|lookup| holds(shelf, view, lookup, value)));
            if values.is_empty() {
                return false;
            }
        }
        // A value that finds no room would be new each time, so it does not match.
        let mut is_stored = true;
        for (lookups, values) in &buffers {
            for lookup in lookups.iter().filter(|lookup| lookup.ask.changes()) {
                let stored = values.iter().filter(|it| change(shelf, self.share, view, lookup, it));
                let stored = stored.count();
                skipped.add(Skip::Datasets, (values.len() - stored) as u64);
                is_stored &= stored > 0;
            }
        }
        is_stored
    }
}

fn holds(shelf: &Shelf, view: &View, Lookup { name, ask, .. }: &Lookup, value: &[u8]) -> bool {
    let Some(&(kind, _)) = view.learned.get(name) else { return true };
    let list = view.list(name);
    let score = shelf.get(name).map_or_else(|| list?.score(value), |it| it.score(list, value));
    let kind = list.map(List::kind).or(kind).unwrap_or(pass_datasets::Kind::String);
    ask.holds(score) && (*ask != Ask::Set || kind.admits(value.len()))
}

fn change(shelf: &mut Shelf, share: usize, view: &View, lookup: &Lookup, value: &[u8]) -> bool {
    let free = share.saturating_sub(shelf.values().map(Learned::memory).sum());
    let learned = shelf.entry(lookup.name.clone()).or_default();
    let room = view.learned[&lookup.name].1.saturating_sub(learned.memory()).min(free);
    learned.put(view.list(&lookup.name), value, lookup.ask == Ask::Set, room)
}
