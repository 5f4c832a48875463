//! Which flows come closest, as they are and with reliefs.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use crate::fates::Fates;
use crate::probes::Probes;
use crate::relief::Relief;
use crate::survey::{Closeness, Focus, Standing, Survey};
use crate::way::Way;
use crate::{Error, Setup};

/// How far a way gets when the engine inspects more of it.
#[derive(Clone)]
pub(crate) struct Lift {
    /// Those with which it got further.
    pub reliefs: Vec<Relief>,
    pub standing: Standing,
}

pub(crate) struct Ranking {
    /// Under the user's own settings.
    pub survey: Survey,
    pub lifts: HashMap<Way, Lift>,
    tried: Vec<Relief>,
    /// Under any settings.
    closeness: HashMap<Way, Closeness>,
}

impl Ranking {
    pub fn new(setup: Setup, probes: &Arc<Probes>, focus: &Focus) -> Result<Self, Error> {
        let (survey, mut report) = Survey::take(setup, (probes, &[]), focus)?;
        let closeness = survey.ways.iter().map(|(&way, it)| (way, it.closeness(probes))).collect();
        let mut ranking = Self { closeness, survey, lifts: HashMap::default(), tried: Vec::new() };
        for relief in
            Relief::ALL.into_iter().filter(|&it| it != Relief::Window || probes.may_span())
        {
            if relief.may_help(&report, setup.config) {
                ranking.tried.push(relief);
                let relieved;
                (relieved, report) = Survey::take(setup, (probes, &ranking.tried), focus)?;
                relieved.ways.into_iter().for_each(|way| ranking.compare(way, relief, probes));
            }
        }
        Ok(ranking)
    }

    fn compare(&mut self, (way, standing): (Way, Standing), relief: Relief, probes: &Probes) {
        // The firewall may have let no packet of it through.
        if relief == Relief::Firewall && !self.survey.has_forgotten {
            self.survey.ways.entry(way).or_insert(standing.unreached());
        }
        let Some(before) = self.survey.ways.get(&way) else { return };
        let closeness = standing.closeness(probes);
        self.closeness.entry(way).and_modify(|it| *it = closeness.max(*it)).or_insert(closeness);
        if standing.reached > self.lifts.get(&way).map_or(before, |lift| &lift.standing).reached {
            let lift = self.lifts.entry(way).or_insert(Lift { reliefs: Vec::new(), standing });
            lift.reliefs.push(relief);
            lift.standing = standing;
        }
    }

    pub fn flows(&self) -> HashSet<Way> {
        self.survey.ways.keys().map(|way| way.flow()).collect()
    }

    /// One way of each flow. Those with far fewer of the rule's bytes than the first are left out.
    pub fn closest(&self, fates: &Fates, count: usize) -> Vec<Way> {
        let rank = |(&way, &closeness): (&Way, &Closeness)| {
            (fates.ways.get(&way).map(|fate| fate.alerts > 0), closeness, way)
        };
        let mut ranked: Vec<_> = self.closeness.iter().map(rank).collect();
        ranked.sort_unstable_by_key(|&(fate, closeness, _)| std::cmp::Reverse((fate, closeness)));
        let best = ranked.first().map_or(0, |(_, closeness, _)| closeness.evidence);
        let mut seen = HashSet::default();
        let ranked = ranked.into_iter().filter(|(_, closeness, _)| 8 * closeness.evidence >= best);
        ranked.map(|(.., way)| way).filter(|way| seen.insert(way.flow())).take(count).collect()
    }

    /// With just the reliefs that it needs. One may have helped only on top of an earlier one.
    pub fn lift(
        &self,
        setup: Setup,
        probes: &Arc<Probes>,
        way: Way,
    ) -> Result<Option<Lift>, Error> {
        let Some(lift) = self.lifts.get(&way) else { return Ok(None) };
        let mut reliefs = self.tried.clone();
        reliefs.retain(|relief| lift.reliefs.last().is_some_and(|last| relief <= last));
        for doubted in self.tried.iter().filter(|relief| !lift.reliefs.contains(relief)) {
            let fewer: Vec<_> = reliefs.iter().copied().filter(|it| it != doubted).collect();
            if fewer.len() < reliefs.len()
                && Standing::of(setup, (probes, &fewer), way)?.reached >= lift.standing.reached
            {
                reliefs = fewer;
            }
        }
        Ok(Some(Lift { reliefs, standing: lift.standing }))
    }
}
