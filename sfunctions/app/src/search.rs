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
        // What is held doubles, so a long marker is not compared anew for each of its bytes.
        let (had, rest) = (held.len(), input.get(from..).filter(|rest| !rest.is_empty())?);
        let taken = had.min(rest.len());
        held.extend_from_slice(&rest[..taken]);
        let (start, found) = first(marker, held);
        if start > 0 {
            passed(&held[..start.min(had)], from + 1);
        }
        if start >= had {
            held.clear();
            break;
        }
        held.truncate(found.map_or(had + taken, |len| start + len));
        from += held.len() - had;
        held.drain(..start);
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

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;
    use crate::detect::prefix_by;

    /// A line feed and a thousand dashes. It counts the bytes that it compares.
    struct Long(Vec<u8>, Cell<usize>);

    impl Marker for Long {
        fn candidate(&self, bytes: &[u8]) -> Option<usize> {
            memchr::memchr(b'\n', bytes)
        }

        fn test(&self, bytes: &[u8]) -> Result<usize, Miss> {
            prefix_by(bytes, &[&self.0], |a, b| {
                self.1.update(|count| count + 1);
                a == b
            })
        }
    }

    #[test]
    fn near_misses_that_straddle_packets_take_linear_time_and_few_pieces() {
        let whole = [&b"\n"[..], &[b'-'; 1000]].concat();
        for near_miss in [&whole[..1000], b"\n"] {
            let marker = Long(whole.clone(), Cell::new(0));
            let before = near_miss.repeat(50_000 / near_miss.len());
            let (mut held, mut pieces) = (Vec::new(), Vec::new());
            let stream = [&before, &whole, &b"after"[..]].concat();
            let mut packets = stream.chunks(1460);
            let left = packets.find_map(|packet| {
                let end = search(&marker, &mut held, packet, |it, _| pieces.push(it.to_vec()))?;
                Some(&packet[end..])
            });
            assert!(pieces.concat() == before && held == whole && left == Some(b"after"));
            assert!(marker.1.get() < 5 * stream.len() && pieces.len() < 100);
        }
    }
}
