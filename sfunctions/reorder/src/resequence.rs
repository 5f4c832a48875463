//! Resequence: a lane's frames come from the target on any queue, and go on in the order of their numbers.
//!
//! A frame waits until the one before it has gone on, or until the caller gives up on that. Nothing is
//! known of where a lane starts, so its first frames always wait. A frame from before the lane's
//! position is late or repeated, or the target has been reset. These look alike, so the lane starts
//! over, and no frame is ever thrown away.

use std::collections::{BTreeMap, VecDeque};

use foldhash::HashMap;

/// No target has more under way, so a longer leap means that it has started anew.
const LONGEST_GAP: i64 = 1 << 20;

/// A frame's `sequence` as if that never wrapped, and a serial number that keeps repeats apart.
type Place = (i64, u64);

struct Lane<T> {
    /// After the last frame that has gone on. Numbers are unwrapped around it.
    next: i64,
    /// Else it is starting over, and `next` is not due.
    is_in_step: bool,
    /// Where it was when it started over, until a frame comes in turn. A leap back to there skips no frame.
    left_at: Option<i64>,
    held: BTreeMap<Place, T>,
}

pub struct Resequencer<T> {
    lanes: HashMap<u16, Lane<T>>,
    /// The frames that are held, by serial number: when each came, its lane and its position.
    arrivals: BTreeMap<u64, (u64, u16, i64)>,
    serial: u64,
    most_held: usize,
    released: VecDeque<T>,
    /// Frames that were given up. Some may have come later.
    pub lost: u64,
    /// Frames that came from before their lane's position, and made it start over.
    pub restarts: u64,
}

impl<T> Resequencer<T> {
    /// With more than `most_held` frames, the oldest waits no longer.
    pub fn new(most_held: usize) -> Self {
        let (lanes, arrivals, serial, released, lost, restarts) = Default::default();
        Self { lanes, arrivals, serial, most_held, released, lost, restarts }
    }

    /// `now` is in any unit, and never falls.
    pub fn push(&mut self, lane: u16, sequence: u32, frame: T, now: u64) {
        let state = self.lanes.entry(lane).or_insert_with(|| Lane {
            next: sequence.into(),
            is_in_step: false,
            left_at: None,
            held: BTreeMap::new(),
        });
        let position = state.next + i64::from(sequence.wrapping_sub(state.next as u32) as i32);
        if state.is_in_step && position == state.next {
            (state.next, state.left_at) = (position + 1, None);
            self.released.push_back(frame);
            return self.advance(lane, position);
        }
        if state.is_in_step && position < state.next {
            (state.is_in_step, state.left_at) = (false, state.left_at.max(Some(state.next)));
            self.restarts += 1;
        }
        self.serial += 1;
        state.held.insert((position, self.serial), frame);
        self.arrivals.insert(self.serial, (now, lane, position));
        if self.arrivals.len() > self.most_held {
            self.give_up_for_oldest();
        }
    }

    /// Lets the frames go on that came until `time`, whatever is still missing before them.
    pub fn give_up_until(&mut self, time: u64) {
        while self.waiting_since().is_some_and(|since| since <= time) {
            self.give_up_for_oldest();
        }
    }

    /// When the oldest frame came that is held.
    pub fn waiting_since(&self) -> Option<u64> {
        self.arrivals.values().next().map(|&(time, ..)| time)
    }

    /// The next frame whose turn has come.
    pub fn release(&mut self) -> Option<T> {
        self.released.pop_front()
    }

    fn give_up_for_oldest(&mut self) {
        if let Some(&(_, lane, position)) = self.arrivals.values().next() {
            self.advance(lane, position);
        }
    }

    /// Releases what is held up to `position`, and then what follows without a gap.
    fn advance(&mut self, lane: u16, position: i64) {
        let Some(lane) = self.lanes.get_mut(&lane) else { return };
        while let Some(first) = lane.held.first_entry()
            && (first.key().0 <= position || first.key().0 <= lane.next)
        {
            let ((at, serial), frame) = first.remove_entry();
            let due = lane.left_at.filter(|left_at| (lane.next..=at).contains(left_at));
            let gap = at - due.unwrap_or(lane.next);
            if lane.is_in_step && (0..=LONGEST_GAP).contains(&gap) {
                self.lost += gap as u64;
            }
            (lane.next, lane.is_in_step) = (at + 1, true);
            self.arrivals.remove(&serial);
            self.released.push_back(frame);
        }
    }
}
