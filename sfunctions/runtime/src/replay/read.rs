//! Read: the capture's next frames, straight into the arena.

use std::sync::atomic::Ordering;

use pass_arena::{Pool, View};
use pass_capture::{Reader, Record};

use super::Progress;
use super::batch::Batch;

const BLOCK_BYTES: usize = (512 << 10) - Pool::OVERHEAD;

pub(super) struct Source<'a> {
    pub reader: Reader,
    /// Why the input ended early.
    pub error: Option<pass_capture::Error>,
    frames: u64,
    has_ended: bool,
    /// The latest block of the input, its frames, and how many of them are in batches.
    block: View,
    records: Vec<Record>,
    dealt: usize,
    batch_frames: usize,
    pool: Pool,
    progress: &'a Progress,
}

impl<'a> Source<'a> {
    pub fn new(reader: Reader, batch_frames: usize, pool: Pool, progress: &'a Progress) -> Self {
        Self {
            reader,
            error: None,
            frames: 0,
            has_ended: false,
            block: View::default(),
            records: Vec::new(),
            dealt: 0,
            batch_frames,
            pool,
            progress,
        }
    }

    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    /// Leaves the batch without records once the input has ended.
    pub fn read(&mut self, batch: &mut Batch) {
        if self.dealt == self.records.len() {
            // The block that goes last is the next to be filled, and this one is in our cache.
            self.block = View::default();
            batch.bytes = View::default();
            self.refill();
        }
        let records = &self.records[self.dealt..];
        batch.records.clear();
        batch.records.extend(records.iter().take(self.batch_frames));
        (batch.frames_before, batch.bytes) = (self.frames, self.block.clone());
        self.dealt += batch.records.len();
        self.has_ended = batch.records.is_empty();
        self.frames += batch.records.len() as u64;
    }

    fn refill(&mut self) {
        self.records.clear();
        self.dealt = 0;
        if self.has_ended || self.progress.stop.load(Ordering::Relaxed) {
            return;
        }
        let mut buffer = self.pool.buffer(BLOCK_BYTES);
        match self.reader.fill(buffer.spare(), &mut self.records) {
            Ok(used) => buffer.advance(used),
            Err(error) => self.error = Some(error),
        }
        self.block = buffer.view(0..buffer.len());
        let (read, size) = self.reader.progress();
        self.progress.input_read.store(read, Ordering::Relaxed);
        self.progress.input_size.store(size.unwrap_or(0), Ordering::Relaxed);
    }
}
