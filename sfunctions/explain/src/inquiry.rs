//! From the question to the answer.

use std::sync::Arc;

use pass_matching::Compiled;
use pass_protocol::tables::TenantId;
use pass_rules::{Lookup, Rule, unknown};
use pass_runtime::Report;

use crate::conditions::{self, Condition};
use crate::evidence::Evidence;
use crate::explanation::Tally;
use crate::fates::Fates;
use crate::probes::Probes;
use crate::ranking::Ranking;
use crate::reasons::{self, Case, Policies};
use crate::sought::is_same;
use crate::survey::{Focus, MOST_WAYS, Standing};
use crate::way::Way;
use crate::{Cause, Error, Explanation, Flow, Reason, Scope, Setup, Sought, spelling};

struct Inquiry<'a> {
    setup: Setup<'a>,
    rule: &'a Rule,
    policies: Policies<'a>,
    probes: Arc<Probes>,
    ranking: Ranking,
    fates: Fates,
}

pub fn explain(setup: Setup, sought: &Sought, scope: &Scope) -> Result<Explanation, Error> {
    let policies = Policies::new(setup).map_err(Error::Tables)?;
    let tenant = scope.tenant.as_deref().map(|name| tenant_named(setup, name)).transpose()?;
    let mut loaded: Vec<_> =
        sought.rules.iter().filter_map(|rule| Some((rule, compiled(setup, rule)?))).collect();
    loaded.sort_by_cached_key(|(rule, _)| {
        (
            !policies.any_runs(&rule.about, tenant),
            !policies.is_own(&rule.about, tenant),
            rule.about.gid,
        )
    });
    // A rule whose variable has no value compiles, and is rejected all the same.
    let is_usable =
        |rule: &Rule| sought.rejected.is_empty() || policies.any_runs(&rule.about, None);
    let Some(&(rule, compiled)) = loaded.first().filter(|(rule, _)| is_usable(rule)) else {
        return Ok(reasons::absent(sought));
    };

    let is_learned = |Lookup { name, .. }: &Lookup| {
        let mut sets = setup.library.rule_sets.values().flatten();
        sets.any(|set| set.datasets().get(name).is_some_and(|used| used.is_changed))
    };
    let stateless = conditions::without_state(rule, is_learned);
    let count = conditions::of(&stateless).len();
    if count > conditions::MOST {
        return Err(Error::TooLong(count));
    }
    let probes = Arc::new(Probes::new(stateless, compiled.kind));
    let focus = Focus { ends: scope.ends.clone(), tenant, only: None };
    let ranking = Ranking::new(setup, &probes, &focus)?;
    let (fates, report) = Fates::hear(setup, rule, (&focus, ranking.flows()))?;

    let mut notes: Vec<_> =
        sought.rejected.iter().chain(&sought.notices).map(|it| it.to_string()).collect();
    notes.extend(loaded[1..].iter().filter(|(other, _)| !is_same(&other.about, &rule.about)).map(
        |(other, _)| {
            let (file, line) = (&other.about.file, other.about.at.line);
            format!(
                "{file}:{line} has this sid too; --tenant, or --sid GID:SID, chooses between them"
            )
        },
    ));
    let forgotten = || {
        format!("only the closest {} flows were compared; narrow them with --flow", MOST_WAYS / 4)
    };
    notes.extend(ranking.survey.has_forgotten.then(forgotten));
    notes.extend(remarks(&report));
    let inquiry = Inquiry { setup, rule, policies, probes, ranking, fates };
    Ok(Explanation { notes, ..inquiry.conclude(scope)? })
}

fn tenant_named(setup: Setup, name: &str) -> Result<TenantId, Error> {
    let tenants = &setup.document.tenants;
    let found = tenants.iter().find(|tenant| tenant.name == name).map(|tenant| tenant.id);
    found.ok_or_else(|| Error::Tenant(unknown("tenant", name, tenants.iter().map(|it| &*it.name))))
}

fn compiled<'a>(setup: Setup<'a>, rule: &Rule) -> Option<&'a Compiled> {
    let mut all = setup.library.rule_sets.values().flatten().flat_map(|set| set.rules());
    all.find(|compiled| is_same(&compiled.rule.about, &rule.about))
}

