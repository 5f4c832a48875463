//! The latest bytes of a stream or a body, in one piece.

use pass_arena::{Buffer, Pool, View};

/// Streams this long get roomy blocks, so that moving the window costs them little.
const BULK_STREAM: u64 = 2 << 20;
const BULK_BLOCK: usize = (512 << 10) - Pool::OVERHEAD;

/// Offsets count from the start of the stream. When the block is full, the bytes still needed move
/// to a new one; jobs keep the old block alive through their views.
#[derive(Default)]
pub struct Window {
    buffer: Option<Buffer>,
    start: u64,
}

impl Window {
    pub fn starting_at(start: u64) -> Self {
        Self { buffer: None, start }
    }

    pub fn start(&self) -> u64 {
        self.start
    }

    pub fn end(&self) -> u64 {
        self.start + self.bytes().len() as u64
    }

    pub fn bytes(&self) -> &[u8] {
        self.buffer.as_deref().unwrap_or_default()
    }

    /// What is left of the bytes from `offset` on.
    pub fn since(&self, offset: u64) -> &[u8] {
        self.bytes().get(offset.saturating_sub(self.start) as usize..).unwrap_or_default()
    }

    pub fn memory(&self) -> usize {
        self.buffer.as_ref().map_or(0, Buffer::capacity)
    }

    pub fn prefetch(&self) {
        self.buffer.iter().for_each(Buffer::prefetch);
    }

    /// Sizes the first block, where the caller can guess how much will come.
    pub fn reserve(&mut self, capacity: usize, pool: &Pool) {
        self.buffer.get_or_insert_with(|| pool.buffer(capacity));
    }

    /// Bytes before `keep_from` may be forgotten.
    #[inline]
    pub fn append(&mut self, bytes: &[u8], keep_from: u64, pool: &Pool) {
        match &mut self.buffer {
            Some(buffer) if buffer.room() >= bytes.len() => buffer.append(bytes),
            _ => self.relocate(bytes, keep_from, pool),
        }
    }

    fn relocate(&mut self, bytes: &[u8], keep_from: u64, pool: &Pool) {
        let keep_from = keep_from.clamp(self.start, self.end());
        let kept = self.since(keep_from);
        let needed = kept.len() + bytes.len();
        let floor = if self.end() >= BULK_STREAM && !kept.is_empty() { BULK_BLOCK } else { 0 };
        let mut buffer = pool.buffer((needed + kept.len() / 2).max(floor));
        buffer.append(kept);
        buffer.append(bytes);
        *self = Self { buffer: Some(buffer), start: keep_from };
    }

    /// Points `view` at what is left of `from..to`, and returns the offset at which that starts.
    #[inline]
    pub fn show(&self, view: &mut View, from: u64, to: u64) -> u64 {
        let from = from.clamp(self.start, self.end());
        let to = to.clamp(from, self.end());
        match &self.buffer {
            Some(buffer) => {
                buffer.point(view, (from - self.start) as usize..(to - self.start) as usize);
            }
            None => *view = View::default(),
        }
        from
    }

    /// Whether `bytes`, sent again at `offset`, differ from what is left of the first copy.
    pub fn contradicts(&self, offset: u64, bytes: &[u8]) -> bool {
        differ((self.start, self.bytes()), (offset, bytes))
    }
}

/// Whether two runs of bytes, each with its offset, differ where they overlap.
pub(crate) fn differ((a_at, a): (u64, &[u8]), (b_at, b): (u64, &[u8])) -> bool {
    let from = a_at.max(b_at);
    let to = (a_at + a.len() as u64).min(b_at + b.len() as u64);
    let overlap = |at: u64| (from - at) as usize..(to - at) as usize;
    from < to && a[overlap(a_at)] != b[overlap(b_at)]
}

#[cfg(test)]
mod tests {
    use pass_arena::Arena;

    use super::*;

    #[test]
    fn views_show_the_stream_and_memory_stays_bounded() {
        let pool = Pool::new(&Arena::new(64 << 20).unwrap(), 1 << 20);
        let mut random = fastrand::Rng::with_seed(2);
        let stream: Vec<u8> = (0..1 << 20).map(|_| random.u8(..)).collect();
        let (mut window, mut views) = (Window::default(), Vec::new());
        while (window.end() as usize) < stream.len() {
            let from = window.end() as usize;
            let to = stream.len().min(from + random.usize(1..3000));
            let keep_from = from.saturating_sub(5000) as u64;
            window.append(&stream[from..to], keep_from, &pool);
            let mut view = View::default();
            assert_eq!(window.show(&mut view, keep_from, to as u64), keep_from);
            views.push((keep_from as usize..to, view));
            assert!(window.memory() <= 16 << 10);
        }
        assert!(views.iter().all(|(range, view)| **view == stream[range.clone()]));
        assert!(!window.contradicts(0, &stream));
        assert!(window.contradicts(window.end() - 1, &[!stream[stream.len() - 1], 0]));
    }
}
