//! The structures that find triggers in one kind of buffer.

use std::ops::Range;

use super::guard::Guard;

use crate::needle::Needle;

/// The literals of one scan, and the rules behind each.
pub(crate) struct Literals {
    /// An index into the rule set's finders, which scanners with equal literals share.
    pub database: usize,
    pub shortest: usize,
    pub longest: usize,
    /// Literal `id` owns `rules[bounds[id]..bounds[id + 1]]`.
    pub bounds: Vec<u32>,
    pub rules: Vec<u32>,
}

impl Literals {
    pub fn rules_of(&self, id: u32) -> &[u32] {
        &self.rules[self.bounds[id as usize] as usize..self.bounds[id as usize + 1] as usize]
    }
}

/// The triggers that stay out of the bulk scan.
#[derive(Default)]
pub(crate) struct Shortlist {
    pub probes: Probes,
    /// Those that need no payload come first.
    pub direct: Vec<(Guard, Vec<Direct>)>,
}

pub(crate) struct Direct {
    pub rule: u32,
    /// `None` if the rule is always a candidate.
    pub watch: Option<Needle>,
}

impl Shortlist {
    pub fn add_direct(&mut self, guard: Guard, direct: Direct) {
        match self.direct.iter_mut().find(|(known, _)| *known == guard) {
            Some((_, rules)) => rules.push(direct),
            None if guard.needs_payload() => self.direct.push((guard, vec![direct])),
            None => self.direct.insert(0, (guard, vec![direct])),
        }
    }
}

/// Literals at known offsets from an anchor, looked up by one of their bytes.
#[derive(Default)]
pub(crate) struct Probes {
    /// By ascending offset.
    columns: Vec<Column>,
    /// No probe reads past this offset.
    pub extent: usize,
}

struct Column {
    offset: usize,
    /// The bytes that some entry has here.
    present: [u64; 4],
    /// By ascending byte.
    entries: Vec<Entry>,
}

struct Entry {
    byte: u8,
    rule: u32,
    needle: Needle,
}

impl Probes {
    pub fn add(&mut self, rule: u32, needle: &Needle, offsets: Range<usize>) {
        for offset in offsets {
            let at = self.columns.partition_point(|column| column.offset < offset);
            if self.columns.get(at).is_none_or(|column| column.offset != offset) {
                self.columns.insert(at, Column { offset, present: [0; 4], entries: Vec::new() });
            }
            let (column, first) = (&mut self.columns[at], needle.bytes()[0]);
            let other_case =
                Some(first.to_ascii_uppercase()).filter(|&b| needle.nocase() && b != first);
            for byte in [first].into_iter().chain(other_case) {
                column.present[usize::from(byte >> 6)] |= 1 << (byte & 63);
                let at = column.entries.partition_point(|entry| entry.byte <= byte);
                column.entries.insert(at, Entry { byte, rule, needle: needle.clone() });
            }
            self.extent = self.extent.max(offset + needle.len());
        }
    }

    /// With repeats.
    pub fn rules(&self) -> impl Iterator<Item = u32> {
        self.columns.iter().flat_map(|column| &column.entries).map(|entry| entry.rule)
    }

    /// Calls `found(rule, end)` for each probe that `bytes`, which start at an anchor, satisfy.
    #[inline]
    pub fn run(&self, bytes: &[u8], mut found: impl FnMut(u32, usize)) {
        for column in &self.columns {
            let Some(&byte) = bytes.get(column.offset) else { return };
            if column.present[usize::from(byte >> 6)] >> (byte & 63) & 1 == 0 {
                continue;
            }
            let first = column.entries.partition_point(|entry| entry.byte < byte);
            for entry in column.entries[first..].iter().take_while(|entry| entry.byte == byte) {
                if entry.needle.is_at(bytes, column.offset) {
                    found(entry.rule, column.offset + entry.needle.len());
                }
            }
        }
    }
}

#[derive(Default)]
pub(crate) struct Scanner {
    pub literals: Option<Literals>,
    /// For rules that see one packet.
    pub packets: Shortlist,
    /// For rules that see a stream or a body.
    pub streams: Shortlist,
}

/// Rules by the addresses that they list: block lists, mostly.
#[derive(Default)]
pub(crate) struct AddressIndex {
    /// First address, last address, the highest last address so far, rule. By first address.
    ranges: Vec<(u128, u128, u128, u32)>,
    /// A bit for each hashed /24 that some range touches, so that most addresses cost one load.
    filter: Vec<u64>,
}

impl AddressIndex {
    /// Wider ranges would fill the filter.
    pub const WIDEST: u128 = 1 << 24;

    pub fn add(&mut self, rule: u32, ranges: &[(u128, u128)]) {
        self.ranges.extend(ranges.iter().map(|&(first, last)| (first, last, last, rule)));
    }

    fn bit(&self, block: u128) -> (usize, u64) {
        let mixed = (block as u64 ^ (block >> 64) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
        ((mixed as usize >> 6) & (self.filter.len() - 1), 1 << (mixed & 63))
    }

    pub fn finish(&mut self) {
        self.ranges.sort_unstable();
        let blocks: u128 =
            self.ranges.iter().map(|range| (range.1 >> 8) - (range.0 >> 8) + 1).sum();
        self.filter = vec![0; (blocks / 4).min(1 << 15).next_power_of_two() as usize];
        let mut highest = 0;
        for index in 0..self.ranges.len() {
            let (first, last, ..) = self.ranges[index];
            // Blocks below the highest address so far have their bits already.
            for block in first.max(highest) >> 8..=last >> 8 {
                let (word, bit) = self.bit(block);
                self.filter[word] |= bit;
            }
            highest = highest.max(last);
            self.ranges[index].2 = highest;
        }
    }

    #[inline]
    pub fn find(&self, address: u128, mut found: impl FnMut(u32)) {
        if self.ranges.is_empty() {
            return;
        }
        let (word, bit) = self.bit(address >> 8);
        if self.filter[word] & bit != 0 {
            let before = &self.ranges[..self.ranges.partition_point(|range| range.0 <= address)];
            let reaching = before.iter().rev().take_while(|range| range.2 >= address);
            reaching.filter(|range| range.1 >= address).for_each(|range| found(range.3));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_address_index_finds_every_range_that_holds_an_address() {
        let mut random = fastrand::Rng::with_seed(4);
        let ranges: Vec<_> = (0..300)
            .map(|_| (random.u128(..1 << 20), 1 << random.u32(..14)))
            .map(|(first, width)| (first, first + width - 1))
            .collect();
        let mut index = AddressIndex::default();
        ranges.iter().zip(0..).for_each(|(&range, rule)| index.add(rule, &[range]));
        index.finish();
        for address in ranges.iter().flat_map(|&(first, last)| [first, last, last + 1]) {
            let mut found = Vec::new();
            index.find(address, |rule| found.push(rule as usize));
            found.sort_unstable();
            let holds = |&rule: &usize| (ranges[rule].0..=ranges[rule].1).contains(&address);
            assert_eq!(found, (0..300).filter(holds).collect::<Vec<_>>());
        }
    }
}
