//! What commit remembers of a flow. Only flows on which a rule has matched have any.

use std::ops::Range;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use pass_counters::{Budget, Grant};
use pass_matching::Parts;
use pass_protocol::tables::TenantId;
use pass_rules::{BitChange, FlowintChange, FlowintValue};
use pass_track::{FlowView, MessageJob, Side};

use crate::eve::Object;
use crate::wishes::Bypass;

/// A rule, by its [`digest`](pass_matching::Compiled::digest), which outlasts a reload.
pub(crate) type Digest = u64;
/// A frame: the number of its commit, and its index there.
pub(crate) type Place = (u64, u32);

/// Of a flow's flowbits, and of its flowints. They are searched one by one.
const MOST_VARIABLES: usize = 1024;

/// What a rule has decided for the rest of a flow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fate {
    Passed,
    Dropped {
        /// The first frame that goes.
        from: Place,
        /// A new connection on the same ports would fare no better.
        for_its_addresses: bool,
    },
}

#[derive(Default)]
pub(crate) struct FlowState {
    pub fate: Option<Fate>,
    /// The first frame that would have gone, had the flow's entry not been audited.
    pub audited: Option<Place>,
    pub has_alerted: bool,
    /// By side.
    pub drop_is_logged: [bool; 2],
    pub bypass: Option<Bypass>,
    /// By name, so that rule sets that run side by side share them.
    pub bits: Vec<Arc<str>>,
    pub ints: Vec<(Arc<str>, u32)>,
    /// The rules that count once for each side, and have.
    counted: HashSet<(Digest, Side)>,
    /// Where each rule's latest match in each side's stream ended.
    matched_to: HashMap<(Digest, Side), u64>,
    /// By side and slot.
    messages: [Vec<MessageState>; 2],
    /// A variable has found no room since the latest [`Self::fit`].
    has_overflowed: bool,
    pub grant: Grant,
}

impl FlowState {
    /// The first frame to go, unless this one is let through for the sake of a new connection.
    /// What audit would have dropped is not held against a flow that has become `inline`.
    pub fn dropped_from(&self, flow: &FlowView, inline: bool) -> Option<Place> {
        match self.fate {
            Some(Fate::Dropped { from, for_its_addresses }) => {
                (for_its_addresses || !flow.reopens).then_some(from)
            }
            _ => self.audited.filter(|_| !inline && !flow.reopens),
        }
    }

    /// As records show them.
    pub fn variables(&self) -> Object {
        let bits: Vec<_> = self.bits.iter().map(|name| &**name).collect();
        let mut ints: Vec<_> = self.ints.iter().collect();
        ints.sort_unstable();
        let ints = ints.iter().fold(Object::new(), |ints, (name, value)| ints.with(name, *value));
        Object::new()
            .with("flowbits", Some(bits).filter(|bits| !bits.is_empty()))
            .with("flowints", ints)
    }

    pub fn has_bit(&self, name: &str) -> bool {
        self.bits.iter().any(|bit| **bit == *name)
    }

    pub fn change_bit(&mut self, name: &Arc<str>, change: BitChange) {
        match (self.has_bit(name), change) {
            (false, BitChange::Set | BitChange::Toggle) if self.bits.len() >= MOST_VARIABLES => {
                self.has_overflowed = true
            }
            (false, BitChange::Set | BitChange::Toggle) => self.bits.push(name.clone()),
            (true, BitChange::Unset | BitChange::Toggle) => self.bits.retain(|bit| bit != name),
            _ => {}
        }
    }

    pub fn int(&self, name: &str) -> Option<u32> {
        self.ints.iter().find(|(known, _)| **known == *name).map(|&(_, value)| value)
    }

    pub fn value(&self, value: &FlowintValue) -> u32 {
        match value {
            FlowintValue::Number(number) => *number,
            FlowintValue::Named(name) => self.int(name).unwrap_or(0),
        }
    }

    pub fn change_int(&mut self, name: &Arc<str>, change: FlowintChange, value: &FlowintValue) {
        let (old, value) = (self.int(name).unwrap_or(0), self.value(value));
        let new = match change {
            FlowintChange::Assign => value,
            FlowintChange::Add => old.wrapping_add(value),
            FlowintChange::Subtract => old.wrapping_sub(value),
        };
        let is_full = self.ints.len() >= MOST_VARIABLES;
        match self.ints.iter_mut().find(|(known, _)| known == name) {
            Some((_, value)) => *value = new,
            None if is_full => self.has_overflowed = true,
            None => self.ints.push((name.clone(), new)),
        }
    }

