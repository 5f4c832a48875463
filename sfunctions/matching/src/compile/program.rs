//! A rule's tests on one buffer, ready to run, and what is known about their matches.

use std::sync::Arc;

use pass_rules::{Asn1, Ber, Buffer, Content, Operand, Part, Position, Test, Transform};

use super::pattern::{Pattern, Patterns};
use crate::search::Needle;

pub(crate) struct Program {
    pub buffer: Buffer,
    pub transforms: Box<[Rewrite]>,
    pub ops: Box<[Op]>,
    pub lookups: Box<[pass_rules::Lookup]>,
    /// Some test counts from the start of the buffer.
    pub anchored: bool,
    /// The most bytes that a match reads: from the start if `anchored`, else from its own start.
    pub span: Option<u32>,
    /// It has an open-ended negation, which more bytes can turn from true to false.
    pub settles_late: bool,
    /// Some test asks where the buffer ends.
    pub looks_at_end: bool,
    pub uses_registers: bool,
    /// If known, the tests of which one has to meet the new bytes for a match to be new.
    pub closers: Option<Box<[Closer]>>,
    /// The op of a literal that has to lie within a fixed range from the start.
    pub head: Option<usize>,
}

/// Each names an op.
#[derive(Clone, Copy)]
pub(crate) enum Closer {
    Literal(usize),
    /// A regex that stands by itself.
    Regex(usize),
    /// A literal, with a regex that starts where it ends.
    LiteralThenRegex(usize),
}

pub(crate) enum Rewrite {
    Plain(Transform),
    Capture(Arc<Pattern>),
    Extract(Arc<Pattern>),
}

pub(crate) struct Op {
    pub test: Check,
    /// What follows may pass from a later match of this test, although it failed from this one.
    pub retries: bool,
    /// A later test counts from where this one ends.
    pub is_followed: bool,
}

pub(crate) enum Check {
    Content(Literal),
    Pcre {
        pattern: Arc<Pattern>,
        relative: bool,
        negated: bool,
    },
    Base64 {
        bytes: Option<u32>,
        offset: u32,
        relative: bool,
        then: Box<[Op]>,
    },
    /// A test that needs no compiling.
    Plain(Box<Test>),
}

pub(crate) struct Literal {
    pub needle: Needle,
    pub negated: bool,
    pub relative: bool,
    pub skip: Operand,
    pub reach: Option<Operand>,
    pub ends_with: bool,
    pub preferred: bool,
}

/// Why a rule does not compile, and where.
pub(crate) type Failure = (Position, String);

impl Check {
    fn new(test: Test, patterns: &mut Patterns) -> Result<Self, Failure> {
        Ok(match test {
            Test::Content(content) => Self::Content(Literal::new(&content)),
            Test::Pcre { regex, relative, negated } => {
                Self::Pcre { pattern: patterns.get(&regex)?, relative, negated }
            }
            Test::Base64 { bytes, offset, relative, then } => {
                Self::Base64 { bytes, offset, relative, then: compile_tests(then, patterns)? }
            }
            test => Self::Plain(Box::new(test)),
        })
    }

    pub fn is_relative(&self) -> bool {
        match self {
            Self::Content(Literal { relative, .. })
            | Self::Pcre { relative, .. }
            | Self::Base64 { relative, .. } => *relative,
            Self::Plain(test) => match **test {
                Test::IsDataAt { relative, .. }
                | Test::Ber(Ber { relative, .. })
                | Test::Asn1(Asn1 { relative, .. }) => relative,
                _ => read_of(test).is_some_and(|read| read.relative),
            },
        }
    }

    pub fn moves_cursor(&self) -> bool {
        match self {
            Self::Content(Literal { negated, .. }) | Self::Pcre { negated, .. } => !negated,
            Self::Base64 { .. } => false,
            Self::Plain(test) => match **test {
                Test::Ber(_) => true,
                Test::ByteTest(_) => false,
                _ => read_of(test).is_some(),
            },
        }
    }

    /// A literal that is looked for anywhere after some point, so an earlier point is never worse.
    pub fn is_open_search(&self) -> bool {
        matches!(self, Self::Content(Literal { negated: false, reach: None, .. }))
    }

    pub fn required_literal(&self) -> Option<&Literal> {
        match self {
            Self::Content(literal) if !literal.negated => Some(literal),
            _ => None,
        }
    }
}

fn read_of(test: &Test) -> Option<&pass_rules::Read> {
    match test {
        Test::ByteTest(test) => Some(&test.read),
        Test::ByteJump(jump) => Some(&jump.read),
        Test::ByteExtract(extract) => Some(&extract.read),
        Test::ByteMath(math) => Some(&math.read),
        _ => None,
    }
}

pub(crate) fn constant(operand: Operand) -> Option<i64> {
    if let Operand::Number(number) = operand { Some(number) } else { None }
}

impl Literal {
    fn new(content: &Content) -> Self {
        Self {
            needle: Needle::new(&content.bytes, content.nocase),
            negated: content.negated,
            relative: content.relative,
            skip: content.skip.unwrap_or(Operand::Number(0)),
            reach: content.reach,
            ends_with: content.ends_with,
            preferred: content.fast_pattern,
        }
    }

    /// The range, from the cursor or the start, that the literal has to lie in.
    pub fn bounds(&self) -> Option<(i64, i64)> {
        let skip = constant(self.skip)?;
        Some((skip, skip + constant(self.reach?)?))
    }
}

fn compile_tests(tests: Vec<Test>, patterns: &mut Patterns) -> Result<Box<[Op]>, Failure> {
    let checks = tests.into_iter().map(|test| {
        Ok(Op { test: Check::new(test, patterns)?, retries: false, is_followed: false })
    });
    let mut ops = checks.collect::<Result<Box<[Op]>, Failure>>()?;
    let (mut later_cursor_helps, mut cursor_is_read) = (false, false);
    for op in ops.iter_mut().rev() {
        (op.retries, op.is_followed) = (later_cursor_helps, cursor_is_read);
        cursor_is_read = op.test.is_relative() || (cursor_is_read && !op.test.moves_cursor());
        if op.test.moves_cursor() {
            later_cursor_helps = op.test.is_relative() && !op.test.is_open_search();
        } else {
            later_cursor_helps |= op.test.is_relative();
        }
    }
    Ok(ops)
}

impl Program {
    pub fn new(part: Part, patterns: &mut Patterns) -> Result<Self, Failure> {
        let rewrite = |transform| match transform {
            Transform::Capture(regex) => match patterns.get(&regex)? {
                pattern if pattern.regex.capture_count() > 0 => Ok(Rewrite::Capture(pattern)),
                _ => Err((regex.at, "pcrexform needs a capture group".into())),
            },
            Transform::Extract(regex) => patterns.get(&regex).map(Rewrite::Extract),
            transform => Ok(Rewrite::Plain(transform)),
        };
        let mut program = Self {
            buffer: part.buffer,
            transforms: part.transforms.into_iter().map(rewrite).collect::<Result<_, _>>()?,
            ops: compile_tests(part.tests, patterns)?,
            lookups: part.lookups.into(),
            anchored: false,
            span: None,
            settles_late: false,
            looks_at_end: false,
            uses_registers: false,
            closers: None,
            head: None,
        };
        program.study();
        if program.transforms.is_empty() {
            (program.span, program.closers, program.head) =
                (program.measure(), program.find_closers(), program.find_head());
        }

        Ok(program)
    }
}
