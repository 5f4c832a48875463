//! Judgements, in order within each flow.
//!
//! A flow is remembered only while packets of it wait, once it is condemned, and while the function
//! has a slot for it.

use foldhash::HashMap;
use pass_protocol::tables::OnFailure;
use pass_protocol::{DropReason, Judgement, Uninspected};
use pass_track::FlowId;

use crate::tables::Stance;
use crate::ticket::{Extent, Seat};

#[derive(Default)]
struct Flow {
    waiting: u32,
    sentence: Option<Sentence>,
    has_slot: bool,
    has_ended: bool,
}

/// What the rest of a flow is dropped for.
#[derive(Clone, Copy)]
struct Sentence {
    reason: DropReason,
    /// Its packets went on, so it lapses when the audit ends.
    audited: bool,
}

#[derive(Default)]
pub(crate) struct Flows {
    flows: HashMap<FlowId, Flow>,
    /// The flows whose slots the function has yet to be told to free.
    pub vacated: Vec<FlowId>,
}

impl Flows {
    pub fn len(&self) -> usize {
        self.flows.len()
    }

    /// Makes a packet wait behind those of its flow that do. Each that waits is to be released.
    pub fn queue(&mut self, seat: &mut Seat) {
        let Some(id) = seat.flow_id() else { return };
        seat.waits |= self.flows.get(&id).is_some_and(|flow| flow.waiting > 0);
        if seat.waits {
            self.flows.entry(id).or_default().waiting += 1;
        }
    }

    pub fn note_slot(&mut self, id: FlowId) {
        self.flows.entry(id).or_default().has_slot = true;
    }

    pub fn release(&mut self, seat: &Seat) {
        seat.flow_id().into_iter().for_each(|id| self.change(id, |flow| flow.waiting -= 1));
    }

    pub fn end(&mut self, id: FlowId) {
        self.change(id, |flow| flow.has_ended = true);
    }

    pub fn end_all(&mut self) {
        self.flows.keys().copied().collect::<Vec<_>>().into_iter().for_each(|id| self.end(id));
    }

    fn change(&mut self, id: FlowId, change: impl FnOnce(&mut Flow)) {
        let Some(flow) = self.flows.get_mut(&id) else { return };
        change(flow);
        if flow.waiting == 0 && (flow.has_ended || (!flow.has_slot && flow.sentence.is_none())) {
            self.vacated.extend(flow.has_slot.then_some(id));
            self.flows.remove(&id);
        }
    }

    /// `None` where the packet waits for no judgement. All before it in its flow have had theirs.
    pub fn judge(&mut self, seat: &mut Seat) -> Option<Judgement> {
        let (id, audited) = (seat.flow_id(), seat.terms.stance == Stance::Audit);
        if seat.is_flush || seat.terms.stance == Stance::Mirror {
            return None;
        }
        let dropping = |reason, condemns_flow| {
            Judgement { condemns_flow, ..Judgement::dropping(reason) }.under_audit(audited)
        };
        let sentence = id.and_then(|id| self.flows.get(&id)?.sentence);
        if let Some(sentence) = sentence.filter(|sentence| audited || !sentence.audited) {
            // What is in a packet that goes nowhere is no news.
            seat.findings.retain(|_| audited);
            return Some(dropping(sentence.reason, true));
        }
        let is_closed = seat.terms.on_failure == OnFailure::Closed;
        let (reason, for_the_rest) = match (seat.dropped, seat.unseen) {
            (Extent::Nothing, Extent::Nothing) => return Some(Judgement::default()),
            (Extent::Nothing, _) if !is_closed => {
                let uninspected = Some(Uninspected::FunctionDown);
                return Some(Judgement { uninspected, ..Judgement::default() });
            }
            (Extent::Nothing, _) => (DropReason::FunctionDown, DropReason::FunctionDown),
            _ => (DropReason::Function, DropReason::Flow),
        };
        let whole_flow = seat.dropped == Extent::Flow || (is_closed && seat.unseen == Extent::Flow);
        if let Some(id) = id.filter(|_| whole_flow) {
            self.flows.entry(id).or_default().sentence =
                Some(Sentence { reason: for_the_rest, audited });
        }
        Some(dropping(reason, whole_flow))
    }
}
