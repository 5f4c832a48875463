//! Walks link headers and tags up to the IP header.

use crate::skip::Stop;
use crate::wire::{array, be16, be32, byte};
use crate::{LINKTYPE_ETHERNET, LINKTYPE_RAW};

pub(crate) mod ether_type {
    pub const IPV4: u16 = 0x0800;
    pub const IPV6: u16 = 0x86dd;
    pub const ARP: u16 = 0x0806;
    pub const LACP: u16 = 0x8809;
    pub const LLDP: u16 = 0x88cc;
    pub const VLAN: u16 = 0x8100;
    pub const QINQ: u16 = 0x88a8;
    pub const OLD_QINQ: u16 = 0x9100;
    pub const BRIDGED: u16 = 0x6558;
    pub const PPP: u16 = 0x880b;
    pub const MPLS: u16 = 0x8847;
    pub const MPLS_MULTICAST: u16 = 0x8848;
    pub const PPPOE: u16 = 0x8864;
    pub const BACKBONE_BRIDGE: u16 = 0x88e7;
    pub const VN_TAG: u16 = 0x8926;
    /// Up to here the field is an 802.3 length, and an LLC header follows.
    pub const MAX_LENGTH: u16 = 1500;
}

/// What the next bytes are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Header {
    Ethernet,
    /// Whatever this EtherType announces.
    Typed(u16),
    Sll,
    Sll2,
    Loopback,
    Ppp,
    CiscoHdlc,
    /// IP of either version.
    Ip,
}

impl Header {
    pub const IPV4: Self = Self::Typed(ether_type::IPV4);
    pub const IPV6: Self = Self::Typed(ether_type::IPV6);

    /// The first header of a frame with this LINKTYPE.
    #[inline]
    pub fn of_link(link: u32) -> Option<Self> {
        Some(match link {
            LINKTYPE_ETHERNET => Self::Ethernet,
            0 | 108 => Self::Loopback,
            9 | 50 => Self::Ppp,
            // 12 and 14 are DLT_RAW, which some writers store untranslated.
            12 | 14 | LINKTYPE_RAW | 228 | 229 => Self::Ip,
            51 => Self::Typed(ether_type::PPPOE),
            104 | 112 => Self::CiscoHdlc,
            113 => Self::Sll,
            219 => Self::Typed(ether_type::MPLS),
            276 => Self::Sll2,
            _ => return None,
        })
    }
}

/// Where the link headers end.
pub(crate) struct Network {
    pub at: usize,
    pub ipv6: bool,
    pub vlans: [u16; 2],
}

/// Finds the IP header. `vlans` are the tags to keep if the frame has none of its own.
#[inline]
pub(crate) fn locate(header: Header, bytes: &[u8], vlans: [u16; 2]) -> Result<Network, Stop> {
    if header == Header::Ethernet && be16(bytes, 12) == Ok(ether_type::IPV4) {
        return Ok(Network { at: 14, ipv6: false, vlans });
    }
    walk(header, bytes, vlans)
}

