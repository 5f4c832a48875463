//! Joins a run of TCP segments into one large frame, which the kernel or the card cuts again.
//!
//! Most of what a frame costs is handing it over. Only runs that segmentation gives back byte for
//! byte are joined, so the wire sees no difference.

use std::iter;

use pass_decode::checksum;
use pass_decode::protocol::TCP;
use pass_decode::tcp_flags::{ACK, PSH};

use crate::Offload;
use crate::words::{be16, put16};

const LINK: usize = 14;
const LONGEST_PACKET: usize = u16::MAX as usize - LINK;
const LONGEST_HEADERS: usize = LINK + 40 + 60;
/// Shorter runs gain nothing.
const SHORTEST_RUN: usize = 3;
/// Well within the parts that one system call takes.
const LONGEST_RUN: usize = 256;
/// Within a TCP header.
const SEQUENCE: usize = 4;
const FLAGS: usize = 13;
const CHECKSUM: usize = 16;

/// Of an untagged, unfragmented TCP frame without IP options or extension headers.
#[derive(Clone, Copy)]
struct Layout {
    ipv6: bool,
    transport: usize,
    payload: usize,
}

impl Layout {
    fn of(frame: &[u8]) -> Option<Self> {
        let (ipv6, transport) = match frame.get(12..24)? {
            [0x08, 0x00, 0x45, _, _, _, _, _, 0 | 0x40, 0, _, TCP] => (false, LINK + 20),
            [0x86, 0xdd, _, _, _, _, _, _, TCP, ..] => (true, LINK + 40),
            _ => return None,
        };
        let payload = transport + usize::from(frame.get(transport + 12)? >> 4) * 4;
        (payload >= transport + 20 && payload < frame.len()).then_some(Self {
            ipv6,
            transport,
            payload,
        })
    }

    fn addresses(self, frame: &[u8]) -> [u128; 2] {
        let width = if self.ipv6 { 16 } else { 4 };
        let number = |bytes: &[u8]| bytes.iter().fold(0, |sum, &byte| sum << 8 | u128::from(byte));
        [2, 1].map(|back| number(&frame[self.transport - back * width..][..width]))
    }

    /// Makes the IP header that of the `index`th segment after it, in a frame of `len` bytes.
    fn rewrite_ip(self, headers: &mut [u8], index: usize, len: usize) {
        if self.ipv6 {
            return put16(headers, LINK + 4, (len - self.transport) as u16);
        }
        put16(headers, LINK + 2, (len - LINK) as u16);
        put16(headers, LINK + 4, be16(headers, LINK + 4).wrapping_add(index as u16));
        checksum::seal_ipv4(&mut headers[LINK..self.transport]);
    }

    /// Whether segmentation would make `frame`, its checksum aside, as the `index`th segment after `first`.
    fn gives(self, first: &[u8], index: usize, frame: &[u8]) -> bool {
        let Self { transport, payload, .. } = self;
        if !(payload + 1..=first.len()).contains(&frame.len()) {
            return false;
        }
        let mut headers = [0; LONGEST_HEADERS];
        let headers = &mut headers[..payload];
        headers.copy_from_slice(&first[..payload]);
        self.rewrite_ip(headers, index, frame.len());
        let (tcp, theirs) = (&mut headers[transport..], &frame[transport..]);
        let start = u32::from(be16(tcp, SEQUENCE)) << 16 | u32::from(be16(tcp, SEQUENCE + 2));
        let sequence = start.wrapping_add((index * (first.len() - payload)) as u32);
        tcp[SEQUENCE..SEQUENCE + 4].copy_from_slice(&sequence.to_be_bytes());
        tcp[FLAGS] = ACK | theirs[FLAGS] & PSH;
        put16(tcp, CHECKSUM, be16(theirs, CHECKSUM));
        *headers == frame[..payload]
    }

    fn has_right_checksum(self, frame: &[u8]) -> bool {
        checksum::transport(self.addresses(frame), TCP, &frame[self.transport..]) == 0
    }
}

/// A large frame, whose payload is still in its segments.
pub(crate) struct Run<'a> {
    pub offload: Offload,
    pub segments: &'a [(&'a [u8], Offload)],
    headers: [u8; LONGEST_HEADERS],
    payload: usize,
}

impl Run<'_> {
    pub fn parts(&self) -> impl Iterator<Item = &[u8]> {
        let payloads = self.segments.iter().map(|(frame, _)| &frame[self.payload..]);
        iter::once(&self.headers[..self.payload]).chain(payloads)
    }
}

/// The run that `frames` start with.
pub(crate) fn join<'a>(frames: &'a [(&'a [u8], Offload)]) -> Option<Run<'a>> {
    let (first, _) = *frames.first().filter(|_| frames.len() >= SHORTEST_RUN)?;
    let layout @ Layout { ipv6, transport, payload } = Layout::of(first)?;
    // Most frames start no run, and need not be summed to show it.
    if !layout.gives(first, SHORTEST_RUN - 1, frames[SHORTEST_RUN - 1].0) {
        return None;
    }
    let (size, mut count) = (first.len() - payload, 0);
    for &(frame, offload) in frames.iter().take(LONGEST_RUN.min((LONGEST_PACKET - payload) / size))
    {
        // A wrong checksum would come out mended.
        let joins = offload.is_finished() && layout.gives(first, count, frame);
        if !joins || !layout.has_right_checksum(frame) {
            break;
        }
        count += 1;
        // Only the last segment may be short, or be pushed.
        if frame.len() < first.len() || frame[transport + FLAGS] & PSH != 0 {
            break;
        }
    }
    let segments = Some(&frames[..count]).filter(|_| count >= SHORTEST_RUN)?;
    let (last, _) = segments[count - 1];
    let (mut headers, len) = ([0; LONGEST_HEADERS], last.len() + (count - 1) * size);
    headers[..payload].copy_from_slice(&first[..payload]);
    layout.rewrite_ip(&mut headers, 0, len);
    headers[transport + FLAGS] = last[transport + FLAGS];
    let started = checksum::pseudo_header(layout.addresses(first), TCP, len - transport);
    put16(&mut headers, transport + CHECKSUM, started);
    let offload = Offload::of_tcp(ipv6, transport..payload, size);
    Some(Run { offload, segments, headers, payload })
}
