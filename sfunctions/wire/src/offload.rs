//! The work that is left to the interface by which a frame leaves.

use std::ops::Range;

use pass_decode::protocol::{TCP, UDP};

use crate::tunnel::{outer_header, protocol};

const TCP_CHECKSUM_AT: u16 = 16;
const NEEDS_CHECKSUM: u8 = 1;
const CHECKSUM_VALID: u8 = 2;
const SEGMENT_TCP4: u8 = 1;
const SEGMENT_TCP6: u8 = 4;
const SEGMENT_UDP: u8 = 5;

/// A frame's `virtio_net_hdr`. The default is that of a finished frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Offload {
    flags: u8,
    kind: u8,
    headers_len: u16,
    segment_size: u16,
    checksum_start: u16,
    checksum_offset: u16,
}

/// How a large frame is to be cut.
pub(crate) struct Segmentation {
    pub protocol: u8,
    /// The innermost transport header.
    pub transport: Range<usize>,
    /// Of each segment's payload. Not zero.
    pub size: usize,
}

impl Offload {
    /// Of a finished frame whose checksum is known to be right.
    pub(crate) fn verified() -> Self {
        Self { flags: CHECKSUM_VALID, ..Self::default() }
    }

    /// The interface has verified the TCP checksum of `frame`, or is yet to fill it in. A tunnel's own
    /// checksum says nothing of the segment in it, which its receiver may well discard.
    pub fn is_checksum_trusted(&self, frame: &[u8]) -> bool {
        if self.flags & NEEDS_CHECKSUM != 0 {
            return self.checksum_offset == TCP_CHECKSUM_AT;
        }
        self.flags & CHECKSUM_VALID != 0
            && outer_header(frame).is_some_and(|header| protocol(&frame[header]) == TCP)
    }

    /// Neither to be cut nor to be summed.
    pub(crate) fn is_finished(&self) -> bool {
        self.segment_size == 0 && self.flags & NEEDS_CHECKSUM == 0
    }

    /// For a frame with this TCP header, to be cut into payloads of `size`.
    pub(crate) fn of_tcp(ipv6: bool, header: Range<usize>, size: usize) -> Self {
        Self {
            flags: NEEDS_CHECKSUM,
            kind: if ipv6 { SEGMENT_TCP6 } else { SEGMENT_TCP4 },
            headers_len: header.end as u16,
            segment_size: size as u16,
            checksum_start: header.start as u16,
            checksum_offset: TCP_CHECKSUM_AT,
        }
    }

    /// How many frames this one stands for on a wire.
    pub fn segments(&self, frame_len: usize) -> usize {
        if self.segment_size == 0 {
            return 1;
        }
        let payload = frame_len.saturating_sub(self.headers_len.into());
        payload.div_ceil(self.segment_size.into()).max(1)
    }

    pub(crate) fn segmentation(&self) -> Option<Segmentation> {
        (self.segment_size != 0 && self.flags & NEEDS_CHECKSUM != 0).then(|| Segmentation {
            protocol: if self.kind == SEGMENT_UDP { UDP } else { TCP },
            transport: self.checksum_start.into()..self.headers_len.into(),
            size: self.segment_size.into(),
        })
    }

    /// Fits it to `frame`, in whose link header `inserted` bytes were restored.
    pub(crate) fn fitted(mut self, frame: &[u8], inserted: u16) -> Self {
        let is_unfinished = self.flags & NEEDS_CHECKSUM != 0;
        if is_unfinished {
            self.checksum_start = self.checksum_start.saturating_add(inserted);
        }
        // The kernel's own figure is only how much of the frame it held in one piece.
        if self.segment_size != 0 {
            self.headers_len = match is_unfinished {
                true => self.checksum_start.saturating_add(self.transport_header_len(frame)),
                false => self.headers_len.saturating_add(inserted),
            };
        }
        self
    }

    fn transport_header_len(&self, frame: &[u8]) -> u16 {
        if self.kind == SEGMENT_UDP {
            return 8;
        }
        frame.get(usize::from(self.checksum_start) + 12).map_or(0, |byte| u16::from(byte >> 4) * 4)
    }
}

#[cfg(test)]
mod tests {
    use pass_decode::build;

    use super::*;

    #[test]
    fn a_tunnels_checksum_does_not_vouch_for_the_segment_in_it() {
        let [from, to] = ["10.0.0.1:4000", "10.0.0.2:4789"].map(|end| end.parse().unwrap());
        let segment = build::tcp(from, to).ethernet();
        let tunnel = build::udp(from, to).payload([&[8; 8][..], &segment].concat()).ethernet();
        let left = |checksum_offset| Offload {
            flags: NEEDS_CHECKSUM,
            checksum_offset,
            ..Offload::default()
        };
        assert!(Offload::verified().is_checksum_trusted(&segment));
        assert!(left(TCP_CHECKSUM_AT).is_checksum_trusted(&tunnel));
        assert!(!Offload::verified().is_checksum_trusted(&tunnel));
        assert!(!left(6).is_checksum_trusted(&tunnel));
    }
}
