//! A rule's conditions on state, and its changes to it.

use pass_counters::Tally;
use pass_matching::{Finding, Found, RuleRef};
use pass_rules::{BitChange, Effect, Gate};
use pass_track::{MessageJob, Work};

use crate::Skip;
use crate::commit::Occasion;
use crate::flow_state::{Digest, FlowState};
use crate::learning::Learning;
use crate::tables::Entry;
use crate::witness::Scene;
use crate::xbits::Xbits;

/// The state that the findings of one step meet.
pub(crate) struct Gates<'a> {
    pub scene: Option<Scene<'a>>,
    pub entry: &'a Entry,
    pub work: &'a Work,
    pub state: &'a mut FlowState,
    pub xbits: &'a mut Xbits,
    pub learning: &'a mut Learning,
    pub skipped: &'a mut Tally<Skip>,
}

impl Gates<'_> {
    /// Adds to `fired` the finding if its gates are open, and any that it opens gates for.
    pub fn pass(&mut self, finding: &Finding, occasion: &Occasion, fired: &mut Vec<Finding>) {
        let (profile, side) = (&self.entry.profile, finding.side);
        let digest = profile.rule(finding.rule).digest;
        let is_new = match finding.found {
            Found::InMessage { job, missing } => {
                let job = &self.work.messages[job as usize];
                let message = self.state.message(job);
                let of_file = (digest, profile.rule(finding.rule).parts_of_each_file());
                if of_file.1 & !missing != 0 {
                    message.reach_file(job);
                }
                if of_file.1 != 0 && !message.of_file.contains(&of_file) {
                    message.of_file.push(of_file);
                }
                if profile.rule(finding.rule).repeats {
                    message.waiting.retain(|&waiting| waiting != digest);
                }
                if message.is_completed_by(digest, missing) {
                    self.pass_in_message((finding, digest), job, occasion, fired);
                }
                return;
            }
            // A match behind a closed gate uses no bytes up, so inspect may leave it out.
            Found::InStream { start, .. } => {
                self.first_closed(finding.rule, occasion).is_some()
                    || self.state.claim(digest, side, start..finding.end.0)
            }
            Found::InPacket => {
                !profile.counts_once(finding.rule) || self.state.is_first_match(digest, side)
            }
            Found::Limit { .. } => false,
        };
        if is_new && self.fires(finding, occasion) {
            let is_repeat =
                fired.iter().any(|other| (other.rule, other.side) == (finding.rule, finding.side));
            self.apply(finding.rule, is_repeat, occasion);
            fired.extend((!is_repeat).then_some(*finding));
        }
    }

    /// Rule writers set a bit on the host and test it on the URI, as if a message came all at
    /// once. So a match waits to the end of its message for its gates to open.
    fn pass_in_message(
        &mut self,
        (finding, digest): (&Finding, Digest),
        job: &MessageJob,
        occasion: &Occasion,
        fired: &mut Vec<Finding>,
    ) {
        let mut waiting = std::mem::take(&mut self.state.message(job).waiting);
        waiting.push(digest);
        // The others are woken only by a rule that changes what they test, so that they do not
        // depend on which other rules are enabled.
        let (profile, mut changed) = (&self.entry.profile, Vec::new());
        let mut ready = self.fires(finding, occasion).then(|| (waiting.len() - 1, finding.rule));
        while let Some((index, rule)) = ready {
            self.state.message(job).fired.push(waiting.remove(index));
            self.apply(rule, false, occasion);
            fired.push(Finding { rule, ..*finding });
            changed.extend(profile.rule(rule).rule.effects.iter().map(Effect::name));
            ready = waiting.iter().enumerate().find_map(|(index, &digest)| {
                let rule = profile.find_gated(digest)?;
                let mut gates = profile.rule(rule).rule.gates.iter();
                let is_woken = gates.any(|gate| changed.iter().any(|name| gate.reads(name)));
                (is_woken && self.fires(&Finding { rule, ..*finding }, occasion))
                    .then_some((index, rule))
            });
        }
        self.state.message(job).waiting = waiting;
    }

    /// Its datasets come last, since asking them changes them.
    fn fires(&mut self, finding: &Finding, occasion: &Occasion) -> bool {
        let closed = self.first_closed(finding.rule, occasion);
        let fires = closed.is_none()
            && self.learning.consult((self.entry, self.work), finding, occasion, self.skipped);
        self.scene.inspect(|scene| scene.gated(finding, closed, fires, self.state));
        fires
    }

    fn first_closed(&mut self, rule: RuleRef, occasion: &Occasion) -> Option<usize> {
        let state = &*self.state;
        self.entry.profile.rule(rule).rule.gates.iter().position(|gate| !match gate {
            Gate::Xbit { name, track, set } => self.xbits.is_set(name, *track, occasion) == *set,
            _ if occasion.flow.is_none() => false,
            Gate::Flowbit { names, set } => names.iter().any(|name| state.has_bit(name) == *set),
            Gate::FlowintSet { name, set } => state.int(name).is_some() == *set,
            Gate::Flowint { name, relation, value } => state
                .int(name)
                .is_some_and(|int| relation.holds(int.into(), state.value(value).into())),
        })
    }

    /// A second match in one packet counts nothing again, but it does undo what other rules have
    /// done to its flowbits since the first.
    fn apply(&mut self, rule: RuleRef, is_repeat: bool, occasion: &Occasion) {
        for effect in &self.entry.profile.rule(rule).rule.effects {
            match effect {
                Effect::Flowbit { name, change } if !is_repeat || *change != BitChange::Toggle => {
                    self.state.change_bit(name, *change);
                }
                Effect::Flowint { name, change, value } if !is_repeat => {
                    self.state.change_int(name, *change, value)
                }
                Effect::Xbit { name, track, change, expire_seconds } if !is_repeat => {
                    let stored =
                        self.xbits.change(name, *track, (*change, *expire_seconds), occasion);
                    self.skipped.add(Skip::Xbits, u64::from(!stored));
                }
                _ => {}
            }
        }
    }
}
