//! What has yet to leave the target, and in which order it may.

use std::collections::BTreeSet;

use pass_protocol::Port;

use super::Result;
use crate::hex;

/// The frames of one strand leave in order: a flow's, by one port. Those that the target left
/// unclassified are a strand of their own, within their lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Strand {
    pub flow: u64,
    pub unclassified_lane: Option<u16>,
    pub port: Port,
}

struct Exit {
    number: u64,
    step: usize,
    strand: Strand,
    bytes: Vec<u8>,
    awaits_verdict: bool,
}

#[derive(Default)]
pub(super) struct Exits {
    waiting: Vec<Exit>,
    /// Frames of two strands can have the same bytes. Each reading of which have left is kept as their
    /// numbers, until all readings agree. Mostly there is none.
    readings: BTreeSet<BTreeSet<u64>>,
    expected: u64,
}

impl Exits {
    pub fn expect(&mut self, step: usize, strand: Strand, bytes: Vec<u8>, awaits_verdict: bool) {
        self.expected += 1;
        self.waiting.push(Exit { number: self.expected, step, strand, bytes, awaits_verdict });
    }

    pub fn settle(&mut self, step: usize, passes: bool) {
        self.waiting.retain_mut(|exit| {
            let is_it = exit.step == step && exit.awaits_verdict;
            exit.awaits_verdict &= !is_it;
            passes || !is_it
        });
    }

    pub fn len(&self) -> usize {
        self.waiting.len() - self.readings.first().map_or(0, BTreeSet::len)
    }

    pub fn beats(&self) -> usize {
        self.waiting.iter().map(|exit| exit.bytes.len().div_ceil(64)).sum()
    }

    pub fn first_step(&self) -> Option<usize> {
        self.waiting.first().map(|exit| exit.step)
    }

    pub fn note(&mut self, port: Port, bytes: &[u8]) -> Result<()> {
        let is_it = |exit: &&Exit| exit.strand.port == port && exit.bytes == bytes;
        let mut before = std::mem::take(&mut self.readings);
        if before.is_empty() {
            before.insert(BTreeSet::new());
        }
        for gone in before {
            let there = || self.waiting.iter().filter(|exit| !gone.contains(&exit.number));
            for exit in there().filter(is_it).filter(|exit| !exit.awaits_verdict) {
                if there()
                    .find(|it| it.strand == exit.strand)
                    .is_some_and(|it| it.number == exit.number)
                {
                    self.readings.insert(gone.iter().copied().chain([exit.number]).collect());
                }
            }
        }
        if self.readings.len() == 1 {
            let gone = self.readings.pop_first().unwrap_or_default();
            self.waiting.retain(|exit| !gone.contains(&exit.number));
        } else if self.readings.is_empty() {
            let exit = (self.waiting.iter().find(is_it)).ok_or_else(|| {
                format!("a frame has left by {port:?} that should not: {}", hex(bytes))
            })?;
            let strand = self.waiting.iter().filter(|it| it.strand == exit.strand);
            let shown: Vec<_> =
                strand.map(|it| format!("{} {}", it.step, hex(&it.bytes))).collect();
            return Err(format!(
                "step {} has left before its turn, among\n{}",
                exit.step,
                shown.join("\n")
            ));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn strand(flow: u64) -> Strand {
        Strand { flow, unclassified_lane: None, port: Port::Outside }
    }

    #[test]
    fn the_same_bytes_in_two_strands_may_leave_in_either_order() {
        let exits = &mut Exits::default();
        for (step, (flow, byte)) in [(1, 7), (2, 7), (2, 8), (1, 9)].into_iter().enumerate() {
            exits.expect(step, strand(flow), vec![byte], false);
        }
        let left = [7, 8, 7, 9].map(|byte| exits.note(Port::Outside, &[byte]).is_ok());
        assert_eq!((left, exits.first_step()), ([true; 4], None));
    }

    #[test]
    fn a_frame_may_leave_once_by_its_port_after_its_verdict_and_in_its_flows_order() {
        let exits = &mut Exits::default();
        for (step, flow, awaits_verdict) in
            [(0, 1, true), (1, 1, false), (2, 2, false), (3, 2, true)]
        {
            exits.expect(step, strand(flow), vec![step as u8], awaits_verdict);
        }
        let leaves = |exits: &mut Exits, step| exits.note(Port::Outside, &[step]).is_ok();
        assert!(exits.note(Port::Inside, &[2]).is_err());
        assert_eq!([0, 1, 2, 2].map(|step| leaves(exits, step)), [false, false, true, false]);
        exits.settle(0, true);
        exits.settle(3, false);
        assert_eq!([1, 0, 1, 3].map(|step| leaves(exits, step)), [false, true, true, false]);
        assert_eq!(exits.first_step(), None);
    }
}
