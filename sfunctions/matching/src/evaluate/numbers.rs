//! The tests that read numbers: the byte keywords, `isdataat` and sizes.

use pass_app::big_endian;
use pass_rules::{ByteOperator, Encoding, JumpFrom, MathOperator, Read, Test};

use super::{End, Machine, Subject, ber};

/// The longest text that is read as one number.
const LONGEST_NUMBER: usize = 23;

/// As `strtoull` reads it. Also returns how many bytes that took.
fn parse_text(text: &[u8], base: u32) -> Option<(u64, usize)> {
    let (negative, rest) = match text.trim_ascii_start() {
        [sign @ (b'-' | b'+'), rest @ ..] => (*sign == b'-', rest),
        rest => (false, rest),
    };
    let (base, digits) = match (base, rest) {
        (0 | 16, [b'0', b'x' | b'X', digit, ..]) if digit.is_ascii_hexdigit() => (16, &rest[2..]),
        (0, [b'0', ..]) => (8, rest),
        (0, _) => (10, rest),
        _ => (base, rest),
    };
    let (mut number, mut count) = (0_u64, 0);
    for digit in digits.iter().map_while(|&byte| char::from(byte).to_digit(base)) {
        number = number.checked_mul(base.into())?.checked_add(digit.into())?;
        count += 1;
    }
    let number = if negative { number.wrapping_neg() } else { number };
    (count > 0).then_some((number, text.len() - digits.len() + count))
}

fn masked(number: u64, mask: Option<u64>) -> u64 {
    mask.map_or(number, |mask| (number & mask).unbounded_shr(mask.trailing_zeros()))
}

impl Machine {
    /// The number before its mask, and the position after it.
    pub(super) fn read(&self, read: &Read, subject: &Subject, cursor: i64) -> Option<(u64, i64)> {
        let at = self.distance(read.offset) + if read.relative { cursor } else { 0 };
        let (rest, count) = (subject.from(at)?, usize::try_from(self.value(read.bytes)).ok()?);
        let bytes = rest.get(..count)?;
        let (number, used) = match read.encoding {
            Encoding::Text(base) if count == 0 => {
                let (number, used) = parse_text(&rest[..rest.len().min(LONGEST_NUMBER)], base)?;
                // The zero of a `0x` is not yet the number.
                let may_go_on = match rest[used..] {
                    [] => true,
                    [b'x' | b'X'] => number == 0 && matches!(base, 0 | 16),
                    _ => false,
                };
                (!may_go_on || subject.end == End::Closed).then_some((number, used))?
            }
            Encoding::Text(base) if count <= LONGEST_NUMBER => parse_text(bytes, base)?,
            Encoding::Dce if count <= 8 && self.call_is_little => {
                (big_endian(bytes.iter().rev()), count)
            }
            Encoding::BigEndian | Encoding::Dce if count <= 8 => (big_endian(bytes.iter()), count),
            Encoding::LittleEndian if count <= 8 => (big_endian(bytes.iter().rev()), count),
            _ => return None,
        };
        Some((number, at + used as i64))
    }

    /// If the test passes: the new cursor, and the furthest position that it needed.
    pub(super) fn plain(
        &mut self,
        test: &Test,
        subject: &Subject,
        cursor: i64,
    ) -> Option<(i64, i64)> {
        let (closed, limit) = (subject.end == End::Closed, subject.limit());
        match test {
            Test::IsDataAt { at, relative, negated, from_zero } => {
                let start = if *relative { cursor } else { 0 };
                let needed = start + self.distance(*at) + i64::from(*from_zero || !relative);
                let passes = if *negated { closed && needed > limit } else { needed <= limit };
                passes.then_some((cursor, needed))
            }
            Test::Size(size) => {
                let growth_cannot_undo = size.max == u64::MAX && !size.negated;
                ((closed || growth_cannot_undo) && size.holds(limit as u64))
                    .then_some((cursor, limit))
            }
            Test::Number(number) => {
                number.holds(big_endian(subject.bytes.iter())).then_some((cursor, limit))
            }
            Test::Predicate(own) => own.holds(subject.bytes).then_some((cursor, limit)),
            Test::ByteTest(test) => {
                let (number, end) = self.read(&test.read, subject, cursor)?;
                let (number, value) =
                    (masked(number, test.read.mask), self.value(test.value) as u64);
                let holds = match test.operator {
                    ByteOperator::Compare(relation) => relation.holds(number, value),
                    ByteOperator::And => number & value != 0,
                    ByteOperator::Xor => number ^ value != 0,
                };
                (holds != test.negated).then_some((cursor, end))
            }
            Test::ByteJump(jump) => {
                let (number, end) = self.read(&jump.read, subject, cursor)?;
                let length = masked(number, jump.read.mask).checked_mul(jump.multiplier.into())?;
                let length = length.checked_next_multiple_of(if jump.align { 4 } else { 1 })?;
                let from = match jump.from {
                    JumpFrom::Here => end,
                    JumpFrom::Beginning => 0,
                    JumpFrom::End => closed.then_some(limit)?,
                };
                let target =
                    (from + i64::from(jump.post_offset)).checked_add_unsigned(length)?.max(0);
                (subject.base..=limit).contains(&target).then_some((target, target.max(end)))
            }
            Test::ByteExtract(extract) => {
                let (number, end) = self.read(&extract.read, subject, cursor)?;
                let number =
                    masked(number, extract.read.mask).wrapping_mul(extract.multiplier.into());
                self.registers[usize::from(extract.register)] =
                    number.checked_next_multiple_of(extract.align.into())?;
                Some((end, end))
            }
            Test::ByteMath(math) => {
                let (number, end) = self.read(&math.read, subject, cursor)?;
                let value = self.value(math.value) as u64;
                let shift = u32::try_from(value).unwrap_or(u32::MAX);
                let result = match math.operator {
                    MathOperator::Add => number.wrapping_add(value),
                    MathOperator::Subtract => number.wrapping_sub(value),
                    MathOperator::Multiply => number.wrapping_mul(value),
                    MathOperator::Divide => number.checked_div(value)?,
                    MathOperator::ShiftLeft => number.unbounded_shl(shift),
                    MathOperator::ShiftRight => number.unbounded_shr(shift),
                };
                self.registers[usize::from(math.register)] = masked(result, math.read.mask);
                Some((end, end))
            }
            Test::Ber(step) => {
                let at = if step.relative { cursor } else { 0 };
                let (moved, read) = ber::step(*step, subject.from(at)?)?;
                Some((at + moved as i64, at + read as i64))
            }
            Test::Asn1(test) => {
                let at = i64::from(test.offset) + if test.relative { cursor } else { 0 };
                Some((cursor, at + ber::find_flaw(test, subject.from(at)?)? as i64))
            }
            Test::Content(_) | Test::Pcre { .. } | Test::Base64 { .. } => {
                unreachable!("these are compiled into checks of their own")
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_read_as_strtoull_reads_it() {
        assert_eq!(parse_text(b" 42\r\n", 10), Some((42, 3)));
        assert_eq!(parse_text(b"0x1fz", 0), Some((31, 4)));
        assert_eq!(parse_text(b"0xz", 16), Some((0, 1)));
        assert_eq!(parse_text(b"017", 0), Some((15, 3)));
        assert_eq!(parse_text(b"-1", 10), Some((u64::MAX, 2)));
        assert_eq!(parse_text(b"x", 10), None);
        assert_eq!(parse_text(b"99999999999999999999", 10), None);
    }
}
