//! Finding triggers in the new bytes of each job.

use pass_track::{MessageJob, Payload, Source, StreamJob, Text, Work};

use super::packet::Trial;
use super::{Hit, Inspection, Inspector, Profiles, bindings};
use crate::binding::Traffic;
use crate::compile::index::Transport;
use crate::compile::scanner::{Literals, Shortlist};
use crate::evaluate::checks::Moment;
use crate::{Binding, Kind, RuleRef, RuleSet};

/// Collects the hits of one job and one rule set.
struct Collector<'a> {
    hits: &'a mut Vec<Hit>,
    job: u32,
    set: u32,
    binding: &'a Binding,
    traffic: Traffic,
    window: u64,
}

impl Collector<'_> {
    /// The rule's trigger ends at `end` of the rule's text, or `None` if it lies elsewhere.
    fn add(&mut self, index: u32, end: Option<u64>) {
        if self.binding.accepts(index, &self.traffic) {
            self.add_accepted(index, end);
        }
    }

    fn add_accepted(&mut self, index: u32, end: Option<u64>) {
        let rule = &self.binding.set.rules[index as usize];
        let until = end.zip(rule.reach(self.window)).map_or(u64::MAX, |(end, reach)| end + reach);
        self.hits.push(Hit { job: self.job, rule: RuleRef { set: self.set, index }, until });
    }

    fn add_all(&mut self, kind: Kind) {
        for (index, rule) in (0..).zip(&self.binding.set.rules) {
            if rule.kind == kind {
                self.add(index, None);
            }
        }
    }

    /// Probes from `anchors`, and watches, for triggers that end in the new bytes.
    fn shortlist(&mut self, list: &Shortlist, text: &Text, anchors: impl Iterator<Item = u64>) {
        let (fresh, end) = (text.fresh, text.end());
        for anchor in anchors.filter(|anchor| (text.start..end).contains(anchor)) {
            list.probes.run(text.slice(anchor, end), |rule, at| {
                if anchor + at as u64 > fresh {
                    self.add(rule, Some(anchor + at as u64));
                }
            });
        }
        for direct in &list.direct {
            if !self.binding.accepts(direct.rule, &self.traffic) {
                continue;
            }
            let seen = direct.watch.as_ref().is_none_or(|needle| {
                let from = (fresh + 1).saturating_sub(needle.len() as u64).clamp(text.start, end);
                needle.find(text.slice(from, end)).is_some()
            });
            if seen {
                self.add_accepted(direct.rule, Some(end));
            }
        }
    }
}

impl Inspector {
    pub fn scan(&mut self, profiles: &impl Profiles, work: &Work, inspection: &mut Inspection) {
        for (index, step) in
            (0..).zip(&work.steps).filter(|(_, step)| step.payload != Payload::Flush)
        {
            let moment = Moment::of(work, index);
            let traffic = Traffic::of_packet(step, moment.packet);
            for (set, binding) in bindings(profiles, step) {
                self.scan_packet(
                    &Trial { step: index, moment, traffic, set, binding },
                    &mut inspection.findings,
                );
            }
        }
        let window = self.machine.limits.window;
        let Inspection { findings, hits: [stream_hits, message_hits], .. } = inspection;
        for (index, job) in
            (0..).zip(&work.streams).filter(|(_, job)| job.text.fresh < job.text.end())
        {
            let step = &work.steps[job.step as usize];
            let traffic =
                Traffic::of_job(work, step, (job.side, job.direction), job.app.protocol());
            for (set, binding) in bindings(profiles, step) {
                let collector =
                    Collector { hits: stream_hits, job: index, set, binding, traffic, window };
                self.scan_stream(work, job, collector, findings);
            }
        }
        for (index, job) in (0..).zip(&work.messages) {
            let step = &work.steps[job.step as usize];
            let traffic =
                Traffic::of_job(work, step, (job.side, job.direction), Some(job.protocol));
            for (set, binding) in bindings(profiles, step) {
                self.scan_message(
                    job,
                    Collector { hits: message_hits, job: index, set, binding, traffic, window },
                );
            }
        }
    }

    /// Fills `found` with every occurrence of a literal.
    fn find(&mut self, set: &RuleSet, literals: &Literals, bytes: &[u8]) {
        self.found.clear();
        if bytes.is_empty() {
            return;
        }
        if self.fitted.insert(set.id) {
            set.databases.iter().for_each(|database| self.scratch.fit(database));
        }
        if self.seen_in.len() < literals.bounds.len() {
            self.seen_in.resize(literals.bounds.len(), 0);
        }
        let found = &mut self.found;
        set.databases[literals.database]
            .scan(bytes, &mut self.scratch, |id, end| found.push((id, end as u32)));
    }

