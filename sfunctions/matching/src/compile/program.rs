//! A rule's tests on one buffer, ready to run, and what is known about their matches.

use std::sync::Arc;

use foldhash::HashMap;
use pass_native::pcre2;
use pass_rules::{Asn1, Ber, Buffer, Content, Operand, Part, Position, Regex, Test, Transform};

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
    /// If known, the ops of the literals of which one has to end where a match ends.
    pub closers: Option<Box<[usize]>>,
    /// The op of a literal that has to lie within a fixed range from the start.
    pub head: Option<usize>,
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

/// How near the end of the bytes so far a regex match has to be to wait for more, at most.
pub(crate) const FAR_AHEAD: usize = 256;

pub(crate) struct Pattern {
    pub regex: pcre2::Regex,
    pub pinned: bool,
    pub unlimited: bool,
    /// How far past its end a match may have looked and found the end of the subject.
    pub lookahead: usize,
    pub asserts_start: bool,
    pub asserts_end: bool,
}

/// Why a rule does not compile, and where.
pub(crate) type Failure = (Position, String);

/// Regexes by their text and flags: rules repeat them often.
#[derive(Default)]
pub(crate) struct Patterns(HashMap<(String, u32, bool), Arc<Pattern>>);

impl Patterns {
    fn get(&mut self, regex: &Regex) -> Result<Arc<Pattern>, Failure> {
        let flags = [
            (regex.caseless, pcre2::CASELESS),
            (regex.dot_all, pcre2::DOTALL),
            (regex.multiline, pcre2::MULTILINE),
            (regex.extended, pcre2::EXTENDED),
            (regex.anchored, pcre2::ANCHORED),
            (regex.dollar_end_only, pcre2::DOLLAR_ENDONLY),
            (regex.ungreedy, pcre2::UNGREEDY),
        ];
        let options = flags.iter().filter(|(on, _)| *on).fold(0, |all, (_, flag)| all | flag);
        let key = (regex.pattern.clone(), options, regex.unlimited);
        if let Some(pattern) = self.0.get(&key) {
            return Ok(pattern.clone());
        }
        let compiled = pcre2::Regex::new(regex.pattern.as_bytes(), options).map_err(|error| {
            let before = regex.pattern.char_indices().take_while(|&(at, _)| at < error.offset);
            let column = regex.at.column + before.count() as u32;
            (Position { column, ..regex.at }, format!("bad regex: {error}"))
        })?;
        Ok(self.0.entry(key).or_insert(Arc::new(Pattern::new(compiled, regex))).clone())
    }
}

impl Pattern {
    /// Reads the pattern only for its assertions. Seeing one too many costs time, never a match.
    fn new(compiled: pcre2::Regex, regex: &Regex) -> Self {
        let mut pattern = Self {
            regex: compiled,
            pinned: regex.anchored,
            unlimited: regex.unlimited,
            lookahead: 0,
            asserts_start: regex.anchored,
            asserts_end: false,
        };
        let (mut rest, mut in_class) = (regex.pattern.as_bytes(), false);
        while !rest.is_empty() {
            let (length, lookahead) = match (in_class, rest) {
                (false, [b'\\', b'b' | b'B', ..]) => (2, 1),
                (false, [b'\\', b'z' | b'Z', ..]) => {
                    pattern.asserts_end = true;
                    (2, 2)
                }
                (false, [b'\\', b'A', ..] | [b'^', ..]) => {
                    pattern.asserts_start = true;
                    (1, 0)
                }
                (_, [b'\\', ..]) => (2, 0),
                (false, [b'$', ..]) => {
                    pattern.asserts_end |= !regex.multiline;
                    (1, 2)
                }
                (false, [b'(', b'?', b'!', ..]) => (3, FAR_AHEAD),
                (false, [b'[', ..]) | (true, [b']', ..]) => {
                    in_class = !in_class;
                    (1, 0)
                }
                _ => (1, 0),
            };
            pattern.lookahead = pattern.lookahead.max(lookahead);
            rest = rest.get(length..).unwrap_or_default();
        }
        pattern
    }
}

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
