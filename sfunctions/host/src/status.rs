//! What the operator is told of a function.

use std::collections::BTreeMap;

use pass_counters::Tally;
use pass_ring::message::MOST_COUNTERS;
use serde::Serialize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum FunctionState {
    Up,
    #[default]
    Down,
    /// Cut off for its silence. The process may still be there.
    Hung,
}

/// Serialises as its member of `functions` in `protocol/control.md`.
#[derive(Clone, Debug, Serialize)]
pub struct FunctionStatus {
    #[serde(skip)]
    pub name: String,
    pub state: FunctionState,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pid: Option<u32>,
    pub restarts: u64,
    /// How many rules it has, and how many flows the host remembers for it.
    pub rules: usize,
    pub flows: usize,
    /// The host's, whose names have a dot, and the function's own.
    pub counters: BTreeMap<String, u64>,
}

pass_counters::counters! {
    pub(crate) enum Count {
        Jobs => "host.jobs", "jobs were answered", "";
        Bytes => "host.bytes", "new bytes were in those jobs", "";
        Alerts => "host.alerts", "alerts were logged", "";
        Drops => "host.drop_findings", "findings asked for a drop", "";
        UnseenJobs => "host.unseen_jobs", "jobs were not answered", "";
        UnseenBytes => "host.unseen_bytes", "new bytes were in those jobs", "";
        ShedJobs => "host.shed_jobs", "of those jobs found the function too far behind", "";
        AlertsLeftOut => "host.alerts_left_out", "alerts were beyond the limits", "";
        CountsLeftOut => "host.counts_left_out", "counts were for one counter too many", "";
        RefusedRules => "host.refused_rules", "running rules were refused on connecting", "";
        Violations => "host.violations", "times it was cut off for breaking the protocol", "";
    }
}

#[derive(Default)]
pub(crate) struct Counters {
    host: Tally<Count>,
    own: BTreeMap<String, u64>,
}

impl Counters {
    pub fn add(&mut self, count: Count, amount: u64) {
        self.host.add(count, amount);
    }

    pub fn add_own(&mut self, name: String, amount: u64) {
        if self.own.len() == MOST_COUNTERS && !self.own.contains_key(&name) {
            return self.add(Count::CountsLeftOut, 1);
        }
        let count = self.own.entry(name).or_default();
        *count = count.saturating_add(amount);
    }

    pub fn by_name(&self) -> BTreeMap<String, u64> {
        let host = self.host.raised().map(|(about, count)| (about.name.into(), count));
        host.chain(self.own.clone()).collect()
    }
}
