//! Connections outlast the engine's absence: a restart, or a stall in which the watchdog forwarded.
//!
//! For a restart they are written to a *roster*: a header, and a record for each established flow.
//! The next release reads it too, so a new layout, also of [`FlowKey`], needs a new header.

use pass_decode::Time;
use pass_flow::{FlowKey, Slot};
use pass_protocol::Owner;

use crate::flow::{Fate, Flow, Parent, Standing};
use crate::sfw::Connection;
use crate::{Tables, Target};

pub const ROSTER_HEADER: &[u8; 8] = b"PASSrst1";
/// Little-endian words: the key, the deadline, the owner and flags, and the parent.
type Record = [u64; 9];
pub const ROSTER_RECORD_BYTES: usize = size_of::<Record>();

const IS_TCP: u64 = 1 << 48;
const CLIENT_IS_HIGH: u64 = 1 << 49;
const IS_GUESSED: u64 = 1 << 50;
const IS_DROPPED: u64 = 1 << 51;
const HAS_PARENT: u64 = 1 << 52;

fn record_of(key: &FlowKey, flow: &Flow, deadline: Time) -> Record {
    let flags = [
        (IS_TCP, flow.is_tcp),
        (CLIENT_IS_HIGH, flow.client == 1),
        (IS_GUESSED, flow.is_guessed),
        (IS_DROPPED, flow.fate == Some(Fate::Dropped)),
        (HAS_PARENT, flow.parent.is_some()),
    ];
    let flags: u64 = flags.into_iter().filter_map(|(flag, holds)| holds.then_some(flag)).sum();
    let owner = u64::from(flow.owner.tenant) << 32 | u64::from(flow.owner.generation);
    let parent = flow.parent.map_or(0, |Parent { protocol, ports, client }| {
        let [low, high] = ports.map(u64::from);
        u64::from(client) << 40 | u64::from(protocol) << 32 | high << 16 | low
    });
    let [a, b, c, d, e, f] = key.words();
    [a, b, c, d, e, f, deadline, flags | owner, parent]
}

/// A bypass is not kept, since other rules may run now.
fn flow_of([key @ .., deadline, facts, parent]: Record, now: Time) -> (FlowKey, Flow, Time) {
    let has = |flag| facts & flag != 0;
    let mut flow = Flow::default();
    flow.owner = Owner { tenant: (facts >> 32) as u16, generation: facts as u32 };
    (flow.started, flow.client) = (now, has(CLIENT_IS_HIGH).into());
    (flow.is_tcp, flow.is_guessed) = (has(IS_TCP), has(IS_GUESSED));
    flow.fate = has(IS_DROPPED).then_some(Fate::Dropped);
    flow.parent = has(HAS_PARENT).then_some(Parent {
        protocol: (parent >> 32) as u8,
        ports: [parent as u16, (parent >> 16) as u16],
        client: (parent >> 40 & 1) as u8,
    });
    flow.connection = Connection::inherited(flow.is_tcp);
    (FlowKey::from_words(key), flow, deadline)
}

impl Target {
    /// Appends the records of the next `budget` flows from `slot` on, and says where to go on.
    pub fn write_roster(&self, mut slot: Slot, budget: usize, out: &mut Vec<u8>) -> Option<Slot> {
        for _ in 0..budget {
            let (found, key, flow, deadline) = self.flows.next_from(slot)?;
            if flow.standing() == Standing::Established {
                out.extend(record_of(key, flow, deadline).into_iter().flat_map(u64::to_le_bytes));
            }
            slot = found + 1;
        }
        Some(slot)
    }

    /// Takes on the flows of a whole roster that have not timed out, as picked up. Says how many.
    pub fn read_roster(&mut self, roster: &[u8], now: Time) -> Result<usize, &'static str> {
        let records = roster.strip_prefix(ROSTER_HEADER).ok_or("it is no roster of format 1")?;
        let (records, []) = records.as_chunks::<ROSTER_RECORD_BYTES>() else {
            return Err("it ends within a record");
        };
        let mut taken = 0;
        for record in records {
            let words = std::array::from_fn(|at| u64::from_le_bytes(record.as_chunks().0[at]));
            let (key, flow, deadline) = flow_of(words, now);
            // The timeout may be shorter now, or the clock may have been set back.
            let deadline = deadline.min(now.saturating_add(flow.timeout(&self.config)));
            let place = (key, self.flows.slot(&key));
            taken += usize::from(deadline >= now && self.flows.store(place, &flow, deadline, 0));
        }
        Ok(taken)
    }

    /// Frames that fail open have passed unseen. So the numbers of their flows are stale, and they
    /// may have opened others, which get a grace period.
    pub fn note_absence(&mut self, tables: &Tables, now: Time) {
        self.open_grace_ends = Some(now.saturating_add(self.config.grace));
        self.pick_up_again(|key, flow| {
            let rank = flow.classify(tables, &key.stand_in(now, 0), 0);
            rank.is_some_and(|rank| tables.entry(rank).fails_open)
        });
    }

    /// The same, for frames of any entry.
    pub fn note_overflow(&mut self, now: Time) {
        self.grace_ends = Some(now.saturating_add(self.config.grace));
        self.pick_up_again(|_, _| true);
    }

    fn pick_up_again(&mut self, is_stale: impl Fn(&FlowKey, &mut Flow) -> bool) {
        self.flows.for_each(|key, flow| {
            if flow.is_tcp && is_stale(key, flow) {
                flow.connection.resumed = true;
                flow.connection.tcp.stop_checking();
            }
        });
    }
}
