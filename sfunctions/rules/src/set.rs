//! A rule set: the rules of several files, with one rule for each `gid:sid`.

use std::cmp::Ordering;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use foldhash::HashMap;

use crate::category::Categories;
use crate::dialect::{Dialect, Reader};
use crate::options::Reading;
use crate::statements::{Statement, statements};
use crate::{About, Classifications, Position, Problem, Rule, Test, Transform};

#[derive(Debug, Default)]
pub struct Parsed {
    pub rules: Vec<Rule>,
    /// One problem for each rule that was not loaded through a fault of its own.
    pub rejected: Vec<Problem>,
    /// Remarks on rules that were loaded, superseded, or skipped as they ask.
    pub notices: Vec<Problem>,
}

/// Parses one rule set from its files, each given as its name and its text.
pub fn parse(files: &[(&str, &str)], classes: &Classifications) -> Parsed {
    let mut parsed = Parsed::default();
    let mut by_id = HashMap::default();
    for &(name, text) in files {
        let file = name.into();
        let mut categories = Categories::new(name);
        let mut reader = Reader::new(&file, classes);
        // Growing by itself, it would set the peak of the engine's memory.
        parsed.rules.reserve(
            text.lines()
                .filter(|line| line.ends_with(')') && !line.starts_with('#'))
                .count()
                .min(text.len() / 200),
        );
        for statement in statements(text) {
            let reading = match statement {
                Statement::Rule(line, declared) => reader.read(line, declared),
                Statement::Doubt(line, doubt) => {
                    parsed.notices.push(line.problem(&file, line.text(), doubt));
                    continue;
                }
            };
            match reading {
                Ok(Reading { rule, dialect, notices }) => {
                    parsed.notices.extend(notices);
                    let Some(mut rule) = rule else { continue };
                    rule.about.category = categories.of(&rule.about.msg);
                    match by_id.entry((rule.about.gid, rule.about.sid)) {
                        Entry::Occupied(earlier) => {
                            parsed.settle(earlier.into_mut(), rule, dialect)
                        }
                        Entry::Vacant(entry) => {
                            entry.insert((parsed.rules.len(), dialect));
                            parsed.rules.push(rule);
                        }
                    }
                }
                Err(problem) => parsed.rejected.push(problem),
            }
        }
        parsed.notices.extend(reader.doubts());
        if let Some(stem) = categories.only_one(files.len() == 1) {
            let own = parsed.rules.iter_mut().filter(|rule| Arc::ptr_eq(&rule.about.file, &file));
            own.for_each(|rule| rule.about.category = stem.clone());
        }
    }
    parsed
}

impl Parsed {
    /// Decides between a rule and the earlier one that has its `gid:sid`.
    fn settle(&mut self, earlier: &mut (usize, Dialect), mut other: Rule, dialect: Dialect) {
        let kept = &mut self.rules[earlier.0];
        let order = other.about.rev.cmp(&kept.about.rev);
        if order == Ordering::Greater {
            std::mem::swap(kept, &mut other);
            earlier.1 = dialect;
        }
        let About { sid, rev, ref file, at, .. } = other.about;
        let problem = |message| Problem { file: file.clone(), at, sid: Some(sid), message };
        let (place, kept_rev) =
            (format!("{}:{}", kept.about.file, kept.about.at.line), kept.about.rev);
        if order != Ordering::Equal {
            let message = format!("sid {sid} rev {rev} gives way to rev {kept_rev} at {place}");
            self.notices.push(problem(message));
        } else if earlier.1 != dialect && kept.about.msg == other.about.msg {
            // Snort's sets are published in both its dialects.
            let name = earlier.1.name();
            self.notices.push(problem(format!("sid {sid} is already read as {name}'s at {place}")));
        } else if without_place(kept) != without_place(&other) {
            self.rejected.push(problem(format!(
                "sid {sid} rev {rev} is already a different rule at {place}: give this one another \
                 sid, or a higher rev"
            )));
        }
    }
}

pub(crate) fn without_place(rule: &Rule) -> Rule {
    fn clear(tests: &mut [Test]) {
        for test in tests {
            match test {
                Test::Pcre { regex, .. } => regex.at = Position::default(),
                Test::Base64 { then, .. } => clear(then),
                _ => {}
            }
        }
    }
    let mut rule = rule.clone();
    let about = &mut rule.about;
    (about.file, about.category, about.at) = (Arc::default(), Arc::default(), Position::default());
    (rule.header.addresses_at, rule.header.ports_at) = Default::default();
    for part in &mut rule.parts {
        clear(&mut part.tests);
        for transform in &mut part.transforms {
            if let Transform::Capture(regex) | Transform::Extract(regex) = transform {
                regex.at = Position::default();
            }
        }
    }
    rule
}
