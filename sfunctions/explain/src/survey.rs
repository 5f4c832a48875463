//! How far the rule gets on each way, from which of its probes match there.

use std::cmp::Reverse;
use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use pass_ids::{Hearing, Ruling, Witness};
use pass_protocol::Fid;
use pass_protocol::tables::TenantId;
use pass_runtime::Report;

use crate::probes::{Probes, Role};
use crate::relief::Relief;
use crate::replay::lock;
use crate::way::{End, Way};
use crate::{Error, Setup};

/// Past this many ways, the farther half is forgotten.
pub(crate) const MOST_WAYS: usize = 1 << 18;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Standing {
    /// So many conditions hold together. It is the place of the first that fails.
    pub reached: usize,
    /// The first packet with which they did, unless that was the end of the flow.
    pub number: Option<u64>,
    /// The conditions on bytes before this place hold, whatever the header says.
    pub bytes_reached: usize,
    /// By place, those others that hold by themselves.
    pub alone: u128,
    clues: u64,
    pub fid: Fid,
    /// The tenant whose flow it is.
    pub tenant: TenantId,
    /// Counts the ways as they appear.
    order: u64,
}

/// The greater is the closer. Bytes outweigh the header: among a thousand flows to the right port,
/// the one that the rule was written for is the one with its contents.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Closeness {
    pub matches: bool,
    pub evidence: usize,
    others: u32,
    reached: usize,
    order: Reverse<u64>,
}

impl Standing {
    /// From a survey of one way.
    pub fn of(setup: Setup, probes: (&Arc<Probes>, &[Relief]), way: Way) -> Result<Self, Error> {
        let (survey, _) =
            Survey::take(setup, probes, &Focus { only: Some(way), ..Focus::default() })?;
        Ok(survey.ways.get(&way).copied().unwrap_or_default())
    }

    /// Of the same way, had nothing of it been seen.
    pub fn unreached(self) -> Self {
        Self { fid: self.fid, tenant: self.tenant, order: self.order, ..Self::default() }
    }

    pub fn closeness(&self, probes: &Probes) -> Closeness {
        let clues = probes.clues.iter().enumerate().filter(|(bit, _)| self.clues >> bit & 1 == 1);
        let weight = |place: usize| match place < self.reached.max(self.bytes_reached) {
            true => probes.weight(place),
            false => (clues.clone().filter(|(_, clue)| clue.condition == place))
                .fold(0, |best, (_, clue)| best.max(clue.weight)),
        };
        Closeness {
            matches: self.reached == probes.conditions.len(),
            evidence: (0..probes.conditions.len()).map(weight).sum(),
            others: self.alone.count_ones(),
            reached: self.reached,
            order: Reverse(self.order),
        }
    }
}

/// The flows that were asked about.
#[derive(Clone, Default)]
pub(crate) struct Focus {
    pub ends: Vec<End>,
    pub tenant: Option<TenantId>,
    pub only: Option<Way>,
}

impl Focus {
    pub fn way_of(&self, hearing: &Hearing) -> Option<Way> {
        let (way, step) = (Way::heard(hearing), &hearing.work.steps[hearing.finding.step as usize]);
        let is_meant = way.lies_between(&self.ends)
            && self.tenant.is_none_or(|it| it == hearing.work.route_of(step).owner.tenant)
            && self.only.is_none_or(|only| only == way);
        is_meant.then_some(way)
    }
}

#[derive(Default)]
pub(crate) struct Survey {
    pub ways: HashMap<Way, Standing>,
    pub has_forgotten: bool,
    seen: u64,
}

struct Surveyor {
    probes: Arc<Probes>,
    focus: Focus,
    survey: Mutex<Survey>,
}

impl Survey {
    pub fn take(
        setup: Setup,
        (probes, reliefs): (&Arc<Probes>, &[Relief]),
        focus: &Focus,
    ) -> Result<(Self, Report), Error> {
        let (survey, focus) = (Mutex::default(), focus.clone());
        let surveyor = Arc::new(Surveyor { probes: probes.clone(), focus, survey });
        let report = setup.probe(&probes.rules, reliefs, surveyor.clone())?;
        Ok((std::mem::take(&mut lock(&surveyor.survey)), report))
    }

    /// For each number of conditions from zero, the flows on which that many hold.
    pub fn funnel(&self, conditions: usize) -> Vec<u64> {
        let mut flows = HashMap::<Way, usize>::default();
        for (way, standing) in &self.ways {
            let best = flows.entry(way.flow()).or_default();
            *best = standing.reached.max(*best);
        }
        let mut counts = vec![0; conditions + 1];
        flows.values().for_each(|&reached| counts[..=reached].iter_mut().for_each(|it| *it += 1));
        counts
    }

    fn forget_farther_half(&mut self, probes: &Probes) {
        let mut all: Vec<_> = self.ways.values().map(|it| it.closeness(probes)).collect();
        let middle = *all.select_nth_unstable(self.ways.len() / 2).1;
        self.ways.retain(|_, standing| standing.closeness(probes) > middle);
        self.has_forgotten = true;
    }
}

impl Witness for Surveyor {
    fn heard(&self, hearing: Hearing) {
        let is_match = hearing.ruling == Ruling::Open;
        let Some(way) = is_match.then(|| self.focus.way_of(&hearing)).flatten() else { return };
        let survey = &mut *lock(&self.survey);
        if survey.ways.len() >= MOST_WAYS {
            survey.forget_farther_half(&self.probes);
        }
        let standing = survey.ways.entry(way).or_insert_with(|| {
            let route = hearing.work.route_of(&hearing.work.steps[hearing.finding.step as usize]);
            survey.seen += 1;
            let (fid, tenant, order) = (route.fid, route.owner.tenant, survey.seen);
            Standing { number: hearing.number, fid, tenant, order, ..Standing::default() }
        });
        match self.probes.roles[hearing.rule.about.sid as usize] {
            Role::Rung(count) if usize::from(count) > standing.reached => {
                (standing.reached, standing.number) = (count.into(), hearing.number);
            }
            Role::Rung(_) => {}
            Role::Bytes(place) => standing.bytes_reached = standing.bytes_reached.max(place.into()),
            Role::Alone(place) => standing.alone |= 1 << place,
            Role::Clue(bit) => standing.clues |= 1 << bit,
        }
    }
}
