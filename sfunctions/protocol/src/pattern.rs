//! An entry's tenant and match as one range in each field, which is how entries are searched and compared.

use std::net::IpAddr;

use crate::tables::{Entry, IpNet};

/// What a packet is classified by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    Tenant,
    Vlan,
    Vni,
    /// 1 for IPv6.
    Family,
    Protocol,
    Client,
    Server,
    ClientPort,
    ServerPort,
    /// A [`crate::Port`].
    Opener,
}

pub const FIELDS: usize = Field::Opener as usize + 1;
/// Stands for the ports of a packet that has none. It lies in no range of ports.
pub const NO_PORT: u128 = 1 << 16;

/// The first value and the last.
pub type Span = [u128; 2];
pub const ANY: Span = [0, u128::MAX];

/// TCP, UDP and SCTP.
pub fn has_ports(protocol: u8) -> bool {
    matches!(protocol, 6 | 17 | 132)
}

/// An IPv4 address lies in the low 32 bits.
pub fn span_of(prefix: IpNet) -> Span {
    [prefix.network(), prefix.broadcast()].map(|address| match address {
        IpAddr::V4(address) => address.to_bits().into(),
        IpAddr::V6(address) => address.to_bits(),
    })
}

impl Entry {
    /// Indexed by [`Field`].
    pub fn spans(&self) -> [Span; FIELDS] {
        fn exactly(value: Option<impl Into<u128>>) -> Span {
            value.map_or(ANY, |value| [value.into(); 2])
        }
        let ports = |range: Option<[u16; 2]>| range.map_or(ANY, |range| range.map(u128::from));
        let it = &self.pattern;
        [
            exactly(Some(self.tenant).filter(|&tenant| tenant != 0)),
            exactly(it.vlan),
            exactly(it.vni),
            exactly(it.client.or(it.server).map(|prefix| prefix.addr().is_ipv6())),
            exactly(it.protocol),
            it.client.map_or(ANY, span_of),
            it.server.map_or(ANY, span_of),
            ports(it.client_ports),
            ports(it.server_ports),
            exactly(it.opener.map(|port| port as u8)),
        ]
    }

    pub fn names_ports(&self) -> bool {
        self.pattern.client_ports.or(self.pattern.server_ports).is_some()
    }
}
