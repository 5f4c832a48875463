//! What commit makes of the rule's matches in a run of the real rules.

use std::sync::{Arc, Mutex};

use foldhash::{HashMap, HashSet};
use pass_ids::{Admission, Hearing, Judged, Ruling, Witness};
use pass_rules::{About, Action, BitChange, Effect, Gate, Rule};
use pass_runtime::Report;

use crate::replay::lock;
use crate::sought::is_same;
use crate::survey::Focus;
use crate::way::Way;
use crate::{Error, Setup};

/// Of one flow's changes to flowbits, so many are kept before the rule's match and again after it.
const MOST_CHANGES: usize = 64;

/// A match of another rule.
#[derive(Clone)]
pub(crate) struct Deed {
    pub sid: u32,
    pub msg: String,
    pub number: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    Passed,
    Dropped,
    Bypassed,
}

#[derive(Clone)]
pub(crate) struct Change {
    pub by: Deed,
    pub name: Arc<str>,
    pub change: BitChange,
    /// The rule in question had matched by then.
    pub is_late: bool,
}

/// Of the rule's matches on one way, the first that got furthest.
#[derive(Clone)]
pub(crate) struct Fate {
    pub ruling: Ruling,
    pub number: Option<u64>,
    /// How many matches came before the threshold.
    pub judged: u64,
    pub alerts: u64,
    /// The `pass` rule that the same packet matched.
    pub passed_by: Option<Deed>,
}

/// What other rules have done to one flow.
#[derive(Clone, Default)]
pub(crate) struct History {
    /// No rule is tried after it.
    pub ending: Option<(Ending, Deed)>,
    /// To the flowbits that the rule tests.
    pub changes: Vec<Change>,
}

#[derive(Default)]
pub(crate) struct Fates {
    pub ways: HashMap<Way, Fate>,
    /// By [`Way::flow`].
    pub histories: HashMap<Way, History>,
    pub alerts: u64,
    /// By sid, the matches of the rules that change what the rule's gates read.
    pub setters: HashMap<u32, u64>,
}

struct Clerk {
    about: About,
    gates: Vec<Gate>,
    focus: Focus,
    /// The flows that a survey has kept.
    flows: HashSet<Way>,
    fates: Mutex<Fates>,
}

pub(crate) fn is_alert(ruling: Ruling) -> bool {
    matches!(ruling, Ruling::Judged(Judged { admission: Admission::Logged, logs: true, .. }))
}

fn progress(ruling: Ruling) -> (u8, usize) {
    match ruling {
        Ruling::Gated { gate, .. } => (0, gate),
        Ruling::Unlisted => (1, 0),
        Ruling::Open => (2, 0),
        _ if is_alert(ruling) => (5, 0),
        Ruling::Judged(Judged { admission: Admission::TooFew, .. }) => (3, 0),
        Ruling::Judged(_) => (4, 0),
    }
}

impl Fates {
    pub fn hear(
        setup: Setup,
        rule: &Rule,
        (focus, flows): (&Focus, HashSet<Way>),
    ) -> Result<(Self, Report), Error> {
        let (about, gates, focus) = (rule.about.clone(), rule.gates.clone(), focus.clone());
        let clerk = Arc::new(Clerk { about, gates, focus, flows, fates: Mutex::default() });
        let report = setup.replay(clerk.clone())?;
        Ok((std::mem::take(&mut lock(&clerk.fates)), report))
    }

    fn note_own(&mut self, way: Way, Hearing { ruling, number, .. }: Hearing) {
        let new = Fate { ruling, number, judged: 0, alerts: 0, passed_by: None };
        let fate = self.ways.entry(way).or_insert(new);
        if progress(ruling) > progress(fate.ruling) {
            (fate.ruling, fate.number) = (ruling, number);
        }
        fate.judged += u64::from(matches!(ruling, Ruling::Judged(_)));
        fate.alerts += u64::from(is_alert(ruling));
    }

    fn note_changes(&mut self, way: Way, hearing: &Hearing, is_read: impl Fn(&Effect) -> bool) {
        let is_late = [way, way.back()].iter().any(|way| self.ways.contains_key(way));
        for effect in hearing.rule.effects.iter().filter(|effect| is_read(effect)) {
            let Effect::Flowbit { name, change } = effect.clone() else { continue };
            let changes = &mut self.histories.entry(way.flow()).or_default().changes;
            if !is_late && changes.len() == MOST_CHANGES {
                changes.remove(0);
            }
            let has_room = changes.len() < 2 * MOST_CHANGES;
            changes.extend(has_room.then(|| Change { by: hearing.into(), name, change, is_late }));
        }
    }

    fn note_action(&mut self, way: Way, hearing: &Hearing, judged: Judged) {
        let ending = match (judged.ends_flow, judged.action) {
            (true, Action::Pass) => Some(Ending::Passed),
            (true, _) => Some(Ending::Dropped),
            _ => hearing.rule.bypasses.then_some(Ending::Bypassed),
        };
        if let Some(ending) = ending {
            self.histories.entry(way.flow()).or_default().ending = Some((ending, hearing.into()));
        }
        for way in [way, way.back()].iter().filter(|_| judged.action == Action::Pass) {
            if let Some(fate) = self.ways.get_mut(way).filter(|fate| fate.ruling == Ruling::Open) {
                fate.passed_by.get_or_insert_with(|| hearing.into());
            }
        }
    }
}

impl From<&Hearing<'_>> for Deed {
    fn from(&Hearing { rule, number, .. }: &Hearing) -> Self {
        Self { sid: rule.about.sid, msg: rule.about.msg.clone(), number }
    }
}

impl Witness for Clerk {
    fn heard(&self, hearing: Hearing) {
        let (fates, rule) = (&mut *lock(&self.fates), hearing.rule);
        let is_read = |effect: &Effect| self.gates.iter().any(|gate| gate.reads(effect.name()));
        if hearing.ruling == Ruling::Open && rule.effects.iter().any(is_read) {
            *fates.setters.entry(rule.about.sid).or_default() += 1;
        }
        let Some(way) = self.focus.way_of(&hearing) else { return };
        let is_kept = self.flows.contains(&way.flow());
        if is_same(&rule.about, &self.about) {
            fates.alerts += u64::from(is_alert(hearing.ruling));
            if is_kept {
                fates.note_own(way, hearing);
            }
        } else if is_kept {
            match hearing.ruling {
                Ruling::Open => fates.note_changes(way, &hearing, is_read),
                Ruling::Judged(judged) if judged.admission != Admission::TooFew => {
                    fates.note_action(way, &hearing, judged);
                }
                _ => {}
            }
        }
    }
}
