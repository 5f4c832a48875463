//! The keys that are the host's, and for how long.
//!
//! A lease is as long as the key has been the host's so far. So renewals get rarer, and a mark outlives
//! its flow by no more than that flow's age.

use std::collections::BTreeMap;

use foldhash::HashMap;
use pass_counters::Tally;
use pass_decode::{SECOND, Time};
use pass_protocol::wire::{Claim, FIRST_LEASE};
use pass_soft::{Key, Target};

use crate::Skip;
use crate::claims::Claims;

/// Leases beyond one for each flow. Those without a flow only save claims, and go when these are used up.
const SPARE: usize = 1 << 16;

/// A time, and a serial number that keeps ties apart.
type Turn = (Time, u64);

struct Lease {
    since: Time,
    /// Before the first answer, when the host stops asking.
    ends: Time,
    is_granted: bool,
    /// Its place in [`Leases::renewals`], unless it has an open claim.
    renewal: Option<Turn>,
    /// A claim with this tag would get the state again that the flow had when it was handed over.
    spent_tag: Option<u16>,
}

pub(crate) struct Leases {
    pub claims: Claims,
    pub skipped: Tally<Skip>,
    by_key: HashMap<Key, Lease>,
    renewals: BTreeMap<Turn, Key>,
    serial: u64,
    most: usize,
}

impl Lease {
    fn asked_for(now: Time) -> Self {
        let ends = now + Time::from(FIRST_LEASE) * SECOND;
        Self { since: now, ends, is_granted: false, renewal: None, spent_tag: None }
    }
}

impl Leases {
    pub fn new(flows: usize, now: Time) -> Self {
        let (skipped, by_key, renewals) = Default::default();
        Self { claims: Claims::new(now), skipped, by_key, renewals, serial: 0, most: flows + SPARE }
    }

    pub fn len(&self) -> usize {
        self.by_key.len()
    }

    pub fn next_renewal(&self) -> Option<Time> {
        self.renewals.keys().next().map(|turn| turn.0)
    }

    /// Whether the target has granted it. `None` if it has not been asked to.
    pub fn is_granted(&self, key: Key) -> Option<bool> {
        self.by_key.get(&key).map(|lease| lease.is_granted)
    }

    /// Whether the key is the host's. If not, it is claimed.
    pub fn demand(&mut self, key: Key, target: &mut Target, now: Time) -> bool {
        match self.by_key.get(&key) {
            Some(lease) if now < lease.ends => return lease.is_granted,
            Some(_) => self.end(key, target, now),
            None => {}
        }
        if !self.claims.is_full() {
            self.by_key.insert(key, Lease::asked_for(now));
            self.claims.make(key, FIRST_LEASE as u16, None, now);
        }
        false
    }

    /// The key that the answer grants, unless it is a repeated one.
    pub fn note_answer(&mut self, answer: &Claim, now: Time) -> Option<Key> {
        if answer.lease == 0 {
            return (answer.pinhole && answer.has_flow).then(|| self.note_gift(answer, now));
        }
        let open = self.claims.close(answer)?;
        let lease = self.by_key.get_mut(&open.key)?;
        if answer.has_flow {
            lease.spent_tag = Some(answer.tag);
        }
        self.grant(open.key, open.made, answer.lease);
        Some(open.key)
    }

    /// A pinhole that the target could not keep. It has marked the key.
    fn note_gift(&mut self, answer: &Claim, now: Time) -> Key {
        let key = Key::of_claim(answer);
        self.by_key.entry(key).or_insert(Lease::asked_for(now));
        self.claims.cancel(key);
        self.grant(key, now, FIRST_LEASE as u16);
        key
    }

    fn grant(&mut self, key: Key, from: Time, seconds: u16) {
        let Some(lease) = self.by_key.get_mut(&key) else { return };
        let length = Time::from(seconds) * SECOND;
        (lease.is_granted, lease.ends) = (true, lease.ends.max(from + length));
        self.serial += 1;
        let turn = (from + length / 3 * 2, self.serial);
        if let Some(old) = lease.renewal.replace(turn) {
            self.renewals.remove(&old);
        }
        self.renewals.insert(turn, key);
    }

    /// Claims again what is due and still has a flow, and lets the rest go.
    pub fn renew(&mut self, target: &mut Target, now: Time) {
        while self.claims.has_room()
            && let Some(due) = self.renewals.first_entry().filter(|first| first.key().0 <= now)
        {
            let key = due.remove();
            let lease = self.by_key.get_mut(&key).expect("a renewal has its lease");
            lease.renewal = None;
            if now < lease.ends && target.holds(key, now) {
                let seconds = ((now - lease.since) / SECOND).max(FIRST_LEASE.into());
                self.claims.make(key, seconds.try_into().unwrap_or(u16::MAX), lease.spent_tag, now);
            } else {
                self.end(key, target, now);
            }
        }
        if self.by_key.len() > self.most {
            let granted = self.by_key.iter().filter(|(_, lease)| lease.is_granted);
            let idle = granted.map(|(&key, _)| key).filter(|&key| !target.holds(key, now));
            idle.collect::<Vec<_>>().into_iter().for_each(|key| self.end(key, target, now));
        }
    }

    /// Sends unanswered claims again, until their keys' leases have run out.
    pub fn repeat(&mut self, target: &mut Target, now: Time) {
        let has_ended = |key: &Key| self.by_key.get(key).is_none_or(|lease| now >= lease.ends);
        let ended: Vec<_> = self.claims.keys().filter(has_ended).collect();
        ended.into_iter().for_each(|key| self.end(key, target, now));
        self.skipped.add(Skip::Repeated, self.claims.repeat(now));
    }

    fn end(&mut self, key: Key, target: &mut Target, now: Time) {
        self.skipped.add(Skip::Lapsed, target.holds(key, now).into());
        target.forget(key);
        self.claims.cancel(key);
        if let Some(turn) = self.by_key.remove(&key).and_then(|lease| lease.renewal) {
            self.renewals.remove(&turn);
        }
    }
}
