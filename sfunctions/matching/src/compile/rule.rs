//! One rule, compiled, and the kind of job that it runs on.

use pass_app::{Body, Field, FieldSet, FileFact, FileFacts, Protocol, Role, Wanted};
use pass_decode::Direction;
use pass_rules::{Buffer, Gate, PacketCheck, PacketNumber, Rule};

use pass_track::Source;

use super::bits::{Bits, Name};
use super::file::FileHalf;
use super::index::source_of;
use super::pattern::Patterns;
use super::program::{Failure, Program};
use crate::Parts;

use super::trigger::{Search, Trigger};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Sees one packet at a time.
    Packet,
    /// Sees the TCP stream, and packets whose payload is in no stream.
    Stream,
    /// Sees the buffers of one message.
    Message,
}

/// How often a rule that reads no payload is tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cadence {
    EveryPacket,
    /// It tests addresses, ports and IP protocol alone: once in each direction of a flow.
    FirstPacket,
    /// It tests `app-layer-protocol` alone: once in each direction, when that is known.
    Detection,
}

/// For how much of its text a triggered rule stays a candidate. The window bounds both lengths.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Arming {
    /// This far past the end of the trigger.
    Past(u32),
    /// This far into the body.
    FromStart(u32),
    /// To the end of the message.
    Throughout,
}

pub struct Compiled {
    /// Without its parts and its address and port groups, which are compiled.
    pub rule: Rule,
    /// Of its id, action and tests. The same in a reloaded set, and unlike a `rev` it cannot be
    /// left as it was by an edit.
    pub digest: u64,
    pub kind: Kind,
    pub(crate) cadence: Cadence,
    pub(crate) programs: Box<[Program]>,
    pub(crate) fields: FieldSet,
    /// How many programs read a buffer that arrives in pieces.
    pub(crate) texts: usize,
    /// That of the first, by which it is armed.
    pub(crate) source: Option<Source>,
    /// None of them leaves a result for another.
    pub(crate) has_independent_programs: bool,
    /// The flowbits that it may set.
    pub(crate) sets: Bits,
    /// How many flowbits, flowints and xbits it tests or changes.
    pub(crate) variables: usize,
    /// Without this flowbit a match leaves no trace, except that one in a message waits for it.
    pub(crate) needs: Option<Name>,
    /// Each match in its body counts, and not only the first, since a gate may open between two.
    pub repeats: bool,
    /// It has several, which may match any distance apart. Commit then puts their findings together.
    pub(crate) matches_apart: bool,
    pub(crate) arming: Arming,
    pub(crate) file: Option<Box<FileHalf>>,
}

/// The part that stands for a rule's [`FileHalf`].
const FILE_HALF: Parts = 1 << (Parts::BITS - 1);

impl Compiled {
    pub(crate) fn new(mut rule: Rule, patterns: &mut Patterns) -> Result<Self, Failure> {
        let digest = crate::digest((
            rule.about.gid,
            rule.about.sid,
            rule.action,
            &rule.parts,
            &rule.file,
            &rule.reputations,
        ));
        let file = FileHalf::of(&mut rule, patterns)?;
        let parts = std::mem::take(&mut rule.parts).into_iter();
        let mut programs =
            parts.map(|part| Program::new(part, patterns)).collect::<Result<Box<[_]>, _>>()?;
        let are_independent = !programs.iter().any(|program| program.uses_registers);
        if !are_independent && file.iter().flat_map(|it| &it.programs).any(|it| it.uses_registers) {
            let why =
                "results cannot be named both in file.name or file.magic and in another buffer";
            return Err((rule.about.at, why.into()));
        }
        let texts = programs.iter().filter(|program| source_of(program.buffer).is_some()).count();
        if are_independent {
            // Whole buffers are short, so they are tried first, and first those that seldom match.
            programs.sort_by_key(|program| match source_of(program.buffer) {
                None if program.ops.iter().any(|op| op.test.required_literal().is_some()) => 0,
                None => 1,
                Some(_) => 2,
            });
        }
        let fields = programs.iter().filter_map(|program| match program.buffer {
            Buffer::Field(field) => Some(field),
            _ => None,
        });
        let kind = if file.is_some() { Kind::Message } else { kind_of(&rule, &programs) };
        let is_plain_body = |program: &Program| {
            matches!(program.buffer, Buffer::Body(_)) && program.reads_its_text()
        };
        let repeats = !rule.gates.is_empty()
            && file.is_none()
            && texts == 1
            && programs.last().is_some_and(is_plain_body);
        Ok(Self {
            digest,
            kind,
            cadence: cadence_of(&rule, &programs),
            fields: fields.collect(),
            texts,
            source: programs.iter().find_map(|program| source_of(program.buffer)),
            has_independent_programs: are_independent,
            sets: Bits::set_by(&rule),
            variables: rule.effects.len() + rule.gates.iter().map(Gate::names).sum::<usize>(),
            needs: None,
            repeats,
            matches_apart: are_independent
                && kind == Kind::Message
                && (2..Parts::BITS as usize).contains(&texts),
            arming: Arming::Throughout,
            programs,
            file,
            rule,
        })
    }

