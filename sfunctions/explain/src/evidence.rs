//! What the closest flows hold: facts about their packets, and the bytes nearest to a match.

use std::cmp::Reverse;
use std::sync::{Arc, Mutex};

use pass_app::{Body, Field, FileFact, Wanted};
use pass_decode::{Direction, Transport};
use pass_ids::{Hearing, Witness};
use pass_matching::{Evaluator, Kind, Limits, Stretch};
use pass_rules::{Buffer, Content, PacketCheck, Part, Test};
use pass_track::{App, MessageJob, Payload, Piece, Source, StreamJob, Text, Work};

use crate::conditions::Condition;
use crate::excerpt::Excerpt;
use crate::miss::{Miss, Sighting, Trial};
use crate::probes::Probes;
use crate::relief::Relief;
use crate::replay::lock;
use crate::survey::Standing;
use crate::way::Way;
use crate::{Error, Setup, spelling};

const MOST_VALUES: usize = 6;
/// Of each flow, so many bytes are searched for how far a regex matches.
const STEM_BYTES: usize = 4 << 20;

#[derive(Default)]
pub(crate) struct Facts {
    pub first_packet: Option<u64>,
    /// From this way's sender, like the next two.
    pub packets: u64,
    pub payload_bytes: u64,
    pub direction: Option<Direction>,
    /// In both ways, like the rest.
    pub bad_checksums: u64,
    pub answers: u64,
    pub app: App,
    pub was_established: bool,
    /// Those that this way has had.
    pub buffers: Vec<Buffer>,
    /// What the check that fails has read.
    pub values: Vec<String>,
}

pub(crate) struct Nearest {
    pub miss: Miss,
    pub fix: Option<Test>,
    pub excerpt: Excerpt,
    rank: Rank,
}

/// Whether the earlier fields of the rule match in the same message, the miss, and whether it is final.
type Rank = (bool, Miss, bool);

/// One way under examination.
pub(crate) struct Evidence {
    pub facts: Facts,
    pub nearest: Option<Nearest>,
    pub way: Way,
    pub standing: Standing,
    /// The part to examine, and how many of its tests are known to hold.
    part: Option<(usize, usize)>,
    /// The test after those is the one that fails.
    seeks_miss: bool,
    stem_bytes: usize,
}

/// The bytes of one buffer at one moment.
#[derive(Clone, Copy)]
struct Sample<'a> {
    buffer: Buffer,
    stretch: Stretch<'a>,
    /// Which kind of rule would see them.
    kind: Kind,
    in_context: bool,
    /// The packet that brought the byte before this offset of `stretch`.
    packet_at: &'a dyn Fn(usize) -> Option<u64>,
}

struct Examiner {
    probes: Arc<Probes>,
    state: Mutex<(Evaluator, Vec<Evidence>)>,
}

/// A round of jobs, with what its examination needs.
struct Round<'a> {
    probes: &'a Probes,
    evaluator: &'a mut Evaluator,
    work: &'a Work,
    frames_before: u64,
}

impl Evidence {
    pub fn new(way: Way, standing: Standing, probes: &Probes) -> Self {
        let Probes { conditions, rule, .. } = probes;
        let held = &conditions[..standing.reached.max(standing.bytes_reached)];
        let last_held = held.iter().rev().find_map(|condition| match *condition {
            Condition::Test(part, test) => Some((part, test + 1)),
            _ => None,
        });
        let (part, seeks_miss) = match conditions.get(standing.reached) {
            Some(&Condition::Test(part, test)) => (Some((part, test)), true),
            Some(&Condition::Buffer(part)) => (Some((part, 0)), true),
            Some(&Condition::Lookup(part, _)) => {
                (Some((part, rule.parts[part].tests.len())), false)
            }
            _ => (last_held, false),
        };
        let (facts, nearest) = Default::default();
        Self { facts, nearest, way, standing, part, seeks_miss, stem_bytes: 0 }
    }

    pub fn gather(
        setup: Setup,
        (probes, reliefs): (&Arc<Probes>, &[Relief]),
        blank: Vec<Self>,
    ) -> Result<Vec<Self>, Error> {
        let limits = Limits { window: setup.config.track.window, ..setup.config.limits };
        let state = Mutex::new((Evaluator::new(limits), blank));
        let examiner = Arc::new(Examiner { probes: probes.clone(), state });
        setup.probe(&[], reliefs, examiner.clone())?;
        Ok(std::mem::take(&mut lock(&examiner.state).1))
    }

