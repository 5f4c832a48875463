//! IPv4 and IPv6 headers, with their options and extension headers.

use crate::options::Options;
use crate::packet::protocol::TCP;
use crate::skip::Stop;
use crate::wire::{array, be16, be32, be128, byte};

pub(crate) const V4_LEN: usize = 20;
pub(crate) const V6_LEN: usize = 40;
/// Where the fixed IPv6 header names the header after it.
pub(crate) const V6_NEXT_AT: usize = 6;

pub(crate) mod extension {
    pub const HOP_BY_HOP: u8 = 0;
    pub const ROUTING: u8 = 43;
    pub const FRAGMENT: u8 = 44;
    pub const AH: u8 = 51;
    pub const DESTINATION: u8 = 60;
    pub const MOBILITY: u8 = 135;
    pub const HIP: u8 = 139;
    pub const SHIM6: u8 = 140;
}

pub(crate) struct Ip {
    pub addresses: [u128; 2],
    pub protocol: u8,
    /// With options and extension headers. All of it was captured.
    pub header_len: usize,
    /// What the header promises, captured or not.
    pub len: usize,
    pub fragment: Option<Fragment>,
}

#[derive(Clone, Copy)]
pub(crate) struct Fragment {
    pub id: u32,
    /// In bytes.
    pub offset: usize,
    pub more: bool,
    /// Of the fragmented payload.
    pub protocol: u8,
    /// IPv6 only: the header byte that announces the fragment header.
    pub announced_at: usize,
}

/// `wire_len` is the room that the packet had on the wire, of which `bytes` were captured.
///
/// Always inlined, with its parts: returned through memory, an [`Ip`] stalls the CPU on loads that
/// straddle the stores just made.
#[inline(always)]
pub(crate) fn parse(bytes: &[u8], wire_len: usize, ipv6: bool) -> Result<Ip, Stop> {
    let ip = if ipv6 { v6(bytes, wire_len)? } else { v4(bytes, wire_len)? };
    // A receiver discards a packet that is shorter than it claims, so its bytes must not count.
    if ip.header_len > ip.len || ip.len > wire_len {
        return Err(Stop::Malformed);
    }
    Ok(ip)
}

#[inline(always)]
fn v4(bytes: &[u8], wire_len: usize) -> Result<Ip, Stop> {
    let fixed: &[u8; V4_LEN] = array(bytes, 0)?;
    let mut header_len = v4_header_len(fixed[0]);
    if fixed[0] >> 4 != 4 || header_len < V4_LEN {
        return Err(Stop::Malformed);
    }
    if header_len > V4_LEN && !Options::of(captured(bytes, header_len)?).well_formed() {
        return Err(Stop::Malformed);
    }
    let len = match be16(fixed, 2)? {
        // Captured before segmentation offload filled it in.
        0 => wire_len,
        len => len.into(),
    };
    let (id, bits, mut protocol) = (be16(fixed, 4)?.into(), be16(fixed, 6)?, fixed[9]);
    let (offset, more) = (usize::from(bits & 0x1fff) * 8, bits & 0x2000 != 0);
    let fragment =
        (more || offset > 0).then_some(Fragment { id, offset, more, protocol, announced_at: 0 });
    while protocol == extension::AH && fragment.is_none() {
        let header = extension_at(bytes, header_len, protocol)?;
        protocol = header[0];
        header_len += header.len();
    }
    let addresses = [be32(fixed, 12)?.into(), be32(fixed, 16)?.into()];
    Ok(Ip { addresses, protocol, header_len, len, fragment })
}

#[inline(always)]
fn v6(bytes: &[u8], wire_len: usize) -> Result<Ip, Stop> {
    let fixed: &[u8; V6_LEN] = array(bytes, 0)?;
    if fixed[0] >> 4 != 6 {
        return Err(Stop::Malformed);
    }
    let mut protocol = fixed[V6_NEXT_AT];
    let len = match be16(fixed, 4)? {
        // Segmentation offload, or a jumbogram.
        0 if matches!(protocol, TCP | extension::HOP_BY_HOP) => wire_len,
        payload => V6_LEN + usize::from(payload),
    };
    let (mut header_len, mut announced_at, mut fragment) = (V6_LEN, V6_NEXT_AT, None);
    while is_extension(protocol) {
        let header = extension_at(bytes, header_len, protocol)?;
        header_len += header.len();
        if protocol == extension::FRAGMENT {
            let (id, bits) = (be32(header, 4)?, be16(header, 2)?);
            let (offset, more) = (usize::from(bits & !7), bits & 1 != 0);
            // An atomic fragment is a whole packet (RFC 6946).
            if more || offset > 0 {
                fragment = Some(Fragment { id, offset, more, protocol: header[0], announced_at });
                break;
            }
        }
        protocol = header[0];
        announced_at = header_len - header.len();
    }
    let addresses = [be128(fixed, 8)?, be128(fixed, 24)?];
    Ok(Ip { addresses, protocol, header_len, len, fragment })
}

pub(crate) fn v4_header_len(first_byte: u8) -> usize {
    usize::from(first_byte & 0x0f) * 4
}

/// The extension headers among the `headers` of an IPv6 packet, each with its kind.
pub(crate) fn extensions(headers: &[u8]) -> impl Iterator<Item = (u8, &[u8])> {
    let (mut next, mut at) = (headers.get(V6_NEXT_AT).copied(), V6_LEN);
    std::iter::from_fn(move || {
        let kind = next.filter(|&kind| is_extension(kind))?;
        let header = extension_at(headers, at, kind).ok()?;
        (next, at) = (Some(header[0]), at + header.len());
        Some((kind, header))
    })
}

pub(crate) fn find_extension(headers: &[u8], wanted: u8) -> Option<&[u8]> {
    extensions(headers).find(|&(kind, _)| kind == wanted).map(|(_, header)| header)
}

pub(crate) fn is_extension(protocol: u8) -> bool {
    use extension::*;
    matches!(protocol, HOP_BY_HOP | ROUTING | FRAGMENT | AH | DESTINATION | MOBILITY | HIP | SHIM6)
}

/// At least eight bytes, of which the first names the next header.
fn extension_at(bytes: &[u8], at: usize, kind: u8) -> Result<&[u8], Stop> {
    let units = usize::from(byte(bytes, at + 1)?);
    let len = match kind {
        extension::FRAGMENT => 8,
        extension::AH => (units + 2) * 4,
        _ => (units + 1) * 8,
    };
    captured(&bytes[at..], len)
}

fn captured(bytes: &[u8], len: usize) -> Result<&[u8], Stop> {
    bytes.get(..len).ok_or(Stop::Short)
}
