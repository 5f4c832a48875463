//! Commit: a batch's findings, one packet at a time and in capture order.
//!
//! Thresholds and xbits span flows, so all trackers' findings pass through one committer. It looks
//! only at packets that have findings and, inline, at the fate of each packet's flow.

use foldhash::HashMap;
use pass_counters::Tally;
use pass_decode::{SECOND, Segment, Time, Tuple};
use pass_matching::{Compiled, Finding, Found};
use pass_rules::{Action, Rule};
use pass_track::{FlowId, Payload, Refusal, Source, Step, Work};

use crate::eve::{Alert, Eve};
use crate::expiring::Expiring;
use crate::flow_state::{Fate, FlowState};
use crate::gates::Gates;
use crate::thresholds::{Admission, Thresholds};
use crate::xbits::Xbits;
use crate::{DropReason, Entry, Skip, Tables, TenantId};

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
    pub sid: u32,
    pub msg: String,
    pub alerts: u64,
}

/// What state that spans flows is kept by.
pub(crate) struct Occasion {
    pub tenant: TenantId,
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

pub struct Committer {
    inline: bool,
    flows: HashMap<FlowId, FlowState>,
    xbits: Xbits,
    thresholds: Thresholds,
    dropped_datagrams: Expiring<([u128; 2], Segment, u32), ()>,
    eve: Eve,
    signatures: HashMap<(TenantId, u32, u32), Signature>,
    skipped: Tally<Skip>,
    turns: Vec<Turn>,
    fired: Vec<Finding>,
}

impl Committer {
    pub fn new(inline: bool) -> Self {
        Self {
            inline,
            flows: HashMap::default(),
            xbits: Xbits::default(),
            thresholds: Thresholds::default(),
            dropped_datagrams: Expiring::default(),
            eve: Eve::new(),
            signatures: HashMap::default(),
            skipped: Tally::default(),
            turns: Vec::new(),
            fired: Vec::new(),
        }
    }

    pub fn skipped(&self) -> &Tally<Skip> {
        &self.skipped
    }

    /// The rules that have alerted, most often first.
    pub fn signatures(&self) -> Vec<Signature> {
        let mut signatures: Vec<_> = self.signatures.values().cloned().collect();
        signatures.sort_by_key(|signature| (std::cmp::Reverse(signature.alerts), signature.sid));
        signatures
    }

    /// Appends the batch's alerts to `log`, and marks in `verdicts` the frames not to forward.
    /// `frames_before` is how many frames came before the batch.
    pub fn commit(
        &mut self,
        tables: &Tables,
        shares: &[Inspected],
        frames_before: u64,
        verdicts: &mut [Option<DropReason>],
        log: &mut Vec<u8>,
    ) {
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
            let (step, number) = (&work.steps[step as usize], frames_before + u64::from(frame) + 1);
            if self.commit_step(tables.entry(step.fid), (work, step, number), findings, log)
                && step.payload != Payload::Flush
            {
                verdicts[frame as usize] = Some(DropReason::Rule);
            }
        }
        turns.clear();
        self.turns = turns;
        if self.inline {
            shares.iter().for_each(|share| self.enforce(share.work, frames_before, verdicts));
            self.enforce_on_fragments(shares, verdicts);
        }
        for flow in shares.iter().flat_map(|share| &share.work.ended) {
            self.flows.remove(flow);
        }
    }

    /// Returns whether a rule drops the packet.
    fn commit_step<'a>(
        &mut self,
        entry: &Entry,
        (work, step, number): (&Work, &Step, u64),
        findings: impl Iterator<Item = &'a Finding>,
        log: &mut Vec<u8>,
    ) -> bool {
        let (flow, mut no_flow) = (step.flow.map(|flow| flow.id), FlowState::default());
        let state = flow.map_or(&mut no_flow, |id| self.flows.entry(id).or_default());
        if state.fate.is_some() {
            return false;
        }
        let occasion = |finding: &Finding| Occasion {
            tenant: entry.tenant,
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
        let mut drops = false;
        for finding in &self.fired {
            let (compiled, occasion) = (entry.profile.rule(finding.rule), occasion(finding));
            let rule = &compiled.rule;
            let admission =
                self.thresholds.admit(rule, &entry.overrides, &occasion, &mut self.skipped);
            if admission == Admission::TooFew {
                continue;
            }
            let blocks = self.inline && matches!(rule.action, Action::Drop | Action::Reject(_));
            if rule.alerts && admission == Admission::Logged {
                let blocked = blocks || matches!(rule.action, Action::Reject(_));
                self.eve.write(&Alert { rule, blocked, finding, work, step, number, state }, log);
                let about = &rule.about;
                let new = || Signature { sid: about.sid, msg: about.msg.clone(), alerts: 0 };
                self.signatures
                    .entry((entry.tenant, about.gid, about.sid))
                    .or_insert_with(new)
                    .alerts += 1;
            }
            let whole_flow = finding.found != Found::InPacket || compiled.judges_flows();

            if rule.action == Action::Pass {
                // Anyone can forge the bytes in a SYN, so they cannot vouch for a connection.
                let vouches = finding.found == Found::InPacket
                    || step.flow.is_some_and(|flow| flow.established || flow.streamed.is_none());
                if whole_flow && vouches && !drops {
                    state.fate = Some(Fate::Passed);
                }
                break;
            }
            drops |= blocks;
            if blocks && whole_flow {
                state.fate = Some(Fate::Dropped { after: number });
            }
        }
        drops
    }

    fn enforce(&mut self, work: &Work, frames_before: u64, verdicts: &mut [Option<DropReason>]) {
        for step in work.steps.iter().filter(|step| step.payload != Payload::Flush) {
            let frame = work.packet_of(step).frame;
            if let (Some(Refusal::Overflow), Some(flow)) = (step.refusal, step.flow) {
                let after = frames_before + u64::from(frame) + 1;
                self.flows.entry(flow.id).or_default().fate.get_or_insert(Fate::Dropped { after });
            }
            let fate = step.flow.and_then(|flow| self.flows.get(&flow.id)?.fate);
            let reason = match (fate, step.refusal) {
                (Some(Fate::Dropped { after }), _) if frames_before + u64::from(frame) >= after => {
                    DropReason::Flow
                }
                (_, Some(Refusal::Conflict)) => DropReason::Conflict,
                (_, Some(Refusal::Untracked | Refusal::Overflow)) => DropReason::Untracked,
                _ => continue,
            };
            verdicts[frame as usize].get_or_insert(reason);
        }
    }

    /// The earlier fragments of a dropped datagram have passed, so its last must stay dropped.
    fn enforce_on_fragments(&mut self, shares: &[Inspected], verdicts: &mut [Option<DropReason>]) {
        let packets = shares
            .iter()
            .flat_map(|share| share.work.packets.iter().map(|(packet, _)| (share.work, packet)));
        let mut fragments: Vec<_> = packets.filter(|(_, packet)| packet.fragment).collect();
        fragments.sort_by_key(|(_, packet)| packet.frame);
        for (work, packet) in fragments {
            let Some(id) = packet.fragment_id(work.bytes_of(packet)) else { continue };
            let (key, verdict) = (
                (packet.tuple.addresses, packet.segment, id),
                &mut verdicts[packet.frame as usize],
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
            (work.packet_of(step), tables.entry(step.fid).profile.rule(finding.rule));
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