    pub fn is_first_match(&mut self, rule: Digest, side: Side) -> bool {
        self.counted.insert((rule, side))
    }

    /// Takes the bytes of a stream match for its rule, unless an earlier match has some of them.
    pub fn claim(&mut self, rule: Digest, side: Side, bytes: Range<u64>) -> bool {
        let matched_to = self.matched_to.entry((rule, side)).or_default();
        let is_free = bytes.start >= *matched_to;
        if is_free {
            *matched_to = bytes.end;
        }
        is_free
    }

    /// What has matched in the message of `job`.
    pub fn message(&mut self, job: &MessageJob) -> &mut MessageState {
        let (slots, slot) = (&mut self.messages[job.side], usize::from(job.slot));
        slots.resize_with(slots.len().max(slot + 1), MessageState::default);
        let message = &mut slots[slot];
        if std::mem::replace(&mut message.serial, job.serial) != job.serial {
            message.fired.clear();
            message.waiting.clear();
            message.partial.clear();
            (message.file, message.of_file) = Default::default();
        }
        message
    }

    /// Whether all that the latest step has left here could be kept. If not, what has matched is
    /// forgotten first, which mostly repeats alerts, and then the newest variables.
    pub fn fit(&mut self, budget: &mut Budget, tenant: TenantId) -> bool {
        let wanted = self.bytes();
        let room = budget.request(&mut self.grant, tenant, wanted);
        if room < wanted {
            (self.counted, self.matched_to, self.messages) = Default::default();
            let left = room - cut_to(&mut self.bits, room);
            cut_to(&mut self.ints, left);
        }
        !std::mem::take(&mut self.has_overflowed) && room == wanted
    }

    fn bytes(&self) -> usize {
        let messages = self.messages.iter().flatten().map(MessageState::bytes);
        bytes_of(&self.bits)
            + bytes_of(&self.ints)
            + self.counted.capacity() * TABLE_ENTRY
            + self.matched_to.capacity() * TABLE_ENTRY
            + self.messages.iter().map(bytes_of).chain(messages).sum::<usize>()
    }
}

/// At most, with a hash table's empty places.
const TABLE_ENTRY: usize = 32;

fn bytes_of<T>(list: &Vec<T>) -> usize {
    list.capacity() * size_of::<T>()
}

/// Returns the bytes that it then has.
fn cut_to<T>(list: &mut Vec<T>, bytes: usize) -> usize {
    list.truncate(bytes / size_of::<T>());
    list.shrink_to_fit();
    size_of_val(&list[..])
}

#[derive(Default)]
pub(crate) struct MessageState {
    serial: u64,
    /// A rule fires once on a message.
    pub fired: Vec<Digest>,
    /// Rules that matched behind a closed gate, which a later part of the message may open.
    pub waiting: Vec<Digest>,
    /// Rules of which only some buffers have matched, each with those that have not.
    partial: HashMap<Digest, Parts>,
    /// The number of the latest file, and the rules that fire once for each, with their parts of it.
    file: u32,
    pub of_file: Vec<(Digest, Parts)>,
}

impl MessageState {
    fn bytes(&self) -> usize {
        let lists = bytes_of(&self.fired) + bytes_of(&self.waiting) + bytes_of(&self.of_file);
        lists + self.partial.capacity() * TABLE_ENTRY
    }

    /// For a finding in the file that `job` shows. One in the body round the files may come with a
    /// later file's job, and says nothing of how far they are.
    pub fn reach_file(&mut self, job: &MessageJob) {
        let Some(file) = job.file.as_ref().filter(|file| file.number > self.file) else { return };
        self.file = file.number;
        for (rule, parts) in self.of_file.drain(..) {
            self.fired.retain(|&fired| fired != rule);
            self.waiting.retain(|&waiting| waiting != rule);
            self.partial.entry(rule).and_modify(|missing| *missing |= parts);
        }
    }

    /// Whether a finding that lacks `missing` is the first to make its rule's match whole.
    pub fn is_completed_by(&mut self, rule: Digest, missing: Parts) -> bool {
        if self.fired.contains(&rule) || self.waiting.contains(&rule) {
            return false;
        }
        let known = self.partial.entry(rule).or_insert(missing);
        *known &= missing;
        *known == 0
    }
}
