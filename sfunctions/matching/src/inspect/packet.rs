//! Rules on single packets: found and decided in one go.

use pass_decode::Direction;
use pass_rules::Buffer;
use pass_track::Payload;

use super::watches::Watches;
use super::{Finding, Found, Inspector};
use crate::binding::Traffic;
use crate::compile::guard::Facts;
use crate::compile::index::Transport;
use crate::compile::rule::Cadence;
use crate::compile::scanner::{Direct, Shortlist};
use crate::evaluate::checks::Moment;
use crate::{Binding, Kind, RuleRef};

/// One packet before one rule set.
pub(super) struct Trial<'a> {
    pub step: u32,
    pub moment: Moment<'a>,
    pub traffic: Traffic,
    pub binding: &'a Binding,
}

fn shortlist(
    list: &Shortlist,
    payload: &[u8],
    facts: &Facts,
    watches: &mut Watches,
    rules: &mut Vec<u32>,
) {
    list.probes.run(payload, |rule, _| rules.push(rule));
    for (guard, directs) in &list.direct {
        if payload.is_empty() && guard.needs_payload() {
            break;
        }
        if guard.admits(facts) {
            let is_seen =
                |direct: &&Direct| direct.watch.as_ref().is_none_or(|w| watches.finds(w, payload));
            rules.extend(directs.iter().filter(is_seen).map(|direct| direct.rule));
        }
    }
}

impl Inspector {
    /// Leaves out the literals of a streamed payload, which the scan of its job finds.
    pub(super) fn scan_packet(&mut self, trial: &Trial, findings: &mut Vec<Finding>) {
        let (set, tuple) = (&trial.binding.set, &trial.traffic.tuple);
        let mut rules = std::mem::take(&mut self.rules);
        if let Some(index) = &set.index {
            let state = trial.moment.step.payload;
            let payload = if state == Payload::Encrypted { &[] } else { trial.moment.payload() };
            self.watches.begin_payload();
            let facts = Facts::of(&trial.moment, !payload.is_empty());
            for (addresses, address) in
                index.addresses[usize::from(tuple.ipv6)].iter().zip(tuple.addresses)
            {
                addresses.find(address, |rule| rules.push(rule));
            }
            let direction = trial.traffic.direction.unwrap_or(Direction::ToServer);
            let scanners = index.payload(Transport::of(tuple.protocol), direction);
            for scanner in scanners.scanners(trial.traffic.app, tuple.ports).into_iter().flatten() {
                shortlist(&scanner.packets, payload, &facts, &mut self.watches, &mut rules);
                if payload.is_empty() || state == Payload::Streamed {
                    continue;
                }
                if state == Payload::Alone {
                    shortlist(&scanner.streams, payload, &facts, &mut self.watches, &mut rules);
                }
                if let Some(literals) = &scanner.literals {
                    self.find_distinct(set, literals, payload);
                    rules.extend(self.found.iter().flat_map(|&(id, _)| literals.rules_of(id)));
                }
            }
            if rules.len() > 1 {
                rules.sort_unstable();
                rules.dedup();
            }
        } else {
            rules.extend(0..set.rules.len() as u32);
        }
        for rule in rules.drain(..) {
            self.try_packet(trial, rule, findings);
        }
        self.rules = rules;
    }

    pub(super) fn try_packet(&mut self, trial: &Trial, index: u32, findings: &mut Vec<Finding>) {
        let Trial { moment, binding, .. } = trial;
        if !binding.accepts(index, &trial.traffic) {
            return;
        }
        let (compiled, step) = (&binding.set.rules[index as usize], moment.step);
        let applies = match compiled.kind {
            Kind::Packet => true,
            Kind::Stream => step.payload == Payload::Alone && compiled.rule.flow.stream.is_none(),
            Kind::Message => false,
        };
        let is_due = step.flow.is_none_or(|flow| match compiled.cadence {
            Cadence::FirstPacket => {
                flow.packets[flow.side()] == 1 || flow.stamp_is_news || binding.negates(index)
            }
            Cadence::Detection => flow.app_is_news,
            Cadence::EveryPacket => flow.introduced || !compiled.judges_flows(),
        });
        let mut programs = compiled.programs.iter();
        let matches = applies
            && is_due
            && moment.satisfies(&compiled.rule)
            && programs.all(|program| {
                let bytes = match program.buffer {
                    Buffer::Header(header) => moment.header(header),
                    // The datagram is inspected once it is whole.
                    _ if moment.packet.fragment || step.payload == Payload::Encrypted => None,
                    _ => Some(moment.payload()).filter(|payload| !payload.is_empty()),
                };
                bytes.is_some_and(|bytes| {
                    self.machine.matches_whole(program, bytes, &binding.datasets)
                })
            });
        if std::mem::take(&mut self.machine.gave_up) || matches {
            let found = if matches { Found::InPacket } else { Found::Limit { in_flow: false } };
            let (rule, side) =
                (RuleRef { set: binding.set.id, index }, step.flow.map_or(0, |flow| flow.side()));
            findings.push(Finding { step: trial.step, rule, side, found, end: (0, 0) });
        }
    }
}
