//! Literal bytes, where they may lie, and how much data there is.

use std::ops::RangeInclusive;

use pass_datasets::stray_byte;

use super::bytes::operand;
use super::{Keyword, flag, optional, valued};
use crate::draft::Draft;
use crate::problem::{Outcome, Shown};
use crate::value::{
    Zero, arguments, choose, comparison, negation, number, once, quoted, split_word,
};
use crate::{Buffer, Content, Operand, Test};

const ABSOLUTE: RangeInclusive<i128> = 0..=65535;
const RELATIVE: RangeInclusive<i128> = -(1 << 20)..=1 << 20;

pub(super) const KEYWORDS: &[Keyword] = &[
    valued(
        &["content"],
        "[!]\"TEXT|HEX|\"",
        "Bytes to find. `\\\"`, `\\;`, `\\:` and `\\\\` stand for their second character.",
        |draft, value| {
            draft.parts.push(Test::Content(content(value)?));
            Ok(())
        },
    ),
    flag(&["nocase"], "The last content ignores ASCII case.", |draft| {
        draft.parts.last_content()?.nocase = true;
        Ok(())
    }),
    valued(
        &["offset"],
        "N|NAME",
        "The last content starts at or after this byte.",
        |draft, value| skip(draft, false, value),
    ),
    valued(&["depth"], "N|NAME", "It ends within this many bytes of `offset`.", |draft, value| {
        reach(draft, false, value)
    }),
    valued(
        &["distance"],
        "N|NAME",
        "It starts at least this far after the cursor.",
        |draft, value| skip(draft, true, value),
    ),
    valued(
        &["within"],
        "N|NAME",
        "It ends within this many bytes of `distance`.",
        |draft, value| reach(draft, true, value),
    ),
    flag(&["startswith"], "It starts the buffer.", starts_with),
    flag(&["endswith"], "It ends the buffer.", |draft| {
        draft.parts.last_content()?.ends_with = true;
        Ok(())
    }),
    optional(
        &["fast_pattern"],
        "[only|OFFSET,LENGTH]",
        "A hint that the last content is the rule's rarest. No form of it changes a match.",
        fast_pattern,
    ),
    flag(&["rawbytes"], "The last content reads the payload, as it does anyway.", raw_bytes),
    valued(
        &["isdataat"],
        "[!]N|NAME[, relative]",
        "The buffer reaches this far.",
        |draft, value| is_data_at(draft, value, false),
    ),
    valued(&["bsize"], "COMPARISON", "The length of the sticky buffer.", |draft, value| {
        draft.parts.sticky().ok_or("it needs a sticky buffer (for the payload, use dsize)")?;
        draft.parts.push(Test::Size(comparison::<u64>(value)?));
        Ok(())
    }),
    optional(
        &["base64_decode"],
        "[bytes N][, offset N][, relative]",
        "Decodes part of the buffer, once in a rule.",
        base64_decode,
    ),
    flag(&["base64_data"], "Later tests read what was decoded.", |draft| {
        draft.parts.select_base64()
    }),
];

pub(super) fn content(value: &str) -> Outcome<Content> {
    let (negated, value) = negation(value);
    if value.rsplit_once('"').is_some_and(|(_, after)| after.trim_start().starts_with(',')) {
        return Err("only a Snort 3 rule has modifiers after a comma: write each as an option of \
                    its own, as in content:\"a\"; depth:4;"
            .into());
    }
    let bytes = literal(quoted(value)?)?;
    if bytes.is_empty() {
        return Err("it is empty".into());
    }
    Ok(Content { bytes, negated, ..Content::default() })
}

fn literal(text: &str) -> Outcome<Vec<u8>> {
    let mut bytes = Vec::with_capacity(text.len());
    let mut characters = text.chars();
    while let Some(c) = characters.next() {
        match c {
            '|' => {
                let (digits, rest) = (characters.as_str().split_once('|')).ok_or(
                    "a \"|\" opens hex bytes that never end (write the bar itself as |7c|)",
                )?;
                push_hex(digits, &mut bytes)?;
                characters = rest.chars();
            }
            '\\' => match characters.next() {
                Some(c @ ('"' | ';' | ':' | '\\')) => bytes.push(c as u8),
                _ => return Err("a backslash must be written as \\\\ or |5c|".into()),
            },
            '"' => return Err("a quote inside the value must be written as \\\" or |22|".into()),
            _ if c.is_ascii() => bytes.push(c as u8),
            _ => match stray_byte(c) {
                Some(byte) => bytes.push(byte),
                None => bytes.extend(c.encode_utf8(&mut [0; 4]).bytes()),
            },
        }
    }
    Ok(bytes)
}

