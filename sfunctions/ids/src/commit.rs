//! Commit: a batch's findings, one packet at a time and in capture order.
//!
//! Thresholds and xbits span flows, so all trackers' findings pass through one committer. It looks
//! only at packets that have findings and, inline, at the fate of each packet's flow.

mod identities;

use pass_counters::{Budget, Tally};
use pass_decode::{Time, Tuple};
use pass_matching::{Finding, Found, Highlighter};
use pass_protocol::tables::{OnFailure, TenantId};
use pass_protocol::{Judgement, Owner, Reject, Uninspected};
use pass_rules::{Action, RejectTo};
use pass_track::{FlowId, Payload, Source, Step, Work};

use crate::enforce::{Enforcer, Flows};
use crate::eve::{Event, RuleAlert};
use crate::flow_state::{Fate, FlowState};
use crate::gates::Gates;
use crate::journal::{Batch, Journal};
use crate::learning::{Learning, Memory};
use crate::signatures::{Signature, Signatures};
use crate::tables::{Entry, Stance};
use crate::thresholds::{Admission, Thresholds};
use crate::turn::{StepKey, Turn, key_of, precedence};
use crate::wishes::{self, Wish};
use crate::witness::Scene;
use crate::xbits::Xbits;
use crate::{Census, DropReason, Skip, Tables};

/// One tracker's share of a batch, with what inspect found in it.
#[derive(Clone, Copy)]
pub struct Inspected<'a> {
    pub work: &'a Work,
    pub findings: &'a [Finding],
}

/// What state that spans flows is kept by.
pub(crate) struct Occasion {
    /// Whose flow it is.
    pub owner: Owner,
    /// Whose rule it is: that tenant's, or the operator's.
    pub author: TenantId,
    pub tuple: Tuple,
    pub time: Time,
    pub flow: Option<FlowId>,
}

/// What a drop takes with it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    Packet,
    Flow,
    /// Whatever comes on these ports, for as long as the flow is remembered.
    Addresses,
}

#[derive(Default)]
pub struct Committer {
    commits: u64,
    flows: Flows,
    budget: Budget,
    xbits: Xbits,
    learning: Learning,
    thresholds: Thresholds,
    enforcer: Enforcer,
    journal: Journal,
    signatures: Signatures,
    highlighter: Highlighter,
    skipped: Tally<Skip>,
    turns: Vec<Turn>,
    fired: Vec<Finding>,
    /// What is left of the batch's, last first, each with its index in its share.
    identities: Vec<(StepKey, usize)>,
    wishes: Vec<Wish>,
    /// Until then no flow has to be looked up for it.
    has_bypassed: bool,
}

impl Committer {
    /// `memory_cap` bounds what flows remember of their matches.
    pub fn new(memory_cap: usize) -> Self {
        Self { budget: Budget::new(memory_cap), ..Self::default() }
    }

    /// How many alerts have been written.
    pub fn alerts(&self) -> u64 {
        self.signatures.alerts
    }

    /// How many flows have state here.
    pub fn flows(&self) -> usize {
        self.flows.len()
    }

    /// What they have of the cap.
    pub fn flow_memory(&self) -> usize {
        self.budget.used()
    }

    pub fn memory(&self) -> &Memory {
        &self.learning.memory
    }

    pub fn skipped(&self) -> &Tally<Skip> {
        &self.skipped
    }

    pub fn census(&self) -> &Census {
        &self.journal.census
    }

    /// The rules that have alerted, most often first.
    pub fn signatures(&self) -> Vec<Signature> {
        self.signatures.most_frequent_first()
    }

