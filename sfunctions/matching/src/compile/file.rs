//! The half of a rule that asks about a file, and not for its bytes.
//!
//! It is decided once for each file, as soon as all that it asks is known. The rest of the rule is
//! matched as any other is, and commit puts the two findings together.

use pass_app::{FileFact, FileFacts};
use pass_files::SAMPLE_BYTES;
use pass_rules::{Buffer, Comparison, Part, Rule, StoreScope, Test};

use super::pattern::Patterns;
use super::program::{Failure, Program};

/// The size at which something is known that only a file's end tells.
pub(crate) const AT_END: u64 = u64::MAX;

pub(crate) struct FileHalf {
    pub programs: Box<[Program]>,
    pub facts: FileFacts,
    /// It is decided when the file reaches this size, or ends before.
    pub due: u64,
    /// It asks for a size that only a whole file can be known to have.
    pub bounds_size: bool,
}

impl FileHalf {
    /// Takes its parts out of the rule.
    pub fn of(rule: &mut Rule, patterns: &mut Patterns) -> Result<Option<Box<Self>>, Failure> {
        let fail = |why: &str| Err((rule.about.at, why.into()));
        let parts: Vec<_> =
            rule.parts.extract_if(.., |part| fact_of(part.buffer).is_some()).collect();
        let stores = rule.file.storing.filter(|storing| storing.scope == StoreScope::File);
        let asked = parts.iter().filter_map(|part| fact_of(part.buffer));
        let hashes = rule.file.lists.iter().map(|listed| listed.hash);
        let facts: FileFacts = asked.chain(hashes).chain(stores.map(|_| FileFact::Copy)).collect();
        if facts.is_empty() {
            return Ok(None);
        }
        if facts.contains(FileFact::Magic) && !pass_files::has_magic() {
            return fail("libmagic has no database: install libmagic-mgc, or set $MAGIC");
        }
        let bounds_size = parts.iter().any(|part| due(part) == AT_END);
        let due = parts.iter().map(due).chain(rule.file.lists.iter().map(|_| AT_END)).max();
        let programs = parts.into_iter().map(|part| Program::new(part, patterns));
        let programs = programs.collect::<Result<_, _>>()?;
        Ok(Some(Box::new(Self { programs, facts, due: due.unwrap_or(0), bounds_size })))
    }
}

pub(crate) fn fact_of(buffer: Buffer) -> Option<FileFact> {
    if let Buffer::File(fact) = buffer { Some(fact) } else { None }
}

fn due(part: &Part) -> u64 {
    // So a file that is too large can be stopped before it has passed.
    let least = |test: &Test| match *test {
        Test::Number(Comparison { min, max: u64::MAX, negated: false }) => min,
        _ => AT_END,
    };
    match part.buffer {
        Buffer::File(FileFact::Size) => part.tests.iter().map(least).max().unwrap_or(0),
        Buffer::File(FileFact::Magic) => SAMPLE_BYTES as u64,
        _ => 0,
    }
}
