//! Turning the triggers that were found in one job into hits, unless they can lead to no match.

use pass_app::Field;
use pass_rules::Buffer;
use pass_track::{MessageJob, Text};

use super::{Hit, Inspection};
use crate::binding::Traffic;
use crate::compile::rule::Arming;
use crate::compile::scanner::{Lead, Shortlist};
use crate::evaluate::Machine;
use crate::{Binding, Kind, RuleRef, prices};

/// After so many places of its trigger in one job, a rule is armed without a look at the rest.
const MOST_PLACES: usize = 32;

/// For one job and one rule set.
pub(super) struct Collector<'a> {
    pub inspection: &'a mut Inspection,
    pub job: u32,
    pub binding: &'a Binding,
    pub traffic: Traffic,
    pub window: u64,
}

impl Collector<'_> {
    pub fn accepts(&self, rule: u32) -> bool {
        self.binding.accepts(rule, &self.traffic)
    }

    /// The rule's trigger ends by `end` of the rule's text, if it lies there.
    pub fn add(&mut self, rule: u32, end: u64) {
        if self.accepts(rule) {
            self.add_to(self.job, rule, end);
        }
    }

    pub fn add_to(&mut self, job: u32, index: u32, end: u64) {
        let rule = &self.binding.set.rules[index as usize];
        let until = match rule.arming {
            Arming::Past(reach) => end.saturating_add(self.window.min(reach.into())),
            // One more, since the end of a body may come after its last byte.
            Arming::FromStart(span) => self.window.min(span.into()) + 1,
            Arming::Throughout => u64::MAX,
        };
        let hits = &mut self.inspection.hits[usize::from(rule.kind == Kind::Message)];
        let rule = RuleRef { set: self.binding.set.id, index };
        hits.push(Hit { job, rule, slot: 0, seen: end, until });
    }

    pub fn add_all(&mut self, kind: Kind) {
        for (index, rule) in (0..).zip(&self.binding.set.rules) {
            if rule.kind == kind {
                self.add(index, u64::MAX);
            }
        }
    }

    /// Adds to `job` the first of the trigger's ends in `text` at which the rule may match.
    pub fn add_latest(
        &mut self,
        machine: &mut Machine,
        (job, text): (u32, &Text),
        lead: Lead,
        latest_first: impl Iterator<Item = u64>,
    ) {
        let mut ends = latest_first.enumerate();
        let may_match = |&(count, end): &(usize, u64)| {
            count >= MOST_PLACES || self.may_match_at(machine, lead, text, end)
        };
        if let Some((_, end)) = ends.find(may_match) {
            self.add_to(job, lead.rule, end);
        }
    }

    fn may_match_at(&self, machine: &mut Machine, lead: Lead, text: &Text, end: u64) -> bool {
        let Some(op) = lead.op.map(usize::from) else { return true };
        let program =
            &self.binding.set.rules[lead.rule as usize].programs[usize::from(lead.program)];
        let length = program.ops[op].test.required_literal().map_or(0, |it| it.needle.len() as u64);
        let end = end + u64::from(lead.rest);
        end >= length
            && self.glance(machine, lead, |it| {
                it.may_match_round(program, op, text, end - length..end)
            })
    }

    #[inline]
    fn glance(
        &self,
        machine: &mut Machine,
        lead: Lead,
        look: impl FnOnce(&mut Machine) -> bool,
    ) -> bool {
        let (started, rule) =
            (machine.meter.start(), RuleRef { set: self.binding.set.id, index: lead.rule });
        let may_match = machine.spend(prices::RULE) && look(machine);
        machine.meter.stop_glance(started, rule, may_match);
        may_match
    }

    /// Probes from `anchors`, and watches, for triggers that end in the new bytes.
    pub fn shortlist(
        &mut self,
        machine: &mut Machine,
        list: &Shortlist,
        text: &Text,
        anchors: impl Iterator<Item = u64>,
    ) {
        let (fresh, end, rules) = (text.fresh, text.end(), &self.binding.set.rules);
        for anchor in anchors.filter(|anchor| (text.start..end).contains(anchor)) {
            if machine.left < 0 {
                return;
            }
            list.probes.run(text.slice(anchor, end), |lead, at| {
                let program = || &rules[lead.rule as usize].programs[usize::from(lead.program)];
                if anchor + at as u64 > fresh
                    && self.accepts(lead.rule)
                    && self.glance(machine, lead, |it| it.may_match_from(program(), text, anchor))
                {
                    self.add_to(self.job, lead.rule, anchor + at as u64);
                }
            });
        }
        for direct in list.direct.iter().flat_map(|squad| &squad.rules) {
            if !self.accepts(direct.lead.rule) {
                continue;
            }
            let watch = direct.watch.as_ref();
            let price = watch.map_or(0, |it| prices::search(it.len(), (end - fresh) as usize));
            if !machine.spend(prices::TEST + price) {
                return;
            }
            let mut from = direct.watch.as_ref().map_or(0, |it| rescan_from(text, it.len()));
            let mut is_seen = |count| {
                let Some(needle) = &direct.watch else { return Some(true) };
                from += needle.find(text.slice(from, end))? as u64 + 1;
                let at = from - 1 + needle.len() as u64;
                Some(count >= MOST_PLACES || self.may_match_at(machine, direct.lead, text, at))
            };
            if (0..).map_while(&mut is_seen).any(|is_seen| is_seen) {
                self.add_to(self.job, direct.lead.rule, end);
            }
        }
    }
}

/// Whether the fields that have come leave a rule any chance. They will not change.
pub(super) fn fields_may_match(
    machine: &mut Machine,
    binding: &Binding,
    rule: u32,
    job: &MessageJob,
) -> bool {
    let rule = &binding.set.rules[rule as usize];
    if !rule.has_independent_programs
        || rule.fields.contains(Field::DcerpcByteOrder)
        || job.frame.is_some()
    {
        return true;
    }
    machine.tentatively(|machine| {
        rule.programs.iter().all(|program| match program.buffer {
            Buffer::Field(field) if job.fields.contains(field) => {
                let mut values = job.transaction.fields.values(field);
                values.any(|value| machine.matches_whole(program, value, &binding.datasets))
            }
            _ => true,
        })
    })
}

/// A literal that ends in the new bytes may start a little before them.
pub(super) fn rescan_from(text: &Text, longest: usize) -> u64 {
    (text.fresh + 1).saturating_sub(longest as u64).max(text.start)
}
