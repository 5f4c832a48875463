//! What `decode-event` can ask of a packet. Nothing is noted while decoding: a rule that asks looks
//! at the headers again.

use crate::ip::{self, V4_LEN, V6_LEN, extension};
use crate::options::Options;
use crate::packet::protocol::{GRE, ICMP, ICMPV6, SCTP, TCP, UDP};
use crate::packet::{Packet, Transport};
use crate::tunnel::{IPV4_IN_IP, IPV6_IN_IP};
use crate::wire::be16;

const NO_NEXT_HEADER: u8 = 59;

type Shows = fn(Layers) -> bool;

const EVENTS: &[(&str, Shows)] = &[
    ("ipv4.opt_duplicate", |it| repeats_an_option(it.v4(), |_| true)),
    ("ipv4.icmpv6", |it| !it.is_v6() && it.carries(ICMPV6).is_some()),
    ("ipv4.frag_pkt_too_large", |it| !it.is_v6() && it.is_oversized_fragment()),
    ("ipv6.icmpv4", |it| it.is_v6() && it.carries(ICMP).is_some()),
    ("ipv6.frag_pkt_too_large", |it| it.is_v6() && it.is_oversized_fragment()),
    ("ipv6.exthdr_dupl_fh", |it| it.extensions(extension::FRAGMENT).count() > 1),
    ("ipv6.exthdr_dupl_rh", |it| it.extensions(extension::ROUTING).count() > 1),
    ("ipv6.exthdr_dupl_hh", |it| it.extensions(extension::HOP_BY_HOP).count() > 1),
    // One may stand before a routing header, and one after it.
    ("ipv6.exthdr_dupl_dh", |it| it.extensions(extension::DESTINATION).count() > 2),
    ("ipv6.exthdr_dupl_ah", |it| it.extensions(extension::AH).count() > 1),
    ("ipv6.exthdr_ah_res_not_null", |it| it.extensions(extension::AH).any(|ah| ah[2..4] != [0, 0])),
    ("ipv6.exthdr_useless_fh", |it| {
        it.extensions(extension::FRAGMENT).any(|header| header[2] == 0 && header[3] & 0xf9 == 0)
    }),
    ("ipv6.fh_non_zero_reserved_field", |it| {
        it.extensions(extension::FRAGMENT).any(|header| header[1] != 0)
    }),
    ("ipv6.rh_type_0", |it| it.extensions(extension::ROUTING).any(|header| header[2] == 0)),
    ("ipv6.data_after_none_header", |it| {
        it.is_v6() && it.carries(NO_NEXT_HEADER).is_some_and(|rest| !rest.is_empty())
    }),
    ("ipv6.ipv4_in_ipv6_too_small", |it| it.is_v6() && it.falls_short(IPV4_IN_IP, V4_LEN)),
    ("ipv6.ipv6_in_ipv6_too_small", |it| it.is_v6() && it.falls_short(IPV6_IN_IP, V6_LEN)),
    ("ipv6.ipv4_in_ipv6_wrong_version", |it| {
        it.is_v6() && it.fixed(IPV4_IN_IP, V4_LEN).is_some_and(|inner| inner[0] >> 4 != 4)
    }),
    ("ipv6.ipv6_in_ipv6_wrong_version", |it| {
        it.is_v6() && it.fixed(IPV6_IN_IP, V6_LEN).is_some_and(|inner| inner[0] >> 4 != 6)
    }),
    ("tcp.pkt_too_small", |it| it.falls_short(TCP, 20)),
    ("tcp.hlen_too_small", |it| it.tcp_header_len().is_some_and(|len| len < 20)),
    ("tcp.invalid_optlen", |it| it.tcp_header_len().is_some_and(|len| it.falls_short(TCP, len))),
    ("tcp.opt_invalid_len", |it| {
        !Options::of(it.tcp()).well_formed() || Options::of(it.tcp()).any(has_wrong_length)
    }),
    ("tcp.opt_duplicate", |it| repeats_an_option(it.tcp(), |kind| matches!(kind, 2..=5 | 8))),
    ("udp.hlen_too_small", |it| it.falls_short(UDP, 8)),
    ("udp.pkt_too_small", |it| it.bad_udp_len().is_some_and(|len| len >= 8)),
    ("udp.len_invalid", |it| it.bad_udp_len().is_some_and(|len| len < 8)),
    ("sctp.pkt_too_small", |it| it.falls_short(SCTP, 12)),
    ("gre.pkt_too_small", |it| it.falls_short(GRE, 4)),
    ("gre.wrong_version", |it| it.fixed(GRE, 4).is_some_and(|header| header[1] & 7 > 1)),
    ("icmpv4.pkt_too_small", |it| !it.is_v6() && it.falls_short(ICMP, 8)),
    ("icmpv4.unknown_type", |it| matches!(it.icmp(false), Some((19.., _)))),
    ("icmpv4.unknown_code", |it| {
        matches!(
            it.icmp(false),
            Some((0 | 4 | 8 | 13..=18, 1..) | (3, 16..) | (5, 4..) | (11, 2..) | (12, 3..))
        )
    }),
    ("icmpv6.pkt_too_small", |it| it.is_v6() && it.falls_short(ICMPV6, 8)),
    ("icmpv6.unknown_code", |it| {
        matches!(it.icmp(true), Some((1, 8..) | (2 | 128..=137, 1..) | (3, 2..) | (4, 3..)))
    }),
    ("icmpv6.experimentation_type", |it| matches!(it.icmp(true), Some((100 | 101 | 200 | 201, _)))),
    ("icmpv6.unassigned_type", |it| {
        matches!(it.icmp(true), Some((5..=99 | 102..=126 | 162..=199 | 202..=254, _)))
    }),
    ("icmpv6.mld_message_with_invalid_hl", |it| {
        matches!(it.icmp(true), Some((130..=132, _))) && it.packet.ttl(it.bytes) != 1
    }),
];

