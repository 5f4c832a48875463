//! TCP, UDP, SCTP, ICMP and ICMPv6 headers.

use crate::packet::protocol::{ICMP, ICMPV6, SCTP, TCP, UDP};
use crate::packet::{Packet, Transport};
use crate::skip::Stop;
use crate::wire::{array, be16, be32};

const UDP_LEN: usize = 8;
const ICMP_LEN: usize = 8;
const SCTP_LEN: usize = 12;

/// Reads `bytes`, the IP payload, into `packet`, which stays opaque if that fails.
#[inline(always)]
pub(crate) fn parse(packet: &mut Packet, bytes: &[u8]) -> Result<(), Stop> {
    let (transport, header_len) = match (packet.tuple.protocol, packet.tuple.ipv6) {
        (TCP, _) => tcp(bytes)?,
        (UDP, _) => udp(packet, bytes)?,
        (SCTP, _) => (Transport::Sctp, SCTP_LEN),
        (ICMP, false) | (ICMPV6, true) => icmp(bytes, packet.tuple.ipv6)?,
        _ => return Ok(()),
    };
    if header_len > bytes.len() {
        return Err(Stop::Short);
    }
    packet.transport = transport;
    packet.payload_at += header_len as u32;
    if packet.has_ports() {
        packet.tuple.ports = [be16(bytes, 0)?, be16(bytes, 2)?];
    }
    Ok(())
}

#[inline(always)]
fn tcp(bytes: &[u8]) -> Result<(Transport, usize), Stop> {
    let fixed: &[u8; 20] = array(bytes, 0)?;
    let header_len = usize::from(fixed[12] >> 4) * 4;
    if header_len < fixed.len() {
        return Err(Stop::Malformed);
    }
    let (seq, ack, window) = (be32(fixed, 4)?, be32(fixed, 8)?, be16(fixed, 14)?);
    Ok((Transport::Tcp { seq, ack, flags: fixed[13], window }, header_len))
}

/// Ends the packet where UDP says, since the receiver ignores what follows.
fn udp(packet: &mut Packet, bytes: &[u8]) -> Result<(Transport, usize), Stop> {
    let header: &[u8; UDP_LEN] = array(bytes, 0)?;
    let room = bytes.len() + packet.missing as usize;
    let len = match be16(header, 4)? {
        // Too long for the field (RFC 2675).
        0 if room > u16::MAX.into() => room,
        len => len.into(),
    };
    if len < UDP_LEN || len > room {
        return Err(Stop::Malformed);
    }
    let captured = len.min(bytes.len());
    packet.end = packet.transport_at + captured as u32;
    packet.missing = (len - captured) as u32;
    Ok((Transport::Udp, UDP_LEN))
}

/// The payload starts where Suricata's does, since rules count offsets from there.
fn icmp(bytes: &[u8], ipv6: bool) -> Result<(Transport, usize), Stop> {
    const WITH_TIMESTAMPS: usize = 20;
    let &[kind, code, ..] = array::<ICMP_LEN>(bytes, 0)?;
    let header_len = match (ipv6, kind) {
        (false, 13 | 14) if bytes.len() >= WITH_TIMESTAMPS => WITH_TIMESTAMPS,
        // Errors and echoes.
        (false, _) | (true, 1..=4 | 128 | 129) => ICMP_LEN,
        (true, _) => 4,
    };
    Ok((Transport::Icmp { kind, code }, header_len))
}
