//! A few bytes of a buffer, round the ones that matter.

use std::ops::Range;

use data_encoding::BASE64;
use pass_matching::Stretch;
use serde::Serialize;

use crate::spelling;

const BEFORE: usize = 24;
const LONGEST_MARK: usize = 64;
const AFTER: usize = 24;

#[derive(Clone, Debug, Serialize)]
pub struct Excerpt {
    pub buffer: String,
    /// The packet that brought the marked bytes.
    pub packet: Option<u64>,
    /// Of `data` in the buffer.
    pub start: u64,
    /// In base64.
    pub data: String,
    /// The offset in `data` and the length of the bytes that are meant.
    pub span: [usize; 2],
    /// What comes before the span, the span, and what follows it, as a `content` would have them.
    pub text: [String; 3],
}

impl Excerpt {
    pub(crate) fn new(buffer: String, stretch: Stretch, mark: Range<usize>) -> Self {
        let bytes = stretch.bytes;
        let from = mark.start.min(bytes.len());
        let to = mark.end.clamp(from, bytes.len().min(from + LONGEST_MARK));
        let after = if mark.is_empty() { LONGEST_MARK } else { AFTER };
        let (first, last) = (from.saturating_sub(BEFORE), bytes.len().min(to + after));
        Self {
            buffer,
            packet: None,
            start: stretch.base + first as u64,
            data: BASE64.encode(&bytes[first..last]),
            span: [from - first, to - from],
            text: [first..from, from..to, to..last].map(|range| spelling::bytes(&bytes[range])),
        }
    }
}
