//! Which flowbits a flow may have, before commit knows which it has.
//!
//! A bit can be set only by a rule that has been triggered in the flow. Until one has, a rule that
//! tests the bit cannot fire, and its bytes need not be read.

use foldhash::HashMap;
use pass_track::{FlowId, Work};

use super::{Duties, Inspection};
use crate::compile::bits::Bits;

/// Most flows have no entry.
#[derive(Default)]
pub(super) struct Foreseen(HashMap<FlowId, Bits>);

impl Foreseen {
    /// Takes in the whole round at once, since a bit may be set by any step of it.
    pub fn note(&mut self, duties: &impl Duties, work: &Work, inspection: &Inspection) {
        let [streams, messages] = &inspection.hits;
        let streams = streams.iter().map(|hit| (work.streams[hit.job as usize].step, hit.rule));
        let messages = messages.iter().map(|hit| (work.messages[hit.job as usize].step, hit.rule));
        let packets = inspection.findings[inspection.earlier_findings..].iter();
        for (_, job) in work.new_messages().filter(|(_, job)| job.file.is_some()) {
            let profile = duties.of(work.route_of(&work.steps[job.step as usize])).profile;
            for binding in profile.bindings() {
                self.add(work.flow_of(job.step), binding.set.setters.untriggered);
            }
        }
        for (step, rule) in streams.chain(messages).chain(packets.map(|it| (it.step, it.rule))) {
            let profile = duties.of(work.route_of(&work.steps[step as usize])).profile;
            self.add(work.flow_of(step), profile.rule(rule).sets);
        }
    }

    fn add(&mut self, flow: FlowId, bits: Bits) {
        // Zero stands for no flow.
        if !bits.is_empty() && flow != 0 {
            self.0.entry(flow).or_default().add(bits);
        }
    }

    pub fn of(&self, flow: FlowId) -> Bits {
        self.0.get(&flow).copied().unwrap_or_default()
    }

    pub fn forget(&mut self, flows: &[FlowId]) {
        if !self.0.is_empty() {
            flows.iter().for_each(|flow| _ = self.0.remove(flow));
        }
    }
}
