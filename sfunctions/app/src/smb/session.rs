//! What a connection has open, and what the commands of all versions do to it.

use std::ops::Range;

use crate::dcerpc::{self, Association};
use crate::outlet::Outlet;
use crate::recent::Recent;
use crate::transfers::{Arrival, Transfers};
use crate::{Field, Sink};

/// The bytes of data that a head must hold, to tell DCERPC from a file.
pub(super) const PEEK: usize = 8;
pub(super) const DISK: u64 = 1;
pub(super) const PIPE: u64 = 2;
const DELETE_ON_CLOSE: u64 = 0x1000;
const MOST_TREES: usize = 256;
const MOST_HANDLES: usize = 1024;
const MOST_UNANSWERED: usize = 1024;
const MOST_NAME: usize = 1024;

/// The session and the tree's id.
pub(super) type TreeId = (u64, u64);
/// Ours for a handle, since a compound uses one before the server has named it.
pub(super) type Key = u64;

#[derive(Default)]
pub(super) struct Session {
    pub dialect: Box<[u8]>,
    /// The largest read and write that the server takes, or zero.
    pub limits: [usize; 2],
    /// The handle of the command before, for one that is related to it.
    pub latest: Option<Key>,
    trees: Recent<TreeId, Tree, MOST_TREES>,
    handles: Recent<Key, Handle, MOST_HANDLES>,
    keys: Recent<FileId, Key, MOST_HANDLES>,
    next_key: Key,
    unanswered: Recent<(u64, u16), (u64, Asked), MOST_UNANSWERED>,
    transfers: [Transfers; 2],
    /// Where the data of the open command lies in it, and where it goes.
    data: [Option<(Range<usize>, Target)>; 2],
}

struct Tree {
    path: Box<[u8]>,
    kind: u64,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct FileId {
    bytes: [u8; 16],
    len: usize,
}

impl FileId {
    fn new(id: &[u8]) -> Self {
        let mut bytes = [0; 16];
        bytes[..id.len()].copy_from_slice(id);
        Self { bytes, len: id.len() }
    }
}

#[derive(Default)]
struct Handle {
    id: FileId,
    name: Box<[u8]>,
    tree: TreeId,
    size: Option<u64>,
    pipe: Option<Box<Association>>,
}

/// What a response needs of its request.
#[derive(Clone, Default)]
pub(super) enum Asked {
    #[default]
    Nothing,
    /// SMB 1's dialects, as sent.
    Negotiate(Box<[u8]>),
    Connect(Box<[u8]>),
    Open(Key),
    Read(Key, u64),
    Transact(Key),
    Close(Key),
}

#[derive(Clone, Copy)]
enum Target {
    File,
    Pipe(Key),
}

fn kept(name: &[u8]) -> Box<[u8]> {
    name[..name.len().min(MOST_NAME)].into()
}

impl Session {
    pub fn memory(&self) -> usize {
        let pipe = |pipe: &Association| size_of::<Association>() + pipe.memory();
        let asked = |(_, asked): &(u64, Asked)| match asked {
            Asked::Negotiate(bytes) | Asked::Connect(bytes) => bytes.len(),
            _ => 0,
        };
        self.trees.memory(|tree| tree.path.len())
            + self
                .handles
                .memory(|handle| handle.name.len() + handle.pipe.as_deref().map_or(0, pipe))
            + self.keys.rough_memory(0)
            + self.unanswered.memory(asked)
            + self.transfers.iter().map(Transfers::memory).sum::<usize>()
    }

    /// The fields that every command has.
    pub fn describe(
        &self,
        command: u64,
        (session, tree): TreeId,
        is_reply: bool,
        out: &mut Outlet<impl Sink>,
    ) {
        if is_reply == out.is_request() {
            out.event(if is_reply {
                Field::SmbResponseToServer
            } else {
                Field::SmbRequestToClient
            });
        }
        out.number(Field::SmbCommand, command);
        out.number(Field::SmbSessionId, session);
        out.number(Field::SmbTreeId, tree);
        out.give(Field::SmbDialect, &self.dialect);
    }

    pub fn ask(&mut self, id: (u64, u16), asked: Asked, out: &mut Outlet<impl Sink>) {
        let forgotten = self.unanswered.insert(id, (out.tx(), asked));
        if forgotten.is_some() {
            out.event(Field::SmbTooManyTransactions);
        }
        out.forget(forgotten);
    }

    pub fn asked(&self, id: (u64, u16)) -> Option<&Asked> {
        self.unanswered.get(&id).map(|(_, asked)| asked)
    }