/// What the real run has left unread, or kept from the rules.
fn remarks(report: &Report) -> Vec<String> {
    let cut =
        report.input_error.iter().map(|error| format!("{error}; what came before was inspected"));
    let links =
        report.unknown_links.iter().map(|link| format!("link type {link} is not supported"));
    let counters = report.not_inspected.iter().copied().chain(report.total.dropped.raised());
    let counters = counters.map(|(counter, count)| format!("{count} {}", counter.text));
    report.notes.iter().cloned().chain(cut).chain(links).chain(counters).collect()
}

impl Inquiry<'_> {
    fn conclude(&self, scope: &Scope) -> Result<Explanation, Error> {
        let (about, Probes { conditions, rule, .. }) = (&self.rule.about, &*self.probes);
        let flows = self.flows(&self.ranking.closest(&self.fates, scope.flows))?;
        let funnel = self.ranking.survey.funnel(conditions.len());
        let tally = |(place, &condition): (usize, &Condition)| {
            let is_news = condition != Condition::Whole || funnel[place + 1] < funnel[place];
            let (condition, flows) = (spelling::condition(condition, rule), funnel[place + 1]);
            is_news.then_some(Tally { condition, flows })
        };
        let reason = match flows.first() {
            Some(flow) if flow.alerts > 0 || self.fates.alerts == 0 => flow.reason.clone(),
            Some(_) => Reason::new(Cause::Fired, "It alerts on flows that were not compared."),
            None => reasons::no_traffic(scope),
        };
        Ok(Explanation {
            gid: Some(about.gid),
            sid: about.sid,
            msg: Some(about.msg.clone()),
            file: Some(about.file.to_string()),
            line: Some(about.at.line),
            alerts: self.fates.alerts,
            reason,
            flows_seen: funnel[0],
            conditions: conditions.iter().enumerate().filter_map(tally).collect(),
            flows,
            notes: Vec::new(),
        })
    }

    fn flows(&self, ways: &[Way]) -> Result<Vec<Flow>, Error> {
        // The ways that need the same reliefs share a replay.
        let mut groups = std::collections::BTreeMap::<_, Vec<_>>::new();
        for &way in ways {
            let lift = match self.fates.ways.contains_key(&way) {
                true => None,
                false => self.ranking.lift(self.setup, &self.probes, way)?,
            };
            let own = (Vec::new(), self.ranking.survey.ways[&way]);
            let (reliefs, standing) = lift.map_or(own, |lift| (lift.reliefs, lift.standing));
            groups.entry(reliefs).or_default().push(Evidence::new(way, standing, &self.probes));
        }
        let mut flows = Vec::new();
        for (reliefs, blank) in groups {
            for evidence in Evidence::gather(self.setup, (&self.probes, &reliefs), blank)? {
                let case = Case {
                    setup: self.setup,
                    rule: self.rule,
                    probes: &self.probes,
                    policies: &self.policies,
                    fates: &self.fates,
                    unrelieved: self.ranking.survey.ways[&evidence.way],
                    reliefs: &reliefs,
                    fixed: if reliefs.is_empty() { self.try_fix(&evidence)? } else { None },
                    evidence: &evidence,
                };
                flows.push((ways.iter().position(|&way| way == evidence.way), case.flow()));
            }
        }
        flows.sort_by_key(|&(rank, _)| rank);
        Ok(flows.into_iter().map(|(_, flow)| flow).collect())
    }

    /// How many conditions hold once the failing test is fixed, if that is more than now.
    fn try_fix(
        &self,
        Evidence { way, standing, nearest, .. }: &Evidence,
    ) -> Result<Option<usize>, Error> {
        let fix = nearest.as_ref().and_then(|nearest| nearest.fix.clone());
        let (Some(&Condition::Test(part, test)), Some(fix)) =
            (self.probes.conditions.get(standing.reached), fix)
        else {
            return Ok(None);
        };
        let mut rule = self.probes.rule.clone();
        rule.parts[part].tests[test] = fix;
        let probes = Arc::new(Probes::new(rule, self.probes.kind));
        let reached = Standing::of(self.setup, (&probes, &[]), *way)?.reached;
        Ok((reached > standing.reached).then_some(reached))
    }
}
