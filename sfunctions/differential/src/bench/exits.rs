//! What has yet to leave the target, and in which order it may.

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
    step: usize,
    strand: Strand,
    bytes: Vec<u8>,
    awaits_verdict: bool,
}

#[derive(Default)]
pub(super) struct Exits(Vec<Exit>);

impl Exits {
    pub fn expect(&mut self, step: usize, strand: Strand, bytes: Vec<u8>, awaits_verdict: bool) {
        self.0.push(Exit { step, strand, bytes, awaits_verdict });
    }

    pub fn settle(&mut self, step: usize, passes: bool) {
        self.0.retain_mut(|exit| {
            let is_it = exit.step == step && exit.awaits_verdict;
            exit.awaits_verdict &= !is_it;
            passes || !is_it
        });
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn beats(&self) -> usize {
        self.0.iter().map(|exit| exit.bytes.len().div_ceil(64)).sum()
    }

    pub fn first_step(&self) -> Option<usize> {
        self.0.first().map(|exit| exit.step)
    }

    pub fn note(&mut self, port: Port, bytes: &[u8]) -> Result<()> {
        let is_it = |exit: &Exit| exit.strand.port == port && exit.bytes == bytes;
        let may_leave = |at: usize, exit: &Exit| {
            !exit.awaits_verdict && self.0[..at].iter().all(|other| other.strand != exit.strand)
        };
        if let Some(at) =
            self.0.iter().enumerate().position(|(at, it)| is_it(it) && may_leave(at, it))
        {
            self.0.remove(at);
            return Ok(());
        }
        Err(match self.0.iter().find(|exit| is_it(exit)) {
            Some(exit) => format!("the frame of step {} has left before its turn", exit.step),
            None => format!("a frame has left by {port:?} that should not: {}", hex(bytes)),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn strand(flow: u64) -> Strand {
        Strand { flow, unclassified_lane: None, port: Port::Outside }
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
