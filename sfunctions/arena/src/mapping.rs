//! The memfd and this process's mapping of it.

use std::ffi::c_void;
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::ptr::{self, NonNull};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rustix::fs::{MemfdFlags, Mode, SealFlags, fchmod, fcntl_add_seals, ftruncate, memfd_create};
use rustix::mm::{Advice, MapFlags, ProtFlags, madvise, mmap, mmap_anonymous, munmap};

use crate::Span;

const HUGE_PAGE: usize = 2 << 20;

/// A sparse region: only the pages in use cost memory.
pub struct Arena {
    file: OwnedFd,
    /// A huge page longer than the file, so that `base` can be aligned to one.
    reserved: *mut c_void,
    base: *mut u8,
    size: usize,
    carved: AtomicUsize,
}

// SAFETY: the mapping is only reached through blocks, and `buffer.rs` gives each byte one writer.
unsafe impl Send for Arena {}
// SAFETY: as above.
unsafe impl Sync for Arena {}

impl Arena {
    pub fn new(size: usize) -> io::Result<Arc<Self>> {
        let size = size.next_multiple_of(HUGE_PAGE);
        let file = memfd_create("pass-arena", MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING)?;
        ftruncate(&file, size as u64)?;
        fcntl_add_seals(&file, SealFlags::SHRINK | SealFlags::GROW | SealFlags::SEAL)?;
        // Else whoever gets a read-only descriptor could open it again, through /proc, to write.
        fchmod(&file, Mode::RUSR)?;
        let (access, sparse) = (ProtFlags::READ | ProtFlags::WRITE, MapFlags::NORESERVE);
        // SAFETY: a new mapping at an address of the kernel's choice aliases nothing.
        let reserved = unsafe {
            mmap_anonymous(
                ptr::null_mut(),
                size + HUGE_PAGE,
                ProtFlags::empty(),
                MapFlags::PRIVATE | sparse,
            )?
        };
        let base = reserved.map_addr(|address| address.next_multiple_of(HUGE_PAGE));
        let arena = Self { file, reserved, base: base.cast(), size, carved: AtomicUsize::new(0) };
        // SAFETY: this replaces part of our own reservation, which nothing refers to yet.
        unsafe {
            mmap(base, size, access, MapFlags::SHARED | MapFlags::FIXED | sparse, &arena.file, 0)?
        };
        // SAFETY: it is only advice, which the kernel takes if its `shmem_enabled` says so.
        let _ = unsafe { madvise(base, size, Advice::LinuxHugepage) };
        Ok(Arc::new(arena))
    }

    /// A read-only descriptor, for a process that is to read [`Span`]s.
    pub fn open_read_only(&self) -> io::Result<std::fs::File> {
        std::fs::File::open(format!("/proc/self/fd/{}", self.file.as_raw_fd()))
    }

    /// Where part of a view lies, unless it is not in this arena.
    pub fn span_of(&self, bytes: &[u8]) -> Option<Span> {
        let offset = bytes.as_ptr().addr().checked_sub(self.base.addr())?;
        (offset + bytes.len() <= self.size)
            .then_some(Span { offset: offset as u64, len: bytes.len() as u64 })
    }

    /// Takes `size` unused bytes for good. Running out is fatal, like any failed allocation: the
    /// callers' own caps are far below the arena's size.
    pub(crate) fn carve(&self, size: usize) -> NonNull<u8> {
        let offset = self.carved.fetch_add(size, Ordering::Relaxed);
        assert!(offset + size <= self.size, "the job arena of {} bytes is full", self.size);
        for page in (offset.next_multiple_of(HUGE_PAGE)..offset + size).step_by(HUGE_PAGE) {
            self.populate(page);
        }
        NonNull::new(self.base.wrapping_add(offset)).expect("a mapping is not at address zero")
    }

    /// One call in place of a fault for each page. Huge pages are not forced: a hypervisor that takes
    /// back free memory makes a fresh one cost several times as much as its small ones.
    fn populate(&self, offset: usize) {
        let start = self.base.wrapping_add(offset).cast();
        // SAFETY: the range is mapped, and this changes no contents. A refusal leaves the faults.
        unsafe { libc::madvise(start, HUGE_PAGE, libc::MADV_POPULATE_WRITE) };
    }

    pub(crate) fn offset_of(&self, address: *const u8) -> u64 {
        (address.addr() - self.base.addr()) as u64
    }

    /// Gives a range's pages back to the kernel.
    ///
    /// # Safety
    /// The range is carved from this arena, and nothing refers to it.
    pub(crate) unsafe fn release(&self, start: NonNull<u8>, size: usize) {
        // SAFETY: the caller owns the range. A refusal only keeps the pages.
        let _ = unsafe { madvise(start.as_ptr().cast(), size, Advice::LinuxRemove) };
    }
}

impl Drop for Arena {
    fn drop(&mut self) {
        // SAFETY: every block keeps its pool, and so this arena, alive.
        let _ = unsafe { munmap(self.reserved, self.size + HUGE_PAGE) };
    }
}
