//! A regex whose searches pay for their work, and stop when they cannot.
//!
//! PCRE2's match limit does not bound a search: it starts anew at each place, and a run of bytes that
//! is taken in one go counts as one step or none. So this form is compiled with a callout before each
//! item, which makes it several times slower. A unit of work is roughly a nanosecond.

use std::ffi::{c_int, c_void};
use std::ptr;

use pcre2_sys as sys;

use super::{Error, Outcome, Regex, Scratch, Search};

const PER_ITEM: usize = 8;
/// So many bytes cost one unit where they are skipped, or compared without a callout between them.
const BYTES_PER_UNIT: usize = 8;

/// The members of `pcre2_callout_block` that all of its versions have.
#[repr(C)]
struct Callout {
    _version: u32,
    _number: u32,
    capture_top: u32,
    _capture_last: u32,
    captures: *const [usize; 2],
    _mark: *const u8,
    _subject: *const u8,
    subject_length: usize,
    start: usize,
    position: usize,
    item_at: usize,
    item_length: usize,
}

type Callback = unsafe extern "C" fn(*const Callout, *mut c_void) -> c_int;

// The bindings leave callouts out.
unsafe extern "C" {
    fn pcre2_set_callout_8(
        context: *mut sys::pcre2_match_context_8,
        callback: Option<Callback>,
        data: *mut c_void,
    ) -> c_int;
}

pub struct Metered {
    regex: Regex,
    /// By place in the pattern, the sum of the counts before it. An item such as `a{900}` can read
    /// that many bytes and then fail, which no callout shows.
    counts: Box<[usize]>,
    /// Each callout copies the groups.
    per_item: usize,
    has_back_references: bool,
}

struct Meter<'a> {
    regex: &'a Metered,
    left: i64,
    /// Of the latest callout.
    start: usize,
    position: usize,
}

impl Metered {
    /// Fails for a pattern of over some 8,000 items, which the callouts make too large.
    pub fn new(pattern: &[u8], options: u32) -> Result<Self, Error> {
        let regex = Regex::new(pattern, options | sys::PCRE2_AUTO_CALLOUT)?;
        let mut counts = vec![0; pattern.len() + 1];
        for at in 0..pattern.len() {
            counts[at + 1] = counts[at] + count_at(pattern, at);
        }
        Ok(Self {
            counts: counts.into(),
            per_item: PER_ITEM + regex.capture_count() as usize,
            has_back_references: regex.info(sys::PCRE2_INFO_BACKREFMAX) > 0,
            regex,
        })
    }

    /// Takes its work off `left`, and gives up once that is below zero.
    pub fn find(
        &self,
        subject: &[u8],
        search: Search,
        scratch: &mut Scratch,
        left: &mut i64,
    ) -> Outcome {
        let (start, position) = (search.from, search.from);
        let mut meter = Meter { regex: self, left: *left, start, position };
        // SAFETY: `meter` outlives the search, after which the context forgets it.
        unsafe { pcre2_set_callout_8(scratch.context, Some(charge), (&raw mut meter).cast()) };
        let outcome = self.regex.find(subject, search, scratch);
        // SAFETY: the context is ours.
        unsafe { pcre2_set_callout_8(scratch.context, None, ptr::null_mut()) };
        *left = meter.left;
        if outcome == Outcome::NoMatch && !self.regex.is_anchored() {
            let last = search.last_start.unwrap_or(subject.len());
            *left -= (last.saturating_sub(meter.start) / BYTES_PER_UNIT) as i64;
        }
        outcome
    }
}

/// The least count of a repeat that opens at `at`, unless it is of a group, whose items have callouts.
fn count_at(pattern: &[u8], at: usize) -> usize {
    let follows_group = pattern[..at].ends_with(b")") && !pattern[..at].ends_with(b"\\)");
    if pattern[at] != b'{' || follows_group {
        return 0;
    }
    let digits = pattern[at + 1..].trim_ascii_start().iter().take_while(|it| it.is_ascii_digit());
    digits.fold(0, |count, digit| (count * 10 + usize::from(digit - b'0')).min(u16::MAX.into()))
}

unsafe extern "C" fn charge(callout: *const Callout, meter: *mut c_void) -> c_int {
    // SAFETY: PCRE2 passes its block, and what `Metered::find` has given it.
    let (callout, meter) = unsafe { (&*callout, &mut *meter.cast::<Meter>()) };
    let Metered { counts, per_item, has_back_references, .. } = meter.regex;
    let count_before = |at: usize| counts[at.min(counts.len() - 1)];
    let mut unseen =
        count_before(callout.item_at + callout.item_length) - count_before(callout.item_at);
    if *has_back_references {
        // SAFETY: the vector has a pair for each group below `capture_top`.
        let group = |number: u32| unsafe { *callout.captures.add(number as usize) };
        let lengths = (1..callout.capture_top).map(group).map(|[from, to]| to.saturating_sub(from));
        unseen = unseen.max(1).saturating_mul(lengths.max().unwrap_or(0).max(1));
    }
    unseen = unseen.min(callout.subject_length.saturating_sub(callout.position));
    if callout.start != meter.start {
        unseen += callout.start.abs_diff(meter.start);
        (meter.start, meter.position) = (callout.start, callout.start);
    }
    let moved = callout.position.abs_diff(meter.position);
    meter.position = callout.position;
    meter.left -= (per_item + moved + unseen / BYTES_PER_UNIT) as i64;
    if meter.left < 0 { sys::PCRE2_ERROR_CALLOUT } else { 0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    const UNLIMITED: Search =
        Search { from: 0, last_start: None, cut_start: false, partial: false, match_limit: !0 };

    #[test]
    fn work_that_the_match_limit_misses_is_paid_for() {
        let subject = [&[b'a'; 20_000][..], b"!"].concat().repeat(3);
        for pattern in [r"(?=a*+)a\d", r"a{30000}\d|\d", r"(a{9000})\1\1\d", r"(a|aa)+\d"] {
            let (regex, mut left) = (Metered::new(pattern.as_bytes(), 0).unwrap(), 5_000_000);
            let outcome = regex.find(&subject, UNLIMITED, &mut Scratch::default(), &mut left);
            assert_eq!(outcome, Outcome::GaveUp, "{pattern}");
            assert!((-100_000..0).contains(&left), "{pattern}: {left}");
        }
    }

    #[test]
    fn a_search_that_can_pay_finds_what_a_plain_one_does() {
        let parts: Vec<_> =
            r"a b ab . \d [ab] ( (?: (?= (?! ) ) | ? * + *+ +? {2} ^ $ \b \1".split(' ').collect();
        let (mut random, mut scratch, mut matches) =
            (fastrand::Rng::with_seed(1), Scratch::default(), 0);
        for _ in 0..3000 {
            let pattern: String =
                (0..random.usize(1..8)).map(|_| parts[random.usize(..parts.len())]).collect();
            let Ok(plain) = Regex::new(pattern.as_bytes(), 0) else { continue };
            let metered = Metered::new(pattern.as_bytes(), 0).unwrap();
            for partial in [false, true] {
                let subject: Vec<u8> = (0..12).map(|_| b"aab1 "[random.usize(..5)]).collect();
                let search = Search { partial, ..UNLIMITED };
                let found = metered.find(&subject, search, &mut scratch, &mut 1_000_000);
                assert_eq!(found, plain.find(&subject, search, &mut scratch), "{pattern}");
                matches += usize::from(matches!(found, Outcome::Match(_)));
            }
        }
        assert!(matches > 300, "{matches}");
    }
}
