//! Segments that wait behind a hole.

use std::collections::BTreeMap;
use std::ops::Bound::{Excluded, Unbounded};

use pass_arena::{Pool, View};

use crate::window::differ;

/// What the map and the rounding of a block may add to a segment.
const OVERHEAD: usize = 192;

/// Runs of bytes that do not overlap, by the offset of their end. Where segments overlap, the one
/// that starts first wins, and of two that start together the older: the policy of BSD and Windows.
#[derive(Default)]
pub struct Held {
    runs: BTreeMap<u64, View>,
    memory: usize,
}

fn cost(run: &[u8]) -> usize {
    run.len() + run.len() / 2 + OVERHEAD
}

impl Held {
    pub fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }

    pub fn memory(&self) -> usize {
        self.memory
    }

    /// Where the first run starts.
    pub fn start(&self) -> Option<u64> {
        self.runs.first_key_value().map(|(end, run)| end - run.len() as u64)
    }

    /// The runs that end after `offset`, each with its start.
    fn after(&self, offset: u64) -> impl Iterator<Item = (u64, &View)> {
        let runs = self.runs.range((Excluded(offset), Unbounded));
        runs.map(|(end, run)| (end - run.len() as u64, run))
    }

    pub fn contradicts(&self, offset: u64, bytes: &[u8]) -> bool {
        self.after(offset)
            .take_while(|&(start, _)| start < offset + bytes.len() as u64)
            .any(|(start, run)| differ((start, run), (offset, bytes)))
    }

    pub fn insert(&mut self, offset: u64, bytes: &[u8], pool: &Pool) {
        let end = offset + bytes.len() as u64;
        let older = self.after(offset).next().filter(|&(start, _)| start <= offset);
        let start = older.map_or(offset, |(start, run)| start + run.len() as u64);
        if start >= end {
            return;
        }
        while let Some((at, run)) = { self.after(start).next().map(|(at, run)| (at, run.clone())) }
        {
            if at >= end {
                break;
            }
            self.runs.remove(&(at + run.len() as u64));
            self.memory -= cost(&run);
            self.put(end, run.get((end - at) as usize..).unwrap_or_default(), pool);
        }
        self.put(start, &bytes[(start - offset) as usize..], pool);
    }

    fn put(&mut self, start: u64, bytes: &[u8], pool: &Pool) {
        if bytes.is_empty() {
            return;
        }
        let mut buffer = pool.buffer(bytes.len());
        buffer.append(bytes);
        self.memory += cost(bytes);
        self.runs.insert(start + bytes.len() as u64, buffer.view(0..bytes.len()));
    }

    /// Takes the first run if it starts at or before `offset`. Returns it with its start.
    pub fn take_reaching(&mut self, offset: u64) -> Option<(u64, View)> {
        let start = self.start().filter(|&start| start <= offset)?;
        let (_, run) = self.runs.pop_first()?;
        self.memory -= cost(&run);
        Some((start, run))
    }
}

#[cfg(test)]
mod tests {
    use pass_arena::Arena;

    use super::*;

    fn pool() -> Pool {
        Pool::new(&Arena::new(16 << 20).unwrap(), 1 << 20)
    }

    fn drain(held: &mut Held, from: u64) -> Vec<u8> {
        let mut stream = Vec::new();
        while let Some((start, run)) = held.take_reaching(from + stream.len() as u64) {
            assert_eq!(start, from + stream.len() as u64);
            stream.extend_from_slice(&run);
        }
        stream
    }

    #[test]
    fn the_segment_that_starts_first_wins_an_overlap() {
        let (pool, mut held) = (pool(), Held::default());
        held.insert(12, b"bbbb", &pool);
        assert!(held.contradicts(10, b"aaaa") && !held.contradicts(10, b"aabb"));
        held.insert(10, b"aaaa", &pool);
        held.insert(10, b"cc", &pool);
        held.insert(15, b"ddd", &pool);
        assert_eq!(drain(&mut held, 10), b"aaaabbdd");
    }

    #[test]
    fn any_order_and_overlap_of_true_segments_gives_the_stream() {
        let pool = pool();
        for seed in 0..200 {
            let mut random = fastrand::Rng::with_seed(seed);
            let stream: Vec<u8> = (0..300).map(|_| random.u8(..)).collect();
            let mut cuts: Vec<_> = (0..300).step_by(10).map(|at| at..at + 10).collect();
            cuts.extend((0..30).map(|_| random.usize(..250)).map(|at| at..at + 1 + at % 50));
            random.shuffle(&mut cuts);
            let mut held = Held::default();
            for cut in cuts {
                assert!(!held.contradicts(cut.start as u64, &stream[cut.clone()]));
                held.insert(cut.start as u64, &stream[cut], &pool);
            }
            assert_eq!(drain(&mut held, 0), stream, "seed {seed}");
            assert_eq!(held.memory(), 0);
        }
    }
}
