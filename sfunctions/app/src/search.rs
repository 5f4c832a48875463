//! Finds a short marker in a stream, holding back only what might be its start.

use crate::detect::Miss;

pub(crate) trait Marker {
    /// The first offset at which the marker might start.
    fn candidate(&self, bytes: &[u8]) -> Option<usize>;
    /// The length of the marker that starts `bytes`. No marker may lie inside another.
    fn test(&self, bytes: &[u8]) -> Result<usize, Miss>;
}

/// Returns where in `input` the marker ends, and leaves the marker in `held`.
///
/// The bytes before it go to `passed`, each piece with the offset in `input` that it lies before.
pub(crate) fn search(
    marker: &impl Marker,
    held: &mut Vec<u8>,
    input: &[u8],
    mut passed: impl FnMut(&[u8], usize),
) -> Option<usize> {
    let mut from = 0;
    while !held.is_empty() {
        held.push(*input.get(from)?);
        from += 1;
        let (start, found) = first(marker, held);
        if start > 0 {
            passed(&held[..start], from);
            held.drain(..start);
        }
        if found.is_some() {
            return Some(from);
        }
    }
    let (start, found) = first(marker, &input[from..]);
    let start = from + start;
    if start > from {
        passed(&input[from..start], start);
    }
    let end = found.map(|len| start + len);
    held.extend_from_slice(&input[start..end.unwrap_or(input.len())]);
    end
}

/// Where the first marker starts or may yet, and its length if it is whole.
fn first(marker: &impl Marker, bytes: &[u8]) -> (usize, Option<usize>) {
    let mut at = 0;
    while let Some(ahead) = marker.candidate(&bytes[at..]) {
        at += ahead;
        match marker.test(&bytes[at..]) {
            Err(Miss::Never) => at += 1,
            found => return (at, found.ok()),
        }
    }
    (bytes.len(), None)
}
