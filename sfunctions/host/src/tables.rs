//! Which outside functions each fid has in one epoch, and on what terms.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use pass_app::Wanted;
use pass_ids::Label;
use pass_protocol::Fid;
use pass_protocol::tables::{self, Entry, OnFailure, Step, Strings};
use pass_track::{Payload, Work};

use crate::door::Door;
use crate::function::Function;
use crate::ticket::Seat;
use crate::{Done, printable};

/// The host's own number for a rule. It rises, and is never reused.
pub(crate) type RuleId = u64;

/// What comes of a finding that drops.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stance {
    Mirror,
    Audit,
    Inline,
}

/// One step of one entry. Packets keep it until they are judged, which may be after their epoch.
pub(crate) struct Terms {
    pub rule: RuleId,
    pub label: Label,
    pub stance: Stance,
    pub on_failure: OnFailure,
}

/// Shared by the banks in which it is the same, and deleted with the last of them.
struct Rule {
    function: Arc<Function>,
    id: RuleId,
    config: Strings,
}

impl Drop for Rule {
    fn drop(&mut self) {
        self.function.delete_rule(self.id);
    }
}

struct Column {
    function: Arc<Function>,
    entries: HashMap<Fid, (Arc<Rule>, Arc<Terms>)>,
}

#[derive(Default)]
pub struct Tables {
    /// By the function's name.
    columns: BTreeMap<String, Column>,
}

impl Tables {
    pub(crate) fn build(
        door: &Door,
        document: &tables::Tables,
        labels: &dyn Fn(Fid) -> Label,
        previous: Option<&Self>,
    ) -> Result<Self, String> {
        let mut steps = BTreeMap::<_, Vec<_>>::new();
        for entry in &document.entries {
            for step in entry.chain.iter().filter(|step| step.is_outside()) {
                steps.entry(&step.function).or_default().push((entry, step));
            }
        }
        let mut columns = BTreeMap::new();
        for (name, steps) in steps {
            let previous = previous.and_then(|tables| tables.columns.get(name));
            let column = Column::build(door.function(name)?, &steps, labels, previous)?;
            if door.config.blocking && column.function.connections() == 0 {
                return Err(format!(
                    "{}: there is no function \"{name}\"; give it with --function {name}=COMMAND",
                    place(steps[0].0.fid, labels)
                ));
            }
            columns.insert(name.clone(), column);
        }
        Ok(Self { columns })
    }

    pub fn is_empty(&self) -> bool {
        self.columns.is_empty()
    }

    /// To be asked for each batch: it changes when a function connects.
    pub fn wanted(&self) -> Wanted {
        let each = self.columns.values().map(|column| column.function.wanted());
        each.fold(Wanted::default(), Wanted::union)
    }

    pub(crate) fn submit(&self, work: &Work, frames_before: Option<u64>, done: &Done) -> usize {
        let submit = |column: &Column| match column.seats(work, frames_before) {
            seats if seats.is_empty() => 0,
            seats => column.function.submit(work, seats, done),
        };
        self.columns.values().map(submit).sum()
    }
}

impl Column {
    fn build(
        function: Arc<Function>,
        steps: &[(&Entry, &Step)],
        labels: &dyn Fn(Fid) -> Label,
        previous: Option<&Self>,
    ) -> Result<Self, String> {
        let (mut entries, mut added, none) = (HashMap::default(), Vec::new(), Strings::new());
        for &(entry, step) in steps {
            let (label, config) = (labels(entry.fid), step.config.as_ref().unwrap_or(&none));
            // A fid that has gone to another tenant inherits nothing.
            let before = previous
                .and_then(|column| column.entries.get(&entry.fid))
                .filter(|(_, terms)| terms.label.owner == label.owner);
            let rule = match before {
                Some((rule, _)) if rule.config == *config => rule.clone(),
                _ => {
                    let id = function.add_rule(entry.fid, config, before.map(|(rule, _)| rule.id));
                    added.push((id, entry.fid));
                    Arc::new(Rule { function: function.clone(), id, config: config.clone() })
                }
            };
            let stance = match step.is_inline() {
                false => Stance::Mirror,
                true if entry.audit => Stance::Audit,
                true => Stance::Inline,
            };
            let terms = Terms { rule: rule.id, label, stance, on_failure: entry.on_failure };
            entries.insert(entry.fid, (rule, Arc::new(terms)));
        }
        if let Some((fid, why)) = function.first_refusal(&added) {
            let (place, name) = (place(fid, labels), &function.name);
            return Err(format!("{place}: {name} refuses its config: {why}"));
        }
        Ok(Self { function, entries })
    }

    fn seats(&self, work: &Work, frames_before: Option<u64>) -> Vec<Seat> {
        let seat = |(index, step): (u32, &pass_track::Step)| {
            let (_, terms) = self.entries.get(&step.fid)?;
            // A flush has the fid of its flow's last packet, which may now be another tenant's.
            let owner = terms.label.owner;
            let is_stale = step.payload == Payload::Flush
                && owner.tenant != 0
                && owner != work.route_of(step).owner;
            (!is_stale).then(|| Seat::new(work, index, terms.clone(), frames_before))
        };
        work.new_steps().filter_map(seat).collect()
    }
}

fn place(fid: Fid, labels: &dyn Fn(Fid) -> Label) -> String {
    let Label { tenant, policy, .. } = labels(fid);
    printable(&match tenant {
        None if policy.is_empty() => format!("fid {fid}"),
        None => format!("fid {fid} (policy {policy})"),
        Some(tenant) => format!("fid {fid} (tenant {tenant}, policy {policy})"),
    })
}
