//! Literal and regex matching.

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char};

use pass_sdk::{Pattern, Patterns};

use crate::items;

const REGEX: u32 = 1;
const IGNORE_CASE: u32 = 2;

#[repr(C)]
struct CPattern {
    text: *const c_char,
    length: usize,
    flags: u32,
}

#[repr(C)]
struct CMatch {
    pattern: usize,
    end: usize,
}

thread_local! {
    static ERROR: RefCell<CString> = RefCell::default();
    static MATCHES: RefCell<Vec<CMatch>> = RefCell::default();
}

fn pattern(given: &CPattern) -> Result<Pattern, String> {
    if given.text.is_null() || given.flags & !(REGEX | IGNORE_CASE) != 0 {
        return Err("a pattern has no text, or an unknown flag".into());
    }
    // SAFETY: it has `length` bytes, or is a string.
    let bytes = unsafe {
        match given.length {
            0 => CStr::from_ptr(given.text).to_bytes(),
            length => items(given.text.cast(), length),
        }
    };
    let pattern = match given.flags & REGEX {
        0 => Pattern::literal(bytes),
        _ => Pattern::regex(str::from_utf8(bytes).map_err(|_| "a regex is not UTF-8; use \\xHH")?),
    };
    Ok(if given.flags & IGNORE_CASE == 0 { pattern } else { pattern.ignoring_case() })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pass_compile(
    list: *const CPattern,
    count: usize,
    error: *mut *const c_char,
) -> Option<Box<Patterns>> {
    // SAFETY: there are so many.
    let list: Result<Vec<_>, _> = unsafe { items(list, count) }.iter().map(pattern).collect();
    let compiled = list.and_then(Patterns::new);
    if let Some(why) = compiled.as_ref().err().filter(|_| !error.is_null()) {
        ERROR.set(CString::new(why.replace('\0', " ")).unwrap_or_default());
        // SAFETY: it may be written.
        unsafe { error.write(ERROR.with_borrow(|why| why.as_ptr())) };
    }
    compiled.ok().map(Box::new)
}

#[unsafe(no_mangle)]
extern "C" fn pass_free_patterns(_: Option<Box<Patterns>>) {}

#[unsafe(no_mangle)]
unsafe extern "C" fn pass_find(
    patterns: &Patterns,
    bytes: *const u8,
    length: usize,
    fresh: usize,
    matches: *mut *const CMatch,
) -> usize {
    // SAFETY: there are so many.
    let found = patterns.find_after(unsafe { items(bytes, length) }, fresh);
    MATCHES.set(found.iter().map(|one| CMatch { pattern: one.pattern, end: one.end }).collect());
    // SAFETY: it may be written.
    unsafe { matches.write(MATCHES.with_borrow(|kept| kept.as_ptr())) };
    found.len()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pass_match_start(
    patterns: &Patterns,
    bytes: *const u8,
    length: usize,
    found: &CMatch,
) -> usize {
    // SAFETY: there are so many.
    let bytes = unsafe { items(bytes, length) };
    patterns.start_of(bytes, found.pattern, found.end).unwrap_or(found.end)
}
