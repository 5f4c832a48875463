//! Evaluating the candidates of stream and message jobs in full.

use pass_app::{Body, Field, Protocols};
use pass_datasets::View;
use pass_rules::Buffer;
use pass_track::{Piece, Side, Source, Text, Work};

use super::allowance::Occasion;
use super::{Duties, Finding, Found, Hit, Inspection, Inspector, Parts};
use crate::binding::Traffic;
use crate::compile::index::source_of;
use crate::evaluate::checks::Moment;
use crate::evaluate::locate::{Ending, Locator};
use crate::{Compiled, Profile, RuleRef, Skip, prices};

/// A rule alerts once for a packet, so only this many of its matches in one are told apart.
const MATCHES_PER_PIECE: u32 = 8;

/// Which piece completed a match, and where in the stream and in its buffer it ends.
pub(super) type Place = (usize, (u64, u64));

pub(super) fn place(pieces: &[Piece], source: Source, ending: Ending) -> Place {
    let reached = |piece: &Piece| piece.ends[source as usize];
    let first = pieces.partition_point(|piece| reached(piece) < ending.at);
    let index = if ending.by_closing { pieces.len() - 1 } else { first.min(pieces.len() - 1) };
    let (piece, second) = (&pieces[index], if ending.by_closing { u64::MAX } else { ending.at });
    // Decompressed bytes have no finer place in the stream than their piece.
    let rest = if piece.decoded || ending.by_closing {
        0
    } else {
        reached(piece).saturating_sub(ending.at)
    };
    (index, (piece.stream_end().saturating_sub(rest), second))
}

fn has_prefilter(profile: &Profile, hit: &Hit) -> bool {
    profile.binding(hit.rule).is_some_and(|binding| binding.set.index.is_some())
}

impl Inspector {
    pub fn confirm(&mut self, duties: &impl Duties, work: &Work, inspection: &mut Inspection) {
        let Inspection { findings, candidates: [streams, messages], unarmed, .. } = inspection;
        self.machine.skipped.add(Skip::Unarmed, std::mem::take(unarmed));
        self.allowances.begin_pass();
        for hit in streams {
            let job = &work.streams[hit.job as usize];
            let duty = self.take_up(duties, work, &work.steps[job.step as usize]);
            self.charge(duty.profile, hit.rule.set, work, Occasion::Stream(hit.job));
            self.evaluate(
                duty.profile,
                (hit.rule, job.step, job.side),
                findings,
                |it, findings| it.confirm_stream(duty.profile, work, hit, findings),
            );
            self.settle(work, findings);
        }
        for hit in messages {
            let job = &work.messages[hit.job as usize];
            let duty = self.take_up(duties, work, &work.steps[job.step as usize]);
            self.charge(duty.profile, hit.rule.set, work, Occasion::Message(hit.job));
            self.evaluate(
                duty.profile,
                (hit.rule, job.step, job.side),
                findings,
                |it, findings| it.confirm_message(duty.profile, work, hit, findings),
            );
            self.settle(work, findings);
        }
        if !work.wanted.facts.is_empty() {
            self.confirm_files(duties, work, findings);
        }
    }

    /// One rule on one job, whose first step is `step`. Any packet of the job may have completed a
    /// match that a limit has hidden, so that goes with the first.
    #[inline]
    pub(super) fn evaluate(
        &mut self,
        profile: &Profile,
        (rule, step, side): (RuleRef, u32, Side),
        findings: &mut Vec<Finding>,
        confirm: impl FnOnce(&mut Self, &mut Vec<Finding>),
    ) {
        if !self.machine.spend(prices::RULE) {
            return;
        }
        let (started, before) = (self.machine.meter.start(), findings.len());
        confirm(self, findings);
        self.machine.meter.stop(started, rule, findings.len() > before);
        if std::mem::take(&mut self.machine.gave_up) {
            let found = Found::Limit { in_flow: true };
            findings.push(Finding { step, rule, side, found, end: (0, 0) });
        }
        if self.machine.is_metered {
            self.pay_for(profile.rule(rule), findings, before);
        }
    }

    fn confirm_stream(
        &mut self,
        profile: &Profile,
        work: &Work,
        hit: &Hit,
        findings: &mut Vec<Finding>,
    ) {
        let (job, pieces) =
            (&work.streams[hit.job as usize], work.stream_pieces.of(hit.job as usize));
        let rule = profile.rule(hit.rule);
        // The flow may have switched its protocol, or turned round, since the rule was armed.
        let traffic = Traffic::of_job(
            work,
            &work.steps[job.step as usize],
            (job.side, job.direction),
            job.app.protocol(),
        );
        let accepts = |traffic| {
            profile.binding(hit.rule).is_some_and(|b| b.accepts(hit.rule.index, &traffic))
        };
        // Off its ports, a rule with a `service` applies only by the flow's protocol.
        let names_protocol = rule.names_protocol()
            || (rule.rule.header.services != Protocols::NONE
                && !accepts(Traffic { app: None, ..traffic }));
        if !accepts(traffic) || (job.catch_up && !names_protocol) {
            return;
        }
        let mut report = |start: u64, ending: Ending| {
            let (piece, end) = place(pieces, Source::Raw, ending);
            let (step, found) = (pieces[piece].step, Found::InStream { job: hit.job, start });
            if Moment::of(work, step).satisfies(&rule.rule) {
                findings.push(Finding { step, rule: hit.rule, side: job.side, found, end });
            }
            piece
        };
        let program = &rule.programs[0];
        let locator =
            Locator::new(&mut self.machine, program, &job.text, has_prefilter(profile, hit));
        let mut locator = locator.across_messages(job.resumes).not_before(if names_protocol {
            job.app_from
        } else {
            0
        });
        if program.anchored && !program.settles_late {
            return locator
                .at_anchors(&job.anchors, hit.seen, |ending| _ = report(ending.at, ending));
        }
        // Each match counts for a rule with state, since a gate may open between two of them.
        let meets_state = !rule.rule.gates.is_empty() || !rule.rule.effects.is_empty();
        let (mut from, mut run) = (locator.floor(), (0, 0));
        while let Some((start, ending)) = locator.next(from) {
            let piece = report(start, ending);
            if program.settles_late {
                break;
            }
            run = (piece, if run.0 == piece { run.1 + 1 } else { 1 });
            from = if run.1 < MATCHES_PER_PIECE || meets_state {
                start + 1
            } else {
                pieces[piece].stream_end()
            };
        }
    }

