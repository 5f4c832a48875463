//! Read: the capture's next frames, straight into the arena.

use std::sync::atomic::Ordering;

use pass_arena::{Pool, View};
use pass_capture::Reader;

use crate::Progress;
use crate::batch::Batch;

const BATCH_BYTES: usize = (512 << 10) - Pool::OVERHEAD;

pub(crate) struct Source<'a> {
    pub reader: Reader,
    /// Why the input ended early.
    pub error: Option<pass_capture::Error>,
    pub frames: u64,
    pub bytes: u64,
    has_ended: bool,
    pool: Pool,
    progress: &'a Progress,
}

impl<'a> Source<'a> {
    pub fn new(reader: Reader, pool: Pool, progress: &'a Progress) -> Self {
        Self { reader, error: None, frames: 0, bytes: 0, has_ended: false, pool, progress }
    }

    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    /// Leaves the batch without records once the input has ended.
    pub fn read(&mut self, batch: &mut Batch) {
        batch.records.clear();
        (batch.frames_before, batch.bytes) = (self.frames, View::default());
        if !self.has_ended && !self.progress.stop.load(Ordering::Relaxed) {
            let mut buffer = self.pool.buffer(BATCH_BYTES);
            match self.reader.fill(buffer.spare(), &mut batch.records) {
                Ok(used) => buffer.advance(used),
                Err(error) => self.error = Some(error),
            }
            batch.bytes = buffer.view(0..buffer.len());
        }
        self.has_ended = batch.records.is_empty();
        self.frames += batch.records.len() as u64;
        self.bytes += batch.records.iter().map(|record| u64::from(record.len)).sum::<u64>();
        let (read, size) = self.reader.progress();
        self.progress.input_read.store(read, Ordering::Relaxed);
        self.progress.input_size.store(size.unwrap_or(0), Ordering::Relaxed);
    }
}
