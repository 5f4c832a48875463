//! One rule: splits its options, and hands each to its keyword.

use std::sync::Arc;

use crate::dialect::Dialect;
use crate::draft::Draft;
use crate::header::Fault;
use crate::keywords::{self, Keyword, requires};
use crate::lines::Line;
use crate::problem::Shown;
use crate::text::readable;
use crate::value::{negation, number};
use crate::{Classifications, Position, Problem, Rule, conflicts, header};

/// The longest rule, after its lines are joined.
pub const MAX_RULE_BYTES: usize = 64 << 10;

/// `name:value`, both trimmed.
struct Written<'a> {
    name: &'a str,
    value: Option<&'a str>,
}

/// A rule as one dialect reads it.
pub(crate) struct Reading {
    /// `None` is a rule that asks to be skipped. It leaves a notice.
    pub rule: Option<Rule>,
    pub dialect: Dialect,
    pub notices: Vec<Problem>,
}

pub(crate) struct Refusal {
    pub problem: Problem,
    /// How far the rule made sense.
    pub progress: Position,
}

impl Refusal {
    /// The dialect that gets further is likely the one that the author meant.
    pub fn or_further(self, other: Self) -> Self {
        if other.progress > self.progress { other } else { self }
    }
}

pub(crate) fn read_rule(
    line: &Line,
    dialect: Dialect,
    file: &Arc<str>,
    classes: &Classifications,
) -> Result<Reading, Refusal> {
    let mut options = Vec::with_capacity(24);
    let mut remarks = Vec::new();
    let mut reached = line.text();
    let rule = split(line.text(), dialect, &mut options).and_then(|head| {
        if is_skipped(&options, &mut remarks)? {
            return Ok(None);
        }
        let head = header::parse(head, line, dialect).inspect_err(|fault| reached = fault.0)?;
        let draft = Draft::new(head, dialect, line, classes);
        lower(draft, &options, file, &mut remarks, &mut reached).map(Some)
    });
    let problem = |(piece, message): Fault| {
        let sid = options.iter().find(|option| option.name.eq_ignore_ascii_case("sid"));
        let sid = sid.and_then(|option| number(option.value?).ok());
        Problem { sid, ..line.problem(file, piece, message) }
    };
    match rule {
        Ok(rule) => {
            Ok(Reading { rule, dialect, notices: remarks.into_iter().map(problem).collect() })
        }
        Err(fault) => Err(Refusal { problem: problem(fault), progress: line.position(reached) }),
    }
}

/// Returns the header. On an error, `options` holds those that came before it.
fn split<'a>(
    text: &'a str,
    dialect: Dialect,
    options: &mut Vec<Written<'a>>,
) -> Result<&'a str, Fault<'a>> {
    if text.len() > MAX_RULE_BYTES {
        return Err((text, format!("the rule is longer than {MAX_RULE_BYTES} bytes")));
    }
    let Some((head, mut body)) = text.split_once('(') else {
        let hint = "a rule that goes on in the next line ends this one with \"\\\"";
        return Err((text, format!("expected a header and options in parentheses ({hint})")));
    };
    let is_snort3 = dialect == Dialect::Snort3;
    loop {
        body = if is_snort3 { after_comments(body) } else { body };
        let Some(end) = option_end(body, is_snort3) else { break };
        let option = &body[..end];
        options.push(match option.split_once(':') {
            Some((name, value)) => Written { name: name.trim(), value: Some(trim(value)) },
            None => Written { name: trim(option), value: None },
        });
        body = &body[end + 1..];
    }
    let rest = trim(body);
    let message = match rest.strip_prefix(')') {
        Some("") => return Ok(head),
        Some(after) => format!("unexpected {} after the rule", Shown(after.trim_start())),
        None if rest.ends_with(')') => "the last option lacks its \";\"".into(),
        None => {
            "the rule lacks its \")\" (to go on in the next line, end this one with \"\\\")".into()
        }
    };
    Err((rest, message))
}

/// In Snort 3, a `;` inside quotes needs no backslash.
fn option_end(text: &str, heeds_quotes: bool) -> Option<usize> {
    if !heeds_quotes {
        return memchr::memchr_iter(b';', text.as_bytes())
            .find(|&end| !text[..end].ends_with('\\'));
    }
    let (mut is_quoted, mut is_escaped) = (false, false);
    text.bytes().position(|byte| {
        let counts = !is_escaped;
        is_escaped = counts && byte == b'\\';
        is_quoted ^= counts && byte == b'"';
        counts && byte == b';' && !is_quoted
    })
}

