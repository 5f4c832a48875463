//! For the protocols that speak in lines.

use crate::bytes::{append_up_to, chomp, release, split_before, until_newline};

/// Collects one line, up to `LIMIT` bytes of it.
#[derive(Default)]
pub(crate) struct Line<const LIMIT: usize> {
    held: Vec<u8>,
    /// How many bytes did not fit.
    pub excess: u64,
}

impl<const LIMIT: usize> Line<LIMIT> {
    /// Takes from `input[*at..]`, and returns whether the line is now whole.
    pub fn take(&mut self, input: &[u8], at: &mut usize) -> bool {
        let (piece, is_whole) = until_newline(&input[*at..]);
        self.excess += append_up_to(&mut self.held, piece, LIMIT) as u64;
        *at += piece.len() + usize::from(is_whole);
        is_whole
    }

    /// Without its ending.
    pub fn text(&self) -> &[u8] {
        chomp(&self.held)
    }

    pub fn ends_in_crlf(&self) -> bool {
        self.held.ends_with(b"\r")
    }

    /// Its first word, and the rest.
    pub fn words(&self) -> (&[u8], &[u8]) {
        let (first, rest) =
            split_before(self.text().trim_ascii_start(), |byte| byte.is_ascii_whitespace());
        (first, rest.trim_ascii_start())
    }

    /// The code of a reply, and whether more lines of it follow.
    pub fn code(&self) -> Option<(u16, bool)> {
        let (digits, rest) = self.text().split_first_chunk::<3>()?;
        let code = digits.iter().try_fold(0, |code, digit| {
            digit.is_ascii_digit().then(|| code * 10 + u16::from(digit - b'0'))
        })?;
        matches!(rest, [] | [b' ' | b'-', ..]).then(|| (code, rest.starts_with(b"-")))
    }

    pub fn len(&self) -> usize {
        self.held.len()
    }

    pub fn clear(&mut self) {
        release(&mut self.held);
        self.excess = 0;
    }
}
