//! Commit: a batch's findings, one packet at a time and in capture order.
//!
//! Thresholds and xbits span flows, so all trackers' findings pass through one committer. It looks
//! only at packets that have findings and, inline, at the fate of each packet's flow.

use foldhash::HashMap;
use pass_counters::Tally;
use pass_decode::{SECOND, Segment, Time, Tuple};
use pass_matching::{Compiled, Finding, Found};
use pass_protocol::{Judgement, Owner, Reject};
use pass_rules::{Action, RejectTo, Rule};
use pass_track::{FlowId, Payload, Refusal, Source, Step, Work};

use crate::eve::{Eve, Event, RuleAlert};
use crate::expiring::Expiring;
use crate::flow_state::{Fate, FlowState};
use crate::gates::Gates;
use crate::tables::Stance;
use crate::thresholds::{Admission, Thresholds};
use crate::xbits::Xbits;
use crate::{DropReason, Skip, Tables};

/// No host keeps the fragments of a datagram for longer.
const DATAGRAM_LIFETIME: Time = 120 * SECOND;

/// One tracker's share of a batch, with what inspect found in it.
#[derive(Clone, Copy)]
pub struct Inspected<'a> {
    pub work: &'a Work,
    pub findings: &'a [Finding],
}

/// How often a rule has alerted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    pub owner: Owner,
    pub sid: u32,
    pub msg: String,
    pub alerts: u64,
}

/// What state that spans flows is kept by.
pub(crate) struct Occasion {
    pub owner: Owner,
    pub tuple: Tuple,
    pub time: Time,
    pub flow: Option<FlowId>,
}

/// Sorts findings into the order in which they apply.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Turn {
    /// Frame, layer within the frame, share and step.
    step: (u32, u8, u32, u32),
    /// Packet rules without gates, the turn that this packet closes, its bytes, other packet rules.
    phase: u8,
    end: (u64, u64),
    /// Of matches that end together: those that only write state, then both, then only read.
    state_use: u8,
    precedence: (Action, u8, u32),
    finding: u32,
}

#[derive(Default)]
pub struct Committer {
    commits: u64,
    alerts: u64,
    flows: HashMap<FlowId, FlowState>,
    xbits: Xbits,
    thresholds: Thresholds,
    dropped_datagrams: Expiring<([u128; 2], Segment, u32), ()>,
    eve: Eve,
    signatures: HashMap<(Owner, u32, u32), Signature>,
    skipped: Tally<Skip>,
    turns: Vec<Turn>,
    fired: Vec<Finding>,
}

impl Committer {
    pub fn new() -> Self {
        Self::default()
    }

    /// How many alerts have been written.
    pub fn alerts(&self) -> u64 {
        self.alerts
    }

    pub fn skipped(&self) -> &Tally<Skip> {
        &self.skipped
    }

    /// The rules that have alerted, most often first.
    pub fn signatures(&self) -> Vec<Signature> {
        let mut signatures: Vec<_> = self.signatures.values().cloned().collect();
        signatures.sort_by_key(|signature| {
            (std::cmp::Reverse(signature.alerts), signature.sid, signature.owner)
        });
        signatures
    }

    /// Appends the batch's alerts to `log`, and merges its verdicts into `judgements`, by frame.
    /// `frames_before` is how many frames of a capture came before the batch.
    pub fn commit(
        &mut self,
        tables: &Tables,
        shares: &[Inspected],
        frames_before: Option<u64>,
        judgements: &mut [Judgement],
        log: &mut Vec<u8>,
    ) {
        self.commits += 1;
        let mut turns = std::mem::take(&mut self.turns);
        for (index, share) in (0..).zip(shares) {
            turns.extend(
                (0..)
                    .zip(share.findings)
                    .map(|(at, finding)| Turn::new(tables, share.work, finding, index, at)),
            );
        }
        turns.sort_unstable();
        for turns in turns.chunk_by(|a, b| a.step == b.step) {
            let (frame, _, share, step) = turns[0].step;
            let Inspected { work, findings } = shares[share as usize];
            let findings = turns.iter().map(|turn| &findings[turn.finding as usize]);
            let step = &work.steps[step as usize];
            let is_frame = step.payload != Payload::Flush;
            let number = frames_before.filter(|_| is_frame).map(|n| n + u64::from(frame) + 1);
            let judgement = self.commit_step(tables, (work, step, number), findings, log);
            if is_frame {
                judgements[frame as usize].merge(judgement);
            }
        }
        turns.clear();
        self.turns = turns;
        if tables.has_inline {
            shares.iter().for_each(|share| self.enforce(tables, share.work, judgements));
            self.enforce_on_fragments(shares, judgements);
        }
        for flow in shares.iter().flat_map(|share| &share.work.ended) {
            self.flows.remove(flow);
        }
    }

