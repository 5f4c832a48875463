//! Cuts a rule file into rules, each with the dialect that the file declares for it.

use std::collections::VecDeque;
use std::iter::Peekable;

use crate::MAX_RULE_BYTES;
use crate::dialect::{DECLARATIONS, Dialect};
use crate::header::is_action;
use crate::lines::{Line, lines_with_comments};
use crate::value::{choose, split_word};

pub(crate) enum Statement<'a> {
    Rule(Line<'a>, Option<Dialect>),
    /// A comment that may not do what its author wants.
    Doubt(Line<'a>, String),
}

pub(crate) fn statements(text: &str) -> impl Iterator<Item = Statement<'_>> {
    let lines = lines_with_comments(text, is_directive).peekable();
    Statements { lines, loose: VecDeque::new(), declared: None }
}

fn declaration(comment: &str) -> Option<&str> {
    Some(comment.strip_prefix('#')?.trim_start().strip_prefix("dialect:")?.trim())
}

fn is_directive(comment: &str) -> bool {
    declaration(comment).is_some() || matches!(split_word(comment).0, "#begin" | "#end")
}

fn starts_rule(line: &Line) -> bool {
    is_action(split_word(line.text()).0)
}

fn ends_rule(line: &Line) -> bool {
    let before = line.text().strip_suffix(')').map(str::trim_end);
    before.is_some_and(|text| text.ends_with(';') || !text.contains('#'))
}

struct Statements<'a, I: Iterator<Item = Line<'a>>> {
    lines: Peekable<I>,
    /// Lines that were read in the hope of a rule's end, which did not come.
    loose: VecDeque<Line<'a>>,
    declared: Option<Dialect>,
}

impl<'a, I: Iterator<Item = Line<'a>>> Statements<'a, I> {
    /// A Snort 3 rule goes on to its `)`. One that lacks it never swallows the next rule.
    fn complete(&mut self, first: Line<'a>) -> Line<'a> {
        let may_go_on = self.declared.is_none_or(|dialect| dialect == Dialect::Snort3);
        if !may_go_on || ends_rule(&first) || !starts_rule(&first) {
            return first;
        }
        let mut size = first.text().len();
        while size <= MAX_RULE_BYTES
            && let Some(next) =
                self.lines.next_if(|next| !starts_rule(next) && !next.text().starts_with('#'))
        {
            size += next.text().len();
            self.loose.push_back(next);
            if self.loose.back().is_some_and(ends_rule) {
                return self.loose.drain(..).fold(first, Line::followed_by);
            }
        }
        first
    }

    /// Passes over a block comment of Snort 3, and returns whether it ends.
    fn skip_to(&mut self, is_last: fn(&str) -> bool) -> bool {
        self.lines.any(|line| is_last(line.text()))
    }
}

impl<'a, I: Iterator<Item = Line<'a>>> Iterator for Statements<'a, I> {
    type Item = Statement<'a>;

    fn next(&mut self) -> Option<Statement<'a>> {
        if let Some(line) = self.loose.pop_front() {
            return Some(Statement::Rule(line, self.declared));
        }
        loop {
            let line = self.lines.next()?;
            let (text, is_snort3) = (line.text(), self.declared == Some(Dialect::Snort3));
            let is_closed = if let Some(name) = declaration(text) {
                match choose(name, DECLARATIONS) {
                    Ok(dialect) => self.declared = dialect,
                    Err(why) => return Some(Statement::Doubt(line, format!("dialect: {why}"))),
                }
                true
            } else if text.starts_with("#begin") && is_snort3 {
                self.skip_to(|text| text.starts_with("#end"))
            } else if text.starts_with("#begin") {
                let doubt = "this opens a block comment only after \"# dialect: snort3\"";
                return Some(Statement::Doubt(line, doubt.into()));
            } else if text.starts_with("/*") && is_snort3 {
                text.ends_with("*/") || self.skip_to(|text| text.ends_with("*/"))
            } else if text.starts_with('#') {
                true
            } else {
                return Some(Statement::Rule(self.complete(line), self.declared));
            };
            if !is_closed {
                return Some(Statement::Doubt(line, "this comment runs to the file's end".into()));
            }
        }
    }
}
