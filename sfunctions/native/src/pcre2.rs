//! Regular expressions, with JIT and limits.

mod metered;

use std::ops::Range;
use std::ptr::{self, NonNull};
use std::sync::OnceLock;

pub use metered::Metered;
use pcre2_sys as sys;

pub use sys::{
    PCRE2_ANCHORED as ANCHORED, PCRE2_CASELESS as CASELESS, PCRE2_DOLLAR_ENDONLY as DOLLAR_ENDONLY,
    PCRE2_DOTALL as DOTALL, PCRE2_EXTENDED as EXTENDED, PCRE2_MULTILINE as MULTILINE,
    PCRE2_UNGREEDY as UNGREEDY,
};

const JIT_STACK_BYTES: usize = 4 << 20;
/// For the interpreter, which runs where the system forbids JIT.
const HEAP_LIMIT_KIB: u32 = 16 << 10;

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub message: String,
    /// Where in the pattern.
    pub offset: usize,
}

struct Code(NonNull<sys::pcre2_code_8>);

// SAFETY: code is constant once it is shared; JIT compilation works on a private copy.
unsafe impl Send for Code {}
// SAFETY: as above.
unsafe impl Sync for Code {}

impl Drop for Code {
    fn drop(&mut self) {
        // SAFETY: we own the code.
        unsafe { sys::pcre2_code_free_8(self.0.as_ptr()) };
    }
}

pub struct Regex {
    plain: Code,
    /// For whole and for partial matching. Made on first use: most regexes never run.
    jitted: [OnceLock<Code>; 2],
}

#[derive(Clone, Copy, Debug)]
pub struct Search {
    pub from: usize,
    /// No match starts after this offset.
    pub last_start: Option<usize>,
    /// The subject was cut at the front, so `^` does not match there.
    pub cut_start: bool,
    /// More may follow the subject: an attempt that looks at its end is [`Outcome::Undecided`].
    pub partial: bool,
    pub match_limit: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Match(Range<usize>),
    NoMatch,
    /// An attempt that starts at this offset needs more bytes.
    Undecided(usize),
    /// The match, stack or heap limit stopped the search.
    GaveUp,
}

impl Regex {
    /// Subjects are bytes: a pattern cannot switch UTF on.
    pub fn new(pattern: &[u8], options: u32) -> Result<Self, Error> {
        let (mut status, mut offset) = (0, 0);
        let options =
            options | sys::PCRE2_NEVER_UTF | sys::PCRE2_NEVER_UCP | sys::PCRE2_USE_OFFSET_LIMIT;
        let (start, length) = (pattern.as_ptr(), pattern.len());
        // SAFETY: the pattern is as long as we say.
        let code = unsafe {
            sys::pcre2_compile_8(start, length, options, &mut status, &mut offset, ptr::null_mut())
        };
        match NonNull::new(code) {
            Some(code) => Ok(Self { plain: Code(code), jitted: Default::default() }),
            None => Err(Error { message: describe(status), offset }),
        }
    }

    pub fn capture_count(&self) -> u32 {
        self.info(sys::PCRE2_INFO_CAPTURECOUNT)
    }

    /// Whether a match can start only where the search does.
    pub fn is_anchored(&self) -> bool {
        self.info(sys::PCRE2_INFO_ALLOPTIONS) & ANCHORED != 0
    }

    /// In bytes, as compiled and before JIT.
    pub fn size(&self) -> usize {
        let (code, mut size) = (self.plain.0.as_ptr(), 0_usize);
        // SAFETY: this request writes one `size_t`.
        unsafe { sys::pcre2_pattern_info_8(code, sys::PCRE2_INFO_SIZE, (&raw mut size).cast()) };
        size
    }

    /// Only for the requests that are answered with a `u32`.
    fn info(&self, what: u32) -> u32 {
        let mut answer = 0_u32;
        // SAFETY: the request writes one `u32`.
        unsafe { sys::pcre2_pattern_info_8(self.plain.0.as_ptr(), what, (&raw mut answer).cast()) };
        answer
    }

    fn jit(&self, partial: bool) -> Code {
        let mode = if partial { sys::PCRE2_JIT_PARTIAL_HARD } else { sys::PCRE2_JIT_COMPLETE };
        // SAFETY: the copy is private until we return. If JIT fails, the interpreter runs it.
        unsafe {
            let copy = NonNull::new(sys::pcre2_code_copy_8(self.plain.0.as_ptr()));
            let copy = copy.expect("out of memory for a regex");
            sys::pcre2_jit_compile_8(copy.as_ptr(), mode);
            Code(copy)
        }
    }

