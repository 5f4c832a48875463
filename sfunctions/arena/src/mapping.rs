//! The memfd and this process's mapping of it.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::ptr::{self, NonNull};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rustix::fs::{MemfdFlags, SealFlags, fcntl_add_seals, ftruncate, memfd_create};
use rustix::mm::{Advice, MapFlags, ProtFlags, madvise, mmap, munmap};

/// A sparse region: only the pages in use cost memory.
pub struct Arena {
    file: OwnedFd,
    base: NonNull<u8>,
    size: usize,
    carved: AtomicUsize,
}

// SAFETY: the mapping is only reached through blocks, and `buffer.rs` gives each byte one writer.
unsafe impl Send for Arena {}
// SAFETY: as above.
unsafe impl Sync for Arena {}

impl Arena {
    pub fn new(size: usize) -> io::Result<Arc<Self>> {
        let file = memfd_create("pass-arena", MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING)?;
        ftruncate(&file, size as u64)?;
        let (access, flags) =
            (ProtFlags::READ | ProtFlags::WRITE, MapFlags::SHARED | MapFlags::NORESERVE);
        // SAFETY: a new mapping at an address of the kernel's choice aliases nothing.
        let base = unsafe { mmap(ptr::null_mut(), size, access, flags, &file, 0)? };
        let base = NonNull::new(base.cast()).ok_or(io::ErrorKind::AddrNotAvailable)?;
        let arena = Self { file, base, size, carved: AtomicUsize::new(0) };
        fcntl_add_seals(&arena.file, SealFlags::SHRINK | SealFlags::GROW | SealFlags::SEAL)?;
        Ok(Arc::new(arena))
    }

    /// A read-only descriptor, for a process that is to read [`Span`](crate::Span)s.
    pub fn open_read_only(&self) -> io::Result<std::fs::File> {
        use std::os::fd::AsRawFd;
        let own: BorrowedFd<'_> = self.file.as_fd();
        std::fs::File::open(format!("/proc/self/fd/{}", own.as_raw_fd()))
    }

    /// Takes `size` unused bytes for good. Running out is fatal, like any failed allocation: the
    /// callers' own caps are far below the arena's size.
    pub(crate) fn carve(&self, size: usize) -> NonNull<u8> {
        let offset = self.carved.fetch_add(size, Ordering::Relaxed);
        assert!(offset + size <= self.size, "the job arena of {} bytes is full", self.size);
        // SAFETY: `offset` lies within the mapping.
        unsafe { self.base.add(offset) }
    }

    pub(crate) fn offset_of(&self, address: *const u8) -> u64 {
        (address.addr() - self.base.addr().get()) as u64
    }

    /// Faults a range in with one call, which is several times cheaper than a fault per page.
    pub(crate) fn populate(&self, start: NonNull<u8>, size: usize) {
        // SAFETY: this changes no contents. Old kernels refuse, and then fault page by page.
        let _ = unsafe { madvise(start.as_ptr().cast(), size, Advice::LinuxPopulateWrite) };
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
        let _ = unsafe { munmap(self.base.as_ptr().cast(), self.size) };
    }
}
