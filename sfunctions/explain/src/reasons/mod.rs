//! Causes, in words. They are asked for in the order in which a packet meets them: `policy`, what was
//! `uninspected`, the `header`, the `bytes`, and `commit`. `loading` is for a rule that is not there.

mod bytes;
mod commit;
mod header;
mod loading;
mod policy;
mod uninspected;

pub(crate) use loading::absent;
use pass_rules::Rule;
pub(crate) use policy::Policies;

use crate::conditions::Condition;
use crate::evidence::Evidence;
use crate::fates::Fates;
use crate::miss::Miss;
use crate::probes::Probes;
use crate::relief::Relief;
use crate::survey::Standing;
use crate::{Cause, Flow, Reason, Scope, Setup, spelling};

/// All that is known of one way.
pub(crate) struct Case<'a> {
    pub setup: Setup<'a>,
    /// As it is written.
    pub rule: &'a Rule,
    pub probes: &'a Probes,
    pub policies: &'a Policies<'a>,
    pub fates: &'a Fates,
    /// Gathered with these reliefs.
    pub evidence: &'a Evidence,
    pub reliefs: &'a [Relief],
    pub unrelieved: Standing,
    /// How many conditions hold with the fix of the nearest miss.
    pub fixed: Option<usize>,
}

pub(crate) fn no_traffic(scope: &Scope) -> Reason {
    match scope.ends.is_empty() && scope.tenant.is_none() {
        true => Reason::new(Cause::NoTraffic, "No IP packet of the capture reaches inspection."),
        false => Reason::new(Cause::NoTraffic, "No flow that reaches inspection fits the filter.")
            .advise("Leave out --flow and --tenant to see the closest of all flows."),
    }
}

/// `a`, `a and b`, `a, b and c`.
fn listed(items: &[String], last_joint: &str) -> String {
    match items {
        [others @ .., last] if !others.is_empty() => {
            format!("{} {last_joint} {last}", others.join(", "))
        }
        _ => items.concat(),
    }
}

fn at(number: Option<u64>) -> String {
    number.map_or_else(|| "at the end of the flow".into(), |number| format!("in packet {number}"))
}

impl Case<'_> {
    pub fn flow(&self) -> Flow {
        let Evidence { way, facts, standing, .. } = self.evidence;
        let (tuple, document) = (&way.tuple, self.setup.document);
        let port = |end: usize| way.has_ports().then_some(tuple.ports[end]);
        let tenant = document.tenants.iter().find(|tenant| tenant.id == standing.tenant);
        let policy = &self.policies.entry(standing.fid).policy;
        Flow {
            protocol: spelling::protocol(tuple.protocol),
            source: tuple.address(0),
            source_port: port(0),
            destination: tuple.address(1),
            destination_port: port(1),
            vlans: way.segment.vlans.into_iter().filter(|&vlan| vlan != 0).collect(),
            vni: Some(way.segment.vni).filter(|&vni| vni != 0),
            app: facts.app.protocol().map(|app| app.name()),
            first_packet: facts.first_packet,
            tenant: tenant.map(|tenant| tenant.name.clone()),
            policy: Some(policy.clone()).filter(|policy| !policy.is_empty()),
            alerts: self.fates.ways.get(way).map_or(0, |fate| fate.alerts),
            reason: self.reason(),
            also_failing: self.also_failing(),
        }
    }

    fn reason(&self) -> Reason {
        let Evidence { way, standing, nearest, .. } = self.evidence;
        let fate = self.fates.ways.get(way);
        let objection = self.policies.objection(standing.fid, &self.rule.about);
        let mut reason =
            match (objection, fate, self.probes.conditions.get(self.unrelieved.reached)) {
                (Some(objection), ..) => objection,
                (_, Some(fate), _) => self.at_commit(fate),
                (.., None) => self.silenced(),
                (.., Some(&failing)) => match self.reliefs.first() {
                    Some(&relief) => self.uninspected(relief),
                    None if failing.is_on_bytes() => self.on_bytes(failing),
                    None => self.in_header(failing),
                }
                .of(self.spelled(failing)),
            };
        let matched = nearest.as_ref().filter(|nearest| nearest.miss == Miss::Holds);
        reason.bytes = reason.bytes.or_else(|| Some(matched?.excerpt.clone()));
        reason
    }

    fn spelled(&self, condition: Condition) -> String {
        spelling::condition(condition, &self.probes.rule)
    }

    /// Reads on from "With ...,".
    fn outlook(&self, reached: usize) -> String {
        match self.probes.conditions.get(reached) {
            Some(&next) => {
                format!("the rule gets further, and then fails at {}", self.spelled(next))
            }
            None if self.rule.gates.is_empty() => "the rule matches this flow".into(),
            None => "all but the rule's conditions on state hold".into(),
        }
    }

    fn also_failing(&self) -> Vec<String> {
        let Standing { reached, bytes_reached, alone, .. } = self.evidence.standing;
        let conditions = self.probes.conditions.iter().copied().enumerate();
        let mut later = conditions.clone().skip(reached.max(bytes_reached));
        let on_bytes = later.find(|(_, condition)| condition.is_on_bytes()).map(|(place, _)| place);
        let fails = |&(place, condition): &(usize, Condition)| match condition {
            Condition::Whole => false,
            _ if condition.is_on_bytes() => Some(place) == on_bytes,
            _ => alone >> place & 1 == 0,
        };
        conditions.skip(reached + 1).filter(fails).map(|(_, it)| self.spelled(it)).collect()
    }
}
