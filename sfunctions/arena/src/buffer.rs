//! Append-only buffers and frozen views of them.
//!
//! The writer touches only bytes at or past `len`, views cover only bytes before it, and `len`
//! never shrinks. That is why a reader and the writer cannot race.

use std::ops::{Deref, Range};
use std::{fmt, slice};

use crate::pool::Block;

/// Where a view lies in the arena's file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Span {
    pub offset: u64,
    pub len: u64,
}

pub struct Buffer {
    block: Block,
    len: u32,
    capacity: u32,
}

impl Buffer {
    pub(crate) fn new(block: Block) -> Self {
        Self { len: 0, capacity: block.capacity() as u32, block }
    }

    pub fn capacity(&self) -> usize {
        self.capacity as usize
    }

    pub fn room(&self) -> usize {
        (self.capacity - self.len) as usize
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
            view.block = Some(self.block.clone());
        }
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