pub(super) fn push_hex(digits: &str, bytes: &mut Vec<u8>) -> Outcome {
    let mut nibbles = digits.chars().filter(|c| !matches!(c, ' ' | ',')).map(|c| c.to_digit(16));
    while let Some(high) = nibbles.next() {
        let (high, low) = (high.zip(nibbles.next().flatten()))
            .ok_or_else(|| format!("expected pairs of hex digits, found {}", Shown(digits)))?;
        bytes.push((high << 4 | low) as u8);
    }
    Ok(())
}

/// The last content, which from now on is placed from the cursor or from the start.
fn placed<'d>(draft: &'d mut Draft, relative: bool) -> Outcome<&'d mut Content> {
    let content = draft.parts.last_content()?;
    if content.relative != relative && (content.skip.is_some() || content.reach.is_some()) {
        return Err("a content takes offset, depth and startswith, or distance and within, but \
                    not both kinds"
            .into());
    }
    content.relative = relative;
    Ok(content)
}

pub(super) fn skip(draft: &mut Draft, relative: bool, value: &str) -> Outcome {
    let skip = operand(draft, value, Zero::Octal, if relative { RELATIVE } else { ABSOLUTE })?;
    if !relative && draft.parts.starts_with {
        return Err("it cannot be combined with startswith".into());
    }
    once(&mut placed(draft, relative)?.skip, "it", skip)
}

pub(super) fn reach(draft: &mut Draft, relative: bool, value: &str) -> Outcome {
    let reach = operand(draft, value, Zero::Octal, if relative { RELATIVE } else { ABSOLUTE })?;
    let content = placed(draft, relative)?;
    let length = content.bytes.len();
    if matches!(reach, Operand::Number(reach) if reach < length as i64) {
        return Err(format!("{value} is less than the {length} bytes of the content"));
    }
    once(&mut content.reach, if relative { "it" } else { "depth or startswith" }, reach)
}

fn starts_with(draft: &mut Draft) -> Outcome {
    let content = placed(draft, false)?;
    if content.skip.is_some() {
        return Err("it cannot be combined with offset".into());
    }
    once(&mut content.reach, "depth or startswith", Operand::Number(content.bytes.len() as i64))?;
    draft.parts.starts_with = true;
    Ok(())
}

pub(super) fn fast_pattern(draft: &mut Draft, value: &str) -> Outcome {
    let decoded = draft.parts.is_decoded();
    let content = draft.parts.last_content()?;
    if !value.is_empty() && value != "only" {
        let (offset, length) = value.split_once(',').ok_or("expected only, or OFFSET,LENGTH")?;
        let end = usize::from(number::<u16>(offset)?) + usize::from(number::<u16>(length)?);
        if end > content.bytes.len() {
            return Err(format!(
                "it reaches past the {} bytes of the content",
                content.bytes.len()
            ));
        }
    }
    // Decoded bytes are in no buffer that a prefilter scans.
    content.fast_pattern = !decoded;
    if std::mem::replace(&mut draft.has_fast_pattern, true) {
        return Err("a rule can have only one".into());
    }
    Ok(())
}

fn raw_bytes(draft: &mut Draft) -> Outcome {
    if draft.parts.sticky().is_some_and(|buffer| buffer != Buffer::Payload) {
        return Err("it cannot be combined with a sticky buffer".into());
    }
    draft.parts.last_content().map(drop)
}

pub(super) fn is_data_at(draft: &mut Draft, value: &str, from_zero: bool) -> Outcome {
    let mut arguments = arguments(value);
    let (negated, at) = negation(arguments.next().unwrap_or_default());
    let at = match at.starts_with(|c: char| c.is_ascii_digit()) {
        true => Operand::Number(number::<u32>(at)?.into()),
        false => Operand::Register(draft.parts.register(at)?),
    };
    let mut relative = false;
    for argument in arguments {
        relative |= choose(argument, &[("relative", true), ("rawbytes", false)])?;
    }
    let from_zero = from_zero || !relative;
    draft.parts.push_following(relative, Test::IsDataAt { at, relative, negated, from_zero });
    Ok(())
}

fn base64_decode(draft: &mut Draft, value: &str) -> Outcome {
    let (mut bytes, mut offset, mut relative) = (None, None, false);
    for argument in arguments(value).filter(|argument| !argument.is_empty()) {
        match split_word(argument) {
            ("bytes", count) => once(&mut bytes, "bytes", number(count)?)?,
            ("offset", count) => once(&mut offset, "offset", number(count)?)?,
            ("relative", "") => relative = true,
            _ => {
                return Err(format!(
                    "expected bytes, offset or relative; found {}",
                    Shown(argument)
                ));
            }
        }
    }
    draft.parts.decode_base64(bytes.filter(|&bytes| bytes != 0), offset.unwrap_or(0), relative)
}
