//! What parse learns about one IP packet.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::ops::Range;

use pass_protocol::Port;
use pass_protocol::tables::TenantId;

/// Nanoseconds since 1970.
pub type Time = u64;
pub const SECOND: Time = 1_000_000_000;
pub const MILLISECOND: Time = SECOND / 1000;

/// IP protocol numbers.
pub mod protocol {
    pub const ICMP: u8 = 1;
    pub const TCP: u8 = 6;
    pub const UDP: u8 = 17;
    pub const GRE: u8 = 47;
    pub const ICMPV6: u8 = 58;
    pub const SCTP: u8 = 132;
}

pub mod tcp_flags {
    pub const FIN: u8 = 0x01;
    pub const SYN: u8 = 0x02;
    pub const RST: u8 = 0x04;
    pub const PSH: u8 = 0x08;
    pub const ACK: u8 = 0x10;
    pub const URG: u8 = 0x20;
    pub const ECE: u8 = 0x40;
    pub const CWR: u8 = 0x80;
}

/// Which way a packet goes within its flow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Direction {
    #[default]
    ToServer,
    ToClient,
}

impl Direction {
    pub const BOTH: [Self; 2] = [Self::ToServer, Self::ToClient];

    pub fn reverse(self) -> Self {
        match self {
            Self::ToServer => Self::ToClient,
            Self::ToClient => Self::ToServer,
        }
    }
}

/// The VLAN tags and the VNI that a packet travels in. Zero means none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Segment {
    /// Outermost first.
    pub vlans: [u16; 2],
    /// Of the innermost VXLAN or Geneve header around the packet.
    pub vni: u32,
}

/// A 5-tuple. Index 0 is the source and 1 the destination.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Tuple {
    /// An IPv4 address lies in the low 32 bits.
    pub addresses: [u128; 2],
    /// Zero unless [`Packet::has_ports`].
    pub ports: [u16; 2],
    /// For IPv6, the protocol after the extension headers.
    pub protocol: u8,
    pub ipv6: bool,
    /// Within a tunnel that has no VNI, that tunnel's tenant: two may use the same addresses there.
    pub realm: TenantId,
}

impl Tuple {
    pub fn reverse(&self) -> Self {
        let ([source, destination], [from, to]) = (self.addresses, self.ports);
        Self { addresses: [destination, source], ports: [to, from], ..*self }
    }

    pub fn address(&self, end: usize) -> IpAddr {
        if self.ipv6 {
            Ipv6Addr::from(self.addresses[end]).into()
        } else {
            Ipv4Addr::from(self.addresses[end] as u32).into()
        }
    }
}

/// The fields of a transport header that later stages read for every packet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Transport {
    Tcp {
        seq: u32,
        ack: u32,
        flags: u8,
        window: u16,
    },
    Udp,
    Sctp,
    /// ICMP or ICMPv6.
    Icmp {
        kind: u8,
        code: u8,
    },
    /// Another protocol, a fragment, or a transport header that is cut off or malformed.
    #[default]
    Opaque,
}

/// One IP packet. A tunnel's frame gives one for each IP layer, outermost first; the fragment that
/// completes a datagram is followed by the whole datagram.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Packet {
    pub tuple: Tuple,
    pub time: Time,
    pub segment: Segment,
    pub transport: Transport,
    /// The index, within its batch, of the frame that carried or completed this packet.
    pub frame: u32,
    /// Bytes on the wire, from this layer's link header on.
    pub wire_len: u32,
    /// The IP header starts here. All four offsets count from the start of the batch's bytes.
    pub network_at: u32,
    /// The transport header starts here, after IP options and extension headers.
    pub transport_at: u32,
    /// Equal to `transport_at` for [`Transport::Opaque`].
    pub payload_at: u32,
    /// The IP packet ends here: link padding is left out.
    pub end: u32,
    /// Payload bytes that the IP header promises but the capture lacks.
    pub missing: u32,
    /// The offsets point into the batch's rebuilt datagrams, not into its captured bytes.
    pub rebuilt: bool,
    /// One piece of a fragmented datagram, the first included.
    pub fragment: bool,
    /// How many tunnels lie around this packet.
    pub depth: u8,
    /// The payload is a tunnelled packet, which follows this one.
    pub carries_tunnel: bool,
    /// The port that it came in by. The decoder leaves this and the rest to the target.
    pub ingress: Option<Port>,
    /// The interface has verified the transport checksum, or is yet to fill it in.
    pub checksum_trusted: bool,
    /// It is judged outside any flow of its own key, so a verdict on it must not reach one.
    pub is_flowless: bool,
}

impl Packet {
    pub fn has_ports(&self) -> bool {
        matches!(self.transport, Transport::Tcp { .. } | Transport::Udp | Transport::Sctp)
    }

    pub fn network_header(&self) -> Range<usize> {
        self.network_at as usize..self.transport_at as usize
    }

    pub fn transport_header(&self) -> Range<usize> {
        self.transport_at as usize..self.payload_at as usize
    }

    pub fn payload(&self) -> Range<usize> {
        self.payload_at as usize..self.end as usize
    }
}
