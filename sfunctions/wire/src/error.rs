//! Why a port could not be opened, or root not be dropped.

use std::io;
use std::net::IpAddr;

use crate::link::LEAST_MTU;
use crate::xdp::MOST_MTU;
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
    #[error("{0} is not an Ethernet interface, so only AF_PACKET can listen to it")]
    XdpNotEthernet(String),
    #[error(
        "{0} has the address {1}, and AF_XDP would take every frame away from this machine; use \
         AF_PACKET, or run `ip address flush dev {0}`"
    )]
    XdpAddress(String, IpAddr),
    #[error(
        "{0} has an MTU of {1}, and AF_XDP takes at most {MOST_MTU}; use AF_PACKET, or lower it"
    )]
    XdpMtu(String, u32),
    #[error("{0} strips tags or merges frames, which AF_XDP cannot undo; run `ethtool -K {0}{1}`")]
    XdpOffloads(String, String),
    #[error(
        "{0} keeps VLAN tags apart from their frames, where AF_XDP cannot see them; run `ethtool -K \
         {0}{1}`, and at its peer `ethtool -K PEER tx-vlan-hw-insert off tx-vlan-stag-hw-insert off`"
    )]
    XdpVethOffloads(String, String),
    #[error("{0}: AF_XDP needs root, or the capabilities CAP_NET_RAW, CAP_NET_ADMIN and CAP_BPF")]
    XdpNotPermitted(String),
    #[error("{0}: AF_XDP must lock its rings in memory; grant CAP_IPC_LOCK, or raise `ulimit -l`")]
    XdpLockedMemory(String),
    #[error("{0} is in use by another XDP program or socket; `ip link show {0}` shows a program")]
    XdpTaken(String),
    #[error("the driver of {0} has no {1}; set af-xdp.force-{2}-mode to none")]
    XdpMode(String, &'static str, &'static str),
    #[error(
        "{0}: cannot attach an XDP program: {1}. That needs Linux 5.9 or later, an MTU that the driver \
         takes, and often spare queues. A veth's peer needs that MTU too, and no more transmit queues \
         than this end has receive queues"
    )]
    XdpRefused(String, io::Error),
    #[error(
        "{interface}: cannot {action}: {cause}. AF_XDP needs Linux 5.9 or later, with CONFIG_XDP_SOCKETS"
    )]
    XdpKernel { interface: String, action: &'static str, cause: io::Error },
    #[error("NFQUEUE needs root, or the capabilities CAP_NET_ADMIN and CAP_NET_RAW")]
    QueueNotPermitted,
    #[error(
        "another program has queue {0}; /proc/net/netfilter/nfnetlink_queue lists the queues in use"
    )]
    QueueTaken(u16),
    #[error("cannot open a queue: {0}. NFQUEUE needs the kernel's module nfnetlink_queue")]
    QueueKernel(io::Error),
    #[error("nfq.route-queue is {0}, which this engine reads, so packets would come back for ever")]
    QueueLoop(u16),
    #[error("nfq.gso-queues has {0}, which no -q names")]
    QueueUnread(u16),
    #[error(
        "nfq.inside: there is no interface {0:?}; `ip link` lists them. For one that comes later, \
         write {0}+"
    )]
    QueueInside(String),
    #[error("{interface}: cannot {action}: {cause}")]
    System { interface: String, action: &'static str, cause: io::Error },
    #[error("there is no user {0:?}; name another with --user")]
    NoUser(String),
    #[error("cannot become user {user}: {cause}")]
    Privileges { user: String, cause: io::Error },
}
