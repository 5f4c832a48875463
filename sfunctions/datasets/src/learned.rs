//! What rules have added to a dataset, and taken from it.

use foldhash::HashMap;

use crate::List;

/// What a value costs beside its bytes: its slot in a table that may be half empty, and its block.
const OVERHEAD: usize = 72;

/// The values in which a dataset differs from its list, each with whether it is now a member.
#[derive(Debug, Default)]
pub struct Learned {
    changes: HashMap<Box<[u8]>, bool>,
    memory: usize,
}

impl Learned {
    pub fn memory(&self) -> usize {
        self.memory
    }

    /// As [`List::score`]. A value that was added has the score 0.
    pub fn score(&self, list: Option<&List>, value: &[u8]) -> Option<u16> {
        self.changes
            .get(value)
            .map_or_else(|| list?.score(value), |is_member| is_member.then_some(0))
    }

    /// Returns false, and changes nothing, if that would take more than `room` further bytes.
    pub fn put(&mut self, list: Option<&List>, value: &[u8], is_member: bool, room: usize) -> bool {
        let cost = value.len() + OVERHEAD;
        if list.and_then(|list| list.score(value)).is_some() == is_member {
            self.memory -= self.changes.remove(value).map_or(0, |_| cost);
        } else if let Some(known) = self.changes.get_mut(value) {
            *known = is_member;
        } else if cost <= room {
            self.changes.insert(value.into(), is_member);
            self.memory += cost;
        } else {
            return false;
        }
        true
    }

    /// The lines of a file with the list as it has been changed, sorted, and how many values have
    /// no line. A prefix stays whole, whatever has been taken from it.
    pub fn lines(&self, list: &List) -> (Vec<String>, usize) {
        let kind = list.kind();
        let key_of = |value: &[u8]| {
            let length = kind.is_address().then_some(8 * value.len() as u8);
            value.iter().copied().chain(length).collect::<Vec<u8>>()
        };
        let changes = self.changes.iter().filter(|(value, _)| kind.admits(value.len()));
        let changes: HashMap<_, _> =
            changes.map(|(value, &is_member)| (key_of(value), is_member)).collect();
        let kept = list.keys().filter(|(key, _)| !changes.contains_key(*key));
        let added =
            changes.iter().filter(|(_, is_member)| **is_member).map(|(key, _)| (&key[..], 0));
        let (mut lines, mut unspelt) = (Vec::new(), 0);
        for (key, score) in kept.chain(added) {
            match kind.spell(key) {
                Some(line) if score == 0 => lines.push(line),
                Some(line) => lines.push(format!("{line},{score}")),
                None => unspelt += 1,
            }
        }
        lines.sort_unstable();
        (lines, unspelt)
    }
}
