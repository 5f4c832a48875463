//! The host's side of "Claims" in `protocol/wire.md`: judges the frames that a hardware target could
//! not, and keeps the flows that those frames take from it.
//!
//! A frame waits until the host has `leases` on all the keys that it needs, and then meets the soft
//! target. Frames are judged in the order of their admission, while the `claims` of later ones are
//! already under way. Nothing here does I/O or reads a clock. Times lie above 2³² ns.

mod claims;
mod leases;
mod verdicts;

use std::collections::VecDeque;

use leases::Leases;
use pass_counters::Tally;
use pass_decode::{SECOND, Time};
use pass_protocol::DropReason;
use pass_protocol::wire::{self, Claim, Metadata};
use pass_soft::{Arrival, Bound, Config, Handover, Key, Parsed, Ruling, Tables, Target};
use verdicts::Deferred;

/// With more, the oldest is given up.
pub const MOST_WAITING: usize = 4096;

pass_counters::counters! {
    /// What went wrong between the host and its target.
    pub enum Skip {
        Repeated => "claims.repeated", "claims were sent again, since the target had not answered",
            "";
        Unanswered => "claims.unanswered",
            "frames were given up, or judged without their flow's state: the target did not hand it over in time",
            "check the link to the target";
        Lapsed => "claims.lapsed",
            "flows were forgotten, since the target did not renew their lease",
            "check the link to the target";
        LostVerdicts => "claims.lost_verdicts",
            "verdicts on flows were lost while those were being handed over",
            "check the link to the target";
    }
}

/// What [`Target::judge`] made of a frame. One that was given up is dropped as
/// [`DropReason::Deadline`] or [`DropReason::Overload`], if the tables can drop at all.
pub struct Judged<T> {
    pub tag: T,
    pub bytes: Vec<u8>,
    pub rebuilt: Vec<u8>,
    pub ruling: Ruling,
    pub bounds: Vec<Bound>,
    pub metadata: Metadata,
}

struct Waiting<T> {
    tag: T,
    bytes: Vec<u8>,
    arrival: Arrival,
}

/// `T` is the caller's tag of a frame.
pub struct Keeper<T> {
    /// It has no flow whose key is not leased, except for those that lie too deep to be claimed.
    target: Target,
    leases: Leases,
    waiting: VecDeque<Waiting<T>>,
    /// Of the first that wait.
    parsed: VecDeque<Parsed>,
    deferred: Vec<Deferred>,
    patience: Time,
    /// The latest that the caller has told.
    now: Time,
    next_sweep: Time,
}

impl<T> Keeper<T> {
    /// The grace period runs from `now`.
    pub fn new(config: Config, now: Time) -> Self {
        let leases = Leases::new(config.memory_cap / Target::BYTES_PER_FLOW, now);
        let mut target = Target::new(Config { live: true, ..config });
        target.start(now);
        let (waiting, parsed, deferred) = Default::default();
        Self { target, leases, waiting, parsed, deferred, patience: SECOND, now, next_sweep: now }
    }

    /// How long a frame waits for its keys. The default is a second.
    pub fn with_patience(self, patience: Time) -> Self {
        Self { patience, ..self }
    }

    /// Takes an unclassified frame, with its ingress port. Its claims are made by [`Self::next_judged`].
    pub fn admit(&mut self, bytes: Vec<u8>, arrival: Arrival, tag: T) {
        self.now = self.now.max(arrival.frame.time);
        self.waiting.push_back(Waiting { tag, bytes, arrival });
    }

    /// Takes a claim's answer. One that nothing waits for changes nothing.
    pub fn answer(&mut self, message: &[u8], now: Time) -> Result<(), wire::Error> {
        let answer = Claim::decode(message)?;
        if !answer.answered {
            return Err(wire::Error::Foreign("answered"));
        }
        let handover = answer.has_flow.then(|| Handover::decode(&message[Claim::SIZE..]));
        let handover = handover.transpose()?;
        self.now = self.now.max(now);
        if let Some(key) = self.leases.note_answer(&answer, self.now) {
            handover.inspect(|handover| self.target.adopt(key, handover, self.now));
            self.apply_deferred();
        }
        self.leases.renew(&mut self.target, self.now);
        Ok(())
    }

