//! Append-only buffers and frozen views of them.
//!
//! The writer touches only bytes at or past `len`, views cover only bytes before it, and `len`
//! never shrinks. That is why a reader and the writer cannot race.

use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::ops::{Deref, Range};
use std::{fmt, slice};

use crate::pool::{Block, capacity_of};

/// Where a view lies in the arena's file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Span {
    pub offset: u64,
    pub len: u64,
}

/// References are counted so many at a time, so that making a view takes no atomic write. That
/// would wait for the bytes just appended, which are seldom in the cache.
pub(crate) const PREPAID: u16 = u16::MAX;

pub struct Buffer {
    block: ManuallyDrop<Block>,
    len: u32,
    /// References that are counted, and that no view has taken yet.
    prepaid: Cell<u16>,
    /// Here too, so that appending does not read the block's header.
    class: u8,
}

impl Buffer {
    /// The block's count is one more than [`PREPAID`].
    pub(crate) fn new(block: Block, class: u8) -> Self {
        Self { block: ManuallyDrop::new(block), len: 0, prepaid: Cell::new(PREPAID), class }
    }

    pub fn capacity(&self) -> usize {
        capacity_of(self.class)
    }

    pub fn room(&self) -> usize {
        self.capacity() - self.len as usize
    }

    /// Starts loading what the next append and the next view will touch.
    #[inline]
    pub fn prefetch(&self) {
        let data = self.block.data();
        crate::prefetch(data.wrapping_sub(1), 1);
        crate::prefetch(data.wrapping_add(self.len as usize), 1);
    }

    /// The unwritten part, holding whatever an earlier owner left there.
    pub fn spare(&mut self) -> &mut [u8] {
        // SAFETY: mapped memory is initialised, and no view reaches past `len`.
        unsafe { slice::from_raw_parts_mut(self.block.data().add(self.len as usize), self.room()) }
    }

    /// Freezes the first `count` bytes of [`Self::spare`].
    pub fn advance(&mut self, count: usize) {
        assert!(count <= self.room());
        self.len += count as u32;
    }

    /// Panics if there is no room.
    pub fn append(&mut self, bytes: &[u8]) {
        self.spare()[..bytes.len()].copy_from_slice(bytes);
        self.len += bytes.len() as u32;
    }

    pub fn view(&self, range: Range<usize>) -> View {
        let mut view = View::default();
        self.point(&mut view, range);
        view
    }

    /// Like [`Self::view`], but leaves the reference count alone if `view` is of this buffer.
    #[inline]
    pub fn point(&self, view: &mut View, range: Range<usize>) {
        view.len = self[range.clone()].len() as u32;
        view.start = range.start as u32;
        if !view.block.as_ref().is_some_and(|block| block.is(&self.block)) {
            view.block = Some(self.lend());
        }
    }

    #[inline]
    fn lend(&self) -> Block {
        let left = self.prepaid.get().checked_sub(1).unwrap_or_else(|| {
            self.block.prepay(PREPAID);
            PREPAID - 1
        });
        self.prepaid.set(left);
        // SAFETY: that took one of the prepaid references.
        unsafe { self.block.clone_prepaid() }
    }
}

impl Drop for Buffer {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the buffer's own reference goes with the prepaid ones, and is never dropped.
        unsafe { self.block.release(u32::from(self.prepaid.get()) + 1) };
    }
}

impl Deref for Buffer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        // SAFETY: the bytes before `len` are never written again.
        unsafe { slice::from_raw_parts(self.block.data(), self.len as usize) }
    }
}

/// Bytes that never change. The default is empty.
#[derive(Default)]
pub struct View {
    block: Option<Block>,
    start: u32,
    len: u32,
}

impl View {
    pub fn span(&self) -> Span {
        let offset = self.block.as_ref().map_or(0, |block| block.offset() + u64::from(self.start));
        Span { offset, len: self.len.into() }
    }
}

impl Clone for View {
    fn clone(&self) -> Self {
        Self { block: self.block.clone(), ..*self }
    }

    fn clone_from(&mut self, source: &Self) {
        match (&self.block, &source.block) {
            (Some(mine), Some(theirs)) if mine.is(theirs) => {}
            _ => self.block = source.block.clone(),
        }
        (self.start, self.len) = (source.start, source.len);
    }
}

impl Deref for View {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        let Some(block) = &self.block else { return &[] };
        // SAFETY: the range was frozen when the view was made, and the view keeps the block.
        unsafe { slice::from_raw_parts(block.data().add(self.start as usize), self.len as usize) }
    }
}

impl fmt::Debug for View {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.span().fmt(f)
    }
}
