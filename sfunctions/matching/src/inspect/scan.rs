//! Finding triggers in the new bytes of each job.
//!
//! What other rules have armed is of no use to these, so the first job under a new stamp has its
//! window and fields scanned too. Confirm still reports only the matches that end in new bytes.

use std::cmp::Reverse;

use pass_app::FieldSet;
use pass_track::{FlowId, MessageJob, Payload, Side, Source, StreamJob, Text, Work};

use super::allowance::Occasion;
use super::collector::{Collector, fields_may_match, rescan_from};
use super::packet::Trial;
use super::{Duties, Duty, Inspection, Inspector};
use crate::binding::Traffic;
use crate::compile::index::{Transport, source_of};
use crate::compile::scanner::{Lead, Literals};
use crate::evaluate::checks::Moment;
use crate::search::{Finder, Occurrence, Wanted};
use crate::{Kind, RuleSet, prices};

/// A message job by its flow, its side and its index.
pub(super) type MessageKey = (FlowId, Side, u32);

/// The occurrences of one literal, in order, and the offset that they count from.
#[derive(Clone, Copy)]
struct Places<'a>(&'a [Occurrence], u64);

impl Places<'_> {
    fn ends(self) -> impl DoubleEndedIterator<Item = u64> {
        self.0.iter().map(move |&(_, end)| self.1 + u64::from(end))
    }

    /// Those that end by `offset`, and the rest.
    fn split(self, offset: u64) -> (Self, Self) {
        let count = self.0.partition_point(|&(_, end)| self.1 + u64::from(end) <= offset);
        (Self(&self.0[..count], self.1), Self(&self.0[count..], self.1))
    }
}

/// Each rule whose literal ends in the new bytes of `text`, which was scanned `from` there.
fn leads<'a>(
    literals: &'a Literals,
    found: &'a [Occurrence],
    (text, from): (&Text, u64),
) -> impl Iterator<Item = (Lead, Places<'a>)> {
    let fresh = text.fresh;
    let literals_found =
        found.chunk_by(|a, b| a.0 == b.0).map(move |all| Places(all, from).split(fresh).1);
    literals_found
        .filter(|places| !places.0.is_empty())
        .flat_map(|places| literals.leads_of(places.0[0].0).iter().map(move |&lead| (lead, places)))
}

impl Inspector {
    pub fn scan(&mut self, duties: &impl Duties, work: &Work, inspection: &mut Inspection) {
        inspection.hits.iter_mut().chain(&mut inspection.candidates).for_each(Vec::clear);
        inspection.earlier_findings = inspection.findings.len();
        self.allowances.begin_pass();
        self.scan_packets(duties, work, &mut inspection.findings);
        let window = self.machine.limits.window;
        self.messages.clear();
        for (index, job) in work.new_messages() {
            let step = &work.steps[job.step as usize];
            let traffic =
                Traffic::of_job(work, step, (job.side, job.direction), Some(job.protocol));
            let Duty { profile, stamp, .. } = self.take_up(duties, work, step);
            for binding in profile.bindings() {
                self.charge(profile, binding.set.id, work, Occasion::Message(index));
                let collector = &mut Collector { inspection, job: index, binding, traffic, window };
                match job.scanned_under == stamp {
                    true => self.scan_message(job, collector),
                    false => self.rescan_message(job, collector),
                }
                self.settle(work, &mut inspection.findings);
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
                self.charge(profile, binding.set.id, work, Occasion::Stream(index));
                self.scan_stream(
                    work,
                    (job, text),
                    Collector { inspection, job: index, binding, traffic, window },
                );
                self.settle(work, &mut inspection.findings);
            }
        }
        self.weed_messages(duties, work, inspection);
    }

    /// Puts the hits in messages in order, and leaves out those that the fields rule out.
    fn weed_messages(&mut self, duties: &impl Duties, work: &Work, inspection: &mut Inspection) {
        let Inspection { hits: [_, hits], findings, .. } = inspection;
        hits.sort_unstable_by_key(|hit| (hit.job, hit.rule, Reverse((hit.until, hit.seen))));
        hits.dedup_by_key(|hit| (hit.job, hit.rule));
        hits.retain(|hit| {
            let job = &work.messages[hit.job as usize];
            let duty = self.take_up(duties, work, &work.steps[job.step as usize]);
            self.charge(duty.profile, hit.rule.set, work, Occasion::Message(hit.job));
            let started = self.machine.meter.start();
            let may_match = duty.profile.binding(hit.rule).is_some_and(|binding| {
                binding.set.index.is_none()
                    || fields_may_match(&mut self.machine, binding, hit.rule.index, job)
            });
            self.machine.meter.stop_glance(started, hit.rule, may_match);
            self.settle(work, findings);
            may_match
        });
    }

