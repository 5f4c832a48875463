//! Files: examining their bytes in order, and deciding what rules ask about them.
//!
//! Hashes have to see a file in order, but not in track. They run with `arm`, while track is at
//! the next batch.

use std::sync::Arc;

use foldhash::HashMap;
use pass_app::FileFact;
use pass_datasets::View;
use pass_files::{Examiner, Store};
use pass_rules::{Ask, Listed};
use pass_track::{FileView, FlowId, MessageJob, Side, Source, Work};

use super::allowance::Occasion;
use super::confirm::place;
use super::{Duties, Finding, Found, Inspector};
use crate::binding::Traffic;
use crate::compile::file::{FileHalf, fact_of};
use crate::datasets::list_agrees;
use crate::evaluate::Subject;
use crate::evaluate::checks::Moment;
use crate::evaluate::locate::Ending;
use crate::{Compiled, RuleRef};

/// The open files of one tracker's flows, by the side and slot of their message.
#[derive(Default)]
pub(super) struct OpenFiles(HashMap<FlowId, HashMap<(Side, u16), Examiner>>);

impl OpenFiles {
    /// Fills in the report of each job's file.
    pub fn examine(&mut self, work: &mut Work, store: Option<&Arc<Store>>) {
        let facts = work.wanted.facts;
        if facts.is_empty() && self.0.is_empty() {
            return;
        }
        for (flow, job) in work.new_files() {
            let (Some(file), text) = (&mut job.file, &job.texts[Source::File as usize]) else {
                continue;
            };
            let (open, key) = (self.0.entry(flow).or_default(), (job.side, job.slot));
            if file.size_before.is_none() {
                open.insert(key, Examiner::new(facts, store));
            }
            let Some(examiner) = open.get_mut(&key) else { continue };
            file.report = examiner.push(text.fresh, text.slice(text.fresh, text.end())).clone();
            if file.has_ended {
                file.report = open.remove(&key).map(Examiner::finish).unwrap_or_default();
            }
            if open.is_empty() {
                self.0.remove(&flow);
            }
        }
        work.ended.iter().for_each(|flow| _ = self.0.remove(flow));
    }
}

impl Inspector {
    pub(super) fn confirm_files(
        &mut self,
        duties: &impl Duties,
        work: &Work,
        findings: &mut Vec<Finding>,
    ) {
        for (index, job) in work.new_messages() {
            let Some(file) = &job.file else { continue };
            let step = &work.steps[job.step as usize];
            let traffic =
                Traffic::of_job(work, step, (job.side, job.direction), Some(job.protocol));
            let profile = self.take_up(duties, work, step).profile;
            for binding in profile.bindings() {
                self.charge(profile, binding.set.id, work, Occasion::Message(index));
                let rules = &binding.set.file_rules;
                let settled = |&(due, _): &(u64, u32)| file.size_before >= Some(due);
                let pending = rules[rules.partition_point(settled)..].iter();
                let is_due = |&&(due, _): &&(u64, u32)| file.has_ended || due <= size_of(job);
                for &(_, rule) in pending.take_while(is_due) {
                    if binding.accepts(rule, &traffic) {
                        let id = RuleRef { set: binding.set.id, index: rule };
                        let rule = &binding.set.rules[rule as usize];
                        self.evaluate(
                            profile,
                            (id, job.step, job.side),
                            findings,
                            |it, findings| {
                                let rule = (id, rule, &*binding.datasets);
                                findings.extend(it.confirm_file(rule, work, index, file));
                            },
                        );
                    }
                }
                self.settle(work, findings);
            }
            // Or its record would have commit do this, which all flows wait for.
            if let Some(sample) = file.report.sample.as_ref().filter(|_| duties.logs_files()) {
                sample.magic();
            }
        }
    }

    fn confirm_file(
        &mut self,
        (id, rule, view): (RuleRef, &Compiled, &View),
        work: &Work,
        index: u32,
        file: &FileView,
    ) -> Option<Finding> {
        let (job, pieces) =
            (&work.messages[index as usize], work.message_pieces.of(index as usize));
        let half = rule.file.as_deref()?;
        if !rule.rule.file.lists.iter().all(|listed| is_listed(listed, view, file))
            || !self.holds(half, view, job, file)
        {
            return None;
        }
        let pieces = &pieces[pieces.iter().position(|piece| piece.in_file)?..];
        let ending = Ending { at: half.due.min(size_of(job)), by_closing: half.due > size_of(job) };
        let (piece, end) = place(pieces, Source::File, ending);
        let (step, found) =
            (pieces[piece].step, Found::InMessage { job: index, missing: rule.other_parts() });
        let finding = Finding { step, rule: id, side: job.side, found, end };
        Moment::of(work, step).satisfies(&rule.rule).then_some(finding)
    }

    fn holds(&mut self, half: &FileHalf, view: &View, job: &MessageJob, file: &FileView) -> bool {
        let size = size_of(job).to_be_bytes();
        half.programs.iter().all(|program| {
            let value = match fact_of(program.buffer) {
                Some(FileFact::Name) => Some(&file.name[..]),
                Some(FileFact::Magic) => {
                    file.report.sample.as_ref().map(|it| it.magic().as_bytes())
                }
                _ => Some(&size[..]).filter(|_| !(half.bounds_size && file.is_cut)),
            };
            let agrees =
                |value: &[u8]| program.lookups.iter().all(|it| list_agrees(it, view, value));
            value.is_some_and(|value| {
                self.machine.matches_if(program, Subject::whole(value), agrees).is_some()
            })
        })
    }
}

/// With its gaps.
fn size_of(job: &MessageJob) -> u64 {
    job.texts[Source::File as usize].end()
}

/// Only of a whole file is it known that it is not on a list.
fn is_listed(Listed { hash, lookup }: &Listed, view: &View, file: &FileView) -> bool {
    let digest = file.report.digests.as_ref().and_then(|digests| digests.get(*hash));
    digest.is_some_and(|digest| list_agrees(lookup, view, digest))
        && (lookup.ask == Ask::IsSet || file.is_whole())
}
