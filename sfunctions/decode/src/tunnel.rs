//! Tunnel headers: what lies between one IP layer's transport and the next one's link.

use crate::Config;
use crate::link::{Header, ether_type};
use crate::packet::{Packet, Transport, protocol};
use crate::skip::Stop;
use crate::wire::{be16, be32, byte};

pub(crate) const IPV4_IN_IP: u8 = 4;
pub(crate) const IPV6_IN_IP: u8 = 41;
const MPLS_IN_IP: u8 = 137;

pub(crate) struct Tunnel {
    pub inner: Header,
    /// From the start of the payload to the inner header.
    pub len: usize,
    pub vni: Option<u32>,
}

impl Tunnel {
    fn to(inner: Header, len: usize) -> Self {
        Self { inner, len, vni: None }
    }
}

/// The tunnel header at the start of `packet`'s `payload`, if there is one.
pub(crate) fn open(
    config: &Config,
    packet: &Packet,
    payload: &[u8],
) -> Result<Option<Tunnel>, Stop> {
    if packet.transport == Transport::Udp {
        return Ok(over_udp(config, packet, payload).ok());
    }
    Ok(Some(match packet.tuple.protocol {
        IPV4_IN_IP if packet.tuple.ipv6 || config.opens_ipv4_in_ipv4 => Tunnel::to(Header::IPV4, 0),
        IPV6_IN_IP => Tunnel::to(Header::IPV6, 0),
        MPLS_IN_IP => Tunnel::to(Header::Typed(ether_type::MPLS), 0),
        protocol::GRE => gre(payload)?,
        _ => return Ok(None),
    }))
}

/// A port is only a hint: a datagram that does not parse as its tunnel is ordinary UDP.
fn over_udp(config: &Config, packet: &Packet, payload: &[u8]) -> Result<Tunnel, Stop> {
    let [from, to] = &packet.tuple.ports;
    if config.vxlan_ports.contains(to) {
        vxlan(payload)
    } else if config.geneve_ports.contains(to) {
        geneve(payload)
    } else if config.teredo_ports.contains(to) || config.teredo_ports.contains(from) {
        teredo(payload, packet.missing as usize)
    } else {
        Err(Stop::NotIp)
    }
}

fn vxlan(bytes: &[u8]) -> Result<Tunnel, Stop> {
    const VNI_IS_VALID: u8 = 0x08;
    if byte(bytes, 0)? & VNI_IS_VALID == 0 {
        return Err(Stop::Malformed);
    }
    Ok(Tunnel { inner: Header::Ethernet, len: 8, vni: Some(be32(bytes, 4)? >> 8) })
}

fn geneve(bytes: &[u8]) -> Result<Tunnel, Stop> {
    let first = byte(bytes, 0)?;
    let (version, option_words) = (first >> 6, usize::from(first & 0x3f));
    if version != 0 {
        return Err(Stop::Malformed);
    }
    let inner = Header::Typed(be16(bytes, 2)?);
    Ok(Tunnel { inner, len: 8 + option_words * 4, vni: Some(be32(bytes, 4)? >> 8) })
}

/// RFC 4380, section 5.1.1.
fn teredo(bytes: &[u8], missing: usize) -> Result<Tunnel, Stop> {
    const AUTHENTICATION: u16 = 1;
    const ORIGIN: u16 = 0;
    let mut len = 0;
    if be16(bytes, len)? == AUTHENTICATION {
        len += 13 + usize::from(byte(bytes, 2)?) + usize::from(byte(bytes, 3)?);
    }
    if be16(bytes, len)? == ORIGIN {
        len += 8;
    }
    // Teredo has no header of its own, so only a plausible IPv6 header gives it away.
    let promised = len + crate::ip::V6_LEN + usize::from(be16(bytes, len + 4)?);
    if byte(bytes, len)? >> 4 != 6 || promised > bytes.len() + missing {
        return Err(Stop::Malformed);
    }
    Ok(Tunnel::to(Header::IPV6, len))
}

/// RFC 1701, and RFC 2637 for version 1.
fn gre(bytes: &[u8]) -> Result<Tunnel, Stop> {
    const CHECKSUM: u16 = 0x8000;
    const ROUTING: u16 = 0x4000;
    const KEY: u16 = 0x2000;
    const SEQUENCE: u16 = 0x1000;
    const ACKNOWLEDGMENT: u16 = 0x0080;
    const ERSPAN_I_OR_II: u16 = 0x88be;
    const ERSPAN_III: u16 = 0x22eb;

    let (flags, kind) = (be16(bytes, 0)?, be16(bytes, 2)?);
    let has = |flag| flags & flag != 0;
    let word = |flag| if has(flag) { 4 } else { 0 };
    let mut len = 4 + word(CHECKSUM | ROUTING) + word(KEY) + word(SEQUENCE);
    match flags & 7 {
        0 if has(ROUTING) => len = skip_routes(bytes, len)?,
        0 => {}
        1 if has(SEQUENCE) => len += word(ACKNOWLEDGMENT),
        // A bare acknowledgment has no payload.
        1 => return Err(Stop::NotIp),
        _ => return Err(Stop::Malformed),
    }
    match kind {
        // Only the sequence number tells type II from type I, which has no header.
        ERSPAN_I_OR_II => Ok(Tunnel::to(Header::Ethernet, len + 2 * word(SEQUENCE))),
        ERSPAN_III => erspan_iii(bytes, len),
        _ => Ok(Tunnel::to(Header::Typed(kind), len)),
    }
}

/// The list of source routes ends with an empty one.
fn skip_routes(bytes: &[u8], mut at: usize) -> Result<usize, Stop> {
    loop {
        let route_len = usize::from(byte(bytes, at + 3)?);
        at += 4 + route_len;
        if route_len == 0 {
            return Ok(at);
        }
    }
}

fn erspan_iii(bytes: &[u8], at: usize) -> Result<Tunnel, Stop> {
    let bits = be16(bytes, at + 10)?;
    let (frame_type, has_subheader) = (bits >> 10 & 0x1f, bits & 1 != 0);
    let len = at + if has_subheader { 20 } else { 12 };
    match frame_type {
        0 => Ok(Tunnel::to(Header::Ethernet, len)),
        2 => Ok(Tunnel::to(Header::Ip, len)),
        _ => Err(Stop::NotIp),
    }
}