    fn commit_step<'a>(
        &mut self,
        tables: &Tables,
        (work, step, number): (&Work, &Step, Option<u64>),
        findings: impl Iterator<Item = &'a Finding>,
        log: &mut Vec<u8>,
    ) -> Judgement {
        let (packet, route) = (work.packet_of(step), work.route_of(step));
        let (entry, mut judgement) = (tables.entry_of(route), Judgement::default());
        let (flow, mut no_flow) = (step.flow.map(|flow| flow.id), FlowState::default());
        let state = flow.map_or(&mut no_flow, |id| self.flows.entry(id).or_default());
        if state.fate.is_some_and(|fate| fate == Fate::Passed || route.inline) {
            return judgement;
        }
        let occasion = |finding: &Finding| Occasion {
            owner: route.owner,
            tuple: work.tuple_from(step, finding.side),
            time: work.packet_of(step).time,
            flow,
        };
        let mut gates =
            Gates { entry, work, state, xbits: &mut self.xbits, skipped: &mut self.skipped };
        self.fired.clear();
        findings.for_each(|finding| gates.pass(finding, &occasion(finding), &mut self.fired));

        self.fired.retain(|finding| entry.profile.is_chosen(finding.rule));
        // A pass on a request does not cover the requests before it in the same packet.
        let rule_of = |finding: &Finding| &entry.profile.rule(finding.rule).rule;
        let passed_from = self.fired.iter().find_map(|finding| match finding.found {
            Found::InMessage { job, .. } if rule_of(finding).action == Action::Pass => {
                Some((finding.side, work.messages[job as usize].texts[Source::Raw as usize].origin))
            }
            _ => None,
        });
        let is_earlier = |finding: &Finding| {
            finding.found != Found::InPacket
                && passed_from
                    .is_some_and(|(side, from)| side == finding.side && finding.end.0 <= from)
        };
        self.fired.sort_by_key(|finding| (!is_earlier(finding), precedence(rule_of(finding))));
        for finding in &self.fired {
            let (compiled, occasion) = (entry.profile.rule(finding.rule), occasion(finding));
            let rule = &compiled.rule;
            let admission =
                self.thresholds.admit(rule, &tables.overrides, &occasion, &mut self.skipped);
            if admission == Admission::TooFew {
                continue;
            }
            let action = entry.action(rule);
            let blocks = entry.stance != Stance::Mirror
                && matches!(action, Action::Drop | Action::Reject(_));
            let would_block = blocks && entry.stance == Stance::Audit;
            if rule.alerts && admission == Admission::Logged {
                // Suricata calls a reject "blocked" even where it is not inline.
                let blocked = !would_block && (blocks || matches!(action, Action::Reject(_)));
                let event = Event { packet, flow: step.flow.as_ref(), label: &entry.label, number };
                let alert = RuleAlert { rule, blocked, would_block, finding, work, state };
                self.eve.write_alert(&event, &alert, log);
                let (about, owner) = (&rule.about, entry.label.owner);
                let new = || Signature { owner, sid: about.sid, msg: about.msg.clone(), alerts: 0 };
                self.signatures.entry((owner, about.gid, about.sid)).or_insert_with(new).alerts +=
                    1;
                self.alerts += 1;
            }
            let whole_flow = finding.found != Found::InPacket || compiled.judges_flows();

            if action == Action::Pass {
                // Anyone can forge the bytes in a SYN, so they cannot vouch for a connection.
                let vouches = finding.found == Found::InPacket
                    || step.flow.is_some_and(|flow| flow.established || flow.streamed.is_none());
                if whole_flow && vouches && judgement.drop.is_none() {
                    state.fate.get_or_insert(Fate::Passed);
                }
                break;
            }
            if !blocks {
                continue;
            }
            judgement.drop = Some(DropReason::Rule);
            let from = (self.commits, packet.frame);
            if would_block {
                state.audited = state.audited.or(whole_flow.then_some(from));
                continue;
            }
            let condemns_flow = whole_flow && flow.is_some();
            judgement.merge(Judgement {
                condemns_flow,
                reject: reject(action, finding, step),
                ..judgement
            });
            if whole_flow {
                state.fate = Some(Fate::Dropped(from));
            }
        }
        judgement
    }

    fn enforce(&mut self, tables: &Tables, work: &Work, judgements: &mut [Judgement]) {
        for step in work.steps.iter().filter(|step| step.payload != Payload::Flush) {
            let (frame, route) = (work.packet_of(step).frame, work.route_of(step));
            if !route.inline && tables.entry_of(route).stance != Stance::Audit {
                continue;
            }
            let (place, judgement) = ((self.commits, frame), &mut judgements[frame as usize]);
            if let (Some(Refusal::Overflow), Some(flow)) = (step.refusal, step.flow) {
                self.flows.entry(flow.id).or_default().fate.get_or_insert(Fate::Dropped(place));
                judgement.drop.get_or_insert(DropReason::Untracked);
                judgement.condemns_flow = true;
            }
            let state = step.flow.and_then(|flow| self.flows.get(&flow.id));
            let dropped_from = state.and_then(|state| match state.fate {
                Some(Fate::Dropped(from)) => Some(from),
                _ => state.audited.filter(|_| !route.inline),
            });
            let reason = match step.refusal {
                _ if dropped_from.is_some_and(|from| from <= place) => DropReason::Flow,
                Some(Refusal::Conflict) => DropReason::Conflict,
                Some(Refusal::Untracked | Refusal::Overflow) => DropReason::Untracked,
                None => continue,
            };
            judgement.drop.get_or_insert(reason);
        }
    }

    /// The earlier fragments of a dropped datagram have passed, so its last must stay dropped.
    fn enforce_on_fragments(&mut self, shares: &[Inspected], judgements: &mut [Judgement]) {
        let packets = shares
            .iter()
            .flat_map(|share| share.work.packets.iter().map(|(packet, _)| (share.work, packet)));
        let mut fragments: Vec<_> = packets.filter(|(_, packet)| packet.fragment).collect();
        fragments.sort_by_key(|(_, packet)| packet.frame);
        for (work, packet) in fragments {
            let Some(id) = packet.fragment_id(work.bytes_of(packet)) else { continue };
            let (key, verdict) = (
                (packet.tuple.addresses, packet.segment, id),
                &mut judgements[packet.frame as usize].drop,
            );
            if verdict.is_some() {
                self.dropped_datagrams.insert(key, (), packet.time, DATAGRAM_LIFETIME);
            } else if self.dropped_datagrams.get(&key, packet.time).is_some() {
                *verdict = Some(DropReason::Datagram);
            }
        }
    }
}

