//! Keywords that read a number from the data.

use std::ops::RangeInclusive;

use super::{Keyword, valued};
use crate::draft::Draft;
use crate::problem::{Outcome, Shown};
use crate::value::{
    RELATIONS, Zero, arguments, choose, find, negation, required, signed, split_word,
};
use crate::{
    ByteExtract, ByteJump, ByteMath, ByteOperator, ByteTest, Encoding, JumpFrom, MathOperator,
    Operand, Read, Relation, Test,
};

pub(super) const KEYWORDS: &[Keyword] = &[
    valued(
        &["byte_test"],
        "BYTES, [!]OPERATOR, VALUE, OFFSET[, READING][, bitmask N]",
        "Compares a number by `<`, `<=`, `=`, `>=`, `>`, `&` or `^`. `!` alone means `!=`.",
        byte_test,
    ),
    valued(
        &["byte_jump"],
        "BYTES, OFFSET[, READING][, multiplier N][, align][, from_beginning|from_end]\
         [, post_offset N][, bitmask N]",
        "Moves the cursor by a number.",
        byte_jump,
    ),
    valued(
        &["byte_extract"],
        "BYTES, OFFSET, NAME[, READING][, multiplier N][, align 2|4]",
        "Names a number for later options.",
        byte_extract,
    ),
    valued(
        &["byte_math"],
        "bytes N, offset N, oper OPERATOR, rvalue N, result NAME[, relative][, endian big|little|dce]\
         [, string dec|hex|oct][, bitmask N]",
        "Names the result of `+`, `-`, `*`, `/`, `<<` or `>>` on a number.",
        byte_math,
    ),
];

const OFFSETS: RangeInclusive<i128> = i32::MIN as i128..=i32::MAX as i128;
/// A negative value wraps, as in `strtoull`.
const VALUES: RangeInclusive<i128> = i64::MIN as i128..=u64::MAX as i128;
const BASES: &[(&str, u32)] = &[("dec", 10), ("hex", 16), ("oct", 8)];
/// Enough for any 64-bit number in octal.
const MAX_DIGITS: i128 = 23;

/// A number, or the name of an earlier result.
pub(super) fn operand(
    draft: &Draft,
    text: &str,
    zero: Zero,
    range: RangeInclusive<i128>,
) -> Outcome<Operand> {
    if text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') {
        return draft.parts.register(text).map(Operand::Register);
    }
    signed(text, zero, range).map(|value| Operand::Number(value as i64))
}

/// The settings that say how a number is read.
#[derive(Default)]
struct Reading {
    relative: bool,
    little: bool,
    dce: bool,
    string: bool,
    base: Option<u32>,
    mask: Option<u64>,
}

impl Reading {
    fn set(&mut self, setting: &str) -> Outcome {
        let (name, value) = split_word(setting);
        match (name.to_ascii_lowercase().as_str(), value) {
            ("relative", "") => self.relative = true,
            ("big", "") | ("endian", "big") => self.little = false,
            ("little", "") | ("endian", "little") => self.little = true,
            ("string", "") => self.string = true,
            ("string", base) => (self.string, self.base) = (true, Some(choose(base, BASES)?)),
            ("dec" | "hex" | "oct", "") => self.base = find(name, BASES),
            ("bitmask", mask) => {
                self.mask = Some(signed(mask, Zero::Octal, 1..=u64::MAX.into())? as u64)
            }
            ("dce", "") | ("endian", "dce") => self.dce = true,
            _ => return Err(format!("unknown setting {}", Shown(setting))),
        }
        Ok(())
    }

    /// `zero` is for the offset, and `default_base` for `string` without a base.
    fn read(
        self,
        draft: &mut Draft,
        [bytes, offset]: [&str; 2],
        zero: Zero,
        default_base: u32,
    ) -> Outcome<Read> {
        let encoding = match (self.string, self.base) {
            _ if self.dce && (self.string || self.little) => {
                return Err("dce excludes \"string\" and \"little\"".into());
            }
            (true, base) => Encoding::Text(base.unwrap_or(default_base)),
            (false, Some(_)) => return Err("dec, hex and oct need \"string\" too".into()),
            (false, None) if self.dce => {
                super::windows::need_byte_order(draft)?;
                Encoding::Dce
            }
            (false, None) if self.little => Encoding::LittleEndian,
            (false, None) => Encoding::BigEndian,
        };
        Ok(Read {
            bytes: operand(
                draft,
                bytes,
                Zero::Decimal,
                0..=if self.string { MAX_DIGITS } else { 8 },
            )?,
            offset: operand(draft, offset, zero, OFFSETS)?,
            relative: self.relative,
            encoding,
            mask: self.mask,
        })
    }
}

/// The leading arguments, which have no names.
fn positional<'a, const N: usize>(
    arguments: &mut impl Iterator<Item = &'a str>,
    names: [&str; N],
) -> Outcome<[&'a str; N]> {
    let mut values = [""; N];
    for (value, name) in values.iter_mut().zip(names) {
        *value = required(arguments.next(), name)?;
    }
    Ok(values)
}

