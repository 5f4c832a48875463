//! Mappings of memory that another process has too.

use std::ffi::c_void;
use std::os::fd::{AsFd, OwnedFd};
use std::sync::atomic::AtomicU64;
use std::{io, ptr, slice};

use rustix::fs::{
    MemfdFlags, SealFlags, fcntl_add_seals, fcntl_get_seals, fstat, ftruncate, memfd_create,
};
use rustix::mm::{MapFlags, ProtFlags, mmap, munmap};

use crate::message::Span;
use crate::violation;

struct Mapping {
    base: *mut c_void,
    size: usize,
}

// SAFETY: a mapping belongs to no thread, and its users assume nothing about who else writes.
unsafe impl Send for Mapping {}
// SAFETY: as above.
unsafe impl Sync for Mapping {}

impl Mapping {
    fn new(file: impl AsFd, access: ProtFlags) -> io::Result<Self> {
        // Touching a page that was cut off the file would kill this process.
        if !fcntl_get_seals(&file)?.contains(SealFlags::SHRINK) {
            return Err(violation("shared memory is not sealed against shrinking"));
        }
        let size = usize::try_from(fstat(&file)?.st_size).map_err(io::Error::other)?;
        let flags = MapFlags::SHARED | MapFlags::NORESERVE;
        // SAFETY: a new mapping at an address of the kernel's choice aliases nothing.
        let base = unsafe { mmap(ptr::null_mut(), size, access, flags, file, 0)? };
        Ok(Self { base, size })
    }

    fn at(&self, offset: usize, length: usize) -> Option<*mut u8> {
        (offset.checked_add(length)? <= self.size)
            .then(|| self.base.cast::<u8>().wrapping_add(offset))
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: all that points into the mapping borrows it.
        let _ = unsafe { munmap(self.base, self.size) };
    }
}

/// A function's mapping of the arena.
pub struct ReadOnly(Mapping);

impl ReadOnly {
    pub fn map(file: impl AsFd) -> io::Result<Self> {
        Mapping::new(file, ProtFlags::READ).map(Self)
    }

    /// The bytes of a job, to be let go of before the job is answered.
    pub fn get(&self, span: Span) -> Option<&[u8]> {
        let length = span.length as usize;
        let start = self.0.at(span.offset.try_into().ok()?, length)?;
        // SAFETY: the range is mapped, and the engine leaves it alone until it has the answer.
        Some(unsafe { slice::from_raw_parts(start, length) })
    }
}

/// Memory that the other process may write at any time. Bytes are therefore copied, never lent.
pub(crate) struct Shared(Mapping);

impl Shared {
    pub fn create(size: usize) -> io::Result<OwnedFd> {
        let file = memfd_create("pass-rings", MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING)?;
        ftruncate(&file, size as u64)?;
        fcntl_add_seals(&file, SealFlags::SHRINK | SealFlags::GROW | SealFlags::SEAL)?;
        Ok(file)
    }

    pub fn map(file: impl AsFd) -> io::Result<Self> {
        Mapping::new(file, ProtFlags::READ | ProtFlags::WRITE).map(Self)
    }

    pub fn size(&self) -> usize {
        self.0.size
    }

    fn at(&self, offset: usize, length: usize) -> *mut u8 {
        self.0.at(offset, length).expect("a ring stays within its memory")
    }

    pub fn word(&self, offset: usize) -> &AtomicU64 {
        assert!(offset.is_multiple_of(8));
        // SAFETY: the word is mapped and aligned, and this process only uses it atomically.
        unsafe { AtomicU64::from_ptr(self.at(offset, 8).cast()) }
    }

    pub fn write(&self, offset: usize, bytes: &[u8]) {
        // SAFETY: the range is mapped, and no reference points into it.
        unsafe {
            self.at(offset, bytes.len()).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len())
        }
    }

    pub fn read(&self, offset: usize, length: usize, to: &mut Vec<u8>) {
        let from = self.at(offset, length);
        to.reserve(length);
        // SAFETY: the range is mapped and `to` has room. A peer that writes meanwhile garbles the
        // copy, which is checked afterwards.
        unsafe {
            from.copy_to_nonoverlapping(to.as_mut_ptr().add(to.len()), length);
            to.set_len(to.len() + length);
        }
    }
}