    /// Renews leases, repeats lost claims and lets flows time out. Frames that have waited too long by
    /// now come out of [`Self::next_judged`].
    pub fn tick(&mut self, now: Time) {
        self.now = self.now.max(now);
        self.leases.repeat(&mut self.target, self.now);
        self.leases.renew(&mut self.target, self.now);
        self.apply_deferred();
        if self.now >= self.next_sweep {
            self.next_sweep = self.now + SECOND;
            // Not ahead of a frame that may still find its flow alive.
            self.target.expire(self.waiting.front().map_or(self.now, |it| it.arrival.frame.time));
        }
    }

    /// To be sent in this order, and before any verdict that is made afterwards.
    pub fn next_claim(&mut self) -> Option<[u8; Claim::SIZE]> {
        self.leases.claims.next_message()
    }

    /// In the order of admission. Whatever it returns, there may be new claims.
    pub fn next_judged(&mut self, tables: &Tables) -> Option<Judged<T>> {
        self.parse_ahead(tables);
        let first = self.waiting.front()?;
        let mut missing = self.target.keys_needed(&first.bytes, &self.parsed[0]);
        missing.retain(|&key| !self.leases.demand(key, &mut self.target, self.now));
        let refusal = if missing.is_empty() {
            None
        } else if self.waiting.len() > MOST_WAITING {
            Some(DropReason::Overload)
        } else if self.now.saturating_sub(first.arrival.frame.time) >= self.patience {
            Some(DropReason::Deadline)
        } else {
            return None;
        };
        self.judge_first(tables, refusal, &missing)
    }

    /// When [`Self::tick`] has a lease to renew or to drop.
    pub fn next_renewal(&self) -> Option<Time> {
        self.leases.next_renewal()
    }

    /// No claim is unanswered, and no frame waits.
    pub fn is_settled(&self) -> bool {
        self.waiting.is_empty() && self.leases.claims.is_empty()
    }

    /// How many frames do.
    pub fn waiting(&self) -> usize {
        self.waiting.len()
    }

    /// How many keys are leased, or about to be.
    pub fn leases(&self) -> usize {
        self.leases.len()
    }

    pub fn target(&self) -> &Target {
        &self.target
    }

    pub fn skipped(&self) -> &Tally<Skip> {
        &self.leases.skipped
    }

    /// Ends the input.
    pub fn finish(&mut self) {
        self.target.finish();
    }

    /// Parses the first frame, and as many behind it as there is room to claim for.
    fn parse_ahead(&mut self, tables: &Tables) {
        while let Some(Waiting { bytes, arrival, .. }) = self.waiting.get(self.parsed.len())
            && self
                .parsed
                .back()
                .is_none_or(|last| self.leases.claims.has_room() && !last.may_be_withdrawn())
        {
            let parsed = self.target.parse(tables, bytes, arrival);
            for key in self.target.keys_needed(bytes, &parsed) {
                self.leases.demand(key, &mut self.target, self.now);
            }
            self.parsed.push_back(parsed);
        }
    }

    fn judge_first(
        &mut self,
        tables: &Tables,
        refusal: Option<DropReason>,
        missing: &[Key],
    ) -> Option<Judged<T>> {
        let Waiting { tag, bytes, arrival } = self.waiting.pop_front()?;
        let (parsed, mut bounds) = (self.parsed.pop_front()?, Vec::new());
        let ruling = self.target.judge_parsed(tables, &bytes, &parsed, refusal, &mut bounds);
        let metadata = self.target.metadata(&ruling, arrival.frame.at);
        missing.iter().for_each(|&key| self.target.forget(key));
        self.leases.skipped.add(Skip::Unanswered, refusal.is_some().into());
        Some(Judged { tag, bytes, rebuilt: parsed.rebuilt, ruling, bounds, metadata })
    }
}
