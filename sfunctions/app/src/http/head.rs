//! Collects a head that arrives in pieces or is overlong.

use super::headers::{Known, split_header};
use crate::bytes::{append_up_to, release, until_newline};
use crate::{Config, Sink, Skip};

/// The length of the header block that starts `bytes`, with its blank line, if it is all there.
pub(super) fn block_len(bytes: &[u8]) -> Option<usize> {
    let mut start = 0;
    for end in memchr::memchr_iter(b'\n', bytes) {
        if is_blank(&bytes[start..=end]) {
            return Some(end + 1);
        }
        start = end + 1;
    }
    None
}

pub(super) fn is_blank(line: &[u8]) -> bool {
    matches!(line, b"\r\n" | b"\n")
}

pub(super) enum Step {
    More,
    StartLine,
    Whole,
}

#[derive(Default)]
pub(super) struct Head {
    pub held: Vec<u8>,
    /// Zero until the start line is whole.
    start_line_len: usize,
    current_line: usize,
    /// A bit for each [`Known`] header that was kept beyond the limit.
    kept_late: u32,
    /// Bytes were left out.
    pub is_cut: bool,
}

impl Head {
    pub fn has_start_line(&self) -> bool {
        self.start_line_len > 0
    }

    pub fn set_start_line(&mut self, line: &[u8]) {
        self.held.extend_from_slice(line);
        self.start_line_len = line.len();
        self.current_line = line.len();
    }

    /// The start line and the header block.
    pub fn parts(&self) -> (&[u8], &[u8]) {
        self.held.split_at(self.start_line_len)
    }

    pub fn clear(&mut self) {
        release(&mut self.held);
        (self.start_line_len, self.current_line, self.kept_late, self.is_cut) = (0, 0, 0, false);
    }

    /// Takes up to one line from `input[*at..]`.
    pub fn take(
        &mut self,
        input: &[u8],
        at: &mut usize,
        config: &Config,
        sink: &mut impl Sink,
    ) -> Step {
        let (piece, whole) = until_newline(&input[*at..]);
        *at += piece.len() + usize::from(whole);
        let limit = self.current_line + config.max_http_line as usize;
        let mut lost = append_up_to(&mut self.held, piece, limit);
        let mut step = Step::More;
        if whole {
            self.held.push(b'\n');
            if !self.has_start_line() {
                self.start_line_len = self.held.len();
                step = Step::StartLine;
            } else if is_blank(&self.held[self.current_line..]) {
                step = Step::Whole;
            } else if self.current_line > config.max_http_head as usize && !self.keep_late() {
                lost += self.held.len() - self.current_line;
                self.held.truncate(self.current_line);
            }
            self.current_line = self.held.len();
        }
        if lost > 0 {
            self.is_cut = true;
            sink.skipped(Skip::HttpHead, lost as u64);
        }
        step
    }

    /// Padding must not hide the host or the framing, so one more of each known header is kept.
    fn keep_late(&mut self) -> bool {
        let (name, _) = split_header(&self.held[self.current_line..], false);
        let bit = Known::of(name).map_or(0, |known| 1 << known as u32) & !self.kept_late;
        self.kept_late |= bit;
        bit != 0
    }
}