    pub fn answer(&mut self, id: (u64, u16), is_final: bool, out: &mut Outlet<impl Sink>) -> Asked {
        let known =
            if is_final { self.unanswered.remove(&id) } else { self.unanswered.get(&id).cloned() };
        let Some((tx, asked)) = known else { return Asked::Nothing };
        out.join(tx);
        asked
    }

    pub fn negotiate(&self, dialects: &[u8]) -> Asked {
        Asked::Negotiate(kept(dialects))
    }

    pub fn connect(&self, path: &[u8], out: &mut Outlet<impl Sink>) -> Asked {
        let share = path.rsplit(|&byte| byte == b'\\').next().unwrap_or_default();
        let is_pipe = share.eq_ignore_ascii_case(b"IPC$");
        out.give(if is_pipe { Field::SmbNamedPipe } else { Field::SmbShare }, path);
        Asked::Connect(kept(path))
    }

    pub fn connected(
        &mut self,
        id: TreeId,
        path: Box<[u8]>,
        kind: u64,
        out: &mut Outlet<impl Sink>,
    ) {
        out.forget(self.trees.insert(id, Tree { path, kind }));
    }

    pub fn is_disk(&self, id: TreeId) -> bool {
        self.trees.get(&id).is_some_and(|tree| tree.kind == DISK)
    }

    pub fn disconnect(&mut self, id: TreeId) {
        self.trees.remove(&id);
    }

    fn add(&mut self, handle: Handle, out: &mut Outlet<impl Sink>) -> Key {
        self.next_key += 1;
        out.forget(self.handles.insert(self.next_key, handle));
        self.next_key
    }

    /// `how` is the disposition and the options.
    pub fn open(
        &mut self,
        name: &[u8],
        tree: TreeId,
        how: Option<(u64, u64)>,
        out: &mut Outlet<impl Sink>,
    ) -> Asked {
        out.give(Field::SmbFileName, name);
        if let Some((disposition, options)) = how {
            out.number(Field::SmbDisposition, disposition);
            out.number(Field::SmbDeleteOnClose, (options & DELETE_ON_CLOSE != 0).into());
        }
        let key = self.add(Handle { name: kept(name), tree, ..Handle::default() }, out);
        self.latest = Some(key);
        Asked::Open(key)
    }

    pub fn opened(&mut self, key: Key, id: &[u8], size: u64, out: &mut Outlet<impl Sink>) {
        out.give(Field::SmbFileId, id);
        out.number(Field::SmbFileSize, size);
        if let Some(handle) = self.handles.get_mut(&key) {
            (handle.id, handle.size) = (FileId::new(id), Some(size));
            self.keys.insert(handle.id, key);
        }
    }

    /// Without an id, the command is related to the one before. A handle that was opened unseen
    /// has no name.
    pub fn key(&mut self, id: Option<&[u8]>, tree: TreeId, out: &mut Outlet<impl Sink>) -> Key {
        let id = id.map(FileId::new);
        let known = id.map_or(self.latest, |id| self.keys.get(&id).copied());
        let key = known.filter(|key| self.handles.get(key).is_some()).unwrap_or_else(|| {
            let id = id.unwrap_or_default();
            let key = self.add(Handle { id, tree, ..Handle::default() }, out);
            self.keys.insert(id, key);
            key
        });
        self.latest = Some(key);
        key
    }

    pub fn describe_file(&self, key: Key, out: &mut Outlet<impl Sink>) {
        if let Some(Handle { id, name, .. }) = self.handles.get(&key) {
            out.give(Field::SmbFileName, name);
            out.give(Field::SmbFileId, &id.bytes[..id.len]);
        }
    }

    /// Ends the file that travels in this direction.
    pub fn finish(&mut self, key: Key, out: &mut Outlet<impl Sink>) {
        self.transfers[out.direction as usize].finish(key, out);
    }

    /// The server has closed the handle, or never opened it.
    pub fn closed(&mut self, key: Key, out: &mut Outlet<impl Sink>) {
        self.finish(key, out);
        if let Some(handle) = self.handles.remove(&key)
            && self.keys.get(&handle.id) == Some(&key)
        {
            self.keys.remove(&handle.id);
        }
    }

