//! What commit remembers of a flow. Only flows on which a rule has matched have any.

use std::sync::Arc;

use foldhash::HashMap;
use pass_matching::{Finding, Parts, RuleRef};
use pass_rules::{BitChange, FlowintChange, FlowintValue};
use pass_track::Side;

/// A frame: the number of its commit, and its index there.
pub(crate) type Place = (u64, u32);

/// What a rule has decided for the rest of a flow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fate {
    Passed,
    /// With the first frame that goes.
    Dropped(Place),
}

#[derive(Default)]
pub(crate) struct FlowState {
    pub fate: Option<Fate>,
    /// The first frame that would have gone, had the flow's entry not been audited.
    pub audited: Option<Place>,
    /// By name, so that rule sets that run side by side share them.
    pub bits: Vec<Arc<str>>,
    pub ints: Vec<(Arc<str>, u32)>,
    /// Where each rule's latest match in each side's stream ended.
    matched_to: HashMap<(RuleRef, Side), u64>,
    /// By side.
    messages: [MessageState; 2],
}

impl FlowState {
    pub fn has_bit(&self, name: &str) -> bool {
        self.bits.iter().any(|bit| **bit == *name)
    }

    pub fn change_bit(&mut self, name: &Arc<str>, change: BitChange) {
        match (self.has_bit(name), change) {
            (false, BitChange::Set | BitChange::Toggle) => self.bits.push(name.clone()),
            (true, BitChange::Unset | BitChange::Toggle) => self.bits.retain(|bit| bit != name),
            _ => {}
        }
    }

    pub fn int(&self, name: &str) -> Option<u32> {
        self.ints.iter().find(|(known, _)| **known == *name).map(|&(_, value)| value)
    }

    pub fn value(&self, value: &FlowintValue) -> u32 {
        match value {
            FlowintValue::Number(number) => *number,
            FlowintValue::Named(name) => self.int(name).unwrap_or(0),
        }
    }

    pub fn change_int(&mut self, name: &Arc<str>, change: FlowintChange, value: &FlowintValue) {
        let (old, value) = (self.int(name).unwrap_or(0), self.value(value));
        let new = match change {
            FlowintChange::Assign => value,
            FlowintChange::Add => old.wrapping_add(value),
            FlowintChange::Subtract => old.wrapping_sub(value),
        };
        match self.ints.iter_mut().find(|(known, _)| known == name) {
            Some((_, value)) => *value = new,
            None => self.ints.push((name.clone(), new)),
        }
    }

    /// Takes the bytes of a stream match for its rule, unless an earlier match has some of them.
    pub fn claim(&mut self, finding: &Finding, start: u64) -> bool {
        let matched_to = self.matched_to.entry((finding.rule, finding.side)).or_default();
        let is_free = start >= *matched_to;
        if is_free {
            *matched_to = finding.end.0;
        }
        is_free
    }

    /// What has matched in the message of `side` that has this serial.
    pub fn message(&mut self, side: Side, serial: u64) -> &mut MessageState {
        let message = &mut self.messages[side];
        if std::mem::replace(&mut message.serial, serial) != serial {
            message.fired.clear();
            message.waiting.clear();
            message.partial.clear();
        }
        message
    }
}

#[derive(Default)]
pub(crate) struct MessageState {
    serial: u64,
    /// A rule fires once on a message.
    pub fired: Vec<RuleRef>,
    /// Rules that matched behind a closed gate, which a later part of the message may open.
    pub waiting: Vec<RuleRef>,
    /// Rules of which only some buffers have matched, each with those that have not.
    partial: HashMap<RuleRef, Parts>,
}

impl MessageState {
    /// Whether a finding that lacks `missing` is the first to make its rule's match whole.
    pub fn is_completed_by(&mut self, rule: RuleRef, missing: Parts) -> bool {
        if self.fired.contains(&rule) || self.waiting.contains(&rule) {
            return false;
        }
        let known = self.partial.entry(rule).or_insert(missing);
        *known &= missing;
        *known == 0
    }
}
