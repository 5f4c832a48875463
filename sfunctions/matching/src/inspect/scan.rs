//! Finding triggers in the new bytes of each job.
//!
//! What other rules have armed is of no use to these, so the first job under a new stamp has its
//! window and fields scanned too. Confirm still reports only the matches that end in new bytes.

use pass_app::FieldSet;
use pass_rules::Buffer;
use pass_track::{FlowId, MessageJob, Payload, Side, Source, StreamJob, Text, Work};

use super::packet::Trial;
use super::{Duties, Duty, Hit, Inspection, Inspector};
use crate::binding::Traffic;
use crate::compile::index::{Transport, source_of};
use crate::compile::rule::Arming;
use crate::compile::scanner::{Literals, Shortlist};
use crate::evaluate::checks::Moment;
use crate::{Binding, Kind, RuleRef, RuleSet};

/// Past this many sets, a worker forgets which it has met. Meeting one again costs microseconds.
const REMEMBERED_SETS: usize = 4096;

/// A message job by its flow, its side and its index.
pub(super) type MessageKey = (FlowId, Side, u32);

/// Collects the hits of one job and one rule set.
struct Collector<'a> {
    inspection: &'a mut Inspection,
    job: u32,
    binding: &'a Binding,
    traffic: Traffic,
    window: u64,
}

impl Collector<'_> {
    /// The rule's trigger ends by `end` of the rule's text, if it lies there.
    fn add(&mut self, index: u32, end: u64) {
        if self.binding.accepts(index, &self.traffic) {
            self.add_to(self.job, index, end);
        }
    }

    fn add_to(&mut self, job: u32, index: u32, end: u64) {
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

    fn add_all(&mut self, kind: Kind) {
        for (index, rule) in (0..).zip(&self.binding.set.rules) {
            if rule.kind == kind {
                self.add(index, u64::MAX);
            }
        }
    }

    /// Probes from `anchors`, and watches, for triggers that end in the new bytes.
    fn shortlist(&mut self, list: &Shortlist, text: &Text, anchors: impl Iterator<Item = u64>) {
        let (fresh, end) = (text.fresh, text.end());
        for anchor in anchors.filter(|anchor| (text.start..end).contains(anchor)) {
            list.probes.run(text.slice(anchor, end), |rule, at| {
                if anchor + at as u64 > fresh {
                    self.add(rule, anchor + at as u64);
                }
            });
        }
        for direct in list.direct.iter().flat_map(|(_, directs)| directs) {
            if self.binding.accepts(direct.rule, &self.traffic)
                && direct.watch.as_ref().is_none_or(|needle| {
                    needle.find(text.slice(rescan_from(text, needle.len()), end)).is_some()
                })
            {
                self.add_to(self.job, direct.rule, end);
            }
        }
    }

    /// A literal of a rule's raw bytes or body, found in the stream that carries the message.
    fn forward(&mut self, rule: u32, index: u32, message: &MessageJob) {
        let programs = &self.binding.set.rules[rule as usize].programs;
        let body = programs.iter().find(|program| matches!(program.buffer, Buffer::Body(_)));
        let source = body.and_then(|program| source_of(program.buffer)).unwrap_or(Source::Raw);
        if self.binding.accepts(rule, &self.traffic) {
            self.add_to(index, rule, message.texts[source as usize].end());
        }
    }
}

impl Inspector {
    pub fn scan(&mut self, duties: &impl Duties, work: &Work, inspection: &mut Inspection) {
        inspection.hits.iter_mut().chain(&mut inspection.candidates).for_each(Vec::clear);
        for (index, step) in work.new_steps().filter(|(_, step)| step.payload != Payload::Flush) {
            let moment = Moment::of(work, index);
            let traffic = Traffic::of_packet(step, moment.packet);
            for binding in self.take_up(duties, work, step).profile.bindings() {
                self.scan_packet(
                    &Trial { step: index, moment, traffic, binding },
                    &mut inspection.findings,
                );
            }
        }
        let window = self.machine.limits.window;
        self.messages.clear();
        for (index, job) in work.new_messages() {
            let step = &work.steps[job.step as usize];
            let traffic =
                Traffic::of_job(work, step, (job.side, job.direction), Some(job.protocol));
            let Duty { profile, stamp, .. } = self.take_up(duties, work, step);
            for binding in profile.bindings() {
                let collector = &mut Collector { inspection, job: index, binding, traffic, window };
                match job.scanned_under == stamp {
                    true => self.scan_message(job, collector),
                    false => self.rescan_message(job, collector),
                }
            }
            if job.frame.is_none() {
                self.messages.push((work.flow_of(job.step), job.side, index));
            }
        }
        self.messages.sort_unstable();
        for (index, job) in work.new_streams() {
            let step = &work.steps[job.step as usize];
            let Duty { profile, stamp, .. } = self.take_up(duties, work, step);
            let again = (job.scanned_under != stamp && job.text.start < job.text.fresh)
                .then(|| as_new(&job.text));
            let text = again.as_ref().unwrap_or(&job.text);
            if text.fresh == text.end() {
                continue;
            }
            let traffic =
                Traffic::of_job(work, step, (job.side, job.direction), job.app.protocol());
            for binding in profile.bindings() {
                self.scan_stream(
                    work,
                    (job, text),
                    Collector { inspection, job: index, binding, traffic, window },
                );
            }
        }
        inspection.hits[1].sort_unstable_by_key(|hit| hit.job);
    }