    fn keep(&mut self, Sighting { miss, mark, fix }: Sighting, sample: Sample) {
        let grows = matches!(miss, Miss::Plain | Miss::Left(_) | Miss::Size(_) | Miss::Unreadable);
        // Of the numbers that a test reads, none is nearer than another.
        let kind = match miss {
            Miss::Left(_) | Miss::Size(_) | Miss::Read(_) => Miss::Read(0),
            ref other => other.clone(),
        };
        let rank = (sample.in_context, kind, grows && sample.stretch.is_closed);
        if self.nearest.as_ref().is_none_or(|nearest| rank > nearest.rank) {
            let packet = (sample.packet_at)(mark.end.max(1));
            let excerpt = Excerpt::new(sample.buffer.to_string(), sample.stretch, mark);
            self.nearest =
                Some(Nearest { miss, fix, excerpt: Excerpt { packet, ..excerpt }, rank });
        }
    }
}

impl Witness for Examiner {
    fn wanted(&self) -> Wanted {
        let (parts, all) = (&self.probes.rule.parts, Wanted::ALL);
        let reads = |wanted: fn(Buffer) -> bool| parts.iter().any(|part| wanted(part.buffer));
        Wanted {
            scripts: reads(|buffer| buffer == Buffer::Body(Body::Script)),
            facts: [FileFact::Name].into_iter().collect(),
            ..all
        }
    }

    fn tracked(&self, work: &Work, frames_before: u64) {
        let (evaluator, all) = &mut *lock(&self.state);
        let mut round = Round { probes: &self.probes, evaluator, work, frames_before };
        for evidence in all {
            let own = evidence.way;
            for (index, job) in work.new_messages() {
                if Way::of(work, job.step, job.side) == own {
                    round.message(evidence, job, work.message_pieces.of(index as usize));
                }
            }
            for (index, job) in work.new_streams() {
                if Way::of(work, job.step, job.side) == own {
                    round.stream(evidence, job, work.stream_pieces.of(index as usize));
                }
            }
            for (index, step) in work.new_steps() {
                let way = Way::of_packet(work, index);
                if step.payload != Payload::Flush && way.flow() == own.flow() {
                    round.packet(evidence, index, way == own);
                }
            }
        }
    }

    fn heard(&self, _: Hearing) {}
}

fn number_of(work: &Work, frames_before: u64, step: u32) -> Option<u64> {
    let step = &work.steps[step as usize];
    let frame = u64::from(work.packet_of(step).frame);
    (step.payload != Payload::Flush).then_some(frames_before + frame + 1)
}

/// What is left of a text from `origin`, which its offsets then count from.
fn stretch_from(text: &Text, origin: u64) -> Stretch<'_> {
    let start = origin.clamp(text.start, text.end());
    let base = start.saturating_sub(origin);
    Stretch { bytes: text.slice(start, text.end()), base, is_closed: text.closed }
}

