//! The fragments of one datagram, and how they are put together.

use crate::checksum;
use crate::ip::{Fragment, V6_LEN};
use crate::wire::put16;

/// Bounds the work that one more fragment can cost.
const MAX_PIECES: usize = 1024;
/// What a piece costs beyond its bytes: its entry, the list's spare room, the allocator's share.
const PIECE_OVERHEAD: usize = 80;
const FRAGMENT_HEADER_LEN: usize = 8;

/// A fragment as it arrived.
pub(crate) struct Arrival<'a> {
    pub fragment: Fragment,
    pub ipv6: bool,
    /// From the IP header up to the data.
    pub header: &'a [u8],
    pub data: &'a [u8],
}

impl Arrival<'_> {
    fn end(&self) -> usize {
        self.fragment.offset + self.data.len()
    }

    fn is_first(&self) -> bool {
        self.fragment.offset == 0 && !self.data.is_empty()
    }

    /// The most that holding it can add to [`Datagram::memory`].
    pub fn cost(&self) -> usize {
        PIECE_OVERHEAD + self.data.len() + if self.is_first() { self.header.len() } else { 0 }
    }

    /// It reaches beyond what any length field can express.
    pub fn is_oversized(&self) -> bool {
        self.end() > u16::MAX.into()
    }

    /// The header that the whole datagram gets, but for its length and checksum.
    fn whole_header(&self) -> Vec<u8> {
        let mut header = self.header.to_vec();
        if self.ipv6 {
            header.truncate(header.len() - FRAGMENT_HEADER_LEN);
            header[self.fragment.announced_at] = self.fragment.protocol;
        } else {
            // Only the reserved and don't-fragment bits remain.
            header[6] &= 0xc0;
        }
        header
    }
}

struct Piece {
    offset: usize,
    data: Box<[u8]>,
}

impl Piece {
    fn end(&self) -> usize {
        self.offset + self.data.len()
    }

    fn differs_from(&self, arrival: &Arrival) -> bool {
        let offset = arrival.fragment.offset;
        let (from, to) = (self.offset.max(offset), self.end().min(arrival.end()));
        from < to
            && self.data[from - self.offset..to - self.offset]
                != arrival.data[from - offset..to - offset]
    }
}

#[derive(Default)]
pub(crate) struct Datagram {
    /// By offset, then by arrival. That is also their precedence under the BSD overlap policy.
    pieces: Vec<Piece>,
    /// The first fragment's header and protocol.
    first: Option<(Vec<u8>, u8)>,
    /// Known from the last fragment.
    len: Option<usize>,
    /// The pieces leave no hole before this offset.
    covered: usize,
    pub memory: usize,
    /// How many were added, repeats included.
    pub fragments: u64,
}

impl Datagram {
    pub fn is_full(&self) -> bool {
        self.pieces.len() >= MAX_PIECES
    }

    pub fn is_complete(&self) -> bool {
        self.len.is_some_and(|len| self.covered >= len)
    }

    /// Whether `arrival`, which does not conflict with it, is all that it lacks.
    pub fn is_completed_by(&self, arrival: &Arrival) -> bool {
        let extend = |covered: usize, (offset, end)| match offset <= covered {
            true => covered.max(end),
            false => covered,
        };
        let covered = extend(self.covered, (arrival.fragment.offset, arrival.end()));
        let covered = self.pieces.iter().map(|it| (it.offset, it.end())).fold(covered, extend);
        let len = self.len.or((!arrival.fragment.more).then_some(arrival.end()));
        len.is_some_and(|len| covered >= len)
    }

    /// Whether receivers could disagree on the datagram, were `arrival` added.
    pub fn conflicts_with(&self, arrival: &Arrival) -> bool {
        let (end, last) = (arrival.end(), !arrival.fragment.more);
        let other_length = match self.len {
            Some(len) => end > len || last && end < len,
            None => last && self.pieces.iter().any(|piece| piece.end() > end),
        };
        let other_protocol = arrival.is_first()
            && self.first.as_ref().is_some_and(|first| first.1 != arrival.fragment.protocol);
        other_length || other_protocol || self.pieces.iter().any(|held| held.differs_from(arrival))
    }

    pub fn add(&mut self, arrival: &Arrival) {
        let (offset, end) = (arrival.fragment.offset, arrival.end());
        self.fragments += 1;
        if !arrival.fragment.more {
            self.len.get_or_insert(end);
        }
        let place = self.pieces.partition_point(|piece| piece.offset <= offset);
        let hidden = self.pieces[..place].iter().any(|piece| piece.end() >= end);
        if hidden || arrival.data.is_empty() {
            return;
        }
        if arrival.is_first() {
            self.first.get_or_insert_with(|| (arrival.whole_header(), arrival.fragment.protocol));
        }
        self.memory += arrival.cost();
        self.pieces.insert(place, Piece { offset, data: arrival.data.into() });
        for piece in &self.pieces[place..] {
            if piece.offset > self.covered {
                break;
            }
            self.covered = self.covered.max(piece.end());
        }
    }

    /// Appends the complete datagram to `out`, or nothing if it is too long for its header.
    pub fn rebuild(&self, ipv6: bool, out: &mut Vec<u8>) -> Option<()> {
        let ((header, _), len) = (self.first.as_ref()?, self.len?);
        let declared = u16::try_from(header.len() + len - if ipv6 { V6_LEN } else { 0 }).ok()?;
        let start = out.len();
        out.extend_from_slice(header);
        let header = &mut out[start..];
        if ipv6 {
            put16(header, 4, declared);
        } else {
            put16(header, 2, declared);
            checksum::seal_ipv4(header);
        }
        let mut written = 0;
        for piece in &self.pieces {
            let end = piece.end().min(len);
            if end > written {
                out.extend_from_slice(&piece.data[written - piece.offset..end - piece.offset]);
                written = end;
            }
        }
        Some(())
    }
}
