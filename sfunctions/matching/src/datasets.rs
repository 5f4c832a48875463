//! A rule's look-ups. Those in lists are decided in inspect. A dataset that rules change is state, so
//! its look-ups pass there, and commit [recalls](Recall) the values for them.

use std::collections::BTreeMap;
use std::sync::Arc;

use pass_datasets::{Kind, View};
use pass_decode::Tuple;
use pass_rules::{Buffer, Ends, Lookup, Reputation};
use pass_track::Work;

use crate::compile::program::Program;
use crate::evaluate::checks::Moment;
use crate::evaluate::{Machine, Subject};
use crate::{Compiled, Finding, Found, Limits};

/// What the rules of a set do with one dataset.
#[derive(Clone, Copy, Default)]
pub struct Use {
    pub kind: Option<Kind>,
    pub memcap: Option<usize>,
    pub is_changed: bool,
    pub is_category: bool,
}

pub(crate) fn uses_of(rules: &[Compiled]) -> BTreeMap<Arc<str>, Use> {
    let mut uses = BTreeMap::<_, Use>::new();
    for lookup in rules.iter().flat_map(Compiled::lookups) {
        let used = uses.entry(lookup.name.clone()).or_default();
        (used.kind, used.memcap) = (used.kind.or(lookup.kind), used.memcap.or(lookup.memcap));
        used.is_changed |= lookup.ask.changes();
    }
    for reputation in rules.iter().flat_map(|compiled| &compiled.rule.reputations) {
        let used = uses.entry(reputation.category.clone()).or_default();
        (used.kind, used.is_category) = (used.kind.or(Some(Kind::Ip)), true);
    }
    uses
}

impl Compiled {
    fn lookups(&self) -> impl Iterator<Item = &Lookup> {
        let programs = self.programs.iter().chain(self.file.iter().flat_map(|half| &half.programs));
        programs.flat_map(|program| &program.lookups).chain(self.rule.lookups())
    }
}

/// A dataset that is missing matches nothing, so that a rule on what an allow list lacks does not
/// drop everything.
pub(crate) fn list_agrees(Lookup { name, ask, .. }: &Lookup, view: &View, value: &[u8]) -> bool {
    view.list(name).is_some_and(|list| ask.holds(list.score(value)))
}

fn lists_agree(program: &Program, view: &View, value: &[u8]) -> bool {
    program.lookups.iter().all(|it| view.is_learned(&it.name) || list_agrees(it, view, value))
}

pub(crate) fn has_reputation(reputation: &Reputation, view: &View, tuple: &Tuple) -> bool {
    let Some(list) = view.list(&reputation.category) else { return false };
    let holds = |end: usize| {
        let bytes = tuple.addresses[end].to_be_bytes();
        reputation.ask.holds(list.score(&bytes[if tuple.ipv6 { 0 } else { 12 }..]))
    };
    match reputation.ends {
        Ends::Source => holds(0),
        Ends::Destination => holds(1),
        Ends::Either => holds(0) || holds(1),
        Ends::Both => holds(0) && holds(1),
    }
}

impl Machine {
    /// For a buffer that is there all at once.
    #[inline]
    pub(crate) fn matches_whole(&mut self, program: &Program, bytes: &[u8], view: &View) -> bool {
        let agrees = |value: &[u8]| lists_agree(program, view, value);
        self.matches_if(program, Subject::whole(bytes), agrees).is_some()
    }
}

const RECALL_WORK: i64 = 1 << 20;

/// Finds again the values that a finding's rule has matched. They are not carried from inspect,
/// so that a finding stays small for all other rules.
pub struct Recall(Machine);

impl Default for Recall {
    fn default() -> Self {
        let mut machine = Machine::new(Limits::default());
        machine.is_patient = true;
        Self(machine)
    }
}

impl Recall {
    /// Whether the latest call to [`Self::values`] has left some out.
    pub fn was_cut_short(&self) -> bool {
        self.0.left < 0
    }

    /// For each buffer that `rule` looks up in a learned dataset: its look-ups, and those of its
    /// values that pass all else. Inspect has paid for only one of them, so a rule that `is_own`
    /// gets an allowance here too.
    pub fn values<'a>(
        &mut self,
        (rule, view, is_own): (&'a Compiled, &View, bool),
        work: &Work,
        finding: &Finding,
    ) -> Vec<(&'a [Lookup], Vec<Vec<u8>>)> {
        self.0.allow(is_own.then_some(RECALL_WORK));
        let is_learned =
            |program: &&Program| program.lookups.iter().any(|it| view.is_learned(&it.name));
        let job = match finding.found {
            Found::InMessage { job, .. } => Some(&work.messages[job as usize]),
            _ => None,
        };
        let recall = |program: &'a Program| {
            let mut values = Vec::new();
            let mut note = |bytes: &[u8]| {
                self.0.gave_up = false;
                self.0.matches_if(program, Subject::whole(bytes), |value| {
                    values.extend(lists_agree(program, view, value).then(|| value.to_vec()));
                    true
                });
            };
            match (program.buffer, job) {
                (Buffer::Field(field), Some(job)) => {
                    job.transaction.fields.values(field).for_each(note)
                }
                (Buffer::Header(header), _) => {
                    let step = job.map_or(finding.step, |job| job.step);
                    Moment::of(work, step).header(header).into_iter().for_each(&mut note);
                }
                _ => {}
            }
            (&program.lookups[..], values)
        };
        rule.programs.iter().filter(is_learned).map(recall).collect()
    }
}