impl Turn {
    fn new(tables: &Tables, work: &Work, finding: &Finding, share: u32, index: u32) -> Self {
        let step = &work.steps[finding.step as usize];
        let (packet, Compiled { rule, .. }) =
            (work.packet_of(step), tables.entry_of(work.route_of(step)).profile.rule(finding.rule));
        let is_flush = step.payload == Payload::Flush;
        let layer = if is_flush { 0 } else { 1 + 2 * packet.depth + u8::from(packet.rebuilt) };
        let phase = match finding.found {
            Found::InPacket if rule.gates.is_empty() => 0,
            Found::InPacket => 3,
            _ => 1 + u8::from(step.flow.is_some_and(|flow| flow.side() == finding.side)),
        };
        Self {
            step: (packet.frame, layer, share, finding.step),
            phase,
            end: finding.end,
            state_use: 2 * u8::from(!rule.gates.is_empty()) + u8::from(rule.effects.is_empty()),
            precedence: precedence(rule),
            finding: index,
        }
    }
}

fn precedence(rule: &Rule) -> (Action, u8, u32) {
    (rule.action, rule.about.severity, rule.about.sid)
}

/// A rule's source is the side whose bytes matched, which need not be the packet's.
fn reject(action: Action, finding: &Finding, step: &Step) -> Reject {
    let Action::Reject(to) = action else { return Reject::default() };
    let mut ends = [to != RejectTo::Destination, to != RejectTo::Source];
    if step.flow.is_some_and(|flow| flow.side() != finding.side) {
        ends.reverse();
    }
    Reject { source: ends[0], destination: ends[1] }
}