/// Snort 3 has comments between options.
fn after_comments(mut text: &str) -> &str {
    loop {
        text = text.trim_start();
        let comment = match text.strip_prefix("/*") {
            Some(rest) => rest.split_once("*/"),
            None => text.strip_prefix('#').and_then(|rest| rest.split_once('\n')),
        };
        let Some((_, rest)) = comment else { return text };
        text = rest;
    }
}

/// Unlike `str::trim`, leaves a blank text at its end, which is where something is missing.
fn trim(text: &str) -> &str {
    text.trim_start().trim_end()
}

/// Text pasted from a page brings spaces that look like none, or like the ASCII one.
fn invisible<'a>(option: &Written<'a>) -> Option<Fault<'a>> {
    let is_matched =
        ["content", "uricontent", "pcre"].iter().any(|name| name.eq_ignore_ascii_case(option.name));
    let value = option.value.filter(|value| is_matched && !value.is_ascii())?;
    let is_invisible = |c: char| {
        (c.is_whitespace() && !c.is_ascii()) || matches!(c, '\u{200b}'..='\u{200f}' | '\u{feff}')
    };
    let (at, c) = value.char_indices().find(|&(_, c)| is_invisible(c))?;
    Some((
        &value[at..],
        format!("this matches the invisible U+{:04X}, and not a plain space", u32::from(c)),
    ))
}

/// A rule for a later version may use anything, so this comes before all other checks.
fn is_skipped<'a>(
    options: &[Written<'a>],
    notices: &mut Vec<Fault<'a>>,
) -> Result<bool, Fault<'a>> {
    for option in options.iter().filter(|option| option.name.eq_ignore_ascii_case("requires")) {
        let Some(value) = option.value else { continue };
        if !requires::is_met(value).map_err(|message| (value, format!("requires: {message}")))? {
            notices.push((value, format!("the rule is skipped: it requires {}", Shown(value))));
            return Ok(true);
        }
    }
    Ok(false)
}

/// Leaves `reached` at what it read last.
fn lower<'a>(
    mut draft: Draft<'a>,
    options: &[Written<'a>],
    file: &Arc<str>,
    notices: &mut Vec<Fault<'a>>,
    reached: &mut &'a str,
) -> Result<Rule, Fault<'a>> {
    let line = draft.line;
    for option in options {
        *reached = option.name;
        let keyword =
            keywords::find(option.name, draft.dialect).map_err(|why| (option.name, why))?;
        *reached = option.value.filter(|_| keyword.takes_value()).unwrap_or(option.name);
        apply(&mut draft, keyword, option)?;
        draft.parts.settle();
        notices.extend(draft.notice.take().map(|message| (option.name, message)));
        notices.extend(invisible(option));
    }
    *reached = &line.text()[line.text().len()..];
    let whole = |message| (line.text(), message);
    let mut rule = draft.finish().map_err(whole)?;
    conflicts::check(&rule).map_err(whole)?;
    notices.extend(conflicts::doubt(&rule).map(whole));
    rule.about.file = file.clone();
    rule.about.at = line.position(line.text());
    Ok(rule)
}

fn apply<'a>(
    draft: &mut Draft<'a>,
    keyword: &Keyword,
    option: &Written<'a>,
) -> Result<(), Fault<'a>> {
    let Written { name, value } = *option;
    keyword.apply(draft, value).map_err(|message| match value {
        Some(value) => typographic_quote(value).unwrap_or((value, format!("{name}: {message}"))),
        None => (name, format!("{name}: {message}")),
    })
}

/// Word processors and web pages curl the quotes of rules that are pasted from them.
fn typographic_quote(value: &str) -> Option<Fault<'_>> {
    let value = negation(value).1;
    let mut characters = value.char_indices();
    [characters.next(), characters.next_back()].into_iter().flatten().find_map(|(at, c)| {
        let piece = &value[at..at + c.len_utf8()];
        let quote = readable(piece).chars().find(|c| "“”„‟‘’«»″＂".contains(*c))?;
        let code = quote as u32;
        Some((piece, format!("{quote} (U+{code:04X}) is a typographic quote: write the ASCII \"")))
    })
}
