//! Which of the three rule languages a rule is written in.
//!
//! A file may say so. Otherwise a rule that is valid for Suricata is Suricata's, and any other is
//! read in whichever of Snort's it is valid. Where that may be wrong, it is never done in silence.

use std::sync::Arc;

use crate::lines::Line;
use crate::options::{Reading, Refusal, read_rule};
use crate::set::without_place;
use crate::{Classifications, Position, Problem, Rule};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    Suricata,
    Snort2,
    Snort3,
}

use Dialect::{Snort2, Snort3, Suricata};

/// What may follow `# dialect:`.
pub(crate) const DECLARATIONS: &[(&str, Option<Dialect>)] = &[
    ("suricata", Some(Suricata)),
    ("snort2", Some(Snort2)),
    ("snort3", Some(Snort3)),
    ("auto", None),
];

impl Dialect {
    pub fn name(self) -> &'static str {
        ["Suricata", "Snort 2", "Snort 3"][self as usize]
    }

    fn declaration(self) -> String {
        format!("\"# dialect: {}\"", DECLARATIONS[self as usize].0)
    }
}

/// Reads the rules of one file.
pub(crate) struct Reader<'a> {
    file: &'a Arc<str>,
    classes: &'a Classifications,
    /// The undeclared rules that were taken for Suricata's.
    presumed: Vec<Line<'a>>,
    /// By dialect: some undeclared rule is valid in that one alone.
    is_proven: [bool; 3],
    has_snort_labels: bool,
}

impl<'a> Reader<'a> {
    pub fn new(file: &'a Arc<str>, classes: &'a Classifications) -> Self {
        Self { file, classes, presumed: Vec::new(), is_proven: [false; 3], has_snort_labels: false }
    }

    pub fn read(&mut self, line: Line<'a>, declared: Option<Dialect>) -> Result<Reading, Problem> {
        let reading = match declared {
            Some(dialect) => self.read_as(&line, dialect),
            None if line.is_free_form() => self.read_free_form(&line),
            None => self.read_undeclared(line),
        };
        reading.map_err(|refusal| refusal.problem)
    }

    fn read_as(&self, line: &Line, dialect: Dialect) -> Result<Reading, Refusal> {
        read_rule(line, dialect, self.file, self.classes)
    }

    fn read_undeclared(&mut self, line: Line<'a>) -> Result<Reading, Refusal> {
        let refusal = match self.read_as(&line, Suricata) {
            Ok(reading) => {
                self.has_snort_labels |= reading.rule.as_ref().is_some_and(has_snort_labels);
                self.presumed.push(line);
                return Ok(reading);
            }
            Err(refusal) => refusal,
        };
        match (self.read_as(&line, Snort2), self.read_as(&line, Snort3)) {
            (Ok(one), Ok(other)) => self.if_alike(&line, one, &other),
            (Ok(reading), Err(_)) | (Err(_), Ok(reading)) => {
                self.is_proven[reading.dialect as usize] = true;
                Ok(reading)
            }
            (Err(second), Err(third)) => Err(refusal.or_further(second).or_further(third)),
        }
    }

    /// Only Snort 3 needs no `\` at the ends of lines, but anybody may forget them.
    fn read_free_form(&mut self, line: &Line) -> Result<Reading, Refusal> {
        let reading = match (self.read_as(line, Snort3), self.read_as(line, Suricata)) {
            (Ok(reading), Ok(other)) => return self.if_alike(line, reading, &other),
            (Ok(reading), Err(_)) => reading,
            (Err(refusal), Err(other)) => return Err(other.or_further(refusal)),
            (Err(_), Ok(other)) => {
                let message = "only a Snort 3 rule goes on in the next line by itself: end each \
                               line but the last with \"\\\"";
                return Err(self.refuse(line, &other, message.into()));
            }
        };
        self.is_proven[Snort3 as usize] = true;
        Ok(reading)
    }

    fn if_alike(&self, line: &Line, one: Reading, other: &Reading) -> Result<Reading, Refusal> {
        if are_alike(&one, other) {
            return Ok(one);
        }
        let [first, second] = [one.dialect, other.dialect];
        let message = format!(
            "{} and {} read this rule differently: put {} or {} on a line above it",
            first.name(),
            second.name(),
            first.declaration(),
            second.declaration()
        );
        Err(self.refuse(line, other, message))
    }

    fn refuse(&self, line: &Line, reading: &Reading, message: String) -> Refusal {
        let sid = reading.rule.as_ref().map(|rule| rule.about.sid);
        let problem = Problem { sid, ..line.problem(self.file, line.text(), message) };
        Refusal { problem, progress: Position::default() }
    }

    /// One notice for each of Snort's dialects that the file shows signs of, and that would give
    /// another meaning to rules which were taken for Suricata's.
    pub fn doubts(mut self) -> impl Iterator<Item = Problem> {
        self.is_proven[Snort2 as usize] |=
            self.has_snort_labels && !self.is_proven[Snort3 as usize];
        [Snort2, Snort3].into_iter().filter_map(move |dialect| self.doubt(dialect))
    }

    fn doubt(&self, dialect: Dialect) -> Option<Problem> {
        let suspects = self.is_proven[dialect as usize].then_some(&self.presumed)?;
        let mut differing = suspects.iter().filter(|line| {
            self.read_as(line, dialect).is_ok_and(|one| {
                self.read_as(line, Suricata).is_ok_and(|other| !are_alike(&one, &other))
            })
        });
        let first = differing.next()?;
        let message = format!(
            "the file has {name} rules, and {name} gives another meaning to {} that are read as \
             Suricata's, first to this one: put {} or {} on a line above them",
            1 + differing.count(),
            dialect.declaration(),
            Suricata.declaration(),
            name = dialect.name(),
        );
        Some(first.problem(self.file, first.text(), message))
    }
}

fn are_alike(one: &Reading, other: &Reading) -> bool {
    one.rule.as_ref().map(without_place) == other.rule.as_ref().map(without_place)
}

/// The keys of `metadata` that Snort itself reads, and that its own rule sets carry.
fn has_snort_labels(rule: &Rule) -> bool {
    rule.about.metadata().any(|(key, _)| matches!(key, "service" | "policy" | "ruleset"))
}