    /// What the latest commit asks of the target.
    pub fn wishes(&self) -> &[Wish] {
        &self.wishes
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
        self.wishes.clear();
        self.learning.follow(tables);
        let mut turns = std::mem::take(&mut self.turns);
        for (index, share) in (0..).zip(shares) {
            let turn = |(at, finding)| Turn::new(tables, share.work, finding, index, at);
            turns.extend((0..).zip(share.findings).map(turn));
        }
        turns.sort_unstable();
        let (batch, has_records) =
            (Batch { tables, shares, frames_before }, tables.logs.has_records());
        if has_records || shares.iter().any(|share| !share.work.wanted.facts.is_empty()) {
            self.journal.open(batch);
        }
        self.gather_identities(batch);
        for turns in turns.chunk_by(|a, b| a.step == b.step) {
            let key @ (frame, _, share, step) = turns[0].step;
            self.commit_identities(batch, Some(key), judgements, log);
            self.journal.catch_up(batch, Some(key), &self.flows, log);
            let Inspected { work, findings } = shares[share as usize];
            let findings = turns.iter().map(|turn| &findings[turn.finding as usize]);
            let step = &work.steps[step as usize];
            let is_frame = step.payload != Payload::Flush;
            let number = frames_before.filter(|_| is_frame).map(|n| n + u64::from(frame) + 1);
            let judgement = self.commit_step(tables, (work, step, number), findings, log);
            if is_frame {
                judgements[frame as usize].merge(judgement);
                self.journal.note(tables, key, judgement);
            }
        }
        self.commit_identities(batch, None, judgements, log);
        self.journal.catch_up(batch, None, &self.flows, log);
        turns.clear();
        self.turns = turns;
        self.journal.files.end_batch(shares, &mut self.skipped);
        if tables.has_inline {
            for (index, share) in (0..).zip(shares) {
                self.enforcer.enforce(
                    (tables, &mut self.flows),
                    (share.work, self.commits),
                    judgements,
                    |step, own| self.journal.note(tables, key_of(share.work, index, step), own),
                );
            }
            self.skipped.add(Skip::Condemned, std::mem::take(&mut self.enforcer.forgotten));
        }
        if has_records {
            self.journal.close(batch, &mut self.flows, &mut self.skipped, log);
        }
        for Inspected { work, .. } in shares {
            wishes::expectations(work, judgements, &mut self.wishes);
            if self.has_bypassed {
                let (flows, wishes) = (&mut self.flows, &mut self.wishes);
                wishes::bypasses((work, self.commits), flows, judgements, wishes);
            }
            let orphans = work.flushed().filter(|route| !tables.is_current(route));
            self.skipped.add(Skip::Orphaned, orphans.count() as u64);
            let ended = work.ended.iter().filter_map(|flow| self.flows.remove(flow));
            ended.for_each(|state| self.budget.release(state.grant));
        }
    }

    fn commit_step<'a>(
        &mut self,
        tables: &Tables,
        (work, step, number): (&Work, &Step, Option<u64>),
        findings: impl Iterator<Item = &'a Finding> + Clone,
        log: &mut Vec<u8>,
    ) -> Judgement {
        let (packet, route) = (work.packet_of(step), work.route_of(step));
        let (entry, mut judgement) = (tables.entry_of(route), Judgement::default());
        let (flow, mut no_flow) = (step.flow.as_ref(), FlowState::default());
        let state = flow.map_or(&mut no_flow, |flow| self.flows.entry(flow.id).or_default());
        let place = (self.commits, packet.frame);
        if state.is_bypassed(packet, place) {
            return judgement;
        }
        // Anyone can forge a SYN, so a drop for its bytes must not silence those that join no stream.
        let is_stray = step.payload == Payload::Alone
            && !packet.payload().is_empty()
            && flow.is_some_and(|flow| flow.streamed.is_some() && !flow.established)
            && matches!(state.fate, Some(Fate::Dropped { for_its_addresses: false, .. }));
        let is_gone = |flow| route.inline && !is_stray && state.dropped_from(flow, true).is_some();
        if state.fate == Some(Fate::Passed) || flow.is_some_and(is_gone) {
            return judgement;
        }
        let occasion = |finding: &Finding| Occasion {
            owner: route.owner,
            author: entry.label.owner.tenant,
            tuple: work.tuple_from(step, finding.side),
            time: packet.time,
            flow: flow.map(|flow| flow.id),
        };
        let scene = Scene::of(tables, entry, (work, number));
        let mut gates = Gates {
            scene,
            entry,
            work,
            state,
            xbits: &mut self.xbits,
            learning: &mut self.learning,
            skipped: &mut self.skipped,
        };
        self.fired.clear();
        findings.clone().for_each(|found| gates.pass(found, &occasion(found), &mut self.fired));
        put_in_order(&mut self.fired, entry, work);

        let (mut reach, mut is_passed, mut bypasses) = (None, false, false);
        for finding in &self.fired {
            let compiled = entry.profile.rule(finding.rule);
            let (rule, occasion) = (&compiled.rule, occasion(finding));
            let admission = self.thresholds.admit(
                rule,
                [&entry.amendments.limits, &tables.overrides],
                &occasion,
                &mut self.skipped,
            );
            scene.inspect(|scene| scene.judged(finding, &occasion, admission));
            if admission == Admission::TooFew {
                continue;
            }
            // The disk is the operator's.
            if let Some(storing) = rule.file.storing
                && entry.profile.is_operators(finding.rule)
            {
                self.journal.files.order(storing, work, finding);
            }
            let action = entry.action(rule);
            let blocks = entry.stance != Stance::Mirror
                && matches!(action, Action::Drop | Action::Reject(_));
            if entry.logs(rule) && admission == Admission::Logged {
                let would_block = blocks && entry.stance == Stance::Audit;
                // Suricata calls a reject "blocked" even where it is not inline.
                let blocked = !would_block && (blocks || matches!(action, Action::Reject(_)));
                let shows_file = compiled.parts_of_each_file() != 0 || tables.logs.has("fileinfo");
                let matched = || self.highlighter.matched(compiled, work, finding);
                let matched = tables.logs.evidence.matched.then(matched).flatten();
                let alert = RuleAlert {
                    rule,
                    blocked,
                    would_block,
                    shows_file,
                    is_tenants: !entry.profile.is_operators(finding.rule),
                    finding,
                    work,
                    state,
                    matched,
                };
                tables.eve.write_alert(
                    &Event { packet, flow, label: &entry.label, number },
                    (&alert, &tables.logs.evidence),
                    log,
                );
                self.signatures.count(entry.label.owner, &rule.about);
                state.has_alerted = true;
                for tag in rule.about.tags.iter().filter(|_| tables.logs.tagged_packets) {
                    self.journal.tags.set(tag, &occasion);
                }
            }
            let in_packet = finding.found == Found::InPacket;
            let covers = match () {
                () if compiled.reads_only_addresses() => Reach::Addresses,
                () if in_packet && !compiled.judges_flows() => Reach::Packet,
                () => Reach::Flow,
            };
            // Anyone can forge the bytes in a SYN, so they cannot vouch for a connection.
            let vouches =
                in_packet || flow.is_some_and(|flow| flow.established || flow.streamed.is_none());
            bypasses |= rule.bypasses && vouches;
            if action == Action::Pass {
                if covers != Reach::Packet && vouches && reach.is_none() {
                    state.fate.get_or_insert(Fate::Passed);
                }
                is_passed = state.fate == Some(Fate::Passed);
                break;
            }
            if blocks {
                let reject = if entry.stance == Stance::Inline {
                    reject(action, finding, step)
                } else {
                    Reject::default()
                };
                judgement.merge(Judgement { reject, ..Judgement::dropping(DropReason::Rule) });
                reach = reach.max(Some(covers));
            }
        }
        let is_cut = flow.is_some() && !state.fit(&mut self.budget, route.owner.tenant);
        self.skipped.add(Skip::FlowState, u64::from(is_cut));
        let is_overdrawn = std::mem::take(&mut self.learning.has_overdrawn);
        if entry.stance != Stance::Mirror && !is_passed {
            let in_commit = (is_cut || is_overdrawn).then_some(Reach::Flow);
            reach = reach.max(settle_limits(findings, in_commit, entry, &mut judgement));
        }
        if bypasses && reach.is_none() && step.refusal.is_none() {
            if entry.may_bypass {
                state.bypass_from(place);
                self.has_bypassed = true;
            } else {
                state.fate.get_or_insert(Fate::Passed);
            }
        }
        if reach > Some(Reach::Packet) && flow.is_some() {
            if entry.stance == Stance::Audit {
                state.audited.get_or_insert(place);
            } else {
                self.enforcer.condemn(state, (work, step), place, reach == Some(Reach::Addresses));
                judgement.condemns_flow = true;
            }
        }
        judgement.under_audit(entry.stance == Stance::Audit)
    }
}

