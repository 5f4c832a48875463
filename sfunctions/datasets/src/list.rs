//! The values of one dataset, packed so that a million take little more than their bytes.

use std::hash::BuildHasher;
use std::sync::atomic::{AtomicU64, Ordering};

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use crate::kind::prefix_key;
use crate::lines::each_line;
use crate::{Fault, Kind};

pub const LONGEST_VALUE: usize = u16::MAX as usize;
/// A record starts with its score and the length of its key.
const HEAD: usize = 4;

pub struct List {
    kind: Kind,
    id: u64,
    memcap: usize,
    records: Vec<u8>,
    /// Where each record starts.
    index: HashTable<u32>,
    hasher: RandomState,
    /// Of the IPv4 and of the IPv6 prefixes, the longest first.
    lengths: [Vec<u8>; 2],
}

fn record(records: &[u8], at: u32) -> (&[u8], u16) {
    let record = &records[at as usize..];
    let number = |at: usize| u16::from_le_bytes([record[at], record[at + 1]]);
    (&record[HEAD..][..number(2).into()], number(0))
}

impl List {
    pub fn empty(kind: Kind, memcap: usize) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        let (id, memcap) = (NEXT_ID.fetch_add(1, Ordering::Relaxed), memcap.min(u32::MAX as usize));
        let (records, index, hasher, lengths) = Default::default();
        Self { kind, id, memcap, records, index, hasher, lengths }
    }

    /// A value to a line, which a comma and a score may follow. Of equal values, the last counts.
    pub fn parse(kind: Kind, text: &str, memcap: usize) -> Result<Self, Fault> {
        let mut list = Self::empty(kind, memcap);
        each_line(text, |line| {
            kind.split(line)?.map_or(Ok(()), |(value, score)| list.insert(value, score))
        })?;
        list.records.shrink_to_fit();
        Ok(list)
    }

    pub(crate) fn insert(&mut self, value: &str, score: u16) -> Result<(), String> {
        let key = self.kind.read(value)?;
        let Self { records, index, hasher, .. } = self;
        let hash = hasher.hash_one(&key[..]);
        if let Some(&at) = index.find(hash, |&at| record(records, at).0 == key) {
            records[at as usize..][..2].copy_from_slice(&score.to_le_bytes());
            return Ok(());
        }
        let at = records.len() as u32;
        records.extend([score, key.len() as u16].iter().flat_map(|number| number.to_le_bytes()));
        records.extend(&key);
        index.insert_unique(hash, at, |&at| hasher.hash_one(record(records, at).0));
        if let Some((length, address)) = key.split_last().filter(|_| self.kind.is_address()) {
            let lengths = &mut self.lengths[usize::from(address.len() == 16)];
            if let Err(place) = lengths.binary_search_by(|known| length.cmp(known)) {
                lengths.insert(place, *length);
            }
        }
        if self.memory() > self.memcap {
            return Err(format!("the values take more than the memcap of {} bytes", self.memcap));
        }
        Ok(())
    }

    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// No other list of this process has it.
    pub fn id(&self) -> u64 {
        self.id
    }

    pub fn count(&self) -> usize {
        self.index.len()
    }

    pub fn memory(&self) -> usize {
        self.records.len() + self.index.allocation_size()
    }

    /// `None` if it lacks the value. An address has the score of the longest prefix that holds it.
    pub fn score(&self, value: &[u8]) -> Option<u16> {
        if !self.kind.admits(value.len()) {
            return None;
        }
        if !self.kind.is_address() {
            return self.find(value);
        }
        let mut lengths = self.lengths[usize::from(value.len() == 16)].iter();
        lengths.find_map(|&length| self.find(prefix_key(value, length, &mut [0; 17])))
    }

    fn find(&self, key: &[u8]) -> Option<u16> {
        let at =
            self.index.find(self.hasher.hash_one(key), |&at| record(&self.records, at).0 == key);
        at.map(|&at| record(&self.records, at).1)
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = (&[u8], u16)> {
        self.index.iter().map(|&at| record(&self.records, at))
    }
}
