//! Tests on the headers of one packet.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use super::{Keyword, flag, valued};
use crate::draft::Draft;
use crate::problem::{Outcome, Shown};
use crate::value::{choose, compare, comparison, find, maybe_quoted, negation, strip_relation};
use crate::{Bits, BitsMode, Carrier, Comparison, Expr, PacketCheck, PacketNumber, Relation};

macro_rules! numeric {
    ($names:expr, $number:ident, $width:ty, $help:literal) => {
        valued(&$names, "COMPARISON", $help, |draft, value| {
            add_number(draft, PacketNumber::$number, comparison::<$width>(maybe_quoted(value))?)
        })
    };
}

pub(super) const KEYWORDS: &[Keyword] = &[
    numeric!(["dsize"], Dsize, u16, "The length of the payload."),
    numeric!(["ttl"], Ttl, u8, "The time to live, or the hop limit."),
    numeric!(["id"], IpId, u16, "The IPv4 identification."),
    valued(&["tos"], "[!]N|xHH", "The IPv4 type of service.", type_of_service),
    valued(&["ip_proto"], "[!|<|>]N|NAME", "The IP protocol, in an `ip` rule.", ip_protocol),
    valued(&["l3_proto"], "ipv4|ipv6", "The IP version.", ip_version),
    valued(
        &["ipopts"],
        "NAME",
        "An IPv4 option: `eol`, `nop`, `rr`, `ts`, `sec`, `esec`, `lsrr`, `ssrr`, \
         `satid` or `any`.",
        ip_option,
    ),
    valued(
        &["fragbits"],
        "[+|*|!]MDR",
        "The IPv4 flags: exactly, all, any, not all.",
        |draft, value| add(draft, PacketCheck::FragBits(bits(value, FRAGMENT_BITS)?)),
    ),
    valued(
        &["fragoffset"],
        "COMPARISON",
        "The fragment's offset: in units of 8 bytes, but in bytes in an `ipv6` rule.",
        fragment_offset,
    ),
    flag(&["sameip"], "Source and destination are one address.", |draft| {
        add(draft, PacketCheck::SameIp)
    }),
    valued(
        &["tcp.flags", "flags"],
        "[+|*|!]FSRPAUCE0[, IGNORED]",
        "The TCP flags: exactly, all, any, not all. `1` is `C`, and `2` is `E`.",
        tcp_flags,
    ),
    numeric!(["tcp.seq", "seq"], TcpSeq, u32, "The sequence number."),
    numeric!(["tcp.ack", "ack"], TcpAck, u32, "The acknowledgement number."),
    numeric!(["tcp.window", "window"], TcpWindow, u16, "The window, unscaled."),
    numeric!(["tcp.mss"], TcpMss, u16, "The maximum segment size option."),
    numeric!(["itype"], IcmpType, u8, "The ICMP type."),
    numeric!(["icode"], IcmpCode, u8, "The ICMP code."),
    numeric!(["icmp_id"], IcmpId, u16, "The ICMP identifier."),
    numeric!(["icmp_seq"], IcmpSeq, u16, "The ICMP sequence number."),
    numeric!(["icmpv6.mtu"], Icmpv6Mtu, u32, "The MTU in a \"packet too big\"."),
];

const FRAGMENT_BITS: &[(u8, u8)] = &[(b'M', 0x20), (b'D', 0x40), (b'R', 0x80)];

const TCP_FLAGS: &[(u8, u8)] = &[
    (b'F', 0x01),
    (b'S', 0x02),
    (b'R', 0x04),
    (b'P', 0x08),
    (b'A', 0x10),
    (b'U', 0x20),
    (b'E', 0x40),
    (b'2', 0x40),
    (b'C', 0x80),
    (b'1', 0x80),
    (b'0', 0),
];

const IP_PROTOCOLS: &[(&str, u8)] = &[
    ("hopopt", 0),
    ("icmp", 1),
    ("igmp", 2),
    ("ggp", 3),
    ("ipencap", 4),
    ("tcp", 6),
    ("egp", 8),
    ("igp", 9),
    ("udp", 17),
    ("dccp", 33),
    ("ipv6", 41),
    ("ipv6-route", 43),
    ("ipv6-frag", 44),
    ("rsvp", 46),
    ("gre", 47),
    ("esp", 50),
    ("ah", 51),
    ("ipv6-icmp", 58),
    ("ipv6-nonxt", 59),
    ("ipv6-opts", 60),
    ("eigrp", 88),
    ("ospf", 89),
    ("ipip", 94),
    ("pim", 103),
    ("ipcomp", 108),
    ("vrrp", 112),
    ("l2tp", 115),
    ("sctp", 132),
    ("udplite", 136),
];

pub(super) fn add(draft: &mut Draft, check: PacketCheck) -> Outcome {
    draft.rule.checks.push(check);
    Ok(())
}

fn add_number(draft: &mut Draft, number: PacketNumber, comparison: Comparison) -> Outcome {
    add(draft, PacketCheck::Number(number, comparison))
}

