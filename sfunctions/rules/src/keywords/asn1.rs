//! Malformed ASN.1, as exploits for its decoders send it.

use super::{Keyword, valued};
use crate::draft::Draft;
use crate::problem::{Outcome, Shown};
use crate::value::{Zero, number, once, required, signed};
use crate::{Asn1, Test};

pub(super) const KEYWORDS: &[Keyword] = &[valued(
    &["asn1"],
    "[bitstring_overflow][, double_overflow][, oversize_length N][, absolute_offset|relative_offset N]",
    "One of the first 256 BER elements from there is a bit string with more unused bits than bits, \
     a decimal real of over 256 bytes, or longer than N.",
    asn1,
)];

fn asn1(draft: &mut Draft, value: &str) -> Outcome {
    let (mut test, mut offset) = (Asn1::default(), None);
    let mut words = value.split([',', ' ', '\t']).filter(|word| !word.is_empty());
    while let Some(word) = words.next() {
        let mut argument = || required(words.next(), "its number");
        match word {
            "bitstring_overflow" => test.bitstring_overflow = true,
            "double_overflow" => test.double_overflow = true,
            "oversize_length" => once(&mut test.longest, word, number(argument()?)?)?,
            "absolute_offset" | "relative_offset" => {
                test.relative = word == "relative_offset";
                let least = if test.relative { -65535 } else { 0 };
                once(&mut offset, "an offset", signed(argument()?, Zero::Decimal, least..=65535)?)?;
            }
            _ => return Err(format!("unknown setting {}", Shown(word))),
        }
    }
    if !test.bitstring_overflow && !test.double_overflow && test.longest.is_none() {
        return Err("it names nothing to look for".into());
    }
    test.offset = offset.unwrap_or(0) as i32;
    draft.parts.push_following(test.relative, Test::Asn1(test));
    Ok(())
}
