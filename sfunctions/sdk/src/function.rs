//! What every function is made of, built in or not.

use crate::{Alert, Config, Finding, Findings, Job, Wants};

/// The number of an entry of the global rule table.
pub type Fid = u32;

/// The *rules* callbacks. A function has one rule for each entry whose chain names it.
///
/// Rules are immutable. While the tables change, a fid's old and new rule are both in use, each by
/// the packets of its own epoch.
pub trait Function {
    /// What a step of a chain says to this function.
    type Config: ?Sized;
    type Rule;

    /// An error refuses the whole update of the tables, and is shown to whoever asked for it.
    fn add_rule(&self, fid: Fid, config: &Self::Config) -> Result<Self::Rule, String>;

    /// Makes the successor of a fid's rule. The update may yet be abandoned, and `previous` stay.
    fn update_rule(
        &self,
        fid: Fid,
        config: &Self::Config,
        _previous: &Self::Rule,
    ) -> Result<Self::Rule, String> {
        self.add_rule(fid, config)
    }

    /// Takes back a rule that no packet can meet any more.
    fn delete_rule(&self, _fid: Fid, _rule: Self::Rule) {}
}

/// The half of a function that sees only headers. A target runs it on every packet, in order.
pub trait HeaderHalf: Function {
    /// What the target has parsed.
    type Headers<'a>;
    /// The function's slot in the target's flow table.
    type State;
    /// Why it drops.
    type Reason;

    fn header(
        &self,
        rule: &Self::Rule,
        headers: &Self::Headers<'_>,
        state: &mut Self::State,
    ) -> Outcome<Self::Reason>;
}

/// What a header half says of a packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome<Reason> {
    /// Passes, and the function stays on the packet's path: its payload half is to see it.
    Pass,
    /// Passes, and the function takes itself off the path.
    Leave,
    Drop(Reason),
}

/// The half of a function that sees payloads. [`serve`](crate::serve) runs it as a process.
pub trait PayloadHalf: Function<Config = Config, Rule: Sync> + Sync {
    /// What a finding takes along to `commit` and `log`.
    type Detail: Send;
    /// A flow's state, or `()`. It is made for the flow's first finding, and dropped at its end.
    type Slot: Default;

    fn wants(&self) -> Wants;

    /// A pure function of the rule and the job: jobs may come in any order, on several threads.
    fn packet(&self, rule: &Self::Rule, job: &Job, findings: &mut Findings<Self::Detail>);

    /// May change a finding's action and detail. Findings come one at a time, in order within a flow.
    fn commit(
        &self,
        _rule: &Self::Rule,
        _job: &Job,
        _finding: &mut Finding<Self::Detail>,
        _slot: &mut Self::Slot,
    ) {
    }

    /// Describes a finding that alerts or drops.
    fn log(&self, rule: &Self::Rule, job: &Job, finding: &Finding<Self::Detail>) -> Alert;
}