/// Leaves the rules that may act, by precedence. A pass on a request does not cover the requests
/// before it in the same packet.
fn put_in_order(fired: &mut Vec<Finding>, entry: &Entry, work: &Work) {
    fired.retain(|finding| entry.profile.is_chosen(finding.rule));
    let rule_of = |finding: &Finding| &entry.profile.rule(finding.rule).rule;
    let passed_from = fired.iter().find_map(|finding| match finding.found {
        Found::InMessage { job, .. } if entry.action(rule_of(finding)) == Action::Pass => {
            Some((finding.side, work.messages[job as usize].texts[Source::Raw as usize].origin))
        }
        _ => None,
    });
    let is_earlier = |finding: &Finding| {
        finding.found != Found::InPacket
            && passed_from.is_some_and(|(side, from)| side == finding.side && finding.end.0 <= from)
    };
    fired.sort_by_key(|finding| {
        let rule = rule_of(finding);
        (
            !is_earlier(finding),
            entry.amendments.action(rule).unwrap_or(rule.action),
            precedence(rule),
        )
    });
}

/// A rule that ran into a limit might have matched, so `onFailure` decides.
fn settle_limits<'a>(
    findings: impl Iterator<Item = &'a Finding>,
    in_commit: Option<Reach>,
    entry: &Entry,
    judgement: &mut Judgement,
) -> Option<Reach> {
    let reach = |finding: &Finding| match finding.found {
        Found::Limit { in_flow } => Some(if in_flow { Reach::Flow } else { Reach::Packet }),
        _ => None,
    };
    let reach = findings.filter_map(reach).chain(in_commit).max()?;
    if entry.on_failure == OnFailure::Open {
        judgement.uninspected = Some(Uninspected::Limit);
        return None;
    }
    judgement.drop.get_or_insert(DropReason::Limit);
    Some(reach)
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
