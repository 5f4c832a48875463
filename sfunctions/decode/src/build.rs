//! Builds packets with right lengths and checksums, for tests and generated traffic.
//!
//! ```
//! use pass_decode::{build, tcp_flags::SYN};
//!
//! let (client, server) = ("10.0.0.1:40000".parse()?, "10.0.0.2:80".parse()?);
//! let frame = build::tcp(client, server).seq(1000).flags(SYN).vlan(7).ethernet();
//! assert_eq!(frame.len(), 58);
//! # Ok::<(), std::net::AddrParseError>(())
//! ```

use std::net::{IpAddr, SocketAddr};

use crate::checksum;
use crate::ip::{V4_LEN, extension};
use crate::link::ether_type;
use crate::packet::protocol::{ICMP, ICMPV6, TCP, UDP};
use crate::packet::tcp_flags::ACK;
use crate::wire::put16;

/// A TCP segment. Until told otherwise it has only ACK set, and a window of 65,535.
pub fn tcp(source: SocketAddr, destination: SocketAddr) -> Builder {
    let mut segment = with_ports(source, destination, TCP, 20);
    segment.checksum_at = Some(16);
    segment.flags(ACK).window(u16::MAX)
}

pub fn udp(source: SocketAddr, destination: SocketAddr) -> Builder {
    Builder { checksum_at: Some(6), ..with_ports(source, destination, UDP, 8) }
}

/// An ICMP or ICMPv6 message, as the addresses say. The payload follows an 8-byte header.
pub fn icmp(source: IpAddr, destination: IpAddr, kind: u8, code: u8) -> Builder {
    let packet = ip(source, destination, if source.is_ipv6() { ICMPV6 } else { ICMP });
    Builder { header: vec![kind, code, 0, 0, 0, 0, 0, 0], checksum_at: Some(2), ..packet }
}

/// A packet whose payload directly follows the IP header.
///
/// # Panics
/// If the addresses are of different families.
pub fn ip(source: IpAddr, destination: IpAddr, protocol: u8) -> Builder {
    assert_eq!(source.is_ipv6(), destination.is_ipv6(), "{source} cannot reach {destination}");
    let bits = |address| match address {
        IpAddr::V4(address) => address.to_bits().into(),
        IpAddr::V6(address) => address.to_bits(),
    };
    let addresses = [bits(source), bits(destination)];
    Builder { addresses, ipv6: source.is_ipv6(), protocol, ttl: 64, ..Builder::default() }
}

fn with_ports(source: SocketAddr, destination: SocketAddr, protocol: u8, len: usize) -> Builder {
    Builder { header: vec![0; len], ..ip(source.ip(), destination.ip(), protocol) }
        .set(0, &source.port().to_be_bytes())
        .set(2, &destination.port().to_be_bytes())
}

#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Builder {
    vlans: Vec<u16>,
    addresses: [u128; 2],
    ipv6: bool,
    protocol: u8,
    ttl: u8,
    ip_options: Vec<u8>,
    /// The transport header, but for its length and checksum.
    header: Vec<u8>,
    checksum_at: Option<usize>,
    bad_checksum: bool,
    payload: Vec<u8>,
}

/// Where a fragment lies in its datagram.
#[derive(Clone, Copy)]
struct Place {
    id: u32,
    offset: u16,
    more: bool,
}

impl Builder {
    pub fn seq(self, seq: u32) -> Self {
        self.set(4, &seq.to_be_bytes())
    }

    pub fn ack(self, ack: u32) -> Self {
        self.set(8, &ack.to_be_bytes())
    }

    pub fn flags(self, flags: u8) -> Self {
        self.set(13, &[flags])
    }

    pub fn window(self, window: u16) -> Self {
        self.set(14, &window.to_be_bytes())
    }

    /// Encoded options, which are padded to whole words.
    pub fn tcp_options(mut self, options: &[u8]) -> Self {
        self.header.extend(padded(options));
        self
    }

    /// The second word of an ICMP header.
    pub fn echo(self, id: u16, seq: u16) -> Self {
        self.set(4, &id.to_be_bytes()).set(6, &seq.to_be_bytes())
    }

    pub fn payload(self, payload: impl AsRef<[u8]>) -> Self {
        Self { payload: payload.as_ref().to_vec(), ..self }
    }

    pub fn ttl(self, ttl: u8) -> Self {
        Self { ttl, ..self }
    }

    /// Encoded IPv4 options, which are padded to whole words.
    pub fn ip_options(self, options: &[u8]) -> Self {
        Self { ip_options: padded(options), ..self }
    }

    /// Adds a tag inside any earlier ones.
    pub fn vlan(mut self, id: u16) -> Self {
        self.vlans.push(id);
        self
    }

    /// Spoils the transport checksum.
    pub fn bad_checksum(self) -> Self {
        Self { bad_checksum: true, ..self }
    }

