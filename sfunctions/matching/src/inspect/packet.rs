//! Rules on single packets: found and decided in one go.

use pass_decode::Direction;
use pass_rules::Buffer;
use pass_track::{Payload, Route, Work};

use super::allowance::Occasion;
use super::{Duties, Duty, Finding, Found, Inspector};
use crate::binding::Traffic;
use crate::compile::guard::Facts;
use crate::compile::index::Transport;
use crate::compile::rule::Cadence;
use crate::compile::scanner::{Direct, Scanner, Shortlist};
use crate::evaluate::checks::Moment;
use crate::search::Wanted;
use crate::{Binding, Kind, RuleRef, prices};

/// One packet before one rule set.
pub(super) struct Trial<'a> {
    pub step: u32,
    pub moment: Moment<'a>,
    pub traffic: Traffic,
    pub binding: &'a Binding,
}

/// Searching a longer payload takes more time than checking a rule's header first.
const SHORT_PAYLOAD: usize = 128;

impl Inspector {
    pub(super) fn scan_packets(
        &mut self,
        duties: &impl Duties,
        work: &Work,
        findings: &mut Vec<Finding>,
    ) {
        let mut latest: Option<(&Route, Duty)> = None;
        for (index, step) in work.new_steps().filter(|(_, step)| step.payload != Payload::Flush) {
            let route = work.route_of(step);
            latest.take_if(|(known, _)| *known != route);
            let (_, duty) = latest.get_or_insert_with(|| (route, self.take_up(duties, work, step)));
            let moment = Moment::of(work, index);
            let traffic = Traffic::of_packet(step, moment.packet);
            for binding in duty.profile.bindings() {
                self.charge(duty.profile, binding.set.id, work, Occasion::Packet(index));
                self.scan_packet(&Trial { step: index, moment, traffic, binding }, findings);
                self.settle(work, findings);
            }
        }
    }

    /// Leaves out the literals of a streamed payload, which the scan of its job finds.
    #[inline]
    fn scan_packet(&mut self, trial: &Trial, findings: &mut Vec<Finding>) {
        let (set, tuple) = (&trial.binding.set, &trial.traffic.tuple);
        if let Some(index) = &set.index {
            let state = trial.moment.step.payload;
            let payload = if state == Payload::Encrypted { &[] } else { trial.moment.payload() };

            let facts = Facts::of(&trial.moment, !payload.is_empty());
            for (addresses, address) in
                index.addresses[usize::from(tuple.ipv6)].iter().zip(tuple.addresses)
            {
                addresses.find(address, |rule| self.rules.push(rule));
            }
            let direction = trial.traffic.direction.unwrap_or(Direction::ToServer);
            let scanners = index.payload(Transport::of(tuple.protocol), direction);
            if payload.is_empty() && !scanners.bare.iter().any(|guard| guard.admits(&facts)) {
                return self.try_listed(trial, findings);
            }
            for scanner in scanners.scanners(trial.traffic.app, tuple.ports) {
                let Some(scanner) = scanner else { continue };
                for squad in scanner.packets.bare.iter().filter(|it| it.guard.admits(&facts)) {
                    self.rules.extend(squad.rules.iter().map(|direct| direct.lead.rule));
                }
                if !payload.is_empty() {
                    self.scan_payload(trial, scanner, payload, &facts);
                }
            }
        } else {
            self.rules.extend(0..set.rules.len() as u32);
        }
        self.try_listed(trial, findings);
    }

    #[inline]
    fn try_listed(&mut self, trial: &Trial, findings: &mut Vec<Finding>) {
        if !self.rules.is_empty() {
            let mut rules = std::mem::take(&mut self.rules);
            rules.sort_unstable();
            rules.dedup();
            rules.drain(..).for_each(|rule| self.try_packet(trial, rule, findings));
            self.rules = rules;
        }
    }

    fn scan_payload(&mut self, trial: &Trial, scanner: &Scanner, payload: &[u8], facts: &Facts) {
        let state = trial.moment.step.payload;
        self.shortlist(trial, &scanner.packets, payload, facts);
        if state == Payload::Alone {
            self.shortlist(trial, &scanner.streams, payload, facts);
        }
        if let Some(literals) = scanner.literals.as_ref().filter(|_| state != Payload::Streamed) {
            let mut rules = std::mem::take(&mut self.rules);
            rules.extend(self.rules_in(&trial.binding.set, literals, payload));
            self.rules = rules;
        }
    }

    #[inline]
    fn shortlist(&mut self, trial: &Trial, list: &Shortlist, payload: &[u8], facts: &Facts) {
        list.probes.run(payload, |lead, _| self.rules.push(lead.rule));
        for squad in list.direct.iter().filter(|squad| squad.guard.admits(facts)) {
            if let Some((finder, watchers)) = squad.gathered.as_deref() {
                self.search(finder, payload, Wanted::First);
                self.rules
                    .extend(self.found.list.iter().flat_map(|&(id, _)| &watchers[id as usize]));
            }
            for Direct { lead, watch } in &squad.rules {
                if (payload.len() <= SHORT_PAYLOAD
                    || trial.binding.accepts(lead.rule, &trial.traffic))
                    && watch.as_ref().is_none_or(|watch| watch.find(payload).is_some())
                {
                    self.rules.push(lead.rule);
                }
            }
        }
    }

    pub(super) fn try_packet(&mut self, trial: &Trial, index: u32, findings: &mut Vec<Finding>) {
        let Trial { moment, binding, .. } = trial;
        if !binding.accepts(index, &trial.traffic) || !self.machine.spend(prices::RULE) {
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
        let started = self.machine.meter.start().filter(|_| applies && is_due);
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
        self.machine.meter.stop(started, RuleRef { set: binding.set.id, index }, matches);
        if std::mem::take(&mut self.machine.gave_up) || matches {
            let in_flow = !matches!(compiled.cadence, Cadence::EveryPacket);
            let found = if matches { Found::InPacket } else { Found::Limit { in_flow } };
            let (rule, side) =
                (RuleRef { set: binding.set.id, index }, step.flow.map_or(0, |flow| flow.side()));
            findings.push(Finding { step: trial.step, rule, side, found, end: (0, 0) });
            self.pay_for(compiled, findings, findings.len() - 1);
        }
    }
}
