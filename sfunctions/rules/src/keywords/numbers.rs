//! Tests of application fields that hold a number.

use pass_app::{Field, big_endian};

use super::fields::add;
use crate::draft::Draft;
use crate::problem::Outcome;
use crate::value::{Unsigned, arguments, choose, comparison, negation};
use crate::{Comparison, Predicate, Test};

pub(super) fn compare<T: Unsigned + Into<u64>>(
    draft: &mut Draft,
    field: Field,
    value: &str,
) -> Outcome {
    add(draft, field, Test::Number(comparison::<T>(value)?))
}

pub(super) fn equal(draft: &mut Draft, field: Field, number: impl Into<u64>) -> Outcome {
    let number = number.into();
    add(draft, field, Test::Number(Comparison { min: number, max: number, negated: false }))
}

/// `a,!b`: these bits are set, and those are clear.
pub(super) fn bits(draft: &mut Draft, field: Field, value: &str, names: &[(&str, u8)]) -> Outcome {
    let (mut named, mut set) = (0, 0);
    for (negated, name) in arguments(value).map(negation) {
        let bit = u64::from(choose(name, names)?);
        if named & bit != 0 {
            return Err(format!("{name} is given twice"));
        }
        named |= bit;
        set |= if negated { 0 } else { bit };
    }
    let holds = move |bytes: &[u8]| big_endian(bytes) & named == set;
    add(draft, field, Test::Predicate(Predicate::new(format!("& {named} = {set}"), holds)))
}

/// Pairs each name with its place, counted from `first`.
pub(super) fn numbered<'a>(first: u8, names: &[&'a str]) -> Vec<(&'a str, u8)> {
    names.iter().copied().zip(first..).collect()
}
