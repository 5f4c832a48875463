//! Reorder: verdicts return in any order, and each lane's frames leave in the order they came.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use foldhash::HashMap;
use pass_protocol::tables::OnFailure;
use pass_protocol::{DropReason, Judgement, Uninspected};
use slab::Slab;

use crate::LaneId;

/// A frame's place. It means nothing once the frame is settled, whoever has the place by then.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ticket {
    place: u32,
    serial: u32,
}

/// What a frame waits for.
#[derive(Clone, Copy, Debug)]
pub struct Wait {
    pub verdicts: u8,
    /// Never earlier than that of a frame before it.
    pub deadline: u64,
    pub on_failure: OnFailure,
}

struct Place<T> {
    frame: T,
    lane: LaneId,
    /// The next frame of the lane.
    next: Option<u32>,
    serial: u32,
    verdicts_due: u8,
    on_failure: OnFailure,
    judgement: Judgement,
}

struct Lane {
    first: u32,
    last: u32,
    /// Covers the frames that came before the target heard of the verdict.
    is_condemned: bool,
}

pub struct Reorder<T> {
    places: Slab<Place<T>>,
    /// Only those with frames in them.
    lanes: HashMap<LaneId, Lane>,
    /// Earliest first. Settled frames stay until they reach the front.
    deadlines: VecDeque<(u64, Ticket)>,
    serial: u32,
    released: VecDeque<(T, Judgement)>,
}

impl<T> Default for Reorder<T> {
    fn default() -> Self {
        let (places, lanes, deadlines, serial, released) = Default::default();
        Self { places, lanes, deadlines, serial, released }
    }
}

impl<T> Reorder<T> {
    /// `judgement` is what is known so far. There is no ticket if no verdict is due.
    pub fn enter(
        &mut self,
        lane: LaneId,
        frame: T,
        judgement: Judgement,
        wait: Wait,
    ) -> Option<Ticket> {
        let entry = self.lanes.entry(lane);
        if wait.verdicts == 0 && matches!(entry, Entry::Vacant(_)) {
            self.released.push_back((frame, judgement));
            return None;
        }
        self.serial = self.serial.wrapping_add(1);
        let (serial, verdicts_due, on_failure) = (self.serial, wait.verdicts, wait.on_failure);
        let place = Place { frame, lane, next: None, serial, verdicts_due, on_failure, judgement };
        let place = self.places.insert(place) as u32;
        match entry {
            Entry::Occupied(mut lane) => {
                let before = std::mem::replace(&mut lane.get_mut().last, place);
                self.places[before as usize].next = Some(place);
            }
            Entry::Vacant(lane) => {
                lane.insert(Lane { first: place, last: place, is_condemned: false });
            }
        }
        let ticket = (wait.verdicts > 0).then_some(Ticket { place, serial })?;
        self.deadlines.push_back((wait.deadline, ticket));
        Some(ticket)
    }

    pub fn is_waiting(&self, ticket: Ticket) -> bool {
        let place = self.places.get(ticket.place as usize);
        place.is_some_and(|place| place.serial == ticket.serial && place.verdicts_due > 0)
    }

    /// Takes one of the frame's verdicts. Returns false, and ignores it, if it is late.
    pub fn judge(&mut self, ticket: Ticket, judgement: Judgement) -> bool {
        self.take(ticket, judgement, |due| due - 1)
    }

    /// Settles the frame, whatever verdicts are still due.
    pub fn settle(&mut self, ticket: Ticket, judgement: Judgement) -> bool {
        self.take(ticket, judgement, |_| 0)
    }

    fn take(&mut self, ticket: Ticket, judgement: Judgement, left: impl Fn(u8) -> u8) -> bool {
        if !self.is_waiting(ticket) {
            return false;
        }
        let place = &mut self.places[ticket.place as usize];
        place.judgement.merge(judgement);
        place.verdicts_due = left(place.verdicts_due);
        if place.verdicts_due == 0 {
            let lane = place.lane;
            self.advance(lane);
        }
        true
    }

    /// Settles the frames whose deadline has come. Returns how many they were.
    pub fn expire(&mut self, now: u64) -> usize {
        let mut expired = 0;
        while let Some(&(deadline, ticket)) = self.deadlines.front() {
            if self.is_waiting(ticket) {
                if deadline > now {
                    break;
                }
                let missed = match self.places[ticket.place as usize].on_failure {
                    OnFailure::Closed => Judgement::dropping(DropReason::Deadline),
                    OnFailure::Open => Judgement {
                        uninspected: Some(Uninspected::Deadline),
                        ..Judgement::default()
                    },
                };
                expired += usize::from(self.settle(ticket, missed));
            }
            self.deadlines.pop_front();
        }
        expired
    }

    fn advance(&mut self, lane: LaneId) {
        let Entry::Occupied(mut entry) = self.lanes.entry(lane) else { return };
        let lane = entry.get_mut();
        while self.places[lane.first as usize].verdicts_due == 0 {
            let Place { frame, next, mut judgement, .. } = self.places.remove(lane.first as usize);
            if lane.is_condemned {
                judgement.merge(Judgement::dropping(DropReason::Flow));
            }
            lane.is_condemned |= judgement.condemns_flow;
            self.released.push_back((frame, judgement));
            let Some(next) = next else {
                entry.remove();
                return;
            };
            lane.first = next;
        }
    }

    /// The next frame that may leave, or is to be dropped.
    pub fn release(&mut self) -> Option<(T, Judgement)> {
        self.released.pop_front()
    }

    pub fn is_empty(&self) -> bool {
        self.places.is_empty() && self.released.is_empty()
    }
}
