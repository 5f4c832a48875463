//! Lets a tool follow a run: the jobs that track makes, and what commit makes of each match.
//!
//! A real run has no witness, and pays one untaken branch for each match.

use pass_app::Wanted;
use pass_matching::{Finding, Found};
use pass_rules::{Action, Gate, Rule, Threshold};
use pass_track::Work;

use crate::Tables;
use crate::commit::Occasion;
use crate::flow_state::FlowState;
use crate::tables::{Entry, Stance};
use crate::thresholds::Admission;

/// `frames_before` and `number` count the frames of a capture.
pub trait Witness: Send + Sync {
    /// What the parsers are to compute, besides what rules read.
    fn wanted(&self) -> Wanted {
        Wanted::default()
    }

    /// A round of jobs while their bytes are there, in order for each flow.
    fn tracked(&self, _work: &Work, _frames_before: u64) {}

    /// In the order of commit.
    fn heard(&self, hearing: Hearing);
}

/// One step in the way of a match through commit.
#[derive(Clone, Copy)]
pub struct Hearing<'a> {
    pub rule: &'a Rule,
    pub work: &'a Work,
    pub finding: &'a Finding,
    /// `None` at the end of a flow.
    pub number: Option<u64>,
    pub ruling: Ruling,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ruling {
    /// The rule's first gate that is closed, with the value of the flowint that it reads.
    Gated {
        gate: usize,
        value: Option<u32>,
    },
    /// A look-up in a dataset that rules change did not hold.
    Unlisted,
    /// The rule's effects apply. `Judged` follows, unless it is disabled or a `pass` comes first.
    Open,
    Judged(Judged),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Judged {
    pub admission: Admission,
    /// The one in force, from wherever it comes.
    pub threshold: Option<Threshold>,
    pub is_suppressed: bool,
    /// After overrides, like the next.
    pub action: Action,
    pub logs: bool,
    /// Its `pass` or `drop` takes effect, and for the rest of the flow.
    pub ends_flow: bool,
}

/// One step before a witness.
#[derive(Clone, Copy)]
pub(crate) struct Scene<'a> {
    witness: &'a dyn Witness,
    tables: &'a Tables,
    entry: &'a Entry,
    work: &'a Work,
    number: Option<u64>,
}

impl<'a> Scene<'a> {
    #[inline]
    pub fn of(
        tables: &'a Tables,
        entry: &'a Entry,
        (work, number): (&'a Work, Option<u64>),
    ) -> Option<Self> {
        Some(Self { witness: tables.witness()?, tables, entry, work, number })
    }

    #[cold]
    pub fn gated(&self, finding: &Finding, closed: Option<usize>, fires: bool, state: &FlowState) {
        let value = |gate: usize| match &self.rule(finding).gates[gate] {
            Gate::Flowint { name, .. } | Gate::FlowintSet { name, .. } => state.int(name),
            _ => None,
        };
        let ruling = match closed {
            Some(gate) => Ruling::Gated { gate, value: value(gate) },
            None if fires => Ruling::Open,
            None => Ruling::Unlisted,
        };
        self.tell(finding, ruling);
    }

    #[cold]
    pub fn judged(&self, finding: &Finding, occasion: &Occasion, admission: Admission) {
        let (rule, entry) = (self.rule(finding), self.entry);
        let (tenants, engines) = (&entry.amendments.limits, &*self.tables.overrides);
        let id = (rule.about.gid, rule.about.sid);
        let covers_flow =
            finding.found != Found::InPacket || entry.profile.rule(finding.rule).judges_flows();
        let acts = match entry.action(rule) {
            Action::Pass => true,
            Action::Drop | Action::Reject(_) => entry.stance == Stance::Inline,
            Action::Alert => false,
        };
        let judged = Judged {
            ends_flow: covers_flow && acts,
            admission,
            threshold: tenants.threshold(id, engines.threshold(id, rule.threshold)),
            is_suppressed: [tenants, engines].iter().any(|it| it.suppresses(id, occasion)),
            action: entry.action(rule),
            logs: entry.logs(rule),
        };
        self.tell(finding, Ruling::Judged(judged));
    }

    fn rule(&self, finding: &Finding) -> &'a Rule {
        &self.entry.profile.rule(finding.rule).rule
    }

    fn tell(&self, finding: &Finding, ruling: Ruling) {
        let (rule, work, number) = (self.rule(finding), self.work, self.number);
        self.witness.heard(Hearing { rule, work, finding, number, ruling });
    }
}
