//! A card's link has several queues, on which its messages overtake each other.
//!
//! Frames are resequenced. An answer has no number, so whatever relies on the frames before it waits for
//! as long as a missing frame would be waited for.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use pass_protocol::wire::Metadata;
use pass_reorder::Resequencer;
use pass_runtime::Bank;

use crate::receive::Ruled;

/// Of each kind that waits here.
const MOST_HELD: usize = 16 << 10;
const LONGEST_PATIENCE: Duration = Duration::from_millis(100);
/// While the rings are not empty, a missing frame may be in one, and is waited for so much longer.
const WITH_BACKLOG: u64 = 4;

/// With the bank of its epoch, which a flip must not take from a frame that waits.
pub(super) type Arrived = (Metadata, Vec<u8>, Option<Arc<Bank>>);

/// Times are nanoseconds since `started`.
pub(super) struct Queues {
    pub frames: Resequencer<Arrived>,
    /// Frames that the host has judged, each with the time of the last handover before it. The flow's
    /// earlier frames, which the card has judged, are to be tracked first.
    judged: VecDeque<(u64, Ruled, Arc<Bank>)>,
    last_handover: u64,
    /// Its tag, and when its answer came.
    barrier: Option<(u16, u64)>,
    patience: u64,
    started: Instant,
    now: u64,
    /// What the card sent before a message that came until then has come too, or is lost.
    settled: u64,
}

impl Queues {
    pub fn new(deadline: Duration) -> Self {
        Self {
            frames: Resequencer::new(MOST_HELD),
            judged: VecDeque::new(),
            last_handover: 0,
            barrier: None,
            patience: LONGEST_PATIENCE.min(deadline / 16).as_nanos() as u64,
            started: Instant::now(),
            now: 0,
            settled: 0,
        }
    }

    /// Before the rings are read.
    pub fn look_at_clock(&mut self) {
        self.now = self.started.elapsed().as_nanos() as u64;
    }

    pub fn push(&mut self, arrived: Arrived) {
        self.frames.push(arrived.0.lane, arrived.0.sequence, arrived, self.now);
    }

    pub fn note_handover(&mut self) {
        self.last_handover = self.now;
    }

    pub fn note_barrier(&mut self, tag: u16) {
        self.barrier = self.barrier.filter(|it| it.0 == tag).or(Some((tag, self.now)));
    }

    /// After what was read has been pushed.
    pub fn settle(&mut self, has_backlog: bool) {
        let patience = self.patience * if has_backlog { WITH_BACKLOG } else { 1 };
        self.settled = self.settled.max(self.now.saturating_sub(patience));
        self.frames.give_up_until(self.settled);
    }

    pub fn hold_judged(&mut self, ruled: Ruled, bank: Arc<Bank>) {
        self.judged.push_back((self.last_handover, ruled, bank));
    }

    pub fn next_judged(&mut self) -> Option<(Ruled, Arc<Bank>)> {
        let is_due = self.judged.front()?.0 <= self.settled || self.judged.len() > MOST_HELD;
        is_due.then(|| self.judged.pop_front())?.map(|(_, ruled, bank)| (ruled, bank))
    }

    pub fn passed_barrier(&mut self) -> Option<u16> {
        self.barrier.take_if(|it| it.1 <= self.settled).map(|it| it.0)
    }

    /// Nanoseconds until the first that waits here has waited enough.
    pub fn until_due(&self) -> Option<u64> {
        let judged = self.judged.front().map(|it| it.0);
        let since = [self.frames.waiting_since(), judged, self.barrier.map(|it| it.1)];
        Some((since.into_iter().flatten().min()? + self.patience).saturating_sub(self.now))
    }
}
