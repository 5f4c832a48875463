//! The evaluator by itself, for tools that ask why some bytes do or do not match.

use pass_rules::{HeaderBuffer, PacketNumber, Part};
use pass_track::Work;

use super::checks::Moment;
use super::{End, Machine, Subject};
use crate::Limits;
use crate::compile::pattern::Patterns;
use crate::compile::program::Program;

/// Part of a buffer.
#[derive(Clone, Copy)]
pub struct Stretch<'a> {
    pub bytes: &'a [u8],
    /// Where in the buffer they start.
    pub base: u64,
    /// The buffer ends with them.
    pub is_closed: bool,
}

impl<'a> Stretch<'a> {
    pub fn whole(bytes: &'a [u8]) -> Self {
        Self { bytes, base: 0, is_closed: true }
    }

    fn subject(self) -> Subject<'a> {
        let end = if self.is_closed { End::Closed } else { End::Open };
        Subject { base: self.base as i64, end, ..Subject::whole(self.bytes) }
    }
}

/// Its registers live from one part to the next, as they do within a rule.
pub struct Evaluator {
    machine: Machine,
    patterns: Patterns,
}

impl Evaluator {
    pub fn new(limits: Limits) -> Self {
        Self { machine: Machine::new(limits), patterns: Patterns::default() }
    }

    /// If the part's tests hold: the furthest that they read into the bytes. Look-ups are left out.
    pub fn end_of_match(&mut self, part: Part, stretch: Stretch) -> Option<usize> {
        let program = Program::new(part, &mut self.patterns).ok()?;
        self.machine.matches(&program, stretch.subject())
    }

    /// The bytes as the part's transforms leave them, if they leave any.
    pub fn transformed(&mut self, part: &Part, stretch: Stretch) -> Option<Vec<u8>> {
        let bare = Part { tests: Vec::new(), ..part.clone() };
        let (program, mut result) = (Program::new(bare, &mut self.patterns).ok()?, None);
        self.machine.matches_if(&program, stretch.subject(), |bytes| {
            result = Some(bytes.to_vec());
            true
        });
        result
    }

    /// As the latest match has left it.
    pub fn register(&self, index: u8) -> u64 {
        self.machine.registers[usize::from(index)]
    }

    /// As a rule would read it in the packet of `step`.
    pub fn number(work: &Work, step: u32, number: PacketNumber) -> Option<u64> {
        Moment::of(work, step).number(number)
    }

    pub fn header(work: &Work, step: u32, header: HeaderBuffer) -> Option<&[u8]> {
        Moment::of(work, step).header(header)
    }
}