    /// Those that findings outside the file half stand for.
    pub(crate) fn other_parts(&self) -> Parts {
        if self.matches_apart { (1 << self.texts) - 1 } else { (!self.programs.is_empty()).into() }
    }

    pub(crate) fn file_half(&self) -> Parts {
        if self.file.is_some() { FILE_HALF } else { 0 }
    }

    /// If the rule asks about files, it fires once for each, and these parts have to match anew.
    pub fn parts_of_each_file(&self) -> Parts {
        if self.file.is_none() {
            return 0;
        }
        let texts = self.programs.iter().filter(|program| source_of(program.buffer).is_some());
        let of_file = (0..).zip(texts).filter(|(_, text)| text.buffer == Buffer::Body(Body::File));
        of_file
            .fold(FILE_HALF, |all, (part, _)| all | if self.matches_apart { 1 << part } else { 1 })
    }

    /// Whether the rule judges a flow and not just a packet, even where it matches on a packet.
    pub fn judges_flows(&self) -> bool {
        self.cadence != Cadence::EveryPacket
            || (self.rule.header.app.is_some() && self.programs.is_empty())
    }

    /// With ports and IP protocol, so that it would match any connection on the same ports.
    pub fn reads_only_addresses(&self) -> bool {
        self.cadence == Cadence::FirstPacket
    }

    pub(crate) fn names_protocol(&self) -> bool {
        self.rule.header.app.is_some()
            || self.rule.checks.iter().any(|check| matches!(check, PacketCheck::App { .. }))
    }

    pub(crate) fn reads_flow_events(&self) -> bool {
        self.rule.checks.iter().any(|check| matches!(check, PacketCheck::FlowEvent(_)))
    }

    /// The event that the rule needs, or the frame that it reads.
    pub(crate) fn occasion(&self) -> Option<Field> {
        self.programs.iter().find_map(|program| match program.buffer {
            Buffer::Field(field) if !matches!(field.role(), Role::Buffer { .. }) => Some(field),
            _ => None,
        })
    }

    /// Works out for how long `trigger` keeps the rule a candidate, and whether a flowbit has a say.
    pub(crate) fn arm_by(&mut self, trigger: Option<&Trigger>) {
        if self.repeats || self.kind == Kind::Stream || (self.texts == 0 && self.file.is_none()) {
            self.needs = Name::needed_by(&self.rule);
        }
        let Some(text) = self.programs.iter().find(|program| source_of(program.buffer).is_some())
        else {
            return;
        };
        let own = trigger.filter(|trigger| self.programs[trigger.program].buffer == text.buffer);
        let after = own.and_then(|trigger| {
            let rest = if let Search::Bulk { rest, .. } = trigger.search { rest } else { 0 };
            Some(text.reach_after(trigger.op)?.saturating_add(rest))
        });
        let reach = after.into_iter().chain(text.span).min().unwrap_or(u32::MAX);
        let is_alone = self.texts == 1 && text.buffer != Buffer::Payload;
        // Each file of an upload has a start of its own.
        let restarts = text.buffer == Buffer::Body(pass_app::Body::File)
            && self.rule.flow.direction != Some(Direction::ToClient);
        self.arming = match self.kind {
            Kind::Stream => Arming::Past(reach),
            Kind::Message if is_alone && own.is_some() => Arming::Past(reach),
            Kind::Message if is_alone && !restarts && text.head.is_some() && !text.settles_late => {
                Arming::FromStart(text.span.unwrap_or(u32::MAX))
            }
            _ => Arming::Throughout,
        };
    }