fn type_of_service(draft: &mut Draft, value: &str) -> Outcome {
    let (negated, value) = negation(value);
    let value = value.strip_prefix(['x', 'X']).map_or(value.into(), |hex| format!("0x{hex}"));
    let tos = Comparison { negated, ..compare::<u8>(Relation::Equal, &value)? };
    add_number(draft, PacketNumber::Tos, tos)
}

fn ip_protocol(draft: &mut Draft, value: &str) -> Outcome {
    if !matches!(draft.rule.header.carrier, Carrier::Any | Carrier::Ipv4 | Carrier::Ipv6) {
        return Err("the header already names the protocol: make it \"ip\"".into());
    }
    let (relation, name) = strip_relation(value).unwrap_or((Relation::Equal, value));
    let number = find(name.trim(), IP_PROTOCOLS).map_or(name.into(), |number| number.to_string());
    add_number(draft, PacketNumber::IpProtocol, compare::<u8>(relation, &number)?)
}

/// Takes the other version's addresses out of the header, which works with any carrier.
fn ip_version(draft: &mut Draft, value: &str) -> Outcome {
    let ipv6 = choose(value, &[("ipv4", false), ("ip4", false), ("ipv6", true), ("ip6", true)])?;
    let other: Expr<IpAddr> = match ipv6 {
        true => Expr::Range(Ipv4Addr::UNSPECIFIED.into(), Ipv4Addr::BROADCAST.into()),
        false => Expr::Range(Ipv6Addr::UNSPECIFIED.into(), Ipv6Addr::from_bits(u128::MAX).into()),
    };
    let source = &mut draft.rule.header.addresses[0];
    let mut members = match std::mem::replace(source, Expr::Any) {
        Expr::List(members) => members,
        single => vec![single],
    };
    members.push(Expr::Not(Box::new(other)));
    *source = Expr::List(members);
    Ok(())
}

fn ip_option(draft: &mut Draft, value: &str) -> Outcome {
    const OPTIONS: &[(&str, Option<u8>)] = &[
        ("eol", Some(0)),
        ("nop", Some(1)),
        ("rr", Some(7)),
        ("ts", Some(68)),
        ("sec", Some(130)),
        ("lsrr", Some(131)),
        ("esec", Some(133)),
        ("satid", Some(136)),
        ("ssrr", Some(137)),
        ("any", None),
    ];
    add(draft, PacketCheck::IpOption(choose(value, OPTIONS)?))
}

fn fragment_offset(draft: &mut Draft, value: &str) -> Outcome {
    let unit = if draft.rule.header.carrier == Carrier::Ipv6 { 1 } else { 8 };
    let Comparison { min, max, negated } = comparison::<u16>(value)?;
    let bytes = Comparison { min: min * unit, max: max.saturating_mul(unit), negated };
    add_number(draft, PacketNumber::FragOffset, bytes)
}

fn tcp_flags(draft: &mut Draft, value: &str) -> Outcome {
    let (wanted, ignored) = value.split_once(',').unwrap_or((value, "0"));
    let (wanted, ignored) = (bits(wanted, TCP_FLAGS)?, bits(ignored, TCP_FLAGS)?);
    if ignored.mode != BitsMode::Exactly {
        return Err("the flags to ignore take no +, * or !".into());
    }
    // `0` asks for no flag at all, and ignores none.
    let flags = match (wanted.bits, wanted.mode) {
        (0, BitsMode::NotAllOf) => Bits { mode: BitsMode::AnyOf, bits: 0xff, ignored: 0 },
        (0, _) => Bits { mode: BitsMode::Exactly, ..wanted },
        _ => Bits { ignored: ignored.bits, ..wanted },
    };
    add(draft, PacketCheck::TcpFlags(flags))
}

/// The sign may stand before or after the letters.
fn bits(text: &str, letters: &[(u8, u8)]) -> Outcome<Bits> {
    let invalid = || {
        let letters: String = letters.iter().map(|&(letter, _)| char::from(letter)).collect();
        format!("expected some of {letters} and at most one of +*!, found {}", Shown(text))
    };
    let (mut mode, mut bits) = (BitsMode::Exactly, None);
    for c in text.bytes().filter(|c| !c.is_ascii_whitespace()) {
        match (c.to_ascii_uppercase(), mode) {
            (b'+', BitsMode::Exactly) => mode = BitsMode::AllOf,
            (b'*', BitsMode::Exactly) => mode = BitsMode::AnyOf,
            (b'!', BitsMode::Exactly) => mode = BitsMode::NotAllOf,
            (c, _) => {
                let (_, bit) = letters.iter().find(|entry| entry.0 == c).ok_or_else(invalid)?;
                *bits.get_or_insert(0) |= bit;
            }
        }
    }
    Ok(Bits { mode, bits: bits.ok_or_else(invalid)?, ignored: 0 })
}
