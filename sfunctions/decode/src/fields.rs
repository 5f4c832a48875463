//! Header fields that few rules ask for, read on demand.
//!
//! Each method takes the bytes that the packet's offsets point into.

use crate::ip::{self, extension};
use crate::options::Options;
use crate::packet::protocol::{SCTP, TCP, UDP};
use crate::packet::{Packet, Transport, Tuple};
use crate::transport;
use crate::wire::{be16, be32};

impl Packet {
    /// The time to live, or the hop limit.
    pub fn ttl(&self, bytes: &[u8]) -> u8 {
        let at = self.network_at as usize + if self.tuple.ipv6 { 7 } else { 8 };
        bytes.get(at).copied().unwrap_or(0)
    }

    /// IPv4 only.
    pub fn tos(&self, bytes: &[u8]) -> Option<u8> {
        self.ipv4_header(bytes)?.get(1).copied()
    }

    /// IPv4 only.
    pub fn ip_id(&self, bytes: &[u8]) -> Option<u16> {
        be16(self.ipv4_header(bytes)?, 4).ok()
    }

    /// The IPv4 flags: reserved 0x80, don't fragment 0x40, more fragments 0x20.
    pub fn frag_bits(&self, bytes: &[u8]) -> Option<u8> {
        Some(self.ipv4_header(bytes)?.get(6)? & 0xe0)
    }

    /// In bytes. An IPv6 packet has one only if it has a fragment header.
    pub fn frag_offset(&self, bytes: &[u8]) -> Option<u16> {
        let headers = bytes.get(self.network_header())?;
        if self.tuple.ipv6 {
            Some(be16(ip::find_extension(headers, extension::FRAGMENT)?, 2).ok()? & !7)
        } else {
            Some(be16(headers, 6).ok()? << 3)
        }
    }

    /// What the fragments of one datagram have in common, besides their tuple and segment.
    pub fn fragment_id(&self, bytes: &[u8]) -> Option<u32> {
        let headers = bytes.get(self.network_header())?;
        Some(ip::parse(headers, usize::MAX, self.tuple.ipv6).ok()?.fragment?.id)
    }

    /// A fragment with what it tells of its datagram: the protocol and, if it is the first and long
    /// enough, the transport header. `None` if more extension headers hide even the protocol.
    pub fn datagram_head(&self, bytes: &[u8]) -> Option<Self> {
        let headers = bytes.get(self.network_header())?;
        let fragment = ip::parse(headers, usize::MAX, self.tuple.ipv6).ok()?.fragment?;
        let protocol = fragment.protocol;
        if protocol == extension::AH || self.tuple.ipv6 && ip::is_extension(protocol) {
            return None;
        }
        let bare = Self { tuple: Tuple { protocol, ..self.tuple }, ..*self };
        // The rest is missing, so that a UDP length may reach beyond this fragment.
        let mut head = Self { missing: u16::MAX.into(), ..bare };
        let parsed =
            fragment.offset == 0 && transport::parse(&mut head, bytes.get(self.payload())?).is_ok();
        Some(if parsed { head } else { bare })
    }

    /// Whether the IPv4 header has an option with this type byte or, for `None`, any option.
    /// End-of-list and no-operation count as options.
    pub fn has_ip_option(&self, bytes: &[u8], wanted: Option<u8>) -> bool {
        let mut options = Options::of(self.ipv4_header(bytes).unwrap_or_default());
        options.any(|(kind, _)| wanted.is_none_or(|wanted| wanted == kind))
    }

    pub fn tcp_mss(&self, bytes: &[u8]) -> Option<u16> {
        self.tcp_option(bytes, 2).map(u16::from_be_bytes)
    }

    /// The shift as it was sent: a receiver treats more than 14 as 14.
    pub fn tcp_window_scale(&self, bytes: &[u8]) -> Option<u8> {
        self.tcp_option(bytes, 3).map(u8::from_be_bytes)
    }

    /// Of an echo, timestamp, information or address mask message.
    pub fn icmp_id(&self, bytes: &[u8]) -> Option<u16> {
        be16(self.icmp_query(bytes)?, 4).ok()
    }

    /// Of the same messages as [`Self::icmp_id`].
    pub fn icmp_seq(&self, bytes: &[u8]) -> Option<u16> {
        be16(self.icmp_query(bytes)?, 6).ok()
    }

    /// Of a "packet too big" message.
    pub fn icmpv6_mtu(&self, bytes: &[u8]) -> Option<u32> {
        match self.icmp_kind()? {
            (true, 2) => be32(bytes.get(self.transport_header())?, 4).ok(),
            _ => None,
        }
    }

    /// The tuple of the packet that an ICMP or ICMPv6 error quotes, as that packet was sent.
    pub fn quoted_tuple(&self, bytes: &[u8]) -> Option<Tuple> {
        let (ipv6, kind) = self.icmp_kind()?;
        if !matches!((ipv6, kind), (false, 3..=5 | 11 | 12) | (true, 1..=4)) {
            return None;
        }
        let quoted = bytes.get(self.payload())?;
        let ip = ip::parse(quoted, usize::MAX, ipv6).ok()?;
        let (protocol, offset) =
            ip.fragment.map_or((ip.protocol, 0), |it| (it.protocol, it.offset));
        let port = |at| be16(quoted, ip.header_len + at).ok();
        let ports = match protocol {
            TCP | UDP | SCTP if offset > 0 => return None,
            TCP | UDP | SCTP => [port(0)?, port(2)?],
            _ => [0; 2],
        };
        Some(Tuple { addresses: ip.addresses, ports, protocol, ..self.tuple })
    }

    /// The type of the ICMP or ICMPv6 message that an error quotes, if it quotes one.
    pub fn quoted_icmp_kind(&self, bytes: &[u8]) -> Option<u8> {
        let quoted = bytes.get(self.payload())?;
        let ip = ip::parse(quoted, usize::MAX, self.tuple.ipv6).ok()?;
        let (protocol, offset) =
            ip.fragment.map_or((ip.protocol, 0), |it| (it.protocol, it.offset));
        quoted
            .get(ip.header_len)
            .copied()
            .filter(|_| protocol == self.tuple.protocol && offset == 0)
    }

    /// With its options, but without any authentication header.
    pub(crate) fn ipv4_header<'a>(&self, bytes: &'a [u8]) -> Option<&'a [u8]> {
        let headers = bytes.get(self.network_header()).filter(|_| !self.tuple.ipv6)?;
        headers.get(..ip::v4_header_len(*headers.first()?))
    }

    fn tcp_option<const N: usize>(&self, bytes: &[u8], wanted: u8) -> Option<[u8; N]> {
        let Transport::Tcp { .. } = self.transport else { return None };
        Options::of(bytes.get(self.transport_header())?)
            .filter(|&(kind, _)| kind == wanted)
            .find_map(|(_, value)| value.try_into().ok())
    }

    /// Whether it is ICMPv6, and the message type.
    fn icmp_kind(&self) -> Option<(bool, u8)> {
        let Transport::Icmp { kind, .. } = self.transport else { return None };
        Some((self.tuple.ipv6, kind))
    }

    fn icmp_query<'a>(&self, bytes: &'a [u8]) -> Option<&'a [u8]> {
        match self.icmp_kind()? {
            (false, 0 | 8 | 13..=18) | (true, 128 | 129) => bytes.get(self.transport_header()),
            _ => None,
        }
    }
}
