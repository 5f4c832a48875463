//! One rule: splits its options, and hands each to its keyword.

use std::sync::Arc;

use crate::draft::Draft;
use crate::header::Fault;
use crate::keywords::{self, requires};
use crate::lines::Line;
use crate::problem::Shown;
use crate::text::readable;
use crate::value::{negation, number};
use crate::{Classifications, Problem, Rule, conflicts, header};

/// The longest rule, after its lines are joined.
pub const MAX_RULE_BYTES: usize = 64 << 10;

/// `name:value`, both trimmed.
struct Written<'a> {
    name: &'a str,
    value: Option<&'a str>,
}

/// `None` is a rule that asks to be skipped. It leaves a notice.
pub(crate) fn parse_rule(
    line: &Line,
    file: &Arc<str>,
    classes: &Classifications,
    notices: &mut Vec<Problem>,
) -> Result<Option<Rule>, Problem> {
    let mut options = Vec::with_capacity(24);
    let mut remarks = Vec::new();
    let rule = split(line.text(), &mut options)
        .and_then(|head| lower(line, head, &options, file, classes, &mut remarks));
    let problem = |(piece, message): Fault| {
        let sid = options.iter().find(|option| option.name.eq_ignore_ascii_case("sid"));
        let sid = sid.and_then(|option| number(option.value?).ok());
        Problem { sid, ..line.problem(file, piece, message) }
    };
    let rule = rule.map_err(problem)?;
    notices.extend(remarks.into_iter().map(problem));
    Ok(rule)
}

/// Returns the header. On an error, `options` holds those that came before it.
fn split<'a>(text: &'a str, options: &mut Vec<Written<'a>>) -> Result<&'a str, Fault<'a>> {
    if text.len() > MAX_RULE_BYTES {
        return Err((text, format!("the rule is longer than {MAX_RULE_BYTES} bytes")));
    }
    let Some((head, body)) = text.split_once('(') else {
        let hint = "a rule that goes on in the next line ends this one with \"\\\"";
        return Err((text, format!("expected a header and options in parentheses ({hint})")));
    };
    let mut start = 0;
    for end in memchr::memchr_iter(b';', body.as_bytes()) {
        if !body[..end].ends_with('\\') {
            let option = &body[start..end];
            options.push(match option.split_once(':') {
                Some((name, value)) => Written { name: name.trim(), value: Some(trim(value)) },
                None => Written { name: trim(option), value: None },
            });
            start = end + 1;
        }
    }
    let rest = trim(&body[start..]);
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

fn lower<'a>(
    line: &'a Line,
    head: &'a str,
    options: &[Written<'a>],
    file: &Arc<str>,
    classes: &'a Classifications,
    notices: &mut Vec<Fault<'a>>,
) -> Result<Option<Rule>, Fault<'a>> {
    // A rule for a later version may use anything, so this comes before all other checks.
    for option in options.iter().filter(|option| option.name.eq_ignore_ascii_case("requires")) {
        let Some(value) = option.value else { continue };
        if !requires::is_met(value).map_err(|message| (value, format!("requires: {message}")))? {
            notices.push((value, format!("the rule is skipped: it requires {}", Shown(value))));
            return Ok(None);
        }
    }
    let mut draft = Draft::new(header::parse(head, line)?, line, classes);
    for option in options {
        apply(&mut draft, option)?;
        notices.extend(draft.notice.take().map(|message| (option.name, message)));
        notices.extend(invisible(option));
    }
    let whole = |message| (line.text(), message);
    let mut rule = draft.finish().map_err(whole)?;
    conflicts::check(&rule).map_err(whole)?;
    notices.extend(conflicts::doubt(&rule).map(whole));
    rule.about.file = file.clone();
    rule.about.at = line.position(line.text());
    Ok(Some(rule))
}

fn apply<'a>(draft: &mut Draft<'a>, option: &Written<'a>) -> Result<(), Fault<'a>> {
    let Written { name, value } = *option;
    let keyword = keywords::find(name).map_err(|message| (name, message))?;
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