    /// The bytes at `range` of the command are read or written at `offset`, or without one are for
    /// a pipe. Those that `head` lacks come through [`Self::stream`].
    pub fn carry(
        &mut self,
        (key, offset): (Key, Option<u64>),
        head: &[u8],
        range: Range<usize>,
        out: &mut Outlet<impl Sink>,
    ) {
        let side = out.direction as usize;
        let Some(handle) = self.handles.get_mut(&key).filter(|_| !range.is_empty()) else { return };
        let tree = self.trees.get(&handle.tree);
        let is_pipe = handle.pipe.is_some()
            || tree.map_or_else(
                || dcerpc::probe(head.get(range.start..).unwrap_or_default()).is_ok(),
                |tree| tree.kind == PIPE,
            );
        let target = match offset.filter(|_| !is_pipe) {
            None => {
                handle.pipe.get_or_insert_default();
                Target::Pipe(key)
            }
            Some(_) if !out.sink.wanted().files[side] => return,
            Some(offset) => {
                if self.transfers[side].is_new(key, offset) {
                    out.give(Field::SmbFileName, &handle.name);
                    out.give(Field::SmbFileId, &handle.id.bytes[..handle.id.len]);
                    out.give(Field::SmbFileShare, tree.map_or(&[], |tree| &tree.path));
                }
                handle.size.take_if(|_| out.is_request());
                let (file, chunk) = ((key, &*handle.name), (offset, range.len()));
                remark(self.transfers[side].begin_chunk(file, chunk, handle.size, out), out);
                Target::File
            }
        };
        self.data[side] = Some((range, target));
        self.deliver(0, head, false, out);
    }

    /// `piece` lies at `position` in its command, and ends at `out.at`.
    pub fn stream(&mut self, position: usize, piece: &[u8], out: &mut Outlet<impl Sink>) {
        let end = out.at;
        out.at -= piece.len();
        self.deliver(position, piece, true, out);
        out.at = end;
    }

    /// `advances` says that `out.at` is at the start of `piece`, and is to move with the data.
    fn deliver(
        &mut self,
        position: usize,
        piece: &[u8],
        advances: bool,
        out: &mut Outlet<impl Sink>,
    ) {
        let side = out.direction as usize;
        let Some((range, target)) = self.data[side].clone() else { return };
        let [from, to] =
            [range.start, range.end].map(|at| at.saturating_sub(position).min(piece.len()));
        let mut data = &piece[from..to];
        match target {
            Target::File => {
                out.at += if advances { to } else { 0 };
                self.transfers[side].push(data, out);
            }
            Target::Pipe(key) => {
                out.at += if advances { from } else { 0 };
                let mut pipe = self.handles.get_mut(&key).and_then(|handle| handle.pipe.as_mut());
                while let Some(pipe) = pipe.as_mut().filter(|_| !data.is_empty()) {
                    data = &data[pipe.read(data, advances, out)..];
                }
            }
        }
        if range.end <= position + piece.len() {
            self.end_data(out);
        }
    }

    /// These bytes of the command will never come.
    pub fn lose(&mut self, lost: Range<usize>, out: &mut Outlet<impl Sink>) {
        let side = out.direction as usize;
        let Some((range, target)) = &self.data[side] else { return };
        let missing = range.end.min(lost.end).saturating_sub(range.start.max(lost.start));
        match target {
            _ if missing == 0 => {}
            Target::File => self.transfers[side].lose(missing, out),
            Target::Pipe(key) => {
                if let Some(Handle { pipe: Some(pipe), .. }) = self.handles.get_mut(key) {
                    pipe.gap(missing as u64, out);
                }
            }
        }
        if range.end <= lost.end {
            self.end_data(out);
        }
    }

    pub fn awaits_data(&self, out: &Outlet<impl Sink>) -> bool {
        self.data[out.direction as usize].is_some()
    }

    fn end_data(&mut self, out: &mut Outlet<impl Sink>) {
        self.data[out.direction as usize] = None;
        self.transfers[out.direction as usize].end_chunk(out);
    }

    pub fn end_command(&mut self, out: &mut Outlet<impl Sink>) {
        self.end_data(out);
        out.end();
    }

    pub fn close(&mut self, out: &mut Outlet<impl Sink>) {
        self.transfers[out.direction as usize].close(out);
    }
}

fn remark(arrival: Arrival, out: &mut Outlet<impl Sink>) {
    let event = match (arrival, out.is_request()) {
        (Arrival::Plain, _) => return,
        (Arrival::Overlaps, _) => Field::SmbFileOverlap,
        (Arrival::TooManyBytesWait, true) => Field::SmbWriteQueueSize,
        (Arrival::TooManyBytesWait, false) => Field::SmbReadQueueSize,
        (Arrival::TooManyChunksWait, true) => Field::SmbWriteQueueCount,
        (Arrival::TooManyChunksWait, false) => Field::SmbReadQueueCount,
    };
    out.event(event);
}
