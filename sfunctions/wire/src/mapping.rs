//! Memory that is shared with the kernel.

use std::os::fd::AsFd;
use std::{io, ptr};

use rustix::mm::{self, Advice, MapFlags, ProtFlags};

const ACCESS: ProtFlags = ProtFlags::READ.union(ProtFlags::WRITE);

pub(crate) struct Mapping {
    start: *mut u8,
    len: usize,
}

// SAFETY: the memory belongs to no thread.
unsafe impl Send for Mapping {}
// SAFETY: it only hands out raw pointers.
unsafe impl Sync for Mapping {}

impl Mapping {
    /// Of a BPF map, or of the socket's ring that `offset` names.
    pub fn of(owner: impl AsFd, offset: u64, len: usize) -> io::Result<Self> {
        // SAFETY: a new mapping at an address of the kernel's choosing disturbs nothing.
        let start =
            unsafe { mm::mmap(ptr::null_mut(), len, ACCESS, MapFlags::SHARED, owner, offset) }?;
        Ok(Self { start: start.cast(), len })
    }

    /// For the kernel to pin, so no child inherits it.
    pub fn fresh(len: usize) -> io::Result<Self> {
        // SAFETY: as above, and the advice changes no byte.
        unsafe {
            let start = mm::mmap_anonymous(ptr::null_mut(), len, ACCESS, MapFlags::PRIVATE)?;
            let mapping = Self { start: start.cast(), len };
            mm::madvise(start, len, Advice::LinuxDontFork)?;
            let _ = mm::madvise(start, len, Advice::LinuxHugepage);
            Ok(mapping)
        }
    }

    pub fn at(&self, offset: usize) -> *mut u8 {
        self.start.wrapping_add(offset)
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: this is the mapping that was made, and nothing borrows from it any more.
        let _ = unsafe { mm::munmap(self.start.cast(), self.len) };
    }
}