    pub(crate) fn wanted(&self) -> Wanted {
        let reads = |body| self.programs.iter().any(|program| program.buffer == Buffer::Body(body));
        let goes = |direction| self.rule.flow.direction.is_none_or(|only| only == direction);
        let reads_files = self.file.is_some() || reads(Body::File) || reads(Body::Script);
        let storing = self.rule.file.storing;
        let stores = |way| storing.is_some_and(|it| it.direction.unwrap_or(way) == way);
        let carriers = self.rule.header.app.filter(|_| reads_files || storing.is_some());
        // An alert shows the name of its file.
        let shown = self.file.iter().map(|_| FileFact::Name);
        let facts: FileFacts = shown.chain(storing.map(|_| FileFact::Copy)).collect();
        let named = self.rule.checks.iter().filter_map(|check| match check {
            PacketCheck::App { protocol, .. } => *protocol,
            _ => None,
        });
        // Only its command tells a flow for FTP's data.
        let names_data = named.chain(self.rule.header.app).any(|it| it.contains(Protocol::FtpData));
        let command = names_data.then_some(Field::FtpDataCommand).into_iter().collect();
        // It tells a script from a page.
        let kind = reads(Body::Script).then_some(Field::HttpContentType);
        Wanted {
            fields: self.fields.union(command).union(kind.into_iter().collect()),
            scripts: reads(Body::Script),
            flow_events: self.reads_flow_events(),
            request_bodies: reads(pass_app::Body::Request),
            files: Direction::BOTH.map(|way| (reads_files && goes(way)) || stores(way)),
            carriers: carriers.unwrap_or_default(),
            facts: self.file.as_ref().map_or(facts, |half| half.facts.union(facts)),
        }
    }
}

fn is_about_the_flow(check: &PacketCheck) -> bool {
    use PacketNumber::{FlowAge, IpProtocol};
    matches!(
        check,
        PacketCheck::App { .. }
            | PacketCheck::SameIp
            | PacketCheck::Number(IpProtocol | FlowAge, _)
    )
}

fn kind_of(rule: &Rule, programs: &[Program]) -> Kind {
    if programs.iter().any(|program| matches!(program.buffer, Buffer::Field(_) | Buffer::Body(_))) {
        return Kind::Message;
    }
    let [program @ Program { buffer: Buffer::Payload, .. }] = programs else { return Kind::Packet };
    let fits_a_stream =
        !program.settles_late && !program.looks_at_end && rule.checks.iter().all(is_about_the_flow);
    if rule.flow.stream.unwrap_or(fits_a_stream) { Kind::Stream } else { Kind::Packet }
}

fn cadence_of(rule: &Rule, programs: &[Program]) -> Cadence {
    if !programs.is_empty() || !rule.gates.is_empty() || rule.header.app.is_some() {
        return Cadence::EveryPacket;
    }
    let only = |kind: fn(&PacketCheck) -> bool| rule.checks.iter().all(kind);
    if !rule.flow.written
        && only(|check| matches!(check, PacketCheck::Number(PacketNumber::IpProtocol, _)))
    {
        Cadence::FirstPacket
    } else if !rule.checks.is_empty() && only(|check| matches!(check, PacketCheck::App { .. })) {
        Cadence::Detection
    } else {
        Cadence::EveryPacket
    }
}
