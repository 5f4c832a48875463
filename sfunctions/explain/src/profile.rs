//! The rules that cost most in a run.

use std::cmp::Reverse;
use std::fmt::{self, Display, Formatter};

use pass_ids::Library;
use pass_matching::{Cost, Costs, Cue};
use pass_rules::{Printable, Rule};
use pass_runtime::Report;
use serde::Serialize;

use crate::spelling::{self, counted};

/// Of a trigger's content, on the terminal.
const SHOWN_CHARACTERS: usize = 40;

#[derive(Clone, Debug, Serialize)]
pub struct RuleProfile {
    /// Of all checks of all rules.
    pub seconds: f64,
    /// Of all workers, in all stages.
    pub busy_seconds: f64,
    /// Every rule that was checked, the costliest first.
    pub rules: Vec<RuleCost>,
    /// So many are printed.
    #[serde(skip)]
    pub shown: usize,
}

#[derive(Clone, Debug, Serialize)]
pub struct RuleCost {
    pub gid: u32,
    pub sid: u32,
    pub msg: String,
    pub file: String,
    pub line: u32,
    pub seconds: f64,
    pub longest_seconds: f64,
    pub checks: u64,
    pub matches: u64,
    /// None if only its header rules it out.
    pub triggers: Vec<Trigger>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Trigger {
    pub search: &'static str,
    pub buffer: String,
    /// As a rule would have it.
    pub content: String,
}

impl RuleProfile {
    pub fn new(report: &Report, library: &Library, shown: usize) -> Self {
        let mut costs = Costs::default();
        report.workers.iter().for_each(|worker| costs.merge(&worker.costs));
        let sets = library.rule_sets.values().flatten();
        let mut rules: Vec<_> = sets.flat_map(|set| costs.take_of(set)).collect();
        rules.sort_by_key(|(rule, cost, _)| (Reverse(cost.time), rule.about.sid));
        let rules: Vec<_> = rules.into_iter().map(RuleCost::new).collect();
        let busy = report.workers.iter().flat_map(|worker| worker.busy);
        Self {
            seconds: rules.iter().fold(0.0, |sum, rule| sum + rule.seconds),
            busy_seconds: busy.map(|time| time.as_secs_f64()).sum(),
            rules,
            shown,
        }
    }
}

impl RuleCost {
    fn new((Rule { about, .. }, cost, cues): (&Rule, Cost, Vec<Cue>)) -> Self {
        let trigger = |Cue { search, buffer, content }| Trigger {
            search,
            buffer: buffer.to_string(),
            content: spelling::bytes(&content),
        };
        Self {
            gid: about.gid,
            sid: about.sid,
            msg: about.msg.clone(),
            file: about.file.to_string(),
            line: about.at.line,
            seconds: cost.time.as_secs_f64(),
            longest_seconds: cost.longest.as_secs_f64(),
            checks: cost.checks,
            matches: cost.matches,
            triggers: cues.into_iter().map(trigger).collect(),
        }
    }
}

fn percent(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { 100.0 * part / whole } else { 0.0 }
}

impl Display for RuleProfile {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let (rules, share) =
            (counted(self.rules.len(), "rule"), percent(self.seconds, self.busy_seconds));
        let time = self.seconds * 1e3;
        writeln!(
            out,
            "Profile   checks of {rules} took {time:.1} ms, {share:.0}% of the workers' time"
        )?;
        if !self.rules.is_empty() {
            writeln!(
                out,
                "        ms  share     checks    matches  ns a check  rule, and its trigger"
            )?;
        }
        for RuleCost { sid, msg, seconds, checks, matches, triggers, .. } in
            self.rules.iter().take(self.shown)
        {
            let (time, share) = (seconds * 1e3, percent(*seconds, self.seconds));
            let each = seconds * 1e9 / (*checks).max(1) as f64;
            write!(out, "{time:>10.2} {share:>5.1}% {checks:>10} {matches:>10} {each:>11.0}")?;
            writeln!(out, "  sid {sid} {}", Printable(msg))?;
            let mut triggers: Vec<_> = triggers.iter().map(Trigger::to_string).collect();
            triggers.extend(triggers.is_empty().then(|| "no content triggers it".into()));
            writeln!(out, "{:55}{}", "", triggers.join(", "))?;
        }
        Ok(())
    }
}

impl Display for Trigger {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let Self { search, buffer, content } = self;
        let more = if content.len() > SHOWN_CHARACTERS { "..." } else { "" };
        write!(out, "{buffer} \"{content:.SHOWN_CHARACTERS$}{more}\" ({search})")
    }
}