    /// Fills `found`, or leaves it empty if the allowance does not last.
    #[inline]
    pub(super) fn search(&mut self, finder: &Finder, bytes: &[u8], wanted: Wanted) {
        self.found.left = self.machine.left;
        finder.scan(bytes, wanted, &mut self.scratch, &mut self.found);
        self.machine.left = self.found.left;
        if self.found.left < 0 {
            self.found.list.clear();
        }
    }

    /// Fills `found` with every occurrence of a literal, by literal and then in order.
    #[inline]
    fn find(&mut self, set: &RuleSet, literals: &Literals, bytes: &[u8]) {
        self.search(&set.finders[literals.database], bytes, Wanted::Every);
        self.found.list.sort_unstable_by_key(|&(id, end)| u64::from(id) << 32 | u64::from(end));
    }

    /// The rules whose literals are in `bytes`.
    pub(super) fn rules_in<'a>(
        &'a mut self,
        set: &RuleSet,
        literals: &'a Literals,
        bytes: &[u8],
    ) -> impl Iterator<Item = u32> + use<'a> {
        self.search(&set.finders[literals.database], bytes, Wanted::First);
        self.found.list.iter().flat_map(|&(id, _)| literals.leads_of(id)).map(|lead| lead.rule)
    }

    /// One scan of a stream serves three kinds of rules. A stream rule needs the last place of its
    /// literal, a packet rule each packet that has it, and a message rule each message.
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
        for list in scanners.into_iter().flatten().map(|scanner| &scanner.streams) {
            if !list.is_empty() {
                let from = text.fresh.saturating_sub(list.probes.extent as u64);
                collector.shortlist(
                    &mut self.machine,
                    list,
                    text,
                    job.anchors.between(from, text.end()),
                );
            }
        }
        let Some(literals) = scanners[0].and_then(|scanner| scanner.literals.as_ref()) else {
            return;
        };
        let from = rescan_from(text, literals.longest);
        self.find(set, literals, text.slice(from, text.end()));
        if self.found.list.is_empty() {
            return;
        }
        let (found, key) =
            (std::mem::take(&mut self.found.list), (work.flow_of(job.step), job.side));
        let first = self.messages.partition_point(|&(flow, side, _)| (flow, side) < key);
        let own = first..self.messages.partition_point(|&(flow, side, _)| (flow, side) <= key);
        for (lead, places) in leads(literals, &found, (text, from)) {
            match set.headers[lead.rule as usize].kind {
                _ if !self.machine.spend(prices::RULE) => break,
                Kind::Packet => self.try_pieces(work, lead.rule, places, &mut collector),
                _ if !collector.accepts(lead.rule) => {}
                Kind::Stream => {
                    let job = (collector.job, text);
                    collector.add_latest(&mut self.machine, job, lead, places.ends().rev());
                }
                Kind::Message => self.forward(work, own.clone(), (lead, places), &mut collector),
            }
        }
        self.found.list = found;
    }

    /// Tries a packet rule on each packet in which its literal ends.
    fn try_pieces(
        &mut self,
        work: &Work,
        rule: u32,
        mut places: Places,
        collector: &mut Collector,
    ) {
        let (pieces, binding) = (work.stream_pieces.of(collector.job as usize), collector.binding);
        while let Some(end) = places.ends().next() {
            let piece = &pieces[pieces.partition_point(|piece| piece.stream_end() < end)];
            let moment = Moment::of(work, piece.step);
            if moment.step.payload == Payload::Streamed {
                let traffic = Traffic::of_packet(moment.step, moment.packet);
                let trial = Trial { step: piece.step, moment, traffic, binding };
                self.try_packet(&trial, rule, &mut collector.inspection.findings);
            }
            places = places.split(piece.stream_end()).1;
        }
    }

    /// Hands a literal of a rule's raw bytes or body to those of a stream's `messages` that carry it.
    fn forward(
        &mut self,
        work: &Work,
        messages: std::ops::Range<usize>,
        (lead, mut places): (Lead, Places),
        collector: &mut Collector,
    ) {
        let rule = &collector.binding.set.rules[lead.rule as usize];
        let source =
            source_of(rule.programs[usize::from(lead.program)].buffer).unwrap_or(Source::Raw);
        let messages = &self.messages[messages];
        let texts_of = |key: &MessageKey| &work.messages[key.2 as usize].texts;
        let raw_end = |key: &MessageKey| texts_of(key)[Source::Raw as usize].end();
        while let Some(end) = places.ends().next()
            && let Some(key) = messages.get(messages.partition_point(|key| raw_end(key) < end))
        {
            let (own, text);
            ((own, places), text) = (places.split(raw_end(key)), &texts_of(key)[source as usize]);
            if source == Source::Raw {
                collector.add_to(
                    key.2,
                    lead.rule,
                    texts_of(key)[rule.source.unwrap_or(source) as usize].end(),
                );
            } else if text.verbatim_from < text.end() {
                // Whatever ends elsewhere in the body is found by a scan of the body itself.
                let (start, length) = (text.verbatim_at, text.end() - text.verbatim_from);
                let ends = own.split(start).1.split(start + length).0.ends().rev();
                let ends = ends
                    .map(|end| end - start + text.verbatim_from)
                    .filter(|&end| end > text.fresh);
                collector.add_latest(&mut self.machine, (key.2, text), lead, ends);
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
        let scanners = index
            .payload(Transport::Tcp, job.direction)
            .scanners(Some(job.protocol), collector.traffic.tuple.ports);
        let Some(literals) = scanners[0].and_then(|scanner| scanner.literals.as_ref()) else {
            return;
        };
        for rule in self.rules_in(set, literals, &job.texts[Source::Raw as usize].bytes) {
            let compiled = &set.rules[rule as usize];
            if let Some(source) = compiled.source.filter(|_| compiled.kind == Kind::Message) {
                collector.add(rule, job.texts[source as usize].end());
            }
        }
    }

    fn scan_message(&mut self, job: &MessageJob, collector: &mut Collector) {
        let set = &collector.binding.set;
        let Some(index) = &set.index else { return collector.add_all(Kind::Message) };
        let Some(index) = index.message(job.protocol, job.direction) else { return };
        if let Some(frame) = job.frame {
            let rules = index.field(frame.kind).filter(|_| job.is_first).map(|it| &it.occasions);
            return rules.into_iter().flatten().for_each(|&rule| collector.add(rule, 0));
        }
        if job.is_first {
            index.always.iter().for_each(|&rule| collector.add(rule, 0));
        }
        if job.fields != job.stale {
            for (field, value) in
                job.transaction.fields.iter().filter(|(field, _)| !job.stale.contains(*field))
            {
                let Some(index) = index.field(field) else { continue };
                index.occasions.iter().for_each(|&rule| collector.add(rule, 0));
                index.probes.run(value, |lead, _| collector.add(lead.rule, 0));
                if let Some(literals) = &index.literals {
                    self.rules_in(set, literals, value).for_each(|rule| collector.add(rule, 0));
                }
            }
        }
        for (text, scanner) in
            job.texts.iter().zip(&index.texts).filter(|(text, _)| text.fresh < text.end())
        {
            let probed_to = text.origin + scanner.streams.probes.extent as u64;
            let is_probed = text.fresh < probed_to;
            // The first bytes may be lost, or out of the window, and a probe's rule still in reach.
            if is_probed && text.start > text.origin {
                scanner
                    .streams
                    .probes
                    .values()
                    .for_each(|lead| collector.add(lead.rule, probed_to));
            }
            let anchor = is_probed.then_some(text.origin);
            collector.shortlist(&mut self.machine, &scanner.streams, text, anchor.into_iter());
            let Some(literals) = &scanner.literals else { continue };
            // The scan of the stream finds the literals that lie wholly in verbatim bytes.
            let from = rescan_from(text, literals.longest);
            if text.verbatim_from > from {
                let to = text.end().min(text.verbatim_from + literals.longest as u64);
                self.find(set, literals, text.slice(from, to));
                for (lead, places) in leads(literals, &self.found.list, (text, from)) {
                    if collector.accepts(lead.rule) {
                        let job = (collector.job, text);
                        collector.add_latest(&mut self.machine, job, lead, places.ends().rev());
                    }
                }
            }
        }
    }
}

/// The text as if no byte of it had been scanned.
fn as_new(text: &Text) -> Text {
    Text { fresh: text.start, verbatim_from: text.end(), ..text.clone() }
}
