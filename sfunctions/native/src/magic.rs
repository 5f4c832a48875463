//! libmagic, which tells a file's type from its first bytes.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::{self, NonNull};

#[link(name = "magic")]
unsafe extern "C" {
    fn magic_open(flags: c_int) -> *mut c_void;
    fn magic_close(cookie: *mut c_void);
    fn magic_load(cookie: *mut c_void, path: *const c_char) -> c_int;
    fn magic_buffer(cookie: *mut c_void, bytes: *const c_void, len: usize) -> *const c_char;
}

/// For one thread.
pub struct Magic(NonNull<c_void>);

impl Magic {
    /// With the system's database, or the one that `$MAGIC` names. It unpacks nothing.
    pub fn open() -> Option<Self> {
        // SAFETY: the call has no preconditions.
        let magic = Self(NonNull::new(unsafe { magic_open(0) })?);
        // SAFETY: the cookie is open, and a null path stands for the default.
        (unsafe { magic_load(magic.0.as_ptr(), ptr::null()) } == 0).then_some(magic)
    }

    /// As `file --brief` would.
    pub fn describe(&mut self, bytes: &[u8]) -> Option<String> {
        // SAFETY: the cookie is open and ours alone, and the bytes outlive the call.
        let text = unsafe { magic_buffer(self.0.as_ptr(), bytes.as_ptr().cast(), bytes.len()) };
        // SAFETY: unless null, it is a C string that lives until the next call on this cookie.
        (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy().into())
    }
}

impl Drop for Magic {
    fn drop(&mut self) {
        // SAFETY: the cookie is open, and is not used again.
        unsafe { magic_close(self.0.as_ptr()) }
    }
}
