//! Inspect: a [`Work`]'s jobs in, findings out.
//!
//! 1. `scan` looks for triggers in the new bytes, once. It decides packet rules on the spot.
//! 2. `arm` adds the rules that earlier jobs of the flow have triggered. It is the only step that
//!    has state and an order, and it reads no bytes but to hash `files`.
//! 3. `confirm` evaluates those candidates in full.
//!
//! `scan` and `confirm` are pure functions of the job and the rules, and run on any core.

mod allowance;
mod arm;
mod collector;
mod confirm;
mod files;
mod flowbits;
mod packet;
mod scan;

use allowance::Allowances;
pub use arm::Armed;
use pass_counters::Tally;
use pass_decode::Packet;
use pass_track::{Route, Side, Step, Work};

use crate::binding::Traffic;
use crate::evaluate::Machine;
use crate::search::{Occurrences, Scratch};
use crate::{Costs, Profile, RuleRef, Skip};

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The most that a match may span. The same as track's.
    pub window: u64,
    /// PCRE2's match limit.
    pub regex_matches: u32,
    /// How many tests one evaluation may try, over and above one for every two bytes.
    pub steps: u32,
    /// The work that a tenant's own rules are allowed for each byte.
    pub own_rules_work: u32,
    /// For the rules that flows have armed, and again for what commit remembers of their matches.
    pub memory_cap: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            window: 64 << 10,
            regex_matches: 3500,
            steps: 3000,
            own_rules_work: 128,
            memory_cap: 1 << 30,
        }
    }
}

/// A bit for each buffer of a rule that arrives in pieces.
pub type Parts = u32;

/// A rule whose conditions on bytes and headers hold. Its gates are commit's to test.
#[derive(Clone, Copy, Debug)]
pub struct Finding {
    /// The step that completed the match.
    pub step: u32,
    pub rule: RuleRef,
    /// Whose bytes matched. A step also ends the other side's turn.
    pub side: Side,
    pub found: Found,
    /// Where the match ends in the stream, and then in its own buffer.
    pub end: (u64, u64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Found {
    InPacket,
    InStream {
        job: u32,
        /// A match that starts before the rule's previous one ended does not count.
        start: u64,
    },
    InMessage {
        job: u32,
        /// The parts of the rule that other findings in the same message have to match.
        missing: Parts,
    },
    /// No match: the rule ran into a limit, so whether it matches is not known.
    Limit {
        /// On a stream or a message, and not on one packet.
        in_flow: bool,
    },
}

/// A rule that a job has triggered, or that is a candidate for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Hit {
    job: u32,
    rule: RuleRef,
    /// Of the message that armed it.
    slot: u16,
    /// The trigger was last seen ending by this offset of the rule's text.
    seen: u64,
    /// A match that uses the trigger ends by this offset of the rule's text.
    until: u64,
}

/// What inspect has made of one [`Work`]. Recycled with it.
#[derive(Default)]
pub struct Inspection {
    pub findings: Vec<Finding>,
    /// How many of them are from before the current round.
    earlier_findings: usize,
    /// Of the current round. For stream jobs and for message jobs, each by ascending job.
    hits: [Vec<Hit>; 2],
    candidates: [Vec<Hit>; 2],
    /// Jobs that arm had no room for, until confirm has counted them.
    unarmed: u64,
}

/// One worker's scratch space and counters. Nothing in it affects a result.
pub struct Inspector {
    machine: Machine,
    allowances: Allowances,
    scratch: Box<Scratch>,

    /// What the latest scan found.
    found: Occurrences,
    /// The message jobs of the work at hand, in order of flow.
    messages: Vec<scan::MessageKey>,
    rules: Vec<u32>,
}

impl Inspector {
    pub fn new(limits: Limits) -> Self {
        Self {
            machine: Machine::new(limits),
            allowances: Allowances::default(),
            scratch: Box::default(),

            found: Occurrences::default(),

            messages: Vec::new(),
            rules: Vec::new(),
        }
    }

    /// From now on, what each rule costs is measured.
    pub fn measure(&mut self) {
        self.machine.meter.0.get_or_insert_default();
    }

    pub fn take_costs(&mut self) -> Costs {
        self.machine.meter.0.take().unwrap_or_default()
    }

    pub fn skipped(&self) -> &Tally<Skip> {
        &self.machine.skipped
    }

    /// Readies the machine for what `step` has brought.
    #[inline]
    fn take_up<'a>(&mut self, duties: &'a impl Duties, work: &Work, step: &Step) -> Duty<'a> {
        let duty = duties.of(work.route_of(step));
        self.machine.is_patient = duty.fails_closed;
        duty
    }
}

/// What a route stands for in one epoch.
#[derive(Clone, Copy)]
pub struct Duty<'a> {
    pub profile: &'a Profile,
    pub stamp: u64,
    /// A rule that runs into a limit drops traffic, so the limits are wider.
    pub fails_closed: bool,
}

pub trait Duties {
    fn of(&self, route: &Route) -> Duty<'_>;

    /// Whether every file gets a record.
    fn logs_files(&self) -> bool;
}

impl Traffic {
    fn of_packet(step: &Step, packet: &Packet) -> Self {
        Self {
            tuple: packet.tuple,
            has_ports: packet.has_ports(),
            direction: step.flow.map(|flow| flow.direction),
            app: step.flow.and_then(|flow| flow.app.protocol()),
        }
    }

    fn of_job(
        work: &Work,
        step: &Step,
        (side, direction): (Side, pass_decode::Direction),
        app: Option<pass_app::Protocol>,
    ) -> Self {
        Self {
            tuple: work.tuple_from(step, side),
            has_ports: true,
            direction: Some(direction),
            app,
        }
    }
}