    /// Fills `found` with the last occurrence of each literal.
    pub(super) fn find_distinct(&mut self, set: &RuleSet, literals: &Literals, bytes: &[u8]) {
        self.find(set, literals, bytes);
        if self.found.len() > 1 {
            self.pieces_seen += 1;
            let (seen_in, piece) = (&mut self.seen_in, self.pieces_seen);
            self.found.reverse();
            self.found
                .retain(|&(id, _)| std::mem::replace(&mut seen_in[id as usize], piece) != piece);
        }
    }

    fn scan_stream(
        &mut self,
        work: &Work,
        job: &StreamJob,
        mut collector: Collector,
        findings: &mut Vec<super::Finding>,
    ) {
        let (text, binding) = (&job.text, collector.binding);
        let Some(index) = &binding.set.index else { return collector.add_all(Kind::Stream) };
        let scanners = index.payload(Transport::Tcp, job.direction);
        let scanners = scanners.scanners(job.app.protocol(), collector.traffic.tuple.ports);
        for scanner in scanners.into_iter().flatten() {
            let anchors =
                job.anchors.since(text.fresh.saturating_sub(scanner.streams.probes.extent as u64));
            collector.shortlist(&scanner.streams, text, anchors);
        }
        let Some(literals) = scanners[0].and_then(|scanner| scanner.literals.as_ref()) else {
            return;
        };
        let from = rescan_from(text, literals);
        self.find(&binding.set, literals, text.slice(from, text.end()));

        // Latest first: a stream rule needs its literal's last place, a packet rule each packet.
        let pieces = work.stream_pieces.of(collector.job as usize);
        let (first_piece, found) = (self.pieces_seen + 1, std::mem::take(&mut self.found));
        self.pieces_seen += pieces.len() as u64;
        for &(id, end) in
            found.iter().rev().take_while(|&&(_, end)| from + u64::from(end) > text.fresh)
        {
            let end = from + u64::from(end);
            let piece = pieces.partition_point(|piece| piece.stream_end() < end);
            let last_seen =
                std::mem::replace(&mut self.seen_in[id as usize], first_piece + piece as u64);
            if last_seen == first_piece + piece as u64 {
                continue;
            }
            for &rule in literals.rules_of(id) {
                if binding.set.rules[rule as usize].kind == Kind::Stream {
                    if last_seen < first_piece {
                        collector.add(rule, Some(end));
                    }
                } else if let step = pieces[piece].step
                    && let moment = Moment::of(work, step)
                    && moment.step.payload == Payload::Streamed
                {
                    let traffic = Traffic::of_packet(moment.step, moment.packet);
                    self.try_packet(
                        &Trial { step, moment, traffic, set: collector.set, binding },
                        rule,
                        findings,
                    );
                }
            }
        }
        self.found = found;
    }

    fn scan_message(&mut self, job: &MessageJob, mut collector: Collector) {
        let set = &collector.binding.set;
        let Some(index) = &set.index else { return collector.add_all(Kind::Message) };
        let Some(index) = index.message(job.protocol, job.direction) else { return };
        if job.is_first {
            index.always.iter().for_each(|&rule| collector.add(rule, None));
        }
        if job.fields != job.stale {
            for (field, value) in
                job.transaction.fields.iter().filter(|(field, _)| !job.stale.contains(*field))
            {
                let Some(literals) = &index.fields[field as usize] else { continue };
                self.find_distinct(set, literals, value);
                self.found
                    .iter()
                    .flat_map(|&(id, _)| literals.rules_of(id))
                    .for_each(|&rule| collector.add(rule, None));
            }
        }
        for source in Source::ALL {
            let (text, scanner) = (&job.texts[source as usize], &index.texts[source as usize]);
            if text.fresh == text.end() {
                continue;
            }
            let is_probed = text.fresh < text.origin + scanner.streams.probes.extent as u64;
            collector.shortlist(
                &scanner.streams,
                text,
                is_probed.then_some(text.origin).into_iter(),
            );
            let Some(literals) = &scanner.literals else { continue };
            let from = rescan_from(text, literals);
            self.find_distinct(set, literals, text.slice(from, text.end()));
            for &(id, end) in
                self.found.iter().filter(|&&(_, end)| from + u64::from(end) > text.fresh)
            {
                literals
                    .rules_of(id)
                    .iter()
                    .for_each(|&rule| collector.add(rule, Some(from + u64::from(end))));
            }
        }
    }
}

/// A literal that ends in the new bytes may start a little before them.
fn rescan_from(text: &Text, literals: &Literals) -> u64 {
    (text.fresh + 1).saturating_sub(literals.longest as u64).max(text.start)
}
