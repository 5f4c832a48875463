//! The Internet checksum (RFC 1071).

use crate::ip::{self, extension};
use crate::options::Options;
use crate::packet::{Packet, Transport};
use crate::wire::{be16, be32, be128, put16};

impl Packet {
    /// Whether the TCP or UDP checksum is right. Also true where there is none to judge: other
    /// protocols, fragments, packets that the capture cut short, and UDP sent without one.
    pub fn checksum_ok(&self, bytes: &[u8]) -> bool {
        let Some(segment) = bytes.get(self.transport_at as usize..self.end as usize) else {
            return true;
        };
        let present = match self.transport {
            Transport::Tcp { .. } => true,
            // Over IPv6 only tunnels may leave it out (RFC 6935).
            Transport::Udp => be16(segment, 6) != Ok(0) || self.tuple.ipv6 && !self.carries_tunnel,
            _ => false,
        };
        if !present || self.missing > 0 {
            return true;
        }
        let [source, destination] = self.tuple.addresses;
        let holds = |to| transport([source, to], self.tuple.protocol, segment) == 0;
        holds(destination) || self.end_of_route(bytes).is_some_and(holds)
    }

    /// A source-routed packet is summed with its final destination, not with its next hop.
    #[cold]
    fn end_of_route(&self, bytes: &[u8]) -> Option<u128> {
        const LOOSE_ROUTE: u8 = 131;
        const STRICT_ROUTE: u8 = 137;
        if let Some(header) = self.ipv4_header(bytes) {
            let (_, route) = Options::of(header)
                .find(|&(kind, _)| matches!(kind, LOOSE_ROUTE | STRICT_ROUTE))?;
            return be32(route, route.len().checked_sub(4)?).ok().map(u128::from);
        }
        let routing = ip::find_extension(bytes.get(self.network_header())?, extension::ROUTING)?;
        let (kind, hops_left) = (routing[2], routing[3]);
        let at = match kind {
            _ if hops_left == 0 => return None,
            0 | 2 => routing.len().checked_sub(16)?,
            // Segment routing lists its hops backwards.
            4 => 8,
            _ => return None,
        };
        be128(routing, at).ok()
    }
}

/// The checksum of `segment` behind its pseudo-header: zero if it holds the right one already.
pub fn transport(addresses: [u128; 2], protocol: u8, segment: &[u8]) -> u16 {
    !fold(u64::from(pseudo_header(addresses, protocol, segment.len())) + u64::from(sum(segment)))
}

/// Its sum, which an interface expects in the place of a checksum that it is to finish.
pub fn pseudo_header(addresses: [u128; 2], protocol: u8, len: usize) -> u16 {
    let words = |address: u128| (0..4).map(move |word| u64::from((address >> (32 * word)) as u32));
    let pseudo = addresses.into_iter().flat_map(words).sum::<u64>();
    fold(pseudo + u64::from(protocol) + len as u64)
}

/// Gives an IPv4 header its checksum.
pub fn seal_ipv4(header: &mut [u8]) {
    put16(header, 10, 0);
    put16(header, 10, !sum(header));
}

/// The sum does not care about byte order or word size, so it takes native 32-bit words into
/// 64 bits: no swaps and no carries, which lets the loop vectorise.
pub fn sum(bytes: &[u8]) -> u16 {
    let (words, tail) = bytes.as_chunks::<4>();
    let total: u64 = words.iter().map(|word| u64::from(u32::from_ne_bytes(*word))).sum();
    let last = std::array::from_fn(|at| tail.get(at).copied().unwrap_or(0));
    u16::from_be(fold(total + u64::from(u32::from_ne_bytes(last))))
}

fn fold(sum: u64) -> u16 {
    let (half, carry) = (sum as u32).overflowing_add((sum >> 32) as u32);
    let half = half + u32::from(carry);
    let (quarter, carry) = (half as u16).overflowing_add((half >> 16) as u16);
    quarter + u16::from(carry)
}
