//! The flows whose fates differ between two replays, as docs/what-if.md shows them.

use pass_counters::Counter;
use pass_decode::protocol_name;
use pass_protocol::DropReason;
use serde::Serialize;
use serde_json::{Value, json};

use super::census::{Census, Flow};
use super::replay::{Replay, RuleId};

/// Of those that one flow gains, and again of those that it loses.
const MOST_LISTED_RULES: usize = 10;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Flows {
    total: usize,
    out_of_scope: usize,
    operator: usize,
    unchanged: usize,
    changed: usize,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Summary {
    newly_dropped: usize,
    newly_allowed: usize,
    alerts_gained: u64,
    alerts_lost: u64,
    other_policy: usize,
}

/// One flow in one replay.
#[derive(Clone, Copy)]
struct Side<'a> {
    replay: &'a Replay,
    flow: usize,
}

pub fn report(census: &Census, replays: [&Replay; 2], listed: usize) -> Value {
    let mut flows = Flows { total: census.flows.len(), ..Flows::default() };
    let (mut summary, mut changed) = (Summary::default(), Vec::new());
    for (index, flow) in census.flows.iter().enumerate() {
        let [before, after] = replays.map(|replay| Side { replay, flow: index });
        let (gained, lost) = (after.count_beyond(before), before.count_beyond(after));
        if !flow.is_in_scope {
            flows.out_of_scope += 1;
        } else if before.is_operators() && after.is_operators() {
            flows.operator += 1;
        } else if before.outcome() == after.outcome() && gained + lost == 0 {
            flows.unchanged += 1;
            summary.other_policy +=
                usize::from(replays[0].policy(index) != replays[1].policy(index));
        } else {
            summary.newly_dropped += usize::from(after.is_dropped() && !before.is_dropped());
            summary.newly_allowed += usize::from(before.is_dropped() && !after.is_dropped());
            summary.alerts_gained += gained;
            summary.alerts_lost += lost;
            changed.push((flow, before, after));
        }
    }
    flows.changed = changed.len();
    changed.sort_by_key(|(_, before, after)| {
        (before.is_dropped() == after.is_dropped(), before.outcome() == after.outcome())
    });
    let changes: Value = changed.into_iter().take(listed).map(describe).collect();
    let without_flow = census.flow_of.iter().filter(|flow| flow.is_none()).count();
    json!({
        "packets": {"total": census.flow_of.len(), "withoutFlow": without_flow},
        "flows": flows,
        "summary": summary,
        "truncated": flows.changed > listed,
        "changes": changes,
    })
}

fn describe((flow, before, after): (&Flow, Side, Side)) -> Value {
    let Flow { tuple, segment, .. } = flow;
    let port = |end: usize| flow.has_ports.then_some(tuple.ports[end]);
    without_nulls(json!({
        "protocol": match (tuple.protocol, protocol_name(tuple.protocol)) {
            (pass_decode::protocol::ICMPV6, _) => "icmpv6".into(),
            (number, name) => name.map_or_else(|| number.to_string(), str::to_lowercase),
        },
        "source": tuple.address(0),
        "sourcePort": port(0),
        "destination": tuple.address(1),
        "destinationPort": port(1),
        "vlan": Some(segment.vlans[0]).filter(|&vlan| vlan != 0),
        "vni": Some(segment.vni).filter(|&vni| vni != 0),
        "firstPacket": flow.first_packet,
        "packets": flow.packets,
        "bytes": flow.bytes,
        "midstream": flow.is_midstream.then_some(true),
        "before": before.describe(),
        "after": after.describe(),
        "alertsGained": after.list_beyond(before),
        "alertsLost": before.list_beyond(after),
    }))
}

fn without_nulls(mut object: Value) -> Value {
    object.as_object_mut().expect("it is an object").retain(|_, value| !value.is_null());
    object
}

impl Side<'_> {
    fn is_dropped(self) -> bool {
        self.replay.fates[self.flow].loss.is_some_and(|loss| !loss.is_audited)
    }

    /// A draft cannot take a flow from one of the operator's policies, as it can from its default.
    fn is_operators(self) -> bool {
        self.replay.policy(self.flow).is_some_and(|it| it.is_operators && it.name != "default")
    }

    /// What the two ends would notice, and what `audit` would log. The reason is no part of it.
    fn outcome(self) -> Option<(bool, usize, u64)> {
        let loss = self.replay.fates[self.flow].loss?;
        Some((loss.is_audited, loss.first_packet, loss.packets))
    }

    /// The rules that alert more often here than in `other`, and by how much.
    fn beyond(self, other: Self) -> impl Iterator<Item = (RuleId, u64)> {
        let [own, others] = [self, other].map(|side| &side.replay.findings[side.flow].alerts);
        let more = |(rule, count): (&RuleId, &u64)| {
            (*rule, count.saturating_sub(others.get(rule).copied().unwrap_or(0)))
        };
        own.iter().map(more).filter(|&(_, more)| more > 0)
    }

    fn count_beyond(self, other: Self) -> u64 {
        self.beyond(other).map(|(_, more)| more).sum()
    }

    fn list_beyond(self, other: Self) -> Value {
        let listed = self.beyond(other).take(MOST_LISTED_RULES);
        listed.map(|(rule, more)| self.rule(rule, Some(more))).collect()
    }

    fn rule(self, rule @ (gid, sid): RuleId, count: Option<u64>) -> Value {
        let msg = &self.replay.messages[&rule];
        without_nulls(json!({"gid": gid, "sid": sid, "msg": msg, "count": count}))
    }

    fn describe(self) -> Value {
        let (loss, findings) =
            (self.replay.fates[self.flow].loss, &self.replay.findings[self.flow]);
        let policy = self.replay.policy(self.flow);
        let is_for = |reason| loss.is_some_and(|loss| loss.reason == reason);
        // A match that only a later packet makes certain drops the rest of its flow.
        let is_for_rule = is_for(DropReason::Rule) || is_for(DropReason::Flow);
        without_nulls(json!({
            "verdict": loss.map_or("allow", |it| if it.is_audited { "wouldDrop" } else { "drop" }),
            "owner": policy.map(|it| if it.is_operators { "operator" } else { "tenant" }),
            "policy": policy.map(|it| &it.name),
            "droppedPackets": loss.map(|it| it.packets),
            "firstDropped": loss.map(|it| it.first_packet),
            "reason": loss.map(|it| it.reason.description().name),
            "rule": findings.blocker.filter(|_| is_for_rule).map(|rule| self.rule(rule, None)),
            "application": findings.application.as_ref().filter(|_| is_for(DropReason::Policy)),
        }))
    }
}