    /// The packet from its IP header on.
    pub fn ip(&self) -> Vec<u8> {
        self.behind_ip(&self.transport(), None)
    }

    pub fn ethernet(&self) -> Vec<u8> {
        self.behind_ethernet(&self.ip())
    }

    /// Ethernet frames, in order, each with `size` bytes of the IP payload, rounded down to a
    /// multiple of eight.
    pub fn fragments(&self, id: u32, size: usize) -> Vec<Vec<u8>> {
        let (len, size) = (self.header.len() + self.payload.len(), (size / 8).max(1) * 8);
        (0..len).step_by(size).map(|at| self.fragment(id, at..len.min(at + size))).collect()
    }

    /// The Ethernet frame with this range of the IP payload, which starts at a multiple of eight.
    pub fn fragment(&self, id: u32, range: std::ops::Range<usize>) -> Vec<u8> {
        let transport = self.transport();
        let place = Place { id, offset: range.start as u16, more: range.end < transport.len() };
        self.behind_ethernet(&self.behind_ip(&transport[range], Some(place)))
    }

    fn set(mut self, at: usize, value: &[u8]) -> Self {
        self.header[at..at + value.len()].copy_from_slice(value);
        self
    }

    fn transport(&self) -> Vec<u8> {
        let mut bytes = [&self.header[..], &self.payload].concat();
        let Some(checksum_at) = self.checksum_at else { return bytes };
        match self.protocol {
            TCP => bytes[12] = (self.header.len() as u8 / 4) << 4,
            UDP => put16(&mut bytes, 4, length(self.header.len() + self.payload.len())),
            _ => {}
        }
        let sum = match self.protocol {
            ICMP => !checksum::sum(&bytes),
            protocol => checksum::transport(self.addresses, protocol, &bytes),
        };
        let sum = match sum {
            1 if self.bad_checksum => 2,
            _ if self.bad_checksum => 1,
            // In UDP, zero would mean that there is no checksum.
            0 if self.protocol == UDP => u16::MAX,
            sum => sum,
        };
        put16(&mut bytes, checksum_at, sum);
        bytes
    }

    fn behind_ip(&self, data: &[u8], place: Option<Place>) -> Vec<u8> {
        let header = if self.ipv6 { Self::v6_header } else { Self::v4_header };
        [&header(self, data.len(), place), data].concat()
    }

    fn v4_header(&self, data_len: usize, place: Option<Place>) -> Vec<u8> {
        let len = V4_LEN + self.ip_options.len();
        let mut header = vec![0x40 | (len as u8 / 4), 0];
        header.extend(length(len + data_len).to_be_bytes());
        let Place { id, offset, more } = place.unwrap_or(Place { id: 1, offset: 0, more: false });
        header.extend((id as u16).to_be_bytes());
        header.extend((u16::from(more) << 13 | offset >> 3).to_be_bytes());
        header.extend([self.ttl, self.protocol, 0, 0]);
        header.extend(self.addresses.iter().flat_map(|&address| (address as u32).to_be_bytes()));
        header.extend(&self.ip_options);
        checksum::seal_ipv4(&mut header);
        header
    }

    fn v6_header(&self, data_len: usize, place: Option<Place>) -> Vec<u8> {
        let (next, extension_len) = place.map_or((self.protocol, 0), |_| (extension::FRAGMENT, 8));
        let mut header = vec![0x60, 0, 0, 0];
        header.extend(length(extension_len + data_len).to_be_bytes());
        header.extend([next, self.ttl]);
        header.extend(self.addresses.iter().flat_map(|address| address.to_be_bytes()));
        if let Some(Place { id, offset, more }) = place {
            header.extend([self.protocol, 0]);
            header.extend((offset | u16::from(more)).to_be_bytes());
            header.extend(id.to_be_bytes());
        }
        header
    }

    fn behind_ethernet(&self, packet: &[u8]) -> Vec<u8> {
        let mac = |end: usize| [2, 0].into_iter().chain((self.addresses[end] as u32).to_be_bytes());
        let mut frame: Vec<u8> = mac(1).chain(mac(0)).collect();
        for id in &self.vlans {
            frame.extend(ether_type::VLAN.to_be_bytes());
            frame.extend(id.to_be_bytes());
        }
        frame.extend(if self.ipv6 { ether_type::IPV6 } else { ether_type::IPV4 }.to_be_bytes());
        frame.extend(packet);
        frame
    }
}

/// Zero if it does not fit, as under segmentation offload.
fn length(len: usize) -> u16 {
    len.try_into().unwrap_or(0)
}

fn padded(options: &[u8]) -> Vec<u8> {
    let mut options = options.to_vec();
    options.resize(options.len().next_multiple_of(4), 0);
    options
}
