//! The structures that find triggers in one kind of buffer.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;

use super::guard::Guard;
use crate::search::{Finder, Needle, Probes};

/// Up to so many watches, a rule's header is checked before each is searched for.
const FEW_WATCHES: usize = 12;

/// A rule, and where in it a trigger is from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Lead {
    pub rule: u32,
    /// How many bytes of the content follow the trigger.
    pub rest: u32,
    pub program: u16,
    /// If the bytes round the trigger can rule a match out.
    pub op: Option<u8>,
}

/// The literals of one scan, and the rules behind each.
pub(crate) struct Literals {
    /// An index into the rule set's finders, which scanners with equal literals share.
    pub database: usize,

    pub longest: usize,
    /// Literal `id` owns `leads[bounds[id]..bounds[id + 1]]`.
    pub bounds: Vec<u32>,
    pub leads: Vec<Lead>,
}

impl Literals {
    pub fn leads_of(&self, id: u32) -> &[Lead] {
        &self.leads[self.bounds[id as usize] as usize..self.bounds[id as usize + 1] as usize]
    }
}

/// The triggers that stay out of the bulk scan.
#[derive(Default)]
pub(crate) struct Shortlist {
    pub probes: Probes<Lead>,
    pub direct: Vec<Squad>,
    /// The packet rules that need no payload.
    pub bare: Vec<Squad>,
}

/// The rules that have the same guard.
pub(crate) struct Squad {
    pub guard: Guard,
    pub rules: Vec<Direct>,
    /// If many have a watch, those are here and not in `rules`, by the index of their watch.
    pub gathered: Option<Box<(Finder, Vec<Vec<u32>>)>>,
}

pub(crate) struct Direct {
    pub lead: Lead,
    /// `None` if the rule is always a candidate.
    pub watch: Option<Needle>,
}

impl Shortlist {
    pub fn is_empty(&self) -> bool {
        self.probes.is_empty() && self.direct.is_empty()
    }

    pub fn add_direct(&mut self, rules: Vec<(Guard, Direct)>) {
        let mut places = HashMap::default();
        for (guard, direct) in rules {
            let squads = if guard.needs_payload() { &mut self.direct } else { &mut self.bare };
            let place = *places.entry(guard).or_insert_with(|| {
                squads.push(Squad { guard, rules: Vec::new(), gathered: None });
                squads.len() - 1
            });
            squads[place].rules.push(direct);
        }
    }

    /// A family of rules can have a hundred watches, which then share one pass over a packet.
    pub fn gather_watches(&mut self) {
        for Squad { rules, gathered, .. } in &mut self.direct {
            let mut watchers = BTreeMap::<Needle, Vec<u32>>::new();
            for Direct { lead, watch } in &*rules {
                watch.iter().for_each(|it| watchers.entry(it.clone()).or_default().push(lead.rule));
            }
            if watchers.len() > FEW_WATCHES {
                rules.retain(|direct| direct.watch.is_none());
                let (watches, watchers): (Vec<_>, _) = watchers.into_iter().unzip();
                *gathered = Some(Box::new((Finder::new(&watches, &[]), watchers)));
            }
        }
    }
}

#[derive(Default)]
pub(crate) struct Scanner {
    pub literals: Option<Arc<Literals>>,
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
