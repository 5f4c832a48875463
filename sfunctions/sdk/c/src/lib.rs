//! `include/pass.h`, as a thin layer over the Rust SDK.
//!
//! That header is the contract on which each `unsafe` here rests: pointers are valid for what it
//! says of them, and strings end in NUL.

mod function;
mod job;
mod output;
mod patterns;

use std::borrow::Cow;
use std::ffi::{CStr, c_char};

/// NULL is the empty text.
///
/// # Safety
/// `string` is NULL, or a string that lasts for `'a`.
unsafe fn text<'a>(string: *const c_char) -> Cow<'a, str> {
    // SAFETY: the caller's promise.
    if string.is_null() { "".into() } else { unsafe { CStr::from_ptr(string) }.to_string_lossy() }
}

/// # Safety
/// `start` points to `length` items that last for `'a`, or is anything if there are none.
unsafe fn items<'a, T>(start: *const T, length: usize) -> &'a [T] {
    // SAFETY: the caller's promise.
    if length == 0 { &[] } else { unsafe { std::slice::from_raw_parts(start, length) } }
}
