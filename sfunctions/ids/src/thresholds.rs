//! Rate limits on alerts: a rule's own, and those of a threshold.config.

use foldhash::HashMap;
use pass_counters::Tally;
use pass_decode::SECOND;
use pass_rules::{
    AddressSet, Position, Rule, SuppressTrack, Threshold, ThresholdConfig, ThresholdKind,
    ThresholdTrack, Variables,
};

use crate::Skip;
use crate::commit::Occasion;
use crate::expiring::Expiring;
use pass_protocol::tables::TenantId;

/// Gid and sid. Zero stands for all.
pub(crate) type RuleId = (u32, u32);

/// A threshold.config, or a tenant's limits, with the variables bound.
#[derive(Default)]
pub struct Overrides {
    pub(crate) thresholds: HashMap<RuleId, Threshold>,
    pub(crate) suppressions: HashMap<RuleId, Vec<Option<(SuppressTrack, AddressSet)>>>,
}

impl Overrides {
    pub fn new(
        config: &ThresholdConfig,
        variables: &Variables,
    ) -> Result<Self, (Position, String)> {
        let thresholds =
            config.thresholds.iter().map(|entry| ((entry.gid, entry.sid), entry.threshold));
        let mut overrides = Self { thresholds: thresholds.collect(), ..Self::default() };
        for suppression in &config.suppressions {
            let bind = |(track, group): &(_, _)| Ok((*track, variables.addresses(group)?));
            let only = suppression
                .only
                .as_ref()
                .map(bind)
                .transpose()
                .map_err(|why| (suppression.at, why))?;
            overrides
                .suppressions
                .entry((suppression.gid, suppression.sid))
                .or_default()
                .push(only);
        }
        Ok(overrides)
    }

    pub(crate) fn suppresses(&self, (gid, sid): RuleId, occasion: &Occasion) -> bool {
        let ids = [(gid, sid), (0, sid), (gid, 0), (0, 0)];
        ids.iter().filter_map(|id| self.suppressions.get(id)).flatten().any(|only| {
            let Some((track, addresses)) = only else { return true };
            let tuple = &occasion.tuple;
            let [source, destination] =
                tuple.addresses.map(|address| addresses.contains(address, tuple.ipv6));
            match track {
                SuppressTrack::Source => source,
                SuppressTrack::Destination => destination,
                SuppressTrack::Either => source || destination,
            }
        })
    }

    /// An entry for the rule's sid beats the rule's own threshold, which beats an entry for all.
    pub(crate) fn threshold(
        &self,
        (gid, sid): RuleId,
        own: Option<Threshold>,
    ) -> Option<Threshold> {
        let first_of =
            |ids: [RuleId; 2]| ids.iter().find_map(|id| self.thresholds.get(id)).copied();
        first_of([(gid, sid), (0, sid)]).or(own).or_else(|| first_of([(gid, 0), (0, 0)]))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Admission {
    Logged,
    /// The action applies, but no alert is written.
    Silent,
    /// Too few matches so far for the rule to count.
    TooFew,
}

#[derive(Default)]
pub(crate) struct Thresholds(Expiring<(TenantId, RuleId, bool, [u128; 2]), u32>);

impl Thresholds {
    pub fn admit(
        &mut self,
        rule: &Rule,
        [tenants, engines]: [&Overrides; 2],
        occasion: &Occasion,
        skipped: &mut Tally<Skip>,
    ) -> Admission {
        let id = (rule.about.gid, rule.about.sid);
        let admission = match tenants.threshold(id, engines.threshold(id, rule.threshold)) {
            Some(threshold) => self.count(id, threshold, occasion, skipped),
            None => Admission::Logged,
        };
        if admission == Admission::Logged
            && [tenants, engines].iter().any(|it| it.suppresses(id, occasion))
        {
            Admission::Silent
        } else {
            admission
        }
    }

    fn count(
        &mut self,
        id: RuleId,
        threshold: Threshold,
        occasion: &Occasion,
        skipped: &mut Tally<Skip>,
    ) -> Admission {
        let ([source, destination], ipv6) = (occasion.tuple.addresses, occasion.tuple.ipv6);
        let (ipv6, subject) = match threshold.track {
            ThresholdTrack::Source => (ipv6, [source, 0]),
            ThresholdTrack::Destination => (ipv6, [destination, 0]),
            ThresholdTrack::Both => (ipv6, [source.min(destination), source.max(destination)]),
            ThresholdTrack::Rule => (false, [0, 0]),
            ThresholdTrack::Flow => (false, [occasion.flow.unwrap_or(0).into(), 0]),
        };
        let key = (occasion.owner, (occasion.author, id, ipv6, subject));
        let count = match self.0.get(&key, occasion.time) {
            Some(count) => {
                *count = count.saturating_add(1);
                *count
            }
            None => {
                let stored =
                    self.0.insert(key, 1, occasion.time, u64::from(threshold.seconds) * SECOND);
                skipped.add(Skip::Thresholds, u64::from(!stored));
                1
            }
        };
        match threshold.kind {
            ThresholdKind::Limit if count <= threshold.count => Admission::Logged,
            ThresholdKind::Both if count == threshold.count => Admission::Logged,
            ThresholdKind::Limit | ThresholdKind::Both if count > threshold.count => {
                Admission::Silent
            }
            ThresholdKind::Threshold if count.is_multiple_of(threshold.count) => Admission::Logged,
            ThresholdKind::DetectionFilter if count > threshold.count => Admission::Logged,
            _ => Admission::TooFew,
        }
    }
}
