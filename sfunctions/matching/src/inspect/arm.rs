//! The rules that stay candidates after their trigger's job, because the match may end later.

use std::cmp::Reverse;
use std::sync::Arc;

use foldhash::HashMap;
use pass_files::Store;
use pass_track::{FlowId, Side, Work};

use super::files::OpenFiles;
use super::{Duties, Hit, Inspection};
use crate::compile::index::source_of;

const SPARE_LISTS: usize = 1024;

/// The armed rules of one tracker's flows. It has to see that tracker's works in order.
/// A rule that no longer runs is forgotten at its flow's next job.
#[derive(Default)]
pub struct Armed {
    /// For streams and for messages, each by slot and rule. Most flows have no entry.
    flows: [HashMap<(FlowId, Side), Vec<Hit>>; 2],
    spare: Vec<Vec<Hit>>,
    files: OpenFiles,
}

/// What becomes of an armed rule at a job.
struct Fate {
    is_candidate: bool,
    stays: bool,
}

impl Armed {
    /// How many streams and messages have armed rules.
    pub fn lists(&self) -> usize {
        self.flows.iter().map(HashMap::len).sum()
    }

    /// Between track and confirm, like [`Self::arm`].
    pub fn examine_files(&mut self, work: &mut Work, store: Option<&Arc<Store>>) {
        self.files.examine(work, store);
    }

    pub fn arm(&mut self, duties: &impl Duties, work: &Work, inspection: &mut Inspection) {
        let ([stream_hits, message_hits], [streams, messages]) =
            (&inspection.hits, &mut inspection.candidates);

        let mut hits = &stream_hits[..];
        for (index, job) in work.new_streams() {
            let profile = duties.of(work.route_of(&work.steps[job.step as usize])).profile;
            let (fresh, end) = (job.text.fresh, job.text.end());
            let flow = (work.flow_of(job.step), job.side);
            self.update(0, flow, (index, 0), &mut hits, streams, |hit| {
                let runs = profile.runs(hit.rule);
                Fate { is_candidate: runs && hit.until > fresh, stays: runs && hit.until > end }
            });
        }

        let mut hits = &message_hits[..];
        for (index, job) in work.new_messages() {
            let profile = duties.of(work.route_of(&work.steps[job.step as usize])).profile;
            let flow = (work.flow_of(job.step), job.side);
            self.update(1, flow, (index, job.slot), &mut hits, messages, |hit| {
                if !profile.runs(hit.rule) {
                    return Fate { is_candidate: false, stays: false };
                }
                let rule = profile.rule(hit.rule);
                let has_fields = job.fields.includes(rule.fields);
                let text = rule.programs.iter().find_map(|program| source_of(program.buffer));
                let Some(text) = text.map(|source| &job.texts[source as usize]) else {
                    return Fate { is_candidate: has_fields, stays: !has_fields && !job.is_last };
                };
                Fate {
                    is_candidate: has_fields && hit.until > text.fresh,
                    stays: hit.until > text.end() && !job.is_last,
                }
            });
        }

        for flows in self.flows.iter_mut().filter(|flows| !flows.is_empty()) {
            for key in work.ended.iter().flat_map(|&id| [(id, 0), (id, 1)]) {
                flows.remove(&key);
            }
        }
    }

    /// Takes the hits of `job` off the front of `hits`, and merges them with its flow's.
    fn update(
        &mut self,
        kind: usize,
        flow: (FlowId, Side),
        (job, slot): (u32, u16),
        hits: &mut &[Hit],
        candidates: &mut Vec<Hit>,
        fate: impl Fn(&Hit) -> Fate,
    ) {
        let new;
        (new, *hits) = hits.split_at(hits.iter().take_while(|hit| hit.job == job).count());
        let mut armed = match self.flows[kind].remove(&flow) {
            Some(armed) => armed,
            None if new.is_empty() => return,
            None => self.spare.pop().unwrap_or_default(),
        };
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
            self.spare.extend((self.spare.len() < SPARE_LISTS).then_some(armed));
        } else {
            self.flows[kind].insert(flow, armed);
        }
    }
}
