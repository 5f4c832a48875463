//! What a tenant's own rules may cost.
//!
//! The fair queue shares the workers' time, but cannot stop a task that has begun. So these rules pay
//! for their work out of an allowance, which grows with the bytes that they are shown. Work is counted
//! and not timed, so a capture always gives the same result. The operator's rules pay nothing.

use foldhash::HashMap;
use pass_track::{Side, Source, Work};

use super::{Finding, Found, Inspector};
use crate::{Compiled, Profile, RuleRef, SetId, Skip, prices};

/// The allowance of so many bytes is there at the start of a pass, and no more is ever saved up.
const RESERVE_BYTES: i64 = 64 << 10;
/// Each packet or job earns for so many bytes more than it has.
const EXTRA_BYTES: u64 = 128;
/// So many decoded bytes earn as much as one that was sent.
const DECODED_PER_BYTE: u64 = 8;

/// A step or a job, by its index.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Occasion {
    Packet(u32),
    Stream(u32),
    Message(u32),
}

impl Occasion {
    fn step_and_side(self, work: &Work) -> (u32, Side) {
        match self {
            Self::Packet(step) => (step, work.steps[step as usize].flow.map_or(0, |it| it.side())),
            Self::Stream(job) => (work.streams[job as usize].step, work.streams[job as usize].side),
            Self::Message(job) => {
                (work.messages[job as usize].step, work.messages[job as usize].side)
            }
        }
    }

    fn new_bytes(self, work: &Work) -> u64 {
        let new = |text: &pass_track::Text| text.end().saturating_sub(text.fresh);
        match self {
            Self::Packet(step) => work.packet_of(&work.steps[step as usize]).payload().len() as u64,
            Self::Stream(job) => new(&work.streams[job as usize].text),
            Self::Message(job) => {
                let texts = &work.messages[job as usize].texts;
                let all: u64 = texts.iter().map(new).sum();
                new(&texts[Source::Raw as usize]) + all / DECODED_PER_BYTE
            }
        }
    }
}

/// One tenant's, for one pass over a work.
struct Purse {
    left: i64,
    /// The latest that has paid in, and whether it has been reported as overdrawn.
    occasion: Option<(Occasion, bool)>,
}

#[derive(Default)]
pub(super) struct Allowances {
    /// By tenant.
    purses: HashMap<u16, Purse>,
    /// The purse whose contents the machine holds, and the set that spends them.
    open: Option<(u16, SetId)>,
}

impl Allowances {
    #[inline]
    pub fn begin_pass(&mut self) {
        if !self.purses.is_empty() {
            self.purses.clear();
        }
    }
}

impl Inspector {
    /// If `set` is a tenant's own, all that is done up to [`Self::settle`] is paid for.
    #[inline]
    pub(super) fn charge(&mut self, profile: &Profile, set: SetId, work: &Work, at: Occasion) {
        if !profile.tenants_sets.is_empty() && profile.tenants_sets.contains(&set) {
            self.open_purse(set, work, at);
        }
    }

    /// An overdrawn occasion gets one finding, by which it follows its entry's `onFailure`.
    #[inline]
    pub(super) fn settle(&mut self, work: &Work, findings: &mut Vec<Finding>) {
        if self.machine.is_metered {
            findings.extend(self.close_purse(work));
        }
    }

    /// For the findings of `rule`, which are those `from` there on. Commit is serial, so it never
    /// gets to see long lists of variables that have not been paid for.
    pub(super) fn pay_for(&mut self, rule: &Compiled, findings: &mut Vec<Finding>, from: usize) {
        let (count, each) = (findings.len() - from, prices::variables(rule.variables));
        if count * each > 0 && !self.machine.spend(count * each) {
            findings.truncate(from);
        }
        self.machine.spend(count * prices::FINDING);
    }

    /// A flow that drains the reserve leaves each other flow what that earns itself.
    #[inline(never)]
    fn open_purse(&mut self, set: SetId, work: &Work, occasion: Occasion) {
        let per_byte = i64::from(self.machine.limits.own_rules_work);
        let reserve = RESERVE_BYTES * per_byte;
        let step = &work.steps[occasion.step_and_side(work).0 as usize];
        let tenant = work.route_of(step).owner.tenant;
        let full = Purse { left: reserve, occasion: None };
        let purse = self.allowances.purses.entry(tenant).or_insert(full);
        if purse.occasion.is_none_or(|(latest, _)| latest != occasion) {
            let earned = (occasion.new_bytes(work) + EXTRA_BYTES) as i64 * per_byte;
            let left = purse.left.clamp(0, reserve) + earned;
            *purse = Purse { left, occasion: Some((occasion, false)) };
        }
        self.machine.allow(Some(purse.left));
        self.allowances.open = Some((tenant, set));
    }

    #[inline(never)]
    fn close_purse(&mut self, work: &Work) -> Option<Finding> {
        let left = self.machine.left;
        self.machine.allow(None);
        let (tenant, set) = self.allowances.open.take()?;
        let purse = self.allowances.purses.get_mut(&tenant)?;
        purse.left = left;
        let (occasion, is_reported) = purse.occasion.as_mut().filter(|_| left < 0)?;
        if std::mem::replace(is_reported, true) {
            return None;
        }
        self.machine.skipped.add(Skip::OwnRulesLimit, 1);
        let (step, side) = occasion.step_and_side(work);
        // Some rules meet a flow only on such a packet.
        let is_turning_point = work.steps[step as usize].flow.is_some_and(|flow| {
            flow.packets[flow.side()] == 1 || flow.stamp_is_news || flow.app_is_news
        });
        let in_flow = is_turning_point || !matches!(occasion, Occasion::Packet(_));
        let found = Found::Limit { in_flow };
        // No one rule is to blame. A set that has cost anything has a first.
        Some(Finding { step, rule: RuleRef { set, index: 0 }, side, found, end: (0, 0) })
    }
}
