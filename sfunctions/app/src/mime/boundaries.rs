//! The lines that end a part.

use crate::detect::{Miss, byte, or_else, prefix_by, require};
use crate::search::Marker;

/// Of the multiparts that are open, outermost first.
#[derive(Default)]
pub(super) struct Boundaries(pub Vec<Vec<u8>>);

#[derive(Clone, Copy)]
pub(super) struct Delimiter {
    /// Its place among the boundaries.
    pub depth: usize,
    pub is_last: bool,
    /// With the blank or the line end after it.
    len: usize,
}

impl Boundaries {
    /// The one that `line` starts with. It may be an outer one, if inner parts are left open.
    pub fn delimiter(&self, line: &[u8]) -> Result<Delimiter, Miss> {
        prefix_by(line, &[b"--"], u8::eq)?;
        let mut best = Err(Miss::Never);
        for (depth, boundary) in self.0.iter().enumerate().rev() {
            let ending = |end: usize, is_last| {
                require(byte(line, end)?.is_ascii_whitespace())?;
                Ok(Delimiter { depth, is_last, len: end + 1 })
            };
            let found = starts_with(&line[2..], boundary).and_then(|len| {
                or_else(ending(2 + len, false), || {
                    ending(2 + len + prefix_by(&line[2 + len..], &[b"--"], u8::eq)?, true)
                })
            });
            // The shortest, since it is the first to be whole.
            best = match (best, found) {
                (Ok(Delimiter { len, .. }), Ok(found)) if found.len < len => Ok(found),
                (Ok(_), _) | (_, Err(Miss::Never)) => best,
                _ => found,
            };
        }
        best
    }
}

/// As [`prefix_by`], but fast enough to compare every long boundary for each tiny packet.
fn starts_with(bytes: &[u8], boundary: &[u8]) -> Result<usize, Miss> {
    let len = bytes.len().min(boundary.len());
    require(bytes[..len] == boundary[..len])?;
    (len == boundary.len()).then_some(len).ok_or(Miss::NotYet)
}

/// A delimiter, with the line end before it.
impl Marker for Boundaries {
    fn candidate(&self, bytes: &[u8]) -> Option<usize> {
        memchr::memchr2(b'\r', b'\n', bytes).filter(|_| !self.0.is_empty())
    }

    fn test(&self, bytes: &[u8]) -> Result<usize, Miss> {
        let start = prefix_by(bytes, &[b"\r\n", b"\n"], u8::eq)?;
        Ok(start + self.delimiter(&bytes[start..])?.len)
    }
}