    pub fn find(&self, subject: &[u8], search: Search, scratch: &mut Scratch) -> Outcome {
        let code =
            self.jitted[usize::from(search.partial)].get_or_init(|| self.jit(search.partial));
        let options = if search.cut_start { sys::PCRE2_NOTBOL } else { 0 }
            | if search.partial { sys::PCRE2_PARTIAL_HARD } else { 0 };
        // An empty slice has a dangling address, which JIT code may still load from.
        let start = if subject.is_empty() { c"".as_ptr().cast() } else { subject.as_ptr() };
        // SAFETY: the subject is as long as we say, and the library checks `from`.
        let status = unsafe {
            sys::pcre2_set_match_limit_8(scratch.context, search.match_limit);
            sys::pcre2_set_offset_limit_8(scratch.context, search.last_start.unwrap_or(usize::MAX));
            let (code, length) = (code.0.as_ptr(), subject.len());
            let Scratch { data, context, .. } = *scratch;
            sys::pcre2_match_8(code, start, length, search.from, options, data, context)
        };
        match status {
            0.. => Outcome::Match(scratch.group(0).unwrap_or_default()),
            sys::PCRE2_ERROR_NOMATCH | sys::PCRE2_ERROR_BADOFFSET => Outcome::NoMatch,
            sys::PCRE2_ERROR_PARTIAL => Outcome::Undecided(scratch.group(0).map_or(0, |g| g.start)),
            _ => Outcome::GaveUp,
        }
    }
}

/// One thread's working memory, and the groups of its last match.
pub struct Scratch {
    data: *mut sys::pcre2_match_data_8,
    context: *mut sys::pcre2_match_context_8,
    stack: *mut sys::pcre2_jit_stack_8,
}

// SAFETY: nothing in it is tied to a thread, and `&mut` keeps it to one user at a time.
unsafe impl Send for Scratch {}

impl Default for Scratch {
    fn default() -> Self {
        // SAFETY: each object is checked before use. The stack is null, and ignored, without JIT.
        unsafe {
            let data = sys::pcre2_match_data_create_8(2, ptr::null_mut());
            let context = sys::pcre2_match_context_create_8(ptr::null_mut());
            assert!(!data.is_null() && !context.is_null(), "out of memory for a regex scratch");
            sys::pcre2_get_ovector_pointer_8(data).write_bytes(0xff, 4);
            let stack = sys::pcre2_jit_stack_create_8(32 << 10, JIT_STACK_BYTES, ptr::null_mut());
            sys::pcre2_jit_stack_assign_8(context, None, stack.cast());
            sys::pcre2_set_heap_limit_8(context, HEAP_LIMIT_KIB);
            Self { data, context, stack }
        }
    }
}

impl Scratch {
    fn group(&self, index: usize) -> Option<Range<usize>> {
        // SAFETY: the match data was made with two initialised pairs.
        let pairs =
            unsafe { *sys::pcre2_get_ovector_pointer_8(self.data).cast::<[[usize; 2]; 2]>() };
        let [start, end] = pairs[index];
        // `\K` can put the start after the end.
        (start != usize::MAX).then(|| start.min(end)..end)
    }

    /// The first capture group of the last match, of a regex that has one.
    pub fn first_capture(&self) -> Option<Range<usize>> {
        self.group(1)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // SAFETY: we own all three, and null is allowed.
        unsafe {
            sys::pcre2_match_data_free_8(self.data);
            sys::pcre2_match_context_free_8(self.context);
            sys::pcre2_jit_stack_free_8(self.stack);
        }
    }
}

fn describe(status: i32) -> String {
    let mut text = [0_u8; 256];
    // SAFETY: the buffer is as long as we say.
    let length = unsafe { sys::pcre2_get_error_message_8(status, text.as_mut_ptr(), text.len()) };
    String::from_utf8_lossy(&text[..usize::try_from(length).unwrap_or(0)]).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    const WHOLE: Search =
        Search { from: 0, last_start: None, cut_start: false, partial: false, match_limit: 3500 };

    fn find(pattern: &str, subject: &[u8], search: Search) -> Outcome {
        Regex::new(pattern.as_bytes(), 0).unwrap().find(subject, search, &mut Scratch::default())
    }

    #[test]
    fn the_ends_of_a_cut_subject_are_not_anchors() {
        assert_eq!(find("^ab$", b"ab", WHOLE), Outcome::Match(0..2));
        assert_eq!(find("^ab", b"ab", Search { cut_start: true, ..WHOLE }), Outcome::NoMatch);
        assert_eq!(find("b$", b"ab", Search { partial: true, ..WHOLE }), Outcome::Undecided(1));
    }

    #[test]
    fn runaway_backtracking_gives_up() {
        assert_eq!(find("^(a+)+$", &[&[b'a'; 40][..], b"!"].concat(), WHOLE), Outcome::GaveUp);
    }

    #[test]
    fn a_bad_pattern_names_the_place() {
        let error = Regex::new(b"ab(c", 0).err().unwrap();
        assert_eq!((error.offset, error.message.as_str()), (4, "missing closing parenthesis"));
    }
}
