//! Regular expressions. Their patterns reach PCRE2 as written: it reads `\;` and `\"` itself.

use std::fmt::Write;

use pass_app::{Body, Field};

use pass_datasets::stray_byte;

use super::{Keyword, valued};
use crate::dialect::Dialect;
use crate::draft::Draft;
use crate::problem::{Outcome, Shown};
use crate::value::{arguments, negation, once, quoted};
use crate::{Buffer, Regex, Test};

pub(super) const KEYWORDS: &[Keyword] = &[valued(
    &["pcre"],
    "[!]\"/PATTERN/FLAGS\"",
    "A PCRE2 pattern. Flags: `ismxAEG` as in PCRE; `R` from the cursor; `O` without match limits; \
     `B` the payload; `UIPQHDMCSYVWZ` an HTTP buffer. Captures named after the flags \
     (`, flow:NAME`) are not logged, and give a notice.",
    pcre,
)];

pub(super) fn pcre(draft: &mut Draft, value: &str) -> Outcome {
    let (negated, value) = negation(value);
    let value = if value.starts_with('/') { value } else { quoted(value)? };
    let (pattern, suffix) = (value.strip_prefix('m').unwrap_or(value).trim_start())
        .strip_prefix('/')
        .and_then(|rest| rest.rsplit_once('/'))
        .ok_or("expected \"/PATTERN/FLAGS\"")?;
    let mut regex = regex(draft, pattern)?;
    let mut suffix = arguments(suffix);
    let (mut relative, mut buffer) = (false, None);
    for flag in suffix.next().unwrap_or_default().chars() {
        match flag {
            'i' => regex.caseless = true,
            's' => regex.dot_all = true,
            'm' => regex.multiline = true,
            'x' => regex.extended = true,
            'A' => regex.anchored = true,
            'E' => regex.dollar_end_only = true,
            'G' => regex.ungreedy = true,
            'O' => regex.unlimited = true,
            'R' => relative = true,
            _ => once(&mut buffer, "a buffer flag", flagged_buffer(flag, draft.dialect)?)?,
        }
    }
    for capture in suffix {
        if !matches!(capture.split_once(':'), Some(("flow" | "pkt", _))) {
            return Err(format!("expected flow:NAME or pkt:NAME, found {}", Shown(capture)));
        }
        draft.notice = Some("pcre: the rule matches, but its captures are not logged".into());
    }
    if buffer == Some(Buffer::Body(Body::File)) {
        draft.imply(Buffer::Field(Field::HttpStatCode))?;
    }
    let test = Test::Pcre { regex, relative, negated };
    // Most likely a rule of the other dialects that lacks its buffer's flag.
    let follows_modifier = draft.dialect == Dialect::Snort3 && draft.parts.could_be_modifier();
    if relative && follows_modifier {
        return Err("the flag R needs an earlier match in the same buffer".into());
    }
    // In Snort 2 a flag beats the sticky buffer.
    let leaves = draft.dialect == Dialect::Snort2 && buffer.is_some();
    if let Some(sticky) = draft.parts.sticky().filter(|_| !leaves) {
        if buffer.is_some_and(|buffer| buffer != sticky) {
            return Err("its flag names another buffer than the sticky one: drop the flag, or \
                        end the sticky buffer with pkt_data"
                .into());
        }
        draft.parts.push(test);
        return Ok(());
    }
    let buffer = buffer.unwrap_or(Buffer::Payload);
    if relative && !draft.parts.has_tests(buffer) {
        return Err("the flag R needs an earlier match in the same buffer".into());
    }
    draft.parts.push_to(buffer, test);
    draft.imply(buffer)
}

fn flagged_buffer(flag: char, dialect: Dialect) -> Outcome<Buffer> {
    Ok(Buffer::Field(match flag {
        _ if dialect == Dialect::Snort3 => {
            return Err(format!("Snort 3 has no flag {}", Shown(&flag.to_string())));
        }
        'H' if dialect == Dialect::Snort2 => Field::HttpHeaderRaw,
        'K' if dialect == Dialect::Snort2 => Field::HttpCookie,
        'B' => return Ok(Buffer::Payload),
        'P' => return Ok(Buffer::Body(Body::Request)),
        'Q' => return Ok(Buffer::Body(Body::File)),
        'U' => Field::HttpUri,
        'I' => Field::HttpUriRaw,
        'H' => Field::HttpHeader,
        'D' => Field::HttpHeaderRaw,
        'M' => Field::HttpMethod,
        'C' => Field::HttpCookie,
        'S' => Field::HttpStatCode,
        'Y' => Field::HttpStatMsg,
        'V' => Field::HttpUserAgent,
        'W' => Field::HttpHost,
        'Z' => Field::HttpHostRaw,
        _ => return Err(format!("unknown flag {}", Shown(&flag.to_string()))),
    }))
}

/// `pattern` is a slice of the rule's text.
pub(super) fn regex(draft: &Draft, pattern: &str) -> Outcome<Regex> {
    let at = draft.line.position(pattern);
    let pattern = if pattern.is_ascii() { pattern.into() } else { spell_stray_bytes(pattern)? };
    Ok(Regex { pattern, at, ..Regex::default() })
}

/// A `String` cannot hold bytes that are not UTF-8, but a pattern can name them.
fn spell_stray_bytes(pattern: &str) -> Outcome<String> {
    let mut spelt = String::new();
    let mut escaped = false;
    for c in pattern.chars() {
        match stray_byte(c) {
            Some(byte) if pattern.contains("\\Q") => {
                return Err(format!("write the byte as \\x{byte:02x}, outside \\Q and \\E"));
            }
            Some(byte) => _ = write!(spelt, "{}x{byte:02x}", if escaped { "" } else { "\\" }),
            None => spelt.push(c),
        }
        escaped = !escaped && c == '\\';
    }
    Ok(spelt)
}