/// Every header consumes bytes or gives way to one that does, so the walk ends.
fn walk(mut header: Header, bytes: &[u8], mut vlans: [u16; 2]) -> Result<Network, Stop> {
    use ether_type::*;
    let (mut at, mut tags) = (0, 0);
    loop {
        let rest = bytes.get(at..).ok_or(Stop::Short)?;
        let typed = |type_at, len| be16(rest, type_at).map(|kind| (Header::Typed(kind), len));
        let (next, len) = match header {
            Header::Typed(kind @ (IPV4 | IPV6)) => {
                return Ok(Network { at, ipv6: kind == IPV6, vlans });
            }
            Header::Ethernet => {
                tags = 0;
                typed(12, 14)?
            }
            Header::Typed(VLAN | QINQ | OLD_QINQ) => {
                // Id 0 only carries a priority: the receiver treats the frame as untagged.
                let id = be16(rest, 0)? & 0x0fff;
                if id != 0 && tags < 2 {
                    vlans = if tags == 0 { [id, 0] } else { [vlans[0], id] };
                    tags += 1;
                }
                typed(2, 4)?
            }
            Header::Typed(0..=MAX_LENGTH) => llc(rest)?,
            Header::Typed(MPLS | MPLS_MULTICAST) => mpls(rest)?,
            Header::Typed(PPPOE) => pppoe(rest)?,
            Header::Typed(PPP) | Header::Ppp => ppp(rest)?,
            Header::Typed(BRIDGED) => (Header::Ethernet, 0),
            Header::Typed(BACKBONE_BRIDGE) => (Header::Ethernet, 4),
            Header::Typed(VN_TAG) => typed(4, 6)?,
            Header::Typed(ARP | LACP | LLDP) => return Err(Stop::LinkControl),
            Header::Typed(_) => return Err(Stop::NotIp),
            Header::Sll => typed(14, 16)?,
            Header::Sll2 => typed(0, 20)?,
            Header::CiscoHdlc => typed(2, 4)?,
            Header::Loopback => loopback(rest)?,
            Header::Ip if byte(rest, 0)? >> 4 == 6 => (Header::IPV6, 0),
            Header::Ip => (Header::IPV4, 0),
        };
        header = next;
        at += len;
    }
}

/// The header that follows, and the length of this one.
type Step = Result<(Header, usize), Stop>;

fn llc(bytes: &[u8]) -> Step {
    match bytes {
        // SNAP holds an EtherType only under the OUIs of RFC 1042 and 802.1H.
        [0xaa, 0xaa, 3, 0, 0, 0 | 0xf8, ..] => Ok((Header::Typed(be16(bytes, 6)?), 8)),
        [6, 6, 3, ..] => Ok((Header::IPV4, 3)),
        // Spanning tree, and its per-VLAN form.
        [0x42, 0x42, 3, ..] | [0xaa, 0xaa, 3, 0, 0, 0x0c, 1, 0x0b, ..] => Err(Stop::LinkControl),
        _ => Err(Stop::NotIp),
    }
}

fn mpls(bytes: &[u8]) -> Step {
    const BOTTOM_OF_STACK: u32 = 0x100;
    let mut len = 4;
    while be32(bytes, len - 4)? & BOTTOM_OF_STACK == 0 {
        len += 4;
    }
    // MPLS does not name its payload; routers go by the first nibble too (RFC 4928).
    match byte(bytes, len)? >> 4 {
        4 | 6 => Ok((Header::Ip, len)),
        0 => Ok((Header::Ethernet, len + 4)),
        1 => Err(Stop::NotIp),
        _ => Ok((Header::Ethernet, len)),
    }
}

fn pppoe(bytes: &[u8]) -> Step {
    const SESSION_DATA: u8 = 0;
    if byte(bytes, 1)? == SESSION_DATA { Ok((Header::Ppp, 6)) } else { Err(Stop::NotIp) }
}

fn ppp(bytes: &[u8]) -> Step {
    let at = match array(bytes, 0)? {
        [0xff, 0x03] => 2,
        // Serial captures mix the two framings under one link type.
        [0x0f | 0x8f, 0] => return Ok((Header::CiscoHdlc, 0)),
        _ => 0,
    };
    // A protocol number ends in an odd byte, which is how a compressed one is told.
    let (protocol, len) = match byte(bytes, at)? {
        short if short & 1 == 1 => (short.into(), at + 1),
        _ => (be16(bytes, at)?, at + 2),
    };
    match protocol {
        0x0021 => Ok((Header::IPV4, len)),
        0x0057 => Ok((Header::IPV6, len)),
        0x0281 | 0x0283 => Ok((Header::Typed(ether_type::MPLS), len)),
        _ => Err(Stop::NotIp),
    }
}

/// The address family is in the byte order, and the numbering, of the machine that captured.
fn loopback(bytes: &[u8]) -> Step {
    let family = be32(bytes, 0)?;
    match family.min(family.swap_bytes()) {
        2 => Ok((Header::IPV4, 4)),
        10 | 23 | 24 | 26 | 28 | 30 => Ok((Header::IPV6, 4)),
        _ => Err(Stop::NotIp),
    }
}
