//! The rules that stay candidates after their trigger's job, because the match may end later.

use std::cmp::Reverse;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use foldhash::HashMap;
use pass_files::Store;
use pass_track::{FlowId, MessageJob, Side, Work};

use super::files::OpenFiles;
use super::flowbits::Foreseen;
use super::{Duties, Hit, Inspection};
use crate::Profile;
use crate::compile::bits::Bits;

const SPARE_LISTS: usize = 1024;

/// The armed rules of one tracker's flows. It has to see that tracker's works in order.
/// A rule that no longer runs is forgotten at its flow's next job.
#[derive(Default)]
pub struct Armed {
    /// For streams and for messages.
    lists: [Lists; 2],
    foreseen: Foreseen,
    files: OpenFiles,
}

#[derive(Default)]
struct Lists {
    /// Each by slot and rule. Most flows have no entry.
    flows: HashMap<(FlowId, Side), Vec<Hit>>,
    spare: Vec<Vec<Hit>>,
}

/// What becomes of an armed rule at a job.
#[derive(Default)]
struct Fate {
    is_candidate: bool,
    stays: bool,
}

impl Armed {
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
        let ([stream_hits, message_hits], [streams, messages]) =
            (&inspection.hits, &mut inspection.candidates);
        let profile_at = |step: u32| duties.of(work.route_of(&work.steps[step as usize])).profile;

        let mut hits = &stream_hits[..];
        for (index, job) in work.new_streams() {
            let (fresh, end) = (job.text.fresh, job.text.end());
            let flow = (work.flow_of(job.step), job.side);
            self.lists[0].update(flow, (index, 0), &mut hits, streams, |hit| {
                let Some(rule) = profile_at(job.step).running(hit.rule) else {
                    return Fate::default();
                };
                let is_shut =
                    rule.needs.is_some_and(|name| !self.foreseen.of(flow.0).has(name.place()));
                Fate { is_candidate: hit.until > fresh && !is_shut, stays: hit.until > end }
            });
        }

        let mut hits = &message_hits[..];
        for (index, job) in work.new_messages() {
            let (flow, profile) = (work.flow_of(job.step), profile_at(job.step));

            let (foreseen, mut bits) = (&self.foreseen, None);
            self.lists[1].update((flow, job.side), (index, job.slot), &mut hits, messages, |hit| {
                fate_in_message(hit, job, profile, || {
                    *bits.get_or_insert_with(|| foreseen.of(flow))
                })
            });
        }

        for lists in self.lists.iter_mut().filter(|lists| !lists.flows.is_empty()) {
            for key in work.ended.iter().flat_map(|&id| [(id, 0), (id, 1)]) {
                lists.flows.remove(&key);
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
        flow: (FlowId, Side),
        (job, slot): (u32, u16),
        hits: &mut &[Hit],
        candidates: &mut Vec<Hit>,
        mut fate: impl FnMut(&Hit) -> Fate,
    ) {
        let new;
        (new, *hits) = hits.split_at(hits.iter().take_while(|hit| hit.job == job).count());
        if new.is_empty() && !self.flows.contains_key(&flow) {
            return;
        }
        let mut entry = match self.flows.entry(flow) {
            Entry::Occupied(entry) => entry,
            Entry::Vacant(entry) => entry.insert_entry(self.spare.pop().unwrap_or_default()),
        };
        let armed = entry.get_mut();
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
        if armed.is_empty() {
            let armed = entry.remove();
            self.spare.extend((self.spare.len() < SPARE_LISTS).then_some(armed));
        }
    }
}
