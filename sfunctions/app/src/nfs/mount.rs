//! What is known of a server's files, and what the calls of all versions do to them.

use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hash, Hasher};

use pass_decode::Direction;

use crate::outlet::Outlet;
use crate::recent::Recent;
use crate::transfers::Transfers;
use crate::{Field, Sink};

pub(super) const FILE_SYNC: u32 = 2;
const MOST_NAMES: usize = 1024;
const MOST_NAME: usize = 255;
const MOST_ONGOING: usize = 256;
/// Linux takes no more operations in one compound.
const MOST_EXPECTED: usize = 50;
/// Clients write whole sectors, except at the end of a file.
const SECTOR: usize = 512;

/// Stands for a file handle.
pub(super) type Key = u64;

pub(super) fn key(handle: impl Hash) -> Key {
    let mut hasher = DefaultHasher::new();
    handle.hash(&mut hasher);
    hasher.finish()
}

/// What a reply needs of its call.
pub(super) enum Expected {
    /// The handle of the file with this name.
    Handle(Box<[u8]>),
    Data(Key, u64),
    Close(Key),
}

#[derive(Default)]
pub(super) struct Expectations(VecDeque<Expected>);

impl Expectations {
    pub fn add(&mut self, expected: Expected, out: &mut Outlet<impl Sink>) {
        if self.0.len() == MOST_EXPECTED {
            return out.forget(Some(expected));
        }
        self.0.push_back(expected);
    }

    pub fn handle_of(&mut self, name: &[u8], out: &mut Outlet<impl Sink>) {
        self.add(Expected::Handle(kept(name)), out);
    }

    pub fn next(&mut self) -> Option<Expected> {
        self.0.pop_front()
    }

    pub fn memory(&self) -> usize {
        self.0.len() * (size_of::<Expected>() + MOST_NAME)
    }
}

fn kept(name: &[u8]) -> Box<[u8]> {
    name[..name.len().min(MOST_NAME)].into()
}

/// File data, which comes next in a message.
#[derive(Clone, Copy)]
pub(super) struct Data {
    pub key: Key,
    pub offset: u64,
    pub len: usize,
    pub is_last: bool,
}

impl Data {
    /// NFS has no close, and a write that is stable needs no commit.
    pub fn written(key: Key, offset: u64, len: u32, stability: u32) -> Self {
        let len = len as usize;
        Self { key, offset, len, is_last: stability == FILE_SYNC && !len.is_multiple_of(SECTOR) }
    }
}

#[derive(Default)]
pub(super) struct Mount {
    /// A cache, whose losses are not counted.
    names: Recent<Key, Box<[u8]>, MOST_NAMES>,
    /// The files that are being read or written, with their ends if those are known.
    ongoing: Recent<(Key, Direction), Option<u64>, MOST_ONGOING>,
    pub transfers: [Transfers; 2],
}

impl Mount {
    pub fn memory(&self) -> usize {
        let transfers = self.transfers.iter().map(Transfers::memory).sum::<usize>();
        transfers + self.names.rough_memory(MOST_NAME / 4) + self.ongoing.rough_memory(0)
    }

    pub fn name(&self, key: Key) -> &[u8] {
        self.names.get(&key).map_or(&[], |name| name)
    }

    pub fn learn(&mut self, key: Key, name: &[u8]) {
        self.names.insert(key, kept(name));
    }

    /// Notes a call that moves a file's data in `direction`, and returns whether it is the first.
    pub fn starts(&mut self, key: Key, direction: Direction) -> bool {
        let is_first = self.ongoing.get(&(key, direction)).is_none();
        if is_first {
            self.ongoing.insert((key, direction), None);
        }
        is_first
    }

    pub fn begin_data(&mut self, data: Data, out: &mut Outlet<impl Sink>) {
        let (Data { key, offset, len, is_last }, side) = (data, out.direction as usize);
        // Replies overtake one another, so the end may be known before the last bytes come.
        let known = self.ongoing.get(&(key, out.direction)).copied().flatten();
        let size = is_last.then_some(offset.saturating_add(len as u64)).or(known);
        let wanted = len > 0 && out.sink.wanted().files[side];
        if wanted {
            let name = self.names.get(&key).map_or(&[][..], |name| name);
            if !out.is_request() && self.transfers[side].is_new(key, offset) {
                out.give(Field::NfsFileName, name);
            }
            self.transfers[side].begin_chunk((key, name), (offset, len), size, out);
        }
        if size.is_some() {
            self.ongoing.insert((key, out.direction), size);
        }
    }

    pub fn end_data(&mut self, data: Data, out: &mut Outlet<impl Sink>) {
        let transfers = &mut self.transfers[out.direction as usize];
        transfers.end_chunk(out);
        if data.is_last && data.len == 0 {
            transfers.finish(data.key, out);
        }
        let has_end = matches!(self.ongoing.get(&(data.key, out.direction)), Some(Some(_)));
        if has_end && !transfers.is_open(data.key) {
            self.ongoing.remove(&(data.key, out.direction));
        }
    }

    /// Ends the file that travels in this direction.
    pub fn finish(&mut self, key: Key, out: &mut Outlet<impl Sink>) {
        self.ongoing.remove(&(key, out.direction));
        self.transfers[out.direction as usize].finish(key, out);
    }
}
