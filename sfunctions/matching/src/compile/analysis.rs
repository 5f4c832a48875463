//! What can be known about a program's matches before it runs.
//!
//! `study` says what the program means on a stream. The rest only saves work, and gives up with
//! `None` on whatever it cannot bound.

use pass_rules::{ByteExtract, Encoding, JumpFrom, Operand, Test, Transform};

use super::program::{Check, Closer, Program, Rewrite, constant};

/// The range, from the cursor or the start, that a test reads and may leave the cursor in.
fn range_of(check: &Check) -> Option<(i64, i64)> {
    match check {
        Check::Content(literal) => literal.bounds(),
        Check::Plain(test) => match **test {
            Test::IsDataAt { at, .. } => Some((0, constant(at)? + 1)),
            Test::ByteTest(test) => {
                let (offset, bytes) = (constant(test.read.offset)?, constant(test.read.bytes)?);
                (bytes > 0).then_some((offset, offset + bytes))
            }
            _ => None,
        },
        _ => None,
    }
}

/// Where, from the cursor or the start, a test that can leave the cursor in only one place does.
fn fixed_end(check: &Check) -> Option<i64> {
    match check {
        Check::Content(literal) => {
            let (from, to) = literal.bounds()?;
            (from >= 0 && to - from == literal.needle.len() as i64).then_some(to)
        }
        Check::Plain(test) => match **test {
            Test::ByteExtract(ByteExtract { read, .. })
                if !matches!(read.encoding, Encoding::Text(_)) =>
            {
                Some(constant(read.offset)? + constant(read.bytes)?)
            }
            _ => None,
        },
        _ => None,
    }
}

impl Program {
    /// Each test, with whether it counts from the cursor of an earlier one.
    pub fn placed(&self) -> impl Iterator<Item = (&Check, bool)> {
        let mut has_cursor = false;
        self.ops.iter().map(move |op| {
            let follows = has_cursor && op.test.is_relative();
            has_cursor |= op.test.moves_cursor();
            (&op.test, follows)
        })
    }

    /// For each test, the position that it counts from, if that is the same in every match.
    pub(super) fn bases(&self) -> impl Iterator<Item = Option<i64>> {
        let mut cursor = Some(0);
        self.ops.iter().map(move |op| {
            let base = if op.test.is_relative() { cursor } else { Some(0) };
            if op.test.moves_cursor() {
                cursor = base.zip(fixed_end(&op.test)).map(|(base, end)| base + end);
            }
            base
        })
    }

    pub(super) fn study(&mut self) {
        let (mut anchored, mut late, mut end, mut registers) = (false, false, false, false);
        for (check, follows) in self.placed() {
            match check {
                Check::Content(literal) => {
                    let is_placed = literal.reach.is_some() || literal.skip != Operand::Number(0);
                    anchored |= is_placed && !follows;
                    late |= literal.negated && literal.reach.is_none();
                    end |= literal.ends_with;
                    let operands = [Some(literal.skip), literal.reach];
                    registers |= operands.iter().any(|o| matches!(o, Some(Operand::Register(_))));
                }
                Check::Pcre { pattern, negated, .. } => {
                    anchored |= pattern.asserts_start && !follows;
                    late |= negated;
                    end |= pattern.asserts_end;
                }
                Check::Base64 { .. } => anchored |= !follows,
                Check::Plain(test) => {
                    anchored |= !follows;
                    registers |= matches!(**test, Test::ByteExtract(_) | Test::ByteMath(_));
                    match **test {
                        Test::IsDataAt { negated, .. } => end |= negated,
                        Test::Size(_) | Test::Number(_) | Test::Predicate(_) => end = true,
                        Test::ByteJump(jump) => {
                            anchored |= jump.from == JumpFrom::Beginning;
                            end |= jump.from == JumpFrom::End;
                        }
                        _ => {}
                    }
                }
            }
        }
        // A digest, or a capture, of half a buffer says nothing of the whole.
        late |= self.transforms.iter().any(|rewrite| {
            use Transform::{Md5, Sha1, Sha256};
            matches!(
                rewrite,
                Rewrite::Capture(_) | Rewrite::Extract(_) | Rewrite::Plain(Md5 | Sha1 | Sha256)
            )
        });
        (self.anchored, self.settles_late) = (anchored, late);
        (self.looks_at_end, self.uses_registers) = (end, registers);
    }

    pub(super) fn find_closers(&self) -> Option<Box<[Closer]>> {
        let mut closers = Vec::new();
        for (index, (check, follows)) in self.placed().enumerate() {
            let closer = match check {
                Check::Pcre { pattern, negated: false, .. } if !self.ops[index].is_followed => {
                    match follows {
                        false => Closer::Regex(index),
                        true if pattern.is_anchored => Closer::LiteralThenRegex(index - 1),
                        true => return None,
                    }
                }
                _ => check
                    .required_literal()
                    .filter(|it| !it.ends_with)
                    .map(|_| Closer::Literal(index))?,
            };
            let skip = check.required_literal().map_or(Operand::Number(0), |literal| literal.skip);
            if follows && constant(skip)? >= 0 {
                closers.pop();
            }
            closers.push(closer);
        }
        (!closers.is_empty()).then(|| closers.into())
    }

    pub(super) fn find_head(&self) -> Option<usize> {
        self.placed().position(|(check, follows)| {
            !follows && check.required_literal().is_some_and(|literal| literal.bounds().is_some())
        })
    }

    pub(super) fn measure(&self) -> Option<u32> {
        // Bounds on the cursor, and on all that is read.
        let (mut cursor, mut read) = ((0, 0), (0, 0));
        for (index, (check, follows)) in self.placed().enumerate() {
            let (from, to) = match check.required_literal() {
                _ if self.looks_at_end => return None,
                Some(first) if index == 0 && !self.anchored => (0, first.needle.len() as i64),
                _ => range_of(check)?,
            };
            let range = if follows { (cursor.0 + from, cursor.1 + to) } else { (from, to) };
            read = (read.0.min(range.0), read.1.max(range.1));
            if check.moves_cursor() {
                cursor = range;
            }
        }
        u32::try_from(read.1 - read.0).ok()
    }

    /// How far past the literal of op `trigger` a match can end.
    pub(super) fn reach_after(&self, trigger: usize) -> Option<u32> {
        if self.looks_at_end || !self.transforms.is_empty() {
            return None;
        }
        // Bounds on the cursor and on all that is read, from the end of the latest literal up to
        // the trigger. The start of the buffer lies before that, so its ranges count as they are.
        let (mut cursor, mut read) = (0, 0);
        for (index, (check, follows)) in self.placed().enumerate() {
            match check.required_literal().filter(|_| index <= trigger) {
                Some(literal) if index == 0 || (follows && constant(literal.skip)? >= 0) => {}
                _ if index <= trigger && check.moves_cursor() => return None,
                _ => {
                    let to = range_of(check)?.1 + if follows { cursor } else { 0 };
                    read = read.max(to);
                    cursor = if check.moves_cursor() { to } else { cursor };
                }
            }
        }
        u32::try_from(read).ok()
    }
}
