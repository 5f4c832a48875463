//! The rules that stay candidates after their trigger's job, because the match may end later.

use std::cmp::Reverse;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use foldhash::HashMap;
use pass_counters::{Budget, FREE_BYTES, Grant};
use pass_files::Store;
use pass_track::{FlowId, MessageJob, Side, Work};

use super::files::OpenFiles;
use super::flowbits::Foreseen;
use super::{Duties, Finding, Found, Hit, Inspection};
use crate::Profile;
use crate::compile::bits::Bits;

const SPARE_LISTS: usize = 1024;
/// A list has room for at most twice its rules.
const BYTES_PER_RULE: usize = 2 * size_of::<Hit>();
const FREE_RULES: usize = FREE_BYTES / BYTES_PER_RULE;

/// The armed rules of one tracker's flows. It has to see that tracker's works in order.
/// A rule that no longer runs is forgotten at its flow's next job.
pub struct Armed {
    /// For streams and for messages.
    lists: [Lists; 2],
    budget: Budget,
    foreseen: Foreseen,
    files: OpenFiles,
}

#[derive(Default)]
struct Lists {
    /// Most flows have no entry.
    flows: HashMap<(FlowId, Side), List>,
    spare: Vec<List>,
}

#[derive(Default)]
struct List {
    /// By slot and rule.
    hits: Vec<Hit>,
    grant: Grant,
}

/// The job at which a list changes.
#[derive(Clone, Copy)]
struct Turn {
    job: u32,
    step: u32,
    side: Side,
    slot: u16,
}

/// What the lists of one work share.
struct Round<'a, D> {
    duties: &'a D,
    work: &'a Work,
    budget: &'a mut Budget,
    findings: &'a mut Vec<Finding>,
    unarmed: &'a mut u64,
}

/// What becomes of an armed rule at a job.
#[derive(Default)]
struct Fate {
    is_candidate: bool,
    stays: bool,
}

impl Armed {
    /// With one tracker's part of [`Limits::memory_cap`](super::Limits::memory_cap).
    pub fn new(memory_cap: usize) -> Self {
        let (lists, foreseen, files) = Default::default();
        Self { lists, budget: Budget::new(memory_cap), foreseen, files }
    }

    /// What counts against that.
    pub fn memory(&self) -> usize {
        self.budget.used()
    }

    /// How many streams and messages have armed rules.
    pub fn lists(&self) -> usize {
        self.lists.iter().map(|lists| lists.flows.len()).sum()
    }

    /// Between track and confirm, like [`Self::arm`].
    pub fn examine_files(&mut self, work: &mut Work, store: Option<&Arc<Store>>) {
        self.files.examine(work, store);
    }

    pub fn arm(&mut self, duties: &impl Duties, work: &Work, inspection: &mut Inspection) {
        self.foreseen.note(duties, work, inspection);
        let Inspection { hits, candidates: [streams, messages], findings, unarmed, .. } =
            inspection;
        let [stream_hits, message_hits] = &*hits;
        let round = &mut Round { duties, work, budget: &mut self.budget, findings, unarmed };
        let profile_at = |step: u32| duties.of(work.route_of(&work.steps[step as usize])).profile;

        let mut hits = &stream_hits[..];
        for (index, job) in work.new_streams() {
            let (fresh, end) = (job.text.fresh, job.text.end());
            let flow = work.flow_of(job.step);
            let turn = Turn { job: index, step: job.step, side: job.side, slot: 0 };
            self.lists[0].update(round, (flow, turn), &mut hits, streams, |hit| {
                let Some(rule) = profile_at(job.step).running(hit.rule) else {
                    return Fate::default();
                };
                let is_shut =
                    rule.needs.is_some_and(|name| !self.foreseen.of(flow).has(name.place()));
                Fate { is_candidate: hit.until > fresh && !is_shut, stays: hit.until > end }
            });
        }

        let mut hits = &message_hits[..];
        for (index, job) in work.new_messages() {
            let (flow, profile) = (work.flow_of(job.step), profile_at(job.step));
            let turn = Turn { job: index, step: job.step, side: job.side, slot: job.slot };
            let (foreseen, mut bits) = (&self.foreseen, None);
            self.lists[1].update(round, (flow, turn), &mut hits, messages, |hit| {
                fate_in_message(hit, job, profile, || {
                    *bits.get_or_insert_with(|| foreseen.of(flow))
                })
            });
        }

        for lists in self.lists.iter_mut().filter(|lists| !lists.flows.is_empty()) {
            for key in work.ended.iter().flat_map(|&id| [(id, 0), (id, 1)]) {
                if let Some(list) = lists.flows.remove(&key) {
                    self.budget.release(list.grant);
                }
            }
        }
        self.foreseen.forget(&work.ended);
    }
}

