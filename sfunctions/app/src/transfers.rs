//! Files that travel as chunks at offsets, interleaved and in any order.
//!
//! Every byte is shown. One that is sent again cannot change what was shown of its file, so it is
//! shown as a piece of its own.

use std::collections::BTreeMap;

use crate::outlet::Outlet;
use crate::recent::Recent;
use crate::{Body, Sink, Skip};

const MOST_FILES: usize = 128;
/// What may wait behind holes, in all the files of one direction.
const MOST_WAITING_BYTES: usize = 16 << 20;
const MOST_WAITING_CHUNKS: usize = 256;
const MOST_NAME: usize = 1024;
/// No file system goes this far, and sums of offsets cannot overflow.
const MOST_OFFSET: u64 = 1 << 60;
const PIECE_STRAND: u32 = u32::MAX;

/// What is remarkable about a chunk.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Arrival {
    Plain,
    Overlaps,
    TooManyBytesWait,
    TooManyChunksWait,
}

struct File {
    name: Box<[u8]>,
    strand: u32,
    is_open: bool,
    /// The bytes before this offset are shown or lost.
    next: u64,
    /// Where the file ends, if that is known.
    size: Option<u64>,
    /// By offset, and by arrival.
    waiting: BTreeMap<(u64, u32), Vec<u8>>,
}

/// The chunk that is arriving. Its file is out of the table for that time.
struct Chunk {
    key: u64,
    file: File,
    offset: u64,
    /// Its bytes so far, if it lies behind a hole.
    waits: Option<Vec<u8>>,
}

/// Those of one direction.
#[derive(Default)]
pub(crate) struct Transfers {
    files: Recent<u64, File, MOST_FILES>,
    chunk: Option<Chunk>,
    /// Numbers strands and waiting chunks.
    serial: u32,
    waiting_bytes: usize,
    waiting_chunks: usize,
    piece_is_open: bool,
}

impl Transfers {
    pub fn memory(&self) -> usize {
        self.waiting_bytes + self.files.rough_memory(MOST_NAME / 4)
    }

    pub fn is_open(&self, key: u64) -> bool {
        self.files.get(&key).is_some_and(|file| file.is_open)
    }

    /// Whether a chunk at `offset` would be the first of a file.
    pub fn is_new(&self, key: u64, offset: u64) -> bool {
        self.files.get(&key).is_none_or(|file| !file.is_open || (offset == 0 && file.next > 0))
    }

    fn serial(&mut self) -> u32 {
        self.serial = self.serial % (PIECE_STRAND - 1) + 1;
        self.serial
    }

    /// The fields that are to describe the file must have been given.
    pub fn begin_chunk(
        &mut self,
        (key, name): (u64, &[u8]),
        (offset, len): (u64, usize),
        size: Option<u64>,
        out: &mut Outlet<impl Sink>,
    ) -> Arrival {
        let (offset, is_new) = (offset.min(MOST_OFFSET), self.is_new(key, offset));
        if is_new {
            self.finish(key, out);
        }
        let mut file = self
            .files
            .remove(&key)
            .filter(|file| !is_new || offset >= file.next)
            .unwrap_or_else(|| {
                let (name, waiting) = (name[..name.len().min(MOST_NAME)].into(), BTreeMap::new());
                File { name, strand: self.serial(), is_open: false, next: 0, size, waiting }
            });
        file.size = size;
        if is_new {
            out.publish();
            open(&file.name, file.strand, file.next, out);
            file.is_open = true;
        }
        let arrival = match offset > file.next {
            true if self.waiting_bytes + len > MOST_WAITING_BYTES => Arrival::TooManyBytesWait,
            true if self.waiting_chunks >= MOST_WAITING_CHUNKS => Arrival::TooManyChunksWait,
            _ if offset < file.next => Arrival::Overlaps,
            _ => Arrival::Plain,
        };
        if matches!(arrival, Arrival::TooManyBytesWait | Arrival::TooManyChunksWait) {
            self.release(&mut file, offset, out);
            file.skip_to(offset, out);
        }
        let waits = (offset > file.next).then(Vec::new);
        self.chunk = Some(Chunk { key, file, offset, waits });
        arrival
    }

    pub fn push(&mut self, bytes: &[u8], out: &mut Outlet<impl Sink>) {
        let Some(chunk) = &mut self.chunk else { return };
        if let Some(held) = &mut chunk.waits {
            held.extend_from_slice(bytes);
            self.waiting_bytes += bytes.len();
        } else {
            chunk.file.show(chunk.offset, bytes, &mut self.piece_is_open, out);
            chunk.offset += bytes.len() as u64;
        }
    }

