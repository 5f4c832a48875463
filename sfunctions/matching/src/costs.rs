//! What each rule costs. Unless that is asked for, an evaluation pays one untaken branch.

use std::time::{Duration, Instant};

use foldhash::HashMap;
use pass_rules::{Buffer, Rule};

use crate::compile::trigger::{Popularity, Search};
use crate::{RuleRef, RuleSet};

#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    pub checks: u64,
    /// The checks that gave commit a finding.
    pub matches: u64,
    pub time: Duration,
    pub longest: Duration,
}

#[derive(Clone, Debug, Default)]
pub struct Costs(HashMap<RuleRef, Cost>);

/// What has to be seen before a rule is checked.
pub struct Cue {
    /// `bulk`, `probe` or `watch`.
    pub search: &'static str,
    pub buffer: Buffer,
    pub content: Vec<u8>,
}

#[derive(Default)]
pub(crate) struct Meter(pub Option<Costs>);

impl Meter {
    #[inline]
    pub fn start(&self) -> Option<Instant> {
        self.0.is_some().then(Instant::now)
    }

    #[inline]
    pub fn stop(&mut self, started: Option<Instant>, rule: RuleRef, matches: bool) {
        if let Some(started) = started {
            self.book(started.elapsed(), rule, [true, matches]);
        }
    }

    /// After a first look round a trigger. It is a check only if no other follows it.
    #[inline]
    pub fn stop_glance(&mut self, started: Option<Instant>, rule: RuleRef, may_match: bool) {
        if let Some(started) = started {
            self.book(started.elapsed(), rule, [!may_match, false]);
        }
    }

    #[cold]
    fn book(&mut self, time: Duration, rule: RuleRef, [counts, matches]: [bool; 2]) {
        let cost = Cost { checks: counts.into(), matches: matches.into(), time, longest: time };
        self.0.iter_mut().for_each(|costs| costs.add(rule, cost));
    }
}

impl Costs {
    fn add(&mut self, rule: RuleRef, more: Cost) {
        let cost = self.0.entry(rule).or_default();
        cost.checks += more.checks;
        cost.matches += more.matches;
        cost.time += more.time;
        cost.longest = cost.longest.max(more.longest);
    }

    pub fn merge(&mut self, other: &Self) {
        other.0.iter().for_each(|(&rule, &cost)| self.add(rule, cost));
    }

    /// Takes out those of one set's rules. A set does not keep its triggers, so they are chosen again.
    pub fn take_of<'a>(&mut self, set: &'a RuleSet) -> Vec<(&'a Rule, Cost, Vec<Cue>)> {
        let popularity = set.index.as_ref().map(|_| Popularity::of(&set.rules));
        let describe = |(id, cost): (RuleRef, Cost)| {
            let compiled = &set.rules[id.index as usize];
            let triggers = popularity.iter().flat_map(|it| it.choose(compiled)).flatten();
            let cues = triggers.filter_map(|trigger| {
                let program = &compiled.programs[trigger.program];
                let search = match trigger.search {
                    Search::Bulk { .. } => "bulk",
                    Search::Probe(..) => "probe",
                    Search::Watch(_) => "watch",
                };
                let content =
                    program.ops[trigger.op].test.required_literal()?.needle.bytes().into();
                Some(Cue { search, buffer: program.buffer, content })
            });
            (&compiled.rule, cost, cues.collect())
        };
        self.0.extract_if(|rule, _| rule.set == set.id).map(describe).collect()
    }
}