impl Round<'_> {
    fn packet(&mut self, evidence: &mut Evidence, index: u32, is_own: bool) {
        let (work, facts) = (self.work, &mut evidence.facts);
        let step = &work.steps[index as usize];
        let (packet, number) = (work.packet_of(step), number_of(work, self.frames_before, index));
        let (bytes, is_tcp) =
            (work.bytes_of(packet), matches!(packet.transport, Transport::Tcp { .. }));
        facts.first_packet = facts.first_packet.or(number);
        facts.bad_checksums += u64::from(is_tcp && !packet.checksum_ok(bytes));
        if let Some(flow) = step.flow {
            facts.was_established |= flow.established;
            facts.app = if flow.app == App::Undecided { facts.app } else { flow.app };
            facts.direction = Some(if is_own { flow.direction } else { flow.direction.reverse() });
        }
        if !is_own {
            facts.answers += 1;
            return;
        }
        let payload = &bytes[packet.payload()];
        facts.packets += 1;
        facts.payload_bytes += payload.len() as u64;
        let is_meant = evidence.part.is_none() || number == evidence.standing.number;
        if let Some(&Condition::Check(check)) =
            self.probes.conditions.get(evidence.standing.reached)
            && is_meant
            && facts.values.len() < MOST_VALUES
        {
            let value = self.value(&self.probes.rule.checks[check], index);
            facts.values.extend(value.filter(|value| !facts.values.contains(value)));
        }
        let own = evidence.part.map(|(part, _)| self.probes.rule.parts[part].buffer);
        let (buffer, bytes) = match own {
            Some(buffer @ Buffer::Header(header)) => {
                (buffer, Evaluator::header(work, index, header))
            }
            _ => (Buffer::Payload, Some(payload).filter(|_| step.payload != Payload::Encrypted)),
        };
        if let Some(bytes) = bytes.filter(|bytes| !bytes.is_empty()) {
            let (stretch, packet_at) = (Stretch::whole(bytes), &|_| number);
            let in_context = self.probes.kind != Kind::Message;
            self.look(
                evidence,
                Sample { buffer, stretch, kind: Kind::Packet, in_context, packet_at },
            );
        }
    }

    fn value(&self, check: &PacketCheck, index: u32) -> Option<String> {
        let step = &self.work.steps[index as usize];
        match (check, self.work.packet_of(step).transport) {
            (&PacketCheck::Number(number, _), _) => {
                Evaluator::number(self.work, index, number).map(|it| it.to_string())
            }
            (PacketCheck::TcpFlags(_), Transport::Tcp { flags, .. }) => {
                Some(spelling::letters(flags, spelling::TCP_FLAGS))
            }
            (PacketCheck::StreamSize(..), _) => {
                let (client, sizes) = step.flow.and_then(|it| Some((it.client(), it.streamed?)))?;
                Some(format!("client {} and server {}", sizes[client] + 1, sizes[1 - client] + 1))
            }
            (PacketCheck::App { .. }, _) => step.flow?.app.protocol().map(|it| it.name().into()),
            _ => None,
        }
    }

    fn stream(&mut self, evidence: &mut Evidence, job: &StreamJob, pieces: &[Piece]) {
        let (text, in_context) = (&job.text, self.probes.kind != Kind::Message);
        // A match may also begin in an earlier turn.
        for origin in [text.origin].into_iter().chain((text.start < text.origin).then_some(0)) {
            let buffer = (Buffer::Payload, Kind::Stream, in_context);
            self.look_at_text(evidence, buffer, (text, origin), (pieces, Source::Raw));
        }
    }

    fn message(&mut self, evidence: &mut Evidence, job: &MessageJob, pieces: &[Piece]) {
        let parts = &self.probes.rule.parts;
        // A frame shows bytes of a message once more, and only to the rules that name it.
        if job
            .frame
            .is_some_and(|it| parts.iter().all(|part| part.buffer != Buffer::Field(it.kind)))
        {
            return;
        }
        let earlier = &parts[..evidence.part.map_or(0, |(part, _)| part)];
        let in_context = earlier.iter().all(|part| self.fields_agree(part, job));
        let (work, frames_before, kind) = (self.work, self.frames_before, Kind::Message);
        let has = |field: Field| move |piece: &&Piece| piece.fields.contains(field);
        for (field, bytes) in job.transaction.fields.iter() {
            let step = pieces.iter().find(has(field)).map_or(job.step, |piece| piece.step);
            let (buffer, stretch) = (Buffer::Field(field), Stretch::whole(bytes));
            let packet_at = &|_| number_of(work, frames_before, step);
            self.look(evidence, Sample { buffer, stretch, kind, in_context, packet_at });
        }
        if let Some(file) = &job.file {
            let (buffer, stretch) = (Buffer::File(FileFact::Name), Stretch::whole(&file.name));
            let packet_at = &|_| number_of(work, frames_before, job.step);
            self.look(evidence, Sample { buffer, stretch, kind, in_context, packet_at });
        }
        let has_scripts = Body::has_scripts(job.protocol, job.direction);
        let bodies = [if has_scripts { Body::Script } else { Body::Request }, Body::File];
        let buffers = [Buffer::Payload].into_iter().chain(bodies.map(Buffer::Body));
        for ((buffer, source), text) in buffers.zip(Source::ALL).zip(&job.texts) {
            if buffer != Buffer::Payload || self.probes.kind == kind {
                let buffer = (buffer, kind, in_context);
                self.look_at_text(evidence, buffer, (text, text.origin), (pieces, source));
            }
        }
    }

    fn fields_agree(&mut self, part: &Part, job: &MessageJob) -> bool {
        let Buffer::Field(field) = part.buffer else { return true };
        let mut values = job.transaction.fields.values(field).map(Stretch::whole);
        values.any(|value| self.evaluator.end_of_match(part.clone(), value).is_some())
    }

    fn look_at_text(
        &mut self,
        evidence: &mut Evidence,
        (buffer, kind, in_context): (Buffer, Kind, bool),
        (text, origin): (&Text, u64),
        (pieces, source): (&[Piece], Source),
    ) {
        let (stretch, work, frames_before) =
            (stretch_from(text, origin), self.work, self.frames_before);
        let packet_at = &|offset: usize| {
            let end = text.end() - stretch.bytes.len() as u64 + offset as u64;
            let piece = pieces.iter().find(|piece| piece.ends[source as usize] >= end);
            number_of(
                work,
                frames_before,
                piece.or(pieces.last()).filter(|_| end > text.fresh)?.step,
            )
        };
        if !stretch.bytes.is_empty() {
            self.look(evidence, Sample { buffer, stretch, kind, in_context, packet_at });
        }
    }

    fn look(&mut self, evidence: &mut Evidence, sample: Sample) {
        if !evidence.facts.buffers.contains(&sample.buffer) {
            evidence.facts.buffers.push(sample.buffer);
        }
        let Some((part, held)) = evidence.part else {
            let start = Sighting { miss: Miss::Plain, mark: 0..0, fix: None };
            if (sample.buffer, sample.kind) == (Buffer::Payload, Kind::Packet) {
                evidence.keep(start, sample);
            }
            return;
        };
        let part = &self.probes.rule.parts[part];
        let test = part.tests.get(held).filter(|_| evidence.seeks_miss);
        if sample.buffer == part.buffer {
            let transformed;
            let mut sample = sample;
            if !part.transforms.is_empty() {
                let Some(bytes) = self.evaluator.transformed(part, sample.stretch) else { return };
                transformed = bytes;
                sample.stretch.bytes = &transformed;
            }
            if let Some((sighting, sample)) = self.look_in_own(evidence, (part, held, test), sample)
            {
                evidence.keep(sighting, sample);
            }
        } else if let Some(Test::Content(content @ Content { negated: false, .. })) = test
            && sample.buffer.sticky_keyword().is_some()
            && let Some(mut trial) = Trial::new(self.evaluator, &[], sample.stretch)
            && let Some(mark) = trial.find(content, content.nocase)
        {
            // The narrowest buffer says most, and the payload holds nearly all others.
            let size = if sample.buffer == Buffer::Payload {
                usize::MAX
            } else {
                sample.stretch.bytes.len()
            };
            evidence
                .keep(Sighting { miss: Miss::Elsewhere(Reverse(size)), mark, fix: None }, sample);
        }
    }

    fn look_in_own<'s>(
        &mut self,
        evidence: &mut Evidence,
        (part, held, test): (&Part, usize, Option<&Test>),
        mut sample: Sample<'s>,
    ) -> Option<(Sighting, Sample<'s>)> {
        let mut trial = Trial::new(self.evaluator, &part.tests[..held], sample.stretch)?;
        let Some(test) = test else {
            let mark = trial.last_match();
            return Some((Sighting { miss: Miss::Holds, mark, fix: None }, sample));
        };
        evidence.stem_bytes += sample.stretch.bytes.len();
        let stem = match evidence.nearest.as_ref().map(|nearest| &nearest.miss) {
            Some(&Miss::Stem(length)) => length,
            _ => 0,
        };
        let mut sighting =
            trial.examine(test, (evidence.stem_bytes <= STEM_BYTES).then_some(stem))?;
        if (self.probes.kind, sample.kind) == (Kind::Packet, Kind::Stream) {
            (sighting.miss == Miss::Holds && !sighting.mark.is_empty()).then_some(())?;
            sighting.miss = Miss::Split;
        }
        // Where the test holds in another message, that is nearer than its plain absence in this one.
        sample.in_context |= sighting.miss == Miss::Holds;
        if sighting.miss == Miss::Holds {
            sighting.miss = Miss::Apart;
        }
        Some((sighting, sample))
    }
}