    /// Fills `found` with every occurrence of a literal.
    fn find(&mut self, set: &RuleSet, literals: &Literals, bytes: &[u8]) {
        self.found.clear();
        if bytes.len() < literals.shortest {
            return;
        }
        if self.fitted.len() > REMEMBERED_SETS {
            self.fitted.clear();
        }
        if self.fitted.insert(set.id) {
            set.finders.iter().for_each(|finder| finder.fit(&mut self.scratch));
        }
        if self.seen_in.len() < literals.bounds.len() {
            self.seen_in.resize(literals.bounds.len(), 0);
        }
        set.finders[literals.database].scan(bytes, &mut self.scratch, &mut self.found);
    }

    /// Fills `found` with the last occurrence of each literal.
    pub(super) fn find_distinct(&mut self, set: &RuleSet, literals: &Literals, bytes: &[u8]) {
        self.find(set, literals, bytes);
        if self.found.len() > 1 {
            self.stretches += 1;
            let (seen_in, stretch) = (&mut self.seen_in, self.stretches);
            self.found.reverse();
            self.found.retain(|&(id, _)| {
                std::mem::replace(&mut seen_in[id as usize], stretch) != stretch
            });
        }
    }

    fn scan_stream(
        &mut self,
        work: &Work,
        (job, text): (&StreamJob, &Text),
        mut collector: Collector,
    ) {
        let set = &collector.binding.set;
        let Some(index) = &set.index else { return collector.add_all(Kind::Stream) };
        let scanners = index.payload(Transport::Tcp, job.direction);
        let scanners = scanners.scanners(job.app.protocol(), collector.traffic.tuple.ports);
        for scanner in scanners.into_iter().flatten() {
            let from = text.fresh.saturating_sub(scanner.streams.probes.extent as u64);
            collector.shortlist(&scanner.streams, text, job.anchors.between(from, text.end()));
        }
        let Some(literals) = scanners[0].and_then(|scanner| scanner.literals.as_ref()) else {
            return;
        };
        let from = rescan_from(text, literals.longest);
        self.find(set, literals, text.slice(from, text.end()));
        if !self.found.is_empty() {
            let (found, messages) =
                (std::mem::take(&mut self.found), std::mem::take(&mut self.messages));
            let key = (work.flow_of(job.step), job.side);
            let own = &messages[messages.partition_point(|&(flow, side, _)| (flow, side) < key)..];
            let own = &own[..own.partition_point(|&(flow, side, _)| (flow, side) == key)];
            let ends = found.iter().rev().map(|&(id, end)| (id, from + u64::from(end)));
            self.share_out(
                work,
                literals,
                ends.filter(|&(_, end)| end > text.fresh),
                own,
                collector,
            );
            (self.found, self.messages) = (found, messages);
        }
    }

    /// One scan of a stream serves three kinds of rules. A stream rule needs the last place of its
    /// literal, a packet rule each packet that has it, and a message rule each message.
    fn share_out(
        &mut self,
        work: &Work,
        literals: &Literals,
        latest_first: impl Iterator<Item = (u32, u64)>,
        messages: &[MessageKey],
        mut collector: Collector,
    ) {
        let (pieces, binding) = (work.stream_pieces.of(collector.job as usize), collector.binding);
        let raw_end =
            |key: &MessageKey| work.messages[key.2 as usize].texts[Source::Raw as usize].end();
        // A stretch lies within one piece and one message.
        let first_stretch = self.stretches + 1;
        self.stretches += (pieces.len() + messages.len()) as u64;
        for (id, end) in latest_first {
            let piece = pieces.partition_point(|piece| piece.stream_end() < end);
            let message = messages.partition_point(|key| raw_end(key) < end);
            let stretch = first_stretch + (piece + message) as u64;
            let last_seen = std::mem::replace(&mut self.seen_in[id as usize], stretch);
            for &rule in literals.rules_of(id).iter().filter(|_| last_seen != stretch) {
                match (binding.set.headers[rule as usize].kind, messages.get(message)) {
                    (Kind::Stream, _) if last_seen < first_stretch => collector.add(rule, end),
                    (Kind::Message, Some(&(.., index))) => {
                        collector.forward(rule, index, &work.messages[index as usize]);
                    }
                    (Kind::Packet, _) => {
                        let step = pieces[piece].step;
                        let moment = Moment::of(work, step);
                        if moment.step.payload == Payload::Streamed {
                            let traffic = Traffic::of_packet(moment.step, moment.packet);
                            let trial = Trial { step, moment, traffic, binding };
                            self.try_packet(&trial, rule, &mut collector.inspection.findings);
                        }
                    }
                    _ => {}
                }
            }
        }
    }

