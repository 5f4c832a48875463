//! Classify: the entries that match a packet, best first.
//!
//! Each field's values are cut into buckets, and a bucket has a bit for every entry that reaches into
//! it. The AND of one bucket from each field leaves a few candidates, which are compared in full.
//! The number of buckets is bounded, so building takes time in proportion to the entries, and no shape
//! of entries costs a search much more than one pass over those bits.

use std::ops::ControlFlow;

use pass_decode::Packet;
use pass_protocol::pattern::{ANY, FIELDS, Field, NO_PORT, Span};
use pass_protocol::{Owner, Port};

const MAX_BUCKETS: usize = 1024;
/// For one field. Beyond 65,536 entries it leaves fewer buckets.
const MAX_BITS: usize = 1 << 26;
const WORD: usize = u64::BITS as usize;

/// An entry's place in the order of priority.
pub(crate) type Rank = u32;

/// A value for each [`Field`], or `None` to match whatever an entry asks of it.
#[derive(Clone, Copy)]
pub(crate) struct Query([Option<u128>; FIELDS]);

impl Query {
    /// `client` is 0 if the packet's source opened the flow, and 1 if its destination did.
    pub fn new(packet: &Packet, owner: Owner, client: usize) -> Self {
        let (tuple, server) = (&packet.tuple, 1 - client);
        let port = |end: usize| if packet.has_ports() { tuple.ports[end].into() } else { NO_PORT };
        let ingress = packet.ingress.unwrap_or(Port::Outside);
        let opener = if client == 0 { ingress } else { ingress.other() };
        let values = [
            owner.tenant.into(),
            packet.segment.vlans[0].into(),
            packet.segment.vni.into(),
            tuple.ipv6.into(),
            tuple.protocol.into(),
            tuple.addresses[client],
            tuple.addresses[server],
            port(client),
            port(server),
            opener as u128,
        ];
        Self(values.map(Some))
    }

    pub fn ignore(&mut self, field: Field) {
        self.0[field as usize] = None;
    }
}

pub(crate) struct Classifier {
    entries: Vec<[Span; FIELDS]>,
    /// Only of the fields that some entry asks about.
    indexes: Vec<Index>,
}

struct Index {
    field: usize,
    /// The first value of each bucket.
    starts: Vec<u128>,
    /// A row for each bucket: a bit for each entry, then a bit for each of those words that is not zero.
    rows: Vec<u64>,
}

/// Words for the entries' bits, and words for their summary.
fn row_shape(entries: usize) -> (usize, usize) {
    (entries.div_ceil(WORD), entries.div_ceil(WORD * WORD))
}

fn set_bits(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        bit
    })
}

impl Index {
    fn new(entries: &[[Span; FIELDS]], field: usize) -> Self {
        let spans = || entries.iter().map(|spans| spans[field]);
        let edges = spans().flat_map(|[first, last]| [first, last.wrapping_add(1)]);
        let mut starts: Vec<u128> = edges.filter(|&edge| edge != 0).chain([0]).collect();
        starts.sort_unstable();
        let starts = thin_out(starts, (MAX_BITS / entries.len()).min(MAX_BUCKETS));

        let (words, summaries) = row_shape(entries.len());
        let len = words + summaries;
        let mut index = Self { field, rows: vec![0; (starts.len() + 1) * len], starts };
        // Mark where each entry begins and ends, then carry its bit from the one to the other.
        for (rank, [first, last]) in spans().enumerate() {
            for bucket in [index.bucket(first), index.bucket(last) + 1] {
                index.rows[bucket * len + rank / WORD] ^= 1 << (rank % WORD);
            }
        }
        let mut open = vec![0; words];
        for row in index.rows.chunks_exact_mut(len) {
            for (at, open) in open.iter_mut().enumerate() {
                *open ^= row[at];
                row[at] = *open;
                row[words + at / WORD] |= u64::from(*open != 0) << (at % WORD);
            }
        }
        index
    }

    fn bucket(&self, value: u128) -> usize {
        self.starts.partition_point(|&start| start <= value) - 1
    }
}

/// Keeps about `most` of the sorted edges, so that few entries begin or end within any one bucket.
/// An edge that many entries share is always kept.
fn thin_out(edges: Vec<u128>, most: usize) -> Vec<u128> {
    let runs = || edges.chunk_by(|a, b| a == b);
    let share = if runs().count() <= most { 1 } else { edges.len().div_ceil(most) };
    let mut passed = share;
    let kept = runs().filter(|run| {
        passed += run.len();
        let keep = passed >= share;
        passed *= usize::from(!keep);
        keep
    });
    kept.map(|run| run[0]).collect()
}

impl Classifier {
    /// `entries` are in the order of priority.
    pub fn new(entries: Vec<[Span; FIELDS]>) -> Self {
        let asked = (0..FIELDS).filter(|&field| entries.iter().any(|spans| spans[field] != ANY));
        Self { indexes: asked.map(|field| Index::new(&entries, field)).collect(), entries }
    }

    pub fn asks_about(&self, field: Field) -> bool {
        self.indexes.iter().any(|index| index.field == field as usize)
    }

    pub fn best(&self, query: &Query) -> Option<Rank> {
        self.search(query, ControlFlow::Break)
    }

    /// Shows `visit` the matching entries, best first, until it breaks.
    pub fn search<T>(
        &self,
        query: &Query,
        mut visit: impl FnMut(Rank) -> ControlFlow<T>,
    ) -> Option<T> {
        let (words, summaries) = row_shape(self.entries.len());
        let (mut rows, mut count) = ([&[][..]; FIELDS], 0);
        for index in &self.indexes {
            if let Some(value) = query.0[index.field] {
                rows[count] = &index.rows[index.bucket(value) * (words + summaries)..];
                count += 1;
            }
        }
        let common = |at: usize| rows[..count].iter().fold(u64::MAX, |all, row| all & row[at]);
        for summary in 0..summaries {
            for word in set_bits(common(words + summary)).map(|bit| summary * WORD + bit) {
                for rank in set_bits(common(word)).map(|bit| word * WORD + bit) {
                    if self.matches(self.entries.get(rank)?, query)
                        && let ControlFlow::Break(found) = visit(rank as Rank)
                    {
                        return Some(found);
                    }
                }
            }
        }
        None
    }

    fn matches(&self, spans: &[Span; FIELDS], query: &Query) -> bool {
        self.indexes.iter().all(|&Index { field, .. }| {
            let [first, last] = spans[field];
            query.0[field].is_none_or(|value| (first..=last).contains(&value))
        })
    }
}
