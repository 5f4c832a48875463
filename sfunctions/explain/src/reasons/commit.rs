//! What becomes of a match: state, rates and other rules.

use std::sync::Arc;

use pass_ids::{Admission, Judged, Ruling};
use pass_rules::{Action, BitChange, Effect, Gate, Rule, Threshold, ThresholdKind};

use super::{Case, at};
use crate::fates::{Change, Deed, Ending, Fate, History};
use crate::spelling::{self, counted};
use crate::{Cause, Reason};

const LISTED_SETTERS: usize = 8;

fn named(Deed { sid, msg, .. }: &Deed) -> String {
    if msg.is_empty() { format!("sid {sid}") } else { format!("sid {sid} \"{msg}\"") }
}

/// Of two packets. `None` is the end of the flow.
fn is_after(one: Option<u64>, other: Option<u64>) -> bool {
    one.unwrap_or(u64::MAX) > other.unwrap_or(u64::MAX)
}

impl Case<'_> {
    fn history(&self) -> Option<&History> {
        self.fates.histories.get(&self.evidence.way.flow())
    }

    pub(super) fn at_commit(&self, fate: &Fate) -> Reason {
        let matches = format!("The rule matches {}", at(fate.number));
        match (fate.ruling, &fate.passed_by) {
            (Ruling::Gated { gate, value }, _) => {
                let gate = &self.rule.gates[gate];
                self.gated(gate, value, fate.number).of(spelling::gate(gate))
            }
            (Ruling::Unlisted, _) => Reason::new(
                Cause::Dataset,
                format!(
                    "{matches}, but for its look-up in a dataset that rules change. `set` holds only for a new value."
                ),
            ),
            (Ruling::Open, Some(deed)) => {
                let why = format!(
                    "{matches}, and so does the pass rule {}, which comes first.",
                    named(deed)
                );
                Reason::new(Cause::Passed, why).advise("Narrow that rule.")
            }
            (Ruling::Open, None) => {
                Reason::new(Cause::Unknown, format!("{matches}, and no alert follows."))
            }
            (Ruling::Judged(judged), _) => self.judged(judged, fate, &matches),
        }
    }

    /// The rule's conditions hold, and yet commit never hears of it.
    pub(super) fn silenced(&self) -> Reason {
        let number = self.evidence.standing.number;
        let would = format!("The rule would match {}", at(number));
        let ending = self.history().and_then(|history| history.ending.as_ref());
        let is_ended = ending.is_some_and(|(_, deed)| !is_after(deed.number, number));
        // Inspect may spare itself a rule whose flowbit the flow cannot have.
        if let Some(gate) = self.unset_flowbit(number).filter(|_| !is_ended) {
            return self.gated(gate, None, number).of(spelling::gate(gate));
        }
        let Some((ending, deed)) = ending else {
            let entry = self.policies.entry(self.evidence.standing.fid);
            let (cause, why) = match (entry.identifies(), entry.is_inline()) {
                (true, _) => (Cause::Dropped, "the policy's application rules drop the flow first"),
                (_, true) => {
                    (Cause::Dropped, "a rule fails closed at its limit, and drops the flow")
                }
                _ => (Cause::Unknown, "does not in a run of all rules"),
            };
            return Reason::new(cause, format!("{would}, but {why}."));
        };
        let (cause, verb) = match ending {
            Ending::Passed => (Cause::Passed, "passes"),
            Ending::Dropped => (Cause::Dropped, "drops"),
            Ending::Bypassed => (Cause::Bypassed, "bypasses"),
        };
        let why = format!("{would}, but {} {verb} the flow {}.", named(deed), at(deed.number));
        Reason::new(cause, why)
            .advise(format!("No rule is tried after that. Narrow sid {}.", deed.sid))
    }

    fn unset_flowbit(&self, number: Option<u64>) -> Option<&Gate> {
        let is_set = |name: &Arc<str>| {
            let changes = self.history().into_iter().flat_map(|history| &history.changes);
            let earlier = changes.filter(|it| it.name == *name && !is_after(it.by.number, number));
            earlier.fold(false, |is_set, it| match it.change {
                BitChange::Toggle => !is_set,
                change => change == BitChange::Set,
            })
        };
        let is_closed = |gate: &&Gate| matches!(gate, Gate::Flowbit { names, set: true } if !names.iter().any(is_set));
        self.rule.gates.iter().find(is_closed)
    }

    fn judged(&self, judged: Judged, fate: &Fate, matches: &str) -> Reason {
        let Judged { admission, threshold, is_suppressed, action, logs, .. } = judged;
        match (admission, threshold) {
            (Admission::Logged, _) if logs => {
                let mut why = format!("The rule alerts {}", at(fate.number));
                if fate.judged > 1 {
                    let (alerts, all) =
                        (counted(fate.alerts, "alert"), counted(fate.judged, "match"));
                    why += &format!(": {alerts} from {all} in this direction");
                }
                Reason::new(Cause::Fired, why + ".")
            }
            _ if !logs && action == Action::Pass && !self.rule.noalert => Reason::new(
                Cause::Noalert,
                format!("{matches}. Its action is pass, which writes no alert."),
            )
            .advise("Add the option alert; to log it."),
            _ if !logs => Reason::new(
                Cause::Noalert,
                format!("{matches}. It has noalert, so it only changes state."),
            )
            .advise("Take out noalert, or flowbits:noalert."),
            (Admission::TooFew, Some(threshold)) => self.too_few(threshold, fate, matches),
            (_, Some(threshold)) if !is_suppressed => {
                let why = format!(
                    "{matches}, but has used up the alerts that its threshold allows in {}.",
                    counted(threshold.seconds, "second")
                );
                self.of_threshold(threshold, why)
            }
            _ => {
                Reason::new(Cause::Suppressed, format!("{matches}, but its alerts are suppressed."))
                    .advise("Look for its sid in the threshold-file, or in the policy's overrides.")
            }
        }
    }

    fn too_few(&self, threshold: Threshold, fate: &Fate, matches: &str) -> Reason {
        let needed = u64::from(threshold.count)
            + u64::from(threshold.kind == ThresholdKind::DetectionFilter);
        let why = format!(
            "{matches}, but an alert takes {} in {}. This flow brings {}.",
            counted(needed, "match"),
            counted(threshold.seconds, "second"),
            fate.judged
        );
        self.of_threshold(threshold, why)
    }

    fn of_threshold(&self, threshold: Threshold, why: String) -> Reason {
        let advice = match self.rule.threshold == Some(threshold) {
            true => "To see every match, take the threshold out of the rule.",
            false => {
                "This threshold is not the rule's own: see the threshold-file, or the policy's overrides."
            }
        };
        Reason::new(Cause::Threshold, why).of(spelling::threshold(threshold)).advise(advice)
    }

    fn gated(&self, gate: &Gate, value: Option<u32>, number: Option<u64>) -> Reason {
        let is = |wanted: bool| if wanted { "is not set" } else { "is set" };
        let (cause, state) = match (gate, value) {
            (Gate::Flowbit { names, set }, _) => (
                Cause::Flowbit,
                format!(
                    "the flowbit {} {}.{}",
                    names.join("|"),
                    is(*set),
                    self.story(*set, names, number)
                ),
            ),
            (Gate::Flowint { name, .. } | Gate::FlowintSet { name, .. }, Some(value)) => {
                (Cause::Flowint, format!("the flowint {name} is {value}."))
            }
            (Gate::Flowint { name, .. } | Gate::FlowintSet { name, .. }, None) => {
                (Cause::Flowint, format!("the flowint {name} is not set."))
            }
            (Gate::Xbit { name, set, .. }, _) => {
                (Cause::Xbit, format!("the xbit {name} {} for this address then.", is(*set)))
            }
        };
        let state = match self.evidence.facts.direction {
            None if cause != Cause::Xbit => "the packet is in no flow, and so has no state.".into(),
            _ => state,
        };
        let reason = Reason::new(cause, format!("All else matches {}, but {state}", at(number)));
        Reason { advice: self.setters(gate), ..reason }
    }

    /// What has happened to a flowbit in this flow.
    fn story(&self, is_wanted: bool, names: &[Arc<str>], number: Option<u64>) -> String {
        let changes = self.history().into_iter().flat_map(|history| &history.changes);
        let changes = changes.filter(|change| names.contains(&change.name));
        let is_late = |change: &Change| change.is_late || is_after(change.by.number, number);
        let last_before = changes.clone().rfind(|change| !is_late(change));
        let too_late =
            changes.clone().find(|it| is_late(it) && (it.change == BitChange::Unset) != is_wanted);
        let tell = |it @ Change { by, change, .. }: &Change| {
            let verb = match change {
                BitChange::Set => "sets",
                BitChange::Unset => "unsets",
                BitChange::Toggle => "toggles",
            };
            let late = if is_late(it) { ", too late" } else { "" };
            format!(" In this flow, {} {verb} it {}{late}.", named(by), at(by.number))
        };
        last_before.into_iter().chain(too_late).map(tell).collect()
    }

    /// A line for each rule that could open the gate.
    fn setters(&self, gate: &Gate) -> Vec<String> {
        let is_wanted =
            !matches!(gate, Gate::Flowbit { set: false, .. } | Gate::Xbit { set: false, .. });
        let sets = |rule: &&Rule| {
            rule.effects.iter().any(|effect| {
                gate.reads(effect.name())
                    && match (effect, gate) {
                        (Effect::Flowbit { change, .. }, Gate::Flowbit { .. })
                        | (Effect::Xbit { change, .. }, Gate::Xbit { .. }) => {
                            *change != BitChange::Unset
                        }
                        (
                            Effect::Flowint { .. },
                            Gate::Flowint { .. } | Gate::FlowintSet { .. },
                        ) => true,
                        _ => false,
                    }
            })
        };
        let bindings = self.policies.bindings(self.evidence.standing.fid).iter();
        let rules = bindings.flat_map(|binding| binding.set().rules()).map(|it| &it.rule);
        let matches = |rule: &Rule| self.fates.setters.get(&rule.about.sid).copied().unwrap_or(0);
        let mut setters: Vec<_> = rules.filter(sets).collect();
        setters.sort_by_key(|rule| std::cmp::Reverse(matches(rule)));
        let line = |rule: &&Rule| {
            let (about, count) = (&rule.about, counted(matches(rule), "match"));
            let by = named(&Deed { sid: about.sid, msg: about.msg.clone(), number: None });
            format!(
                "It is set by {by} ({}:{}), with {count} in the capture.",
                about.file, about.at.line
            )
        };
        let mut lines: Vec<_> = setters.iter().take(LISTED_SETTERS).map(line).collect();
        let more = setters.len().saturating_sub(LISTED_SETTERS);
        lines.extend((more > 0).then(|| format!("And by {}.", counted(more, "more rule"))));
        lines.extend(match setters.first() {
            None => Some(
                "No loaded rule sets it. Load the one that does, and check the name's spelling."
                    .into(),
            ),
            Some(rule) => {
                is_wanted.then(|| format!("Ask about that with --sid {}.", rule.about.sid))
            }
        });
        lines
    }
}