/// Something amiss in a packet whose IP header is sound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Event(u8);

impl Event {
    pub fn all() -> impl Iterator<Item = Self> {
        (0..EVENTS.len() as u8).map(Self)
    }

    /// As `decode-event` spells it.
    pub fn name(self) -> &'static str {
        EVENTS[usize::from(self.0)].0
    }

    /// `bytes` are those that the packet's offsets point into.
    pub fn shows_in(self, packet: &Packet, bytes: &[u8]) -> bool {
        EVENTS[usize::from(self.0)].1(Layers { packet, bytes })
    }
}

#[derive(Clone, Copy)]
struct Layers<'a> {
    packet: &'a Packet,
    bytes: &'a [u8],
}

impl<'a> Layers<'a> {
    fn is_v6(self) -> bool {
        self.packet.tuple.ipv6
    }

    fn v4(self) -> &'a [u8] {
        self.packet.ipv4_header(self.bytes).unwrap_or_default()
    }

    /// The IPv6 extension headers of one kind. Each has at least eight bytes.
    fn extensions(self, kind: u8) -> impl Iterator<Item = &'a [u8]> {
        let headers = if self.is_v6() { &self.bytes[self.packet.network_header()] } else { &[] };
        ip::extensions(headers).filter(move |found| found.0 == kind).map(|(_, header)| header)
    }

    fn is_oversized_fragment(self) -> bool {
        let offset = self.packet.frag_offset(self.bytes).filter(|_| self.packet.fragment);
        offset.is_some_and(|at| usize::from(at) + self.packet.payload().len() > u16::MAX.into())
    }

    /// What follows the IP headers of a whole packet of this protocol.
    fn carries(self, protocol: u8) -> Option<&'a [u8]> {
        let Self { packet, bytes } = self;
        (packet.tuple.protocol == protocol && !packet.fragment)
            .then(|| &bytes[packet.transport_at as usize..packet.end as usize])
    }

    fn fixed(self, protocol: u8, len: usize) -> Option<&'a [u8]> {
        self.carries(protocol)?.get(..len)
    }

    /// Through the sender's fault, and not the capture's.
    fn falls_short(self, protocol: u8, len: usize) -> bool {
        self.carries(protocol).is_some_and(|rest| rest.len() + (self.packet.missing as usize) < len)
    }

    fn tcp_header_len(self) -> Option<usize> {
        Some(usize::from(self.fixed(TCP, 20)?[12] >> 4) * 4)
    }

    fn tcp(self) -> &'a [u8] {
        match self.packet.transport {
            Transport::Tcp { .. } => &self.bytes[self.packet.transport_header()],
            _ => &[],
        }
    }

    /// The length field for which a UDP header was refused.
    fn bad_udp_len(self) -> Option<u16> {
        be16(self.fixed(UDP, 8).filter(|_| self.packet.transport == Transport::Opaque)?, 4).ok()
    }

    fn icmp(self, v6: bool) -> Option<(u8, u8)> {
        let Transport::Icmp { kind, code } = self.packet.transport else { return None };
        (self.is_v6() == v6).then_some((kind, code))
    }
}

fn repeats_an_option(header: &[u8], counts: fn(u8) -> bool) -> bool {
    let kinds =
        || Options::of(header).map(|(kind, _)| kind).filter(|&kind| kind > 1 && counts(kind));
    kinds().enumerate().any(|(place, kind)| kinds().take(place).any(|earlier| earlier == kind))
}

/// Of TCP's segment size, window scale, selective acknowledgments and timestamps.
fn has_wrong_length((kind, value): (u8, &[u8])) -> bool {
    match kind {
        2 => value.len() != 2,
        3 => value.len() != 1,
        4 => !value.is_empty(),
        5 => !value.len().is_multiple_of(8),
        8 => value.len() != 8,
        _ => false,
    }
}
