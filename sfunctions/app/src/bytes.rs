//! Small tools for bytes that arrive in pieces.

/// Empties a reassembly buffer, and frees one too large for an idle flow to keep.
pub(crate) fn release(held: &mut Vec<u8>) {
    if held.capacity() > 2048 {
        *held = Vec::new();
    }
    held.clear();
}

/// Appends as much as fits under `limit`, and returns how many bytes did not.
pub(crate) fn append_up_to(held: &mut Vec<u8>, bytes: &[u8], limit: usize) -> usize {
    let kept = bytes.len().min(limit.saturating_sub(held.len()));
    held.extend_from_slice(&bytes[..kept]);
    bytes.len() - kept
}

/// How many of the `available` bytes belong to a unit that has `left` to go.
pub(crate) fn share(left: u64, available: usize) -> usize {
    left.min(available as u64) as usize
}

/// The bytes before the first line feed, and whether there is one.
pub(crate) fn until_newline(bytes: &[u8]) -> (&[u8], bool) {
    memchr::memchr(b'\n', bytes).map_or((bytes, false), |end| (&bytes[..end], true))
}

/// A line without its ending.
pub(crate) fn chomp(mut line: &[u8]) -> &[u8] {
    while let [rest @ .., b'\r' | b'\n'] = line {
        line = rest;
    }
    line
}

/// Splits before the first byte that passes `test`; the second half is empty if none does.
pub(crate) fn split_before(bytes: &[u8], test: impl Fn(u8) -> bool) -> (&[u8], &[u8]) {
    bytes.split_at(bytes.iter().position(|&byte| test(byte)).unwrap_or(bytes.len()))
}

pub(crate) fn starts_caseless(bytes: &[u8], prefix: &[u8]) -> bool {
    bytes.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix))
}

pub(crate) fn find_caseless(bytes: &[u8], needle: &[u8]) -> Option<usize> {
    bytes.windows(needle.len()).position(|window| window.eq_ignore_ascii_case(needle))
}

pub(crate) fn hex_digit(byte: u8) -> Option<u8> {
    char::from(byte).to_digit(16).map(|digit| digit as u8)
}

pub(crate) fn hex_pair(byte: u8) -> [u8; 2] {
    [byte >> 4, byte & 0xf].map(|digit| b"0123456789abcdef"[usize::from(digit)])
}

/// Collects a header of `N` bytes.
#[derive(Clone, Copy)]
pub(crate) struct Fixed<const N: usize> {
    bytes: [u8; N],
    len: u8,
}

impl<const N: usize> Default for Fixed<N> {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl<const N: usize> Fixed<N> {
    pub const EMPTY: Self = Self { bytes: [0; N], len: 0 };

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Takes what it lacks from `input[*at..]`. Once whole, it yields the header and starts afresh.
    pub fn fill(&mut self, input: &[u8], at: &mut usize) -> Option<[u8; N]> {
        let len = usize::from(self.len);
        let taken = (N - len).min(input.len() - *at);
        self.bytes[len..len + taken].copy_from_slice(&input[*at..*at + taken]);
        *at += taken;
        self.len = ((len + taken) % N) as u8;
        (len + taken == N).then_some(self.bytes)
    }
}

/// Reads big-endian fields off the front of a message.
#[derive(Clone, Copy)]
pub(crate) struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        self.0.split_off(..count)
    }

    pub fn number(&mut self, width: usize) -> Option<usize> {
        Some(self.take(width)?.iter().fold(0, |number, &byte| number << 8 | usize::from(byte)))
    }

    /// The bytes that follow a length of `width` bytes.
    pub fn vector(&mut self, width: usize) -> Option<&'a [u8]> {
        let len = self.number(width)?;
        self.take(len)
    }
}