    /// The chunk's next bytes will never come.
    pub fn lose(&mut self, missing: usize, out: &mut Outlet<impl Sink>) {
        let Some(mut chunk) = self.chunk.take() else { return };
        self.set_aside(&mut chunk, out);
        chunk.offset += missing as u64;
        match chunk.waits {
            None => chunk.file.skip_to(chunk.offset, out),
            Some(_) if self.waiting_chunks < MOST_WAITING_CHUNKS => {}
            Some(_) => {
                self.release(&mut chunk.file, chunk.offset, out);
                chunk.file.skip_to(chunk.offset, out);
                chunk.waits = None;
            }
        }
        self.chunk = Some(chunk);
    }

    /// What has come of a chunk is all of a run of bytes.
    fn set_aside(&mut self, chunk: &mut Chunk, out: &mut Outlet<impl Sink>) {
        end_piece(&mut self.piece_is_open, out);
        if let Some(held) = chunk.waits.as_mut().filter(|held| !held.is_empty()) {
            let place = (chunk.offset, self.serial());
            chunk.offset += held.len() as u64;
            chunk.file.waiting.insert(place, std::mem::take(held));
            self.waiting_chunks += 1;
        }
    }

    pub fn end_chunk(&mut self, out: &mut Outlet<impl Sink>) {
        let Some(mut chunk) = self.chunk.take() else { return };
        self.set_aside(&mut chunk, out);
        self.release(&mut chunk.file, 0, out);
        if chunk.file.size == Some(chunk.file.next) {
            self.end(&mut chunk.file, true, out);
        }
        if let Some(mut oldest) = self.files.insert(chunk.key, chunk.file) {
            out.forget(oldest.is_open.then_some(()));
            self.end(&mut oldest, false, out);
        }
    }

    /// Shows the waiting chunks that follow on, and those up to `offset` whatever holes that leaves.
    fn release(&mut self, file: &mut File, offset: u64, out: &mut Outlet<impl Sink>) {
        while let Some(first) = file.waiting.first_entry()
            && first.key().0 <= file.next.max(offset)
        {
            let ((start, _), bytes) = first.remove_entry();
            self.waiting_bytes -= bytes.len();
            self.waiting_chunks -= 1;
            file.skip_to(start, out);
            file.show(start, &bytes, &mut self.piece_is_open, out);
            end_piece(&mut self.piece_is_open, out);
        }
    }

    fn end(&mut self, file: &mut File, is_finished: bool, out: &mut Outlet<impl Sink>) {
        if std::mem::take(&mut file.is_open) {
            self.release(file, u64::MAX, out);
            close(file.strand, is_finished && file.size.is_none_or(|size| file.next >= size), out);
        }
    }

    /// Its sender is done with the file. If more of it comes, that is a file whose start is missing.
    pub fn finish(&mut self, key: u64, out: &mut Outlet<impl Sink>) {
        if let Some(mut file) = self.files.remove(&key) {
            self.end(&mut file, true, out);
            self.files.insert(key, file);
        }
    }

    pub fn close(&mut self, out: &mut Outlet<impl Sink>) {
        self.end_chunk(out);
        while let Some(mut file) = self.files.pop_oldest() {
            self.end(&mut file, false, out);
        }
    }
}

impl File {
    fn skip_to(&mut self, offset: u64, out: &mut Outlet<impl Sink>) {
        if offset > self.next {
            out.sink.skipped(Skip::FileHoles, 1);
            out.sink.select(self.strand);
            out.sink.lose(offset - std::mem::replace(&mut self.next, offset));
            out.sink.select(0);
        }
    }

    /// `offset` is not past `next`.
    fn show(
        &mut self,
        offset: u64,
        bytes: &[u8],
        piece_is_open: &mut bool,
        out: &mut Outlet<impl Sink>,
    ) {
        let (again, new) = bytes.split_at(crate::bytes::share(self.next - offset, bytes.len()));
        if !again.is_empty() && !std::mem::replace(piece_is_open, true) {
            open(&self.name, PIECE_STRAND, offset, out);
        }
        for (strand, bytes) in [(PIECE_STRAND, again), (self.strand, new)] {
            if !bytes.is_empty() {
                out.sink.select(strand);
                out.sink.body(Body::File, bytes, out.at);
                out.sink.select(0);
            }
        }
        self.next += new.len() as u64;
    }
}

fn open(name: &[u8], strand: u32, offset: u64, out: &mut Outlet<impl Sink>) {
    out.sink.select(strand);
    out.sink.begin_file(name, out.at);
    if offset > 0 {
        out.sink.lose(offset);
    }
    out.sink.select(0);
}

fn close(strand: u32, is_whole: bool, out: &mut Outlet<impl Sink>) {
    out.sink.select(strand);
    if !is_whole {
        out.sink.cut_file();
    }
    out.sink.end(out.at);
    out.sink.select(0);
}

fn end_piece(is_open: &mut bool, out: &mut Outlet<impl Sink>) {
    if std::mem::take(is_open) {
        close(PIECE_STRAND, false, out);
    }
}