    fn confirm_message(
        &mut self,
        profile: &Profile,
        work: &Work,
        hit: &Hit,
        findings: &mut Vec<Finding>,
    ) {
        let (job, pieces) =
            (&work.messages[hit.job as usize], work.message_pieces.of(hit.job as usize));
        // The variables may have changed since the rule was armed.
        let step = &work.steps[job.step as usize];
        let traffic = Traffic::of_job(work, step, (job.side, job.direction), Some(job.protocol));
        if !profile.binding(hit.rule).is_some_and(|b| b.accepts(hit.rule.index, &traffic)) {
            return;
        }
        let rule = profile.rule(hit.rule);
        if job.frame.is_some_and(|frame| !rule.fields.contains(frame.kind)) {
            return;
        }
        self.match_message(
            (rule, profile.datasets(hit.rule)),
            work,
            hit.job,
            has_prefilter(profile, hit),
            |(piece, end), missing| {
                let missing = missing | rule.file_half();
                let (step, found) =
                    (pieces[piece].step, Found::InMessage { job: hit.job, missing });
                if Moment::of(work, step).satisfies(&rule.rule) {
                    findings.push(Finding { step, rule: hit.rule, side: job.side, found, end });
                }
            },
        );
    }

    /// Reports where the rule, or each part of one that matches apart, came to match in this job.
    fn match_message(
        &mut self,
        (rule, datasets): (&Compiled, &View),
        work: &Work,
        job: u32,
        shortcuts: bool,
        mut report: impl FnMut(Place, Parts),
    ) -> Option<()> {
        let (pieces, job) = (work.message_pieces.of(job as usize), &work.messages[job as usize]);
        let mut latest = None;
        if !job.stale.includes(rule.fields) {
            let piece = pieces.iter().position(|piece| piece.fields.includes(rule.fields))?;
            latest = Some((piece, (pieces[piece].stream_end(), 0)));
        }
        // Then a text may have matched in an earlier job, and waited for the rest.
        let may_have_waited = latest.is_some() || (rule.texts > 1 && !rule.matches_apart);
        let text_of =
            |buffer| source_of(buffer).map(|source| (source, &job.texts[source as usize]));
        let mut texts = rule.programs.iter().filter_map(|program| text_of(program.buffer));
        let has_news =
            |text: &Text| text.fresh < text.end() || (text.closed && !text.bytes.is_empty());
        if latest.is_none() && !texts.any(|(_, text)| has_news(text)) {
            return None;
        }
        if rule.fields.contains(Field::DcerpcByteOrder) {
            let order = job.transaction.fields.get(Field::DcerpcByteOrder);
            self.machine.call_is_little = order.is_some_and(|order| order.contains(&1));
        }
        // Raw bytes wait for the fields for one window, whichever job those come in.
        let window = self.machine.limits.window;
        let (mut part, raw_from) =
            (0, latest.map_or(0, |(_, (end, _))| end.saturating_sub(window)));
        for program in &rule.programs {
            let machine = &mut self.machine;
            let mut matches = |bytes| machine.matches_whole(program, bytes, datasets);
            let (source, text) = match program.buffer {
                Buffer::Field(field) if job.transaction.fields.values(field).any(&mut matches) => {
                    continue;
                }
                Buffer::Header(header) if matches(Moment::of(work, job.step).header(header)?) => {
                    continue;
                }
                Buffer::Body(Body::Script) if !Body::has_scripts(job.protocol, job.direction) => {
                    return None;
                }
                buffer => text_of(buffer)?,
            };
            let mut locator = Locator::new(&mut self.machine, program, text, shortcuts)
                .not_before(if source == Source::Raw { raw_from } else { 0 });
            if rule.repeats {
                if may_have_waited && locator.matched_before() {
                    latest.into_iter().for_each(|place| report(place, 0));
                }
                let mut from = locator.floor();
                while let Some((start, ending)) = locator.next(from) {
                    report(place(pieces, source, ending).max(latest.unwrap_or_default()), 0);
                    from = start + 1;
                }
                return None;
            }
            // The outer `None` is no match, and the inner one a match with no news in it.
            let found = match may_have_waited && locator.matched_before() {
                true => Some(latest),
                false => {
                    locator.first().map(|ending| latest.max(Some(place(pieces, source, ending))))
                }
            };
            if !rule.matches_apart {
                latest = found?;
            } else if let Some(place) = found.flatten() {
                report(place, rule.other_parts() & !(1 << part));
            }
            part += 1;
        }
        latest.filter(|_| !rule.matches_apart).map(|place| report(place, 0))
    }
}