    /// Also finds what a message otherwise leaves to the scan of its stream.
    fn rescan_message(&mut self, job: &MessageJob, collector: &mut Collector) {
        let texts = job.texts.each_ref().map(as_new);
        let whole = MessageJob { is_first: true, stale: FieldSet::default(), texts, ..job.clone() };
        self.scan_message(&whole, collector);
        let set = &collector.binding.set;
        let Some(index) = &set.index else { return };
        let scanners =
            index.message(job.protocol, job.direction).map_or(&[][..], |index| &index.texts);
        for (text, scanner) in job.texts.iter().zip(scanners) {
            // A probe's bytes may be gone with those before them, and its rule still in reach.
            let probed_to = text.origin + scanner.streams.probes.extent as u64;
            if (text.origin + 1..probed_to).contains(&text.start) {
                scanner.streams.probes.rules().for_each(|rule| collector.add(rule, probed_to));
            }
        }
        let scanners = index
            .payload(Transport::Tcp, job.direction)
            .scanners(Some(job.protocol), collector.traffic.tuple.ports);
        let Some(literals) = scanners[0].and_then(|scanner| scanner.literals.as_ref()) else {
            return;
        };
        self.find_distinct(set, literals, &job.texts[Source::Raw as usize].bytes);
        for &rule in self.found.iter().flat_map(|&(id, _)| literals.rules_of(id)) {
            if set.headers[rule as usize].kind == Kind::Message {
                collector.forward(rule, collector.job, job);
            }
        }
    }

    fn scan_message(&mut self, job: &MessageJob, collector: &mut Collector) {
        let set = &collector.binding.set;
        let Some(index) = &set.index else { return collector.add_all(Kind::Message) };
        let Some(index) = index.message(job.protocol, job.direction) else { return };
        if let Some(frame) = job.frame {
            let rules = index.occasions[frame.kind.index()].iter().filter(|_| job.is_first);
            return rules.for_each(|&rule| collector.add(rule, 0));
        }
        if job.is_first {
            index.always.iter().for_each(|&rule| collector.add(rule, 0));
        }
        if job.fields != job.stale {
            for (field, value) in
                job.transaction.fields.iter().filter(|(field, _)| !job.stale.contains(*field))
            {
                index.occasions[field.index()].iter().for_each(|&rule| collector.add(rule, 0));
                let Some(literals) = &index.fields[field.index()] else { continue };
                self.find_distinct(set, literals, value);
                let rules = self.found.iter().flat_map(|&(id, _)| literals.rules_of(id));
                rules.for_each(|&rule| collector.add(rule, 0));
            }
        }
        for (text, scanner) in
            job.texts.iter().zip(&index.texts).filter(|(text, _)| text.fresh < text.end())
        {
            let is_probed = text.fresh < text.origin + scanner.streams.probes.extent as u64;
            collector.shortlist(
                &scanner.streams,
                text,
                is_probed.then_some(text.origin).into_iter(),
            );
            let Some(literals) = &scanner.literals else { continue };
            // The scan of the stream finds the literals that lie wholly in verbatim bytes.
            let from = rescan_from(text, literals.longest);
            if text.verbatim_from > from {
                let to = text.end().min(text.verbatim_from + literals.longest as u64);
                self.find_distinct(set, literals, text.slice(from, to));
                for &(id, end) in
                    self.found.iter().filter(|&&(_, end)| from + u64::from(end) > text.fresh)
                {
                    literals
                        .rules_of(id)
                        .iter()
                        .for_each(|&rule| collector.add(rule, from + u64::from(end)));
                }
            }
        }
    }
}

/// The text as if no byte of it had been scanned.
fn as_new(text: &Text) -> Text {
    Text { fresh: text.start, verbatim_from: text.end(), ..text.clone() }
}

/// A literal that ends in the new bytes may start a little before them.
fn rescan_from(text: &Text, longest: usize) -> u64 {
    (text.fresh + 1).saturating_sub(longest as u64).max(text.start)
}
