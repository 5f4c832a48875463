//! The shared memory that jobs point into.
//!
//! An [`Arena`] is one memfd. A [`Pool`] hands out [`Buffer`]s from it, each with a single writer
//! that only appends. A [`View`] is a frozen part of a buffer that any thread may read while the
//! writer goes on, and its [`Span`] lets another process find the same bytes in its own mapping.

mod buffer;
mod mapping;
mod pool;

pub use buffer::{Buffer, Span, View};
pub use mapping::Arena;
pub use pool::Pool;

/// Starts loading the cache lines of `length` bytes at `start`, which need not be valid memory.
#[inline]
pub fn prefetch<T>(start: *const T, length: usize) {
    #[cfg(target_arch = "x86_64")]
    for offset in (0..length + 63).step_by(64) {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: a prefetch neither faults nor changes anything, and every x86-64 has SSE.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(start.cast::<i8>().wrapping_add(offset)) };
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (start, length);
}
