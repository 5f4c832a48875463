//! The numbers, strings and lists that options are made of.

use std::ops::RangeInclusive;

use crate::problem::{Outcome, Shown};
use crate::{Comparison, Relation};

pub(crate) trait Unsigned: TryFrom<u64> {
    const MAX: u64;
}

impl Unsigned for u8 {
    const MAX: u64 = u8::MAX as u64;
}

impl Unsigned for u16 {
    const MAX: u64 = u16::MAX as u64;
}

impl Unsigned for u32 {
    const MAX: u64 = u32::MAX as u64;
}

impl Unsigned for u64 {
    const MAX: u64 = u64::MAX;
}

fn strip_hex(text: &str) -> Option<&str> {
    text.strip_prefix("0x").or_else(|| text.strip_prefix("0X"))
}

/// Decimal, or hexadecimal after `0x`.
pub(crate) fn number<T: Unsigned>(text: &str) -> Outcome<T> {
    let text = text.trim();
    let value = strip_hex(text).map_or_else(|| text.parse(), |hex| u64::from_str_radix(hex, 16));
    let value = value.ok().and_then(|value| T::try_from(value).ok());
    value.ok_or_else(|| format!("expected a number from 0 to {}, found {}", T::MAX, Shown(text)))
}

/// What a leading `0` means. Suricata's keywords differ in this.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Zero {
    Octal,
    Decimal,
}

pub(crate) fn signed(text: &str, zero: Zero, range: RangeInclusive<i128>) -> Outcome<i128> {
    let (sign, digits) = text.strip_prefix('-').map_or((1, text), |digits| (-1, digits));
    let value = match strip_hex(digits) {
        Some(hex) => u64::from_str_radix(hex, 16),
        None if zero == Zero::Octal && digits.starts_with('0') => u64::from_str_radix(digits, 8),
        None => digits.parse(),
    };
    let value = value.ok().map(|value| sign * i128::from(value));
    value.filter(|value| range.contains(value)).ok_or_else(|| {
        let (min, max) = range.into_inner();
        format!("expected a number from {min} to {max}, found {}", Shown(text))
    })
}

/// Takes a leading `!` off.
pub(crate) fn negation(text: &str) -> (bool, &str) {
    text.strip_prefix('!').map_or((false, text), |rest| (true, rest.trim_start()))
}

pub(crate) fn quoted(text: &str) -> Outcome<&str> {
    let Some(rest) = text.strip_prefix('"') else {
        return Err(format!("expected a value in double quotes, found {}", Shown(text)));
    };
    rest.strip_suffix('"').ok_or_else(|| {
        "the value does not end at a closing quote (end each option with \";\", and write a \
         semicolon inside quotes as \"\\;\")"
            .into()
    })
}

pub(crate) fn maybe_quoted(text: &str) -> &str {
    text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(text)
}

/// The trimmed members of a comma-separated list.
pub(crate) fn arguments(text: &str) -> impl Iterator<Item = &str> {
    text.split(',').map(str::trim)
}

/// The first word, and the rest.
pub(crate) fn split_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace)
        .map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

pub(crate) fn strip_word<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    let (first, rest) = split_word(text);
    first.eq_ignore_ascii_case(word).then_some(rest)
}

pub(crate) fn find<T: Copy>(word: &str, choices: &[(&str, T)]) -> Option<T> {
    choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(word)).map(|&(_, value)| value)
}

/// Like [`find`], with an error that lists the choices.
pub(crate) fn choose<T: Copy>(word: &str, choices: &[(&str, T)]) -> Outcome<T> {
    find(word, choices).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|&(name, _)| name).collect();
        format!("expected one of {}; found {}", names.join(", "), Shown(word))
    })
}

/// Fills a setting that may be given only once.
pub(crate) fn once<T>(slot: &mut Option<T>, what: &str, value: T) -> Outcome {
    match slot.replace(value) {
        Some(_) => Err(format!("{what} is given twice")),
        None => Ok(()),
    }
}

pub(crate) fn required<T>(slot: Option<T>, what: &str) -> Outcome<T> {
    slot.ok_or_else(|| format!("{what} is missing"))
}

/// Longer spellings come first, so that the first prefix found is the whole operator.
pub(crate) const RELATIONS: &[(&str, Relation)] = &[
    ("<=", Relation::AtMost),
    (">=", Relation::AtLeast),
    ("==", Relation::Equal),
    ("!=", Relation::NotEqual),
    ("<", Relation::Less),
    (">", Relation::Greater),
    ("=", Relation::Equal),
    ("!", Relation::NotEqual),
];

pub(crate) fn strip_relation(text: &str) -> Option<(Relation, &str)> {
    RELATIONS.iter().find_map(|&(sign, relation)| Some((relation, text.strip_prefix(sign)?)))
}

/// `5`, `!5`, `<=5`, `3<>9` or `3-9`. Both forms of range leave out both ends.
pub(crate) fn comparison<T: Unsigned + Into<u64>>(text: &str) -> Outcome<Comparison> {
    let text = text.trim();
    if let Some((low, high)) = text.split_once("<>").or_else(|| text.split_once('-')) {
        let (low, high): (u64, u64) = (number::<T>(low)?.into(), number::<T>(high)?.into());
        if high.saturating_sub(low) < 2 {
            return Err(format!(
                "no number lies between {low} and {high}: ranges exclude both ends"
            ));
        }
        return Ok(Comparison { min: low + 1, max: high - 1, negated: false });
    }
    let (relation, value) = strip_relation(text).unwrap_or((Relation::Equal, text));
    compare::<T>(relation, value)
}

/// Like [`comparison`], but a range written with `sign` includes both ends, and may lack one.
pub(crate) fn inclusive_comparison<T: Unsigned + Into<u64>>(
    text: &str,
    sign: &str,
) -> Outcome<Comparison> {
    let Some((low, high)) = text.trim().split_once(sign) else { return comparison::<T>(text) };
    let end = |text: &str, open| if text.is_empty() { Ok(open) } else { number(text).map(T::into) };
    let (min, max) = (end(low, 0)?, end(high, T::MAX)?);
    if min > max {
        return Err(format!("no number lies between {min} and {max}"));
    }
    Ok(Comparison { min, max, negated: false })
}

pub(crate) fn compare<T: Unsigned + Into<u64>>(
    relation: Relation,
    value: &str,
) -> Outcome<Comparison> {
    let value: u64 = number::<T>(value)?.into();
    let (min, max) = match relation {
        Relation::Less if value == 0 => return Err("no number is less than 0".into()),
        Relation::Greater if value == T::MAX => {
            return Err(format!("no value of this field is greater than {value}"));
        }
        Relation::Less => (0, value - 1),
        Relation::AtMost => (0, value),
        Relation::Equal | Relation::NotEqual => (value, value),
        Relation::AtLeast => (value, u64::MAX),
        Relation::Greater => (value + 1, u64::MAX),
    };
    Ok(Comparison { min, max, negated: relation == Relation::NotEqual })
}
