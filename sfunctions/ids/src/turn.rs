//! The order in which findings apply.

use pass_matching::{Finding, Found};
use pass_rules::{Action, Rule};
use pass_track::{Payload, Work};

use crate::Tables;

/// Frame, layer within the frame, share and step.
pub(crate) type StepKey = (u32, u8, u32, u32);

pub(crate) fn key_of(work: &Work, share: u32, index: u32) -> StepKey {
    let step = &work.steps[index as usize];
    let (packet, is_flush) = (work.packet_of(step), step.payload == Payload::Flush);
    let layer = if is_flush { 0 } else { 1 + 2 * packet.depth + u8::from(packet.rebuilt) };
    (packet.frame, layer, share, index)
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Turn {
    pub step: StepKey,
    /// Packet rules without gates, the turn that this packet closes, its bytes, other packet rules.
    phase: u8,
    /// In the stream, then the number of the file, and in its buffer.
    end: (u64, u32, u64),
    /// Of matches that end together: those that only write state, then both, then only read.
    state_use: u8,
    precedence: (Action, u8, u32),
    pub finding: u32,
}

impl Turn {
    pub fn new(tables: &Tables, work: &Work, finding: &Finding, share: u32, index: u32) -> Self {
        let step = &work.steps[finding.step as usize];
        let rule = &tables.entry_of(work.route_of(step)).profile.rule(finding.rule).rule;
        let phase = match finding.found {
            Found::InPacket if rule.gates.is_empty() => 0,
            Found::InPacket => 3,
            _ => 1 + u8::from(step.flow.is_some_and(|flow| flow.side() == finding.side)),
        };
        let file = match finding.found {
            Found::InMessage { job, .. } => work.messages[job as usize].file.as_ref(),
            _ => None,
        };
        Self {
            step: key_of(work, share, finding.step),
            phase,
            end: (finding.end.0, file.map_or(0, |file| file.number), finding.end.1),
            state_use: 2 * u8::from(!rule.gates.is_empty()) + u8::from(rule.effects.is_empty()),
            precedence: precedence(rule),
            finding: index,
        }
    }
}

pub(crate) fn precedence(rule: &Rule) -> (Action, u8, u32) {
    (rule.action, rule.about.severity, rule.about.sid)
}
