//! Matching: rules compiled once, and run on jobs by any worker.
//!
//! `compile` turns rules into a [`RuleSet`], and a [`Binding`] adds the `values` of its variables
//! and a `selection` of its rules.
//! `inspect` finds the rules that a job could match, by a `search` for literals,
//! and `evaluate` decides them in full,
//! with the look-ups in `datasets`.

mod binding;
mod compile;
mod costs;
mod datasets;
mod evaluate;
mod inspect;
mod prices;
mod search;
mod selection;
mod values;

pub use binding::{Binding, Profile, RuleRef};
pub use compile::{Cache, CacheReport, Compiled, Kind, Options, RuleSet, SetId};
pub use costs::{Cost, Costs, Cue};
pub use datasets::{Recall, Use};
pub use evaluate::matched::{Highlighter, Matched};
pub use evaluate::standalone::{Evaluator, Stretch};
pub use inspect::{Armed, Duties, Duty, Finding, Found, Inspection, Inspector, Limits, Parts};
pub use selection::{Selection, Wish};
pub use values::{Values, digest};

pass_counters::counters! {
    /// Where a rule was not evaluated to the end.
    pub enum Skip {
        RegexLimit => "match.regex_limit", "regex searches hit their limit and counted as no match",
            "raise --set pcre.match-limit";
        StepLimit => "match.step_limit", "rule evaluations backtracked too far and counted as no match",
            "raise --set detect.inspection-recursion-limit";
        OwnRulesLimit => "match.own_rules_limit",
            "times a tenant's own rules used up their allowance of work, and the rest were left out",
            "raise --set detect.own-rules-work";
        Unarmed => "match.armed_full",
            "times rules found no memory to wait in, so that a match in later packets was not looked for",
            "raise --set detect.memcap";
    }
}
