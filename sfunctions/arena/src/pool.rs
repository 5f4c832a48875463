//! Blocks in sizes that are powers of two, and their reference counts.

use std::ptr::NonNull;
use std::sync::atomic::{AtomicU32, Ordering, fence};
use std::sync::{Arc, Mutex};

use crate::buffer::PREPAID;
use crate::{Arena, Buffer};

const SMALLEST: usize = 128;
const CLASSES: usize = 24;
/// Smaller blocks are cut from slabs of this size, which is a multiple of any page size.
const SLAB: usize = 64 << 10;

/// One owner's allocator. Any thread may drop the last reference, so the free lists have a lock.
#[derive(Clone)]
pub struct Pool(Arc<Shared>);

struct Shared {
    arena: Arc<Arena>,
    idle_limit: usize,
    free: Mutex<[Vec<Free>; CLASSES]>,
}

struct Free(NonNull<u8>);

// SAFETY: a free block belongs to whoever holds the list.
unsafe impl Send for Free {}

#[repr(C)]
struct Header {
    references: AtomicU32,
    class: u32,
    /// From `Arc::into_raw`: a block keeps its pool alive.
    pool: *const Shared,
}

impl Pool {
    /// What a block spends on itself. A capacity this much below a power of two wastes nothing.
    pub const OVERHEAD: usize = size_of::<Header>();

    /// Free blocks beyond `idle_limit` bytes of one size give their pages back to the kernel.
    pub fn new(arena: &Arc<Arena>, idle_limit: usize) -> Self {
        Self(Arc::new(Shared { arena: arena.clone(), idle_limit, free: Mutex::default() }))
    }

    /// An empty buffer with room for at least `capacity` bytes.
    pub fn buffer(&self, capacity: usize) -> Buffer {
        let size = (capacity + Self::OVERHEAD).next_power_of_two().max(SMALLEST);
        let class = (size / SMALLEST).trailing_zeros();
        let start = {
            let list = &mut self.0.free.lock().expect("no holder panics")[class as usize];
            list.pop().map_or_else(|| self.refill(size, list), |free| free.0)
        };
        let header = start.cast::<Header>();
        let pool = Arc::into_raw(self.0.clone());
        let references = AtomicU32::new(u32::from(PREPAID) + 1);
        // SAFETY: the block is ours alone, and aligned to at least `SMALLEST`.
        unsafe { header.write(Header { references, class, pool }) };
        Buffer::new(Block(header), class as u8)
    }

    #[cold]
    fn refill(&self, size: usize, list: &mut Vec<Free>) -> NonNull<u8> {
        let slab_size = size.max(SLAB);
        let slab = self.0.arena.carve(slab_size);

        // SAFETY: each offset lies within the slab.
        list.extend((size..slab_size).step_by(size).rev().map(|at| Free(unsafe { slab.add(at) })));
        slab
    }
}

#[inline]
pub(crate) fn capacity_of(class: u8) -> usize {
    (SMALLEST << class) - Pool::OVERHEAD
}

/// One counted reference to a block.
pub(crate) struct Block(NonNull<Header>);

// SAFETY: the count is atomic, and the rest of the header is constant while any reference lives.
unsafe impl Send for Block {}
// SAFETY: as above.
unsafe impl Sync for Block {}

impl Block {
    fn header(&self) -> &Header {
        // SAFETY: this reference keeps the block alive.
        unsafe { self.0.as_ref() }
    }

    pub fn data(&self) -> *mut u8 {
        self.0.as_ptr().wrapping_add(1).cast()
    }

    pub fn prepay(&self, references: u16) {
        self.header().references.fetch_add(references.into(), Ordering::Relaxed);
    }

    /// # Safety
    /// The new reference has been counted.
    pub unsafe fn clone_prepaid(&self) -> Self {
        Self(self.0)
    }

    /// # Safety
    /// The caller has so many references, this one among them, and uses none of them again.
    #[inline]
    pub unsafe fn release(&mut self, count: u32) {
        // Nobody can clone references that only we have, so the last need no atomic write.
        let references = &self.header().references;
        if references.load(Ordering::Acquire) == count
            || references.fetch_sub(count, Ordering::Release) == count
        {
            fence(Ordering::Acquire);
            // SAFETY: those were the last.
            unsafe { self.free() };
        }
    }

    pub fn offset(&self) -> u64 {
        // SAFETY: the block keeps its pool alive.
        unsafe { &*self.header().pool }.arena.offset_of(self.data())
    }

    pub fn is(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl Clone for Block {
    #[inline]
    fn clone(&self) -> Self {
        self.header().references.fetch_add(1, Ordering::Relaxed);
        Self(self.0)
    }
}

impl Drop for Block {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: this is one reference, and it ends here.
        unsafe { self.release(1) };
    }
}

impl Block {
    /// # Safety
    /// No other reference is left, and this one is not used again.
    unsafe fn free(&mut self) {
        let (class, start) = (self.header().class as usize, self.0.cast());
        // SAFETY: the last reference takes over the count that `Pool::buffer` left in the header.
        let pool = unsafe { Arc::from_raw(self.header().pool) };
        let list = &mut pool.free.lock().expect("no holder panics")[class];
        let size = SMALLEST << class;
        if size >= SLAB && list.len() * size >= pool.idle_limit {
            // SAFETY: nothing refers to the block, and the lock keeps it from being handed out.
            unsafe { pool.arena.release(start, size) };
            // Warm blocks stay at the end, where the next taker looks.
            list.insert(0, Free(start));
        } else {
            list.push(Free(start));
        }
    }
}
