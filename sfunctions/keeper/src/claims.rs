//! The claims that wait for their answers.

use std::collections::VecDeque;

use pass_decode::{SECOND, Time};
use pass_protocol::wire::Claim;
use pass_soft::Key;

/// Claims that could wait are made only while fewer are open. A target's queues are short.
const WINDOW: usize = 16;
/// Not even the first frame, or a pinhole, gets a claim while this many are open.
const MOST_OPEN: usize = 1024;
/// Until a claim is sent again. It doubles with each time.
const FIRST_PAUSE: Time = SECOND / 100;
const LONGEST_PAUSE: Time = SECOND;

pub(crate) struct Open {
    pub key: Key,
    pub claim: Claim,
    /// The target starts the lease no earlier.
    pub made: Time,
    sent: Time,
    pause: Time,
}

pub(crate) struct Claims {
    open: Vec<Open>,
    unsent: VecDeque<Claim>,
    last_tag: u16,
}

impl Claims {
    /// A target remembers the tag that took a flow, so another host is not to start with the same.
    pub fn new(now: Time) -> Self {
        Self { open: Vec::new(), unsent: VecDeque::new(), last_tag: (now >> 10) as u16 }
    }

    pub fn is_empty(&self) -> bool {
        self.open.is_empty()
    }

    pub fn has_room(&self) -> bool {
        self.open.len() < WINDOW
    }

    pub fn is_full(&self) -> bool {
        self.open.len() >= MOST_OPEN
    }

    /// Its tag is never `spent`.
    pub fn make(&mut self, key: Key, lease: u16, spent: Option<u16>, now: Time) {
        self.last_tag = self.last_tag.wrapping_add(1);
        if Some(self.last_tag) == spent {
            self.last_tag = self.last_tag.wrapping_add(1);
        }
        let claim = key.claim(self.last_tag, lease);
        self.open.push(Open { key, claim, made: now, sent: now, pause: FIRST_PAUSE });
        self.unsent.push_back(claim);
    }

    /// Takes the claim that this answers.
    pub fn close(&mut self, answer: &Claim) -> Option<Open> {
        let claim = Claim { answered: false, has_flow: false, ..*answer };
        let at = self.open.iter().position(|open| open.claim == claim)?;
        Some(self.open.remove(at))
    }

    pub fn cancel(&mut self, key: Key) {
        self.open.retain(|open| open.key != key);
    }

    pub fn keys(&self) -> impl Iterator<Item = Key> {
        self.open.iter().map(|open| open.key)
    }

    /// Returns how many were due.
    pub fn repeat(&mut self, now: Time) -> u64 {
        let mut repeated = 0;
        for open in self.open.iter_mut().filter(|open| now >= open.sent + open.pause) {
            (open.sent, open.pause) = (now, LONGEST_PAUSE.min(2 * open.pause));
            if !self.unsent.contains(&open.claim) {
                self.unsent.push_back(open.claim);
                repeated += 1;
            }
        }
        repeated
    }

    pub fn next_message(&mut self) -> Option<[u8; Claim::SIZE]> {
        Some(self.unsent.pop_front()?.encode().expect("tags and VNIs come from fields as wide"))
    }
}