fn multiplier(text: &str) -> Outcome<u32> {
    signed(text, Zero::Decimal, 1..=u16::MAX.into()).map(|value| value as u32)
}

fn byte_test(draft: &mut Draft, value: &str) -> Outcome {
    let mut arguments = arguments(value);
    let [bytes, operator, value, offset] =
        positional(&mut arguments, ["the size", "the operator", "the value", "the offset"])?;
    let (negated, sign) = negation(operator);
    let operator = match sign {
        "" if negated => ByteOperator::Compare(Relation::Equal),
        "&" => ByteOperator::And,
        "^" => ByteOperator::Xor,
        _ => ByteOperator::Compare(
            find(sign, RELATIONS).ok_or_else(|| format!("unknown operator {}", Shown(operator)))?,
        ),
    };
    let mut reading = Reading::default();
    arguments.try_for_each(|setting| reading.set(setting))?;
    let read = reading.read(draft, [bytes, offset], Zero::Octal, 0)?;
    let test =
        ByteTest { read, operator, negated, value: operand(draft, value, Zero::Octal, VALUES)? };
    draft.parts.push_following(read.relative, Test::ByteTest(test));
    Ok(())
}

fn byte_jump(draft: &mut Draft, value: &str) -> Outcome {
    let mut arguments = arguments(value);
    let [bytes, offset] = positional(&mut arguments, ["the size", "the offset"])?;
    let mut reading = Reading::default();
    let (mut factor, mut align, mut from, mut post_offset) = (1, false, JumpFrom::Here, 0);
    for setting in arguments {
        match split_word(setting) {
            ("multiplier", value) => factor = multiplier(value)?,
            ("post_offset", value) => post_offset = signed(value, Zero::Decimal, OFFSETS)? as i32,
            ("align", "") => align = true,
            ("from_beginning", "") if from != JumpFrom::End => from = JumpFrom::Beginning,
            ("from_end", "") if from != JumpFrom::Beginning => from = JumpFrom::End,
            ("from_beginning" | "from_end", "") => {
                return Err("from_beginning and from_end exclude each other".into());
            }
            _ => reading.set(setting)?,
        }
    }
    let read = reading.read(draft, [bytes, offset], Zero::Decimal, 0)?;
    let jump = ByteJump { read, multiplier: factor, align, from, post_offset };
    draft.parts.push_following(read.relative, Test::ByteJump(jump));
    Ok(())
}

fn byte_extract<'a>(draft: &mut Draft<'a>, value: &'a str) -> Outcome {
    let mut arguments = arguments(value);
    let [bytes, offset, name] = positional(&mut arguments, ["the size", "the offset", "the name"])?;
    let mut reading = Reading::default();
    let (mut factor, mut align) = (1, 1);
    for setting in arguments {
        match split_word(setting) {
            ("multiplier", value) => factor = multiplier(value)?,
            ("align", value) => align = choose(value, &[("2", 2), ("4", 4)])?,
            _ => reading.set(setting)?,
        }
    }
    let read = reading.read(draft, [bytes, offset], Zero::Decimal, 10)?;
    let register = draft.parts.define_register(name)?;
    let extract = ByteExtract { read, multiplier: factor, align, register };
    draft.parts.push_following(read.relative, Test::ByteExtract(extract));
    Ok(())
}

fn byte_math<'a>(draft: &mut Draft<'a>, value: &'a str) -> Outcome {
    const OPERATORS: &[(&str, MathOperator)] = &[
        ("+", MathOperator::Add),
        ("-", MathOperator::Subtract),
        ("*", MathOperator::Multiply),
        ("/", MathOperator::Divide),
        ("<<", MathOperator::ShiftLeft),
        (">>", MathOperator::ShiftRight),
    ];
    let mut reading = Reading::default();
    let [mut bytes, mut offset, mut operator, mut rvalue, mut result] = [None; 5];
    for setting in arguments(value) {
        match split_word(setting) {
            ("bytes", value) => bytes = Some(value),
            ("offset", value) => offset = Some(value),
            ("oper", value) => operator = Some(value),
            ("rvalue", value) => rvalue = Some(value),
            ("result", value) => result = Some(value),
            _ => reading.set(setting)?,
        }
    }
    let place = [required(bytes, "bytes")?, required(offset, "offset")?];
    let read = reading.read(draft, place, Zero::Decimal, 10)?;
    let math = ByteMath {
        read,
        operator: choose(required(operator, "oper")?, OPERATORS)?,
        value: operand(draft, required(rvalue, "rvalue")?, Zero::Decimal, 0..=u32::MAX.into())?,
        register: draft.parts.define_register(required(result, "result")?)?,
    };
    draft.parts.push_following(read.relative, Test::ByteMath(math));
    Ok(())
}
