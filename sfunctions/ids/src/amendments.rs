//! What a tenant's overrides change at commit. Those that disable a rule are the binder's.

use foldhash::HashMap;
use pass_protocol::overrides::{self as written, Override};
use pass_rules::{
    Action, RejectTo, Rule, SuppressTrack, Threshold, ThresholdKind, ThresholdTrack, Variables,
};

use crate::Overrides;
use crate::thresholds::RuleId;

#[derive(Default)]
pub(crate) struct Amendments {
    actions: HashMap<RuleId, Action>,
    pub limits: Overrides,
}

impl Amendments {
    pub fn new(overrides: &[Override], variables: &Variables) -> Result<Self, String> {
        let mut all = Self::default();
        for change in overrides {
            let id = change.rule();
            all.actions.extend(change.action.map(|it| (id, action(it))));
            all.limits.thresholds.extend(change.threshold.map(|it| (id, threshold(it))));
            for written::Suppression { track, ip } in &change.suppress {
                let addresses = ip.as_deref().map(|text| variables.addresses_in(text)).transpose();
                let addresses =
                    addresses.map_err(|why| format!("override of sid {}: {why}", id.1))?;
                let only = addresses.map(|addresses| (suppress_track(*track), addresses));
                all.limits.suppressions.entry(id).or_default().push(only);
            }
        }
        Ok(all)
    }

    /// A `noalert` rule only prepares others, so it keeps its action.
    pub fn action(&self, rule: &Rule) -> Option<Action> {
        self.actions.get(&(rule.about.gid, rule.about.sid)).copied().filter(|_| !rule.noalert)
    }
}

fn action(action: written::Action) -> Action {
    match action {
        written::Action::Alert => Action::Alert,
        written::Action::Drop => Action::Drop,
        written::Action::Reject => Action::Reject(RejectTo::Source),
        written::Action::Pass => Action::Pass,
    }
}

fn suppress_track(track: Option<written::SuppressTrack>) -> SuppressTrack {
    match track {
        Some(written::SuppressTrack::Source) => SuppressTrack::Source,
        Some(written::SuppressTrack::Destination) => SuppressTrack::Destination,
        Some(written::SuppressTrack::Either) | None => SuppressTrack::Either,
    }
}

fn threshold(threshold: written::Threshold) -> Threshold {
    Threshold {
        kind: match threshold.kind {
            written::ThresholdKind::Limit => ThresholdKind::Limit,
            written::ThresholdKind::Threshold => ThresholdKind::Threshold,
            written::ThresholdKind::Both => ThresholdKind::Both,
        },
        track: match threshold.track {
            written::ThresholdTrack::Source => ThresholdTrack::Source,
            written::ThresholdTrack::Destination => ThresholdTrack::Destination,
            written::ThresholdTrack::Rule => ThresholdTrack::Rule,
            written::ThresholdTrack::Both => ThresholdTrack::Both,
        },
        count: threshold.count.get(),
        seconds: threshold.seconds.get(),
    }
}