fn fate_in_message(
    hit: &Hit,
    job: &MessageJob,
    profile: &Profile,
    bits: impl FnOnce() -> Bits,
) -> Fate {
    let Some(rule) = profile.running(hit.rule) else { return Fate::default() };
    let has_fields = job.fields.includes(rule.fields);
    let (is_due, stays) = match rule.source.map(|source| &job.texts[source as usize]) {
        Some(text) => (hit.until > text.fresh, hit.until > text.end()),
        None => (true, !has_fields),
    };
    let is_shut = || {
        rule.needs.is_some_and(|name| {
            // A match that waits is woken by a change to any of its gates.
            let may_be_woken =
                || rule.rule.gates.len() > 1 || profile.sets_in_messages(name, job.direction);
            !bits().has(name.place()) && (job.is_last || !may_be_woken())
        })
    };
    Fate { is_candidate: has_fields && is_due && !is_shut(), stays: stays && !job.is_last }
}

impl Lists {
    /// Takes the hits of `job` off the front of `hits`, and merges them with its flow's.
    #[inline]
    fn update(
        &mut self,
        round: &mut Round<impl Duties>,
        (flow, turn): (FlowId, Turn),
        hits: &mut &[Hit],
        candidates: &mut Vec<Hit>,
        mut fate: impl FnMut(&Hit) -> Fate,
    ) {
        let (flow, Turn { job, slot, .. }) = ((flow, turn.side), turn);
        let new;
        (new, *hits) = hits.split_at(hits.iter().take_while(|hit| hit.job == job).count());
        if new.is_empty() && !self.flows.contains_key(&flow) {
            return;
        }
        let mut entry = match self.flows.entry(flow) {
            Entry::Occupied(entry) => entry,
            Entry::Vacant(entry) => entry.insert_entry(self.spare.pop().unwrap_or_default()),
        };
        let armed = &mut entry.get_mut().hits;
        if !new.is_empty() {
            armed.extend(new.iter().map(|hit| Hit { slot, ..*hit }));
            armed.sort_unstable_by_key(|hit| (hit.slot, hit.rule, Reverse((hit.until, hit.seen))));
            armed.dedup_by_key(|hit| (hit.slot, hit.rule));
        }
        armed.retain(|hit| {
            if hit.slot != slot {
                return true;
            }
            let Fate { is_candidate, stays } = fate(hit);
            candidates.extend(is_candidate.then_some(Hit { job, ..*hit }));
            stays
        });
        // One that has been granted anything is this large.
        if armed.capacity() > FREE_RULES {
            entry.get_mut().fit(round, turn, new.first());
        }
        if entry.get().hits.is_empty() {
            let list = entry.remove();
            self.spare.extend((self.spare.len() < SPARE_LISTS).then_some(list));
        }
    }
}

impl List {
    /// What finds no room is forgotten, a tenant's own rules first, and the job meets `onFailure`.
    #[inline(never)]
    fn fit(&mut self, round: &mut Round<impl Duties>, turn: Turn, new: Option<&Hit>) {
        let (Turn { step, side, .. }, hits) = (turn, &mut self.hits);
        let route = round.work.route_of(&round.work.steps[step as usize]);
        let wanted = hits.len() * BYTES_PER_RULE;
        let room = round.budget.request(&mut self.grant, route.owner.tenant, wanted);
        // Only a list that has grown is refused.
        if let Some(&Hit { rule, .. }) = new.filter(|_| room < wanted) {
            let (profile, most) = (round.duties.of(route).profile, room / BYTES_PER_RULE);
            let mut excess = hits.len() - most;
            hits.retain(|hit| {
                let goes = excess > 0 && !profile.is_operators(hit.rule);
                excess -= usize::from(goes);
                !goes
            });
            hits.truncate(most);
            let found = Found::Limit { in_flow: true };
            round.findings.push(Finding { step, rule, side, found, end: (0, 0) });
            *round.unarmed += 1;
        }
        if hits.capacity() > 2 * hits.len().max(FREE_RULES) {
            hits.shrink_to(FREE_RULES);
        }
    }
}
