//! What the rule files say of one sid. Compiling takes a rule apart, so this is noted while they load.

use std::fmt;
use std::str::FromStr;

use pass_rules::{About, Problem, Rule};

/// `SID` or `GID:SID`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RuleId {
    /// `None` is any, and 1 if there is a choice.
    pub gid: Option<u32>,
    pub sid: u32,
}

impl FromStr for RuleId {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = |text: &str| text.parse().map_err(|_| "write a number, or GID:SID");
        let (gid, sid) = text.split_once(':').map_or((None, text), |(gid, sid)| (Some(gid), sid));
        Ok(Self { gid: gid.map(number).transpose()?, sid: number(sid)? })
    }
}

impl fmt::Display for RuleId {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.gid.iter().filter(|&&gid| gid != 1).try_for_each(|gid| write!(out, "{gid}:"))?;
        write!(out, "{}", self.sid)
    }
}

pub struct Sought {
    pub(crate) id: RuleId,
    /// Those that parse. Some may be rejected later.
    pub(crate) rules: Vec<Rule>,
    pub(crate) rejected: Vec<Problem>,
    pub(crate) notices: Vec<Problem>,
    /// The file and line of the first comment that holds it.
    pub(crate) comment: Option<(String, usize)>,
}

impl Sought {
    pub fn new(id: RuleId) -> Self {
        Self { id, rules: Vec::new(), rejected: Vec::new(), notices: Vec::new(), comment: None }
    }

    pub fn see_file(&mut self, name: &str, text: &str) {
        let is_it = |after: &str| {
            let value = after.trim_start().strip_prefix(':').and_then(|it| it.split_once(';'));
            value.is_some_and(|(value, _)| value.trim().parse() == Ok(self.id.sid))
        };
        let holds_it =
            |line: &str| line.trim_start().starts_with('#') && line.split("sid").skip(1).any(is_it);
        let found = text.lines().position(holds_it).map(|index| (name.into(), index + 1));
        self.comment = self.comment.take().or(found);
    }

    pub fn see_rule(&mut self, rule: &Rule) {
        let About { gid, sid, .. } = rule.about;
        if sid == self.id.sid && self.id.gid.is_none_or(|wanted| wanted == gid) {
            self.rules.push(rule.clone());
        }
    }

    pub fn see_problems(&mut self, rejected: &[Problem], notices: &[Problem]) {
        let is_own = |problem: &&Problem| problem.sid == Some(self.id.sid);
        self.rejected.extend(rejected.iter().filter(is_own).cloned());
        self.notices.extend(notices.iter().filter(is_own).cloned());
    }
}

/// Whether the two describe the same text, one of them perhaps after compiling.
pub(crate) fn is_same(one: &About, other: &About) -> bool {
    (one.sid, one.at) == (other.sid, other.at) && one.file == other.file
}
