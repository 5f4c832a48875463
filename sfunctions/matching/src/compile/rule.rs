//! One rule, compiled, and the kind of job that it runs on.

use pass_app::{FieldSet, Wanted};
use pass_decode::Direction;
use pass_rules::{BitsMode, Buffer, PacketCheck, PacketNumber, Rule};

use super::index::source_of;
use super::program::{Failure, Patterns, Program};
use super::scanner::Guard;
use super::trigger::LONGEST_LITERAL;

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

pub struct Compiled {
    /// Without its parts and its address and port groups, which are compiled.
    pub rule: Rule,
    pub kind: Kind,
    pub(crate) cadence: Cadence,
    pub(crate) programs: Box<[Program]>,
    pub(crate) fields: FieldSet,
    /// How many programs read a buffer that arrives in pieces.
    pub(crate) texts: usize,
    pub(crate) guard: Guard,
}

impl Compiled {
    pub(crate) fn new(mut rule: Rule, patterns: &mut Patterns) -> Result<Self, Failure> {
        let parts = std::mem::take(&mut rule.parts).into_iter();
        let mut programs =
            parts.map(|part| Program::new(part, patterns)).collect::<Result<Box<[_]>, _>>()?;
        if !programs.iter().any(|program| program.uses_registers) {
            // Whole buffers are short, so they are tried first.
            programs.sort_by_key(|program| source_of(program.buffer).is_some());
        }
        let fields = programs.iter().filter_map(|program| match program.buffer {
            Buffer::Field(field) => Some(field),
            _ => None,
        });
        Ok(Self {
            kind: kind_of(&rule, &programs),
            cadence: cadence_of(&rule, &programs),
            fields: fields.collect(),
            texts: programs.iter().filter(|program| source_of(program.buffer).is_some()).count(),
            guard: guard_of(&rule, &programs),
            programs,
            rule,
        })
    }

    /// Whether the rule judges a flow and not just a packet, even where it matches on a packet.
    pub fn judges_flows(&self) -> bool {
        self.cadence != Cadence::EveryPacket
            || (self.rule.header.app.is_some() && self.programs.is_empty())
    }

    pub(crate) fn names_protocol(&self) -> bool {
        self.rule.header.app.is_some()
            || self.rule.checks.iter().any(|check| matches!(check, PacketCheck::App { .. }))
    }

    /// How far past the end of its trigger a match can end, unless it may wait for another buffer.
    pub(crate) fn reach(&self, window: u64) -> Option<u64> {
        let text = self.programs.iter().find(|program| source_of(program.buffer).is_some())?;
        let may_wait =
            self.kind == Kind::Message && (self.texts > 1 || text.buffer == Buffer::Payload);
        let reach = match (text.span, &*text.ops) {
            (Some(_), [only])
                if only
                    .test
                    .required_literal()
                    .is_some_and(|l| l.needle.len() <= LONGEST_LITERAL) =>
            {
                0
            }
            (span, _) => span.map_or(window, |span| window.min(span.into())),
        };
        (!may_wait).then_some(reach)
    }

    pub(crate) fn wanted(&self) -> Wanted {
        let reads = |body| self.programs.iter().any(|program| program.buffer == Buffer::Body(body));
        let goes = |direction| self.rule.flow.direction.is_none_or(|only| only == direction);
        Wanted {
            fields: self.fields,
            request_bodies: reads(pass_app::Body::Request),
            files: Direction::BOTH.map(|direction| reads(pass_app::Body::File) && goes(direction)),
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

fn guard_of(rule: &Rule, programs: &[Program]) -> Guard {
    let (mut shortest, mut longest, mut flags) = (0, u64::from(u32::MAX), 0);
    for check in &rule.checks {
        match check {
            PacketCheck::Number(PacketNumber::Dsize, size) if !size.negated => {
                (shortest, longest) = (shortest.max(size.min), longest.min(size.max));
            }
            PacketCheck::TcpFlags(wanted)
                if matches!(wanted.mode, BitsMode::Exactly | BitsMode::AllOf) =>
            {
                flags |= wanted.bits;
            }
            _ => {}
        }
    }
    let reads_payload = programs.iter().any(|program| program.buffer == Buffer::Payload);
    Guard { dsize: shortest.min(u32::MAX.into()) as u32..=longest as u32, flags, reads_payload }
}
