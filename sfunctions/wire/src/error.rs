//! Why a port could not be opened, or root not be dropped.

use std::io;
use std::net::IpAddr;

use crate::link::LEAST_MTU;
use crate::{RING_BYTES, RINGS};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no interface {0:?}; `ip link` lists them")]
    NoInterface(String),
    #[error("{0}: opening an interface needs root, or the capability CAP_NET_RAW")]
    NotPermitted(String),
    #[error("{0} is down; run `ip link set {0} up`")]
    Down(String),
    #[error("{0} is not an Ethernet interface, so it cannot be a port; -i can listen to it")]
    NotEthernet(String),
    #[error("{0} has hardware type {1}; only Ethernet, loopback and tun interfaces are supported")]
    UnknownLink(String, u16),
    #[error("the inside and the outside port are both {0}; name two interfaces")]
    SamePort(String),
    #[error(
        "{small} has an MTU of {small_mtu} and {large} of {large_mtu}, so large frames would be \
         lost; run `ip link set {small} mtu {large_mtu}`"
    )]
    MtusDiffer { small: String, small_mtu: u32, large: String, large_mtu: u32 },
    #[error(
        "{0} has an MTU of {1}, so a full frame would be lost behind its metadata; run `ip link set \
         dev {0} mtu {LEAST_MTU}` at both ends, or more if the target's ports have more than 1500"
    )]
    LinkMtu(String, u32),
    #[error("{0} merges frames, which would break their metadata; run `ethtool -K {0} lro off`")]
    LinkMerges(String),
    #[error(
        "{0} has the address {1}, and the link must carry nothing but the target's messages; run \
         `ip address flush dev {0}`"
    )]
    LinkAddress(String, IpAddr),
    #[error("af-packet.rings is {0}; it must be from {least} to {most}",
        least = RINGS.start(), most = RINGS.end())]
    RingCount(usize),
    #[error("af-packet.ring-size is {0} bytes; it must be from {least} KiB to {most} GiB",
        least = RING_BYTES.start() >> 10, most = RING_BYTES.end() >> 30)]
    RingSize(usize),
    #[error("{interface}: cannot {action}: {cause}")]
    System { interface: String, action: &'static str, cause: io::Error },
    #[error("there is no user {0:?}; name another with --user")]
    NoUser(String),
    #[error("cannot become user {user}: {cause}")]
    Privileges { user: String, cause: io::Error },
}
