//! Parse: frames in, IP packets out.
//!
//! The [`Decoder`] takes each frame through `link`, `ip` and `transport`. A `tunnel`, or a
//! datagram that `defrag` has completed, sends it round again.

#[cfg(any(test, feature = "build"))]
pub mod build;
pub mod checksum;
pub mod clock;
mod datagram;
mod decoder;
mod defrag;
mod events;
mod fields;
mod ip;
mod link;
mod names;
mod options;
mod packet;
mod skip;
#[cfg(test)]
mod tests;
mod transport;
mod tunnel;
mod wire;

pub use decoder::{Decoder, Tenancy};
pub use events::Event;
pub use names::{link_name, protocol_name};
pub use packet::*;
pub use skip::Skip;

pub const LINKTYPE_ETHERNET: u32 = 1;
/// IP of either version, without a link header.
pub const LINKTYPE_RAW: u32 = 101;

/// One captured frame within a batch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Frame {
    /// From the start of the batch's bytes.
    pub at: u32,
    /// Bytes captured.
    pub len: u32,
    pub wire_len: u32,
    /// A LINKTYPE number.
    pub link: u32,
    pub time: Time,
    /// Becomes [`Packet::frame`].
    pub index: u32,
}

/// The ports are Suricata's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Config {
    /// UDP destination ports.
    pub vxlan_ports: Vec<u16>,
    /// UDP destination ports.
    pub geneve_ports: Vec<u16>,
    /// UDP ports at either end.
    pub teredo_ports: Vec<u16>,
    /// Otherwise the outer packet stands alone, as in Suricata 7.
    pub opens_ipv4_in_ipv4: bool,
    /// How long a datagram waits for its next fragment, in packet time.
    pub fragment_timeout: Time,
    /// Bytes for all waiting fragments, bookkeeping included.
    pub fragment_memory: usize,
    /// The caller drops each frame with [`Outcome::FragmentConflict`] and forwards other
    /// fragments. So the first kind is not held, and the second is never evicted.
    pub inline: bool,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            vxlan_ports: vec![4789],
            geneve_ports: vec![6081],
            teredo_ports: vec![3544],
            opens_ipv4_in_ipv4: true,
            fragment_timeout: 60 * SECOND,
            fragment_memory: 32 << 20,
            inline: false,
        }
    }
}

/// What became of a frame as a whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// It gave at least one packet, and nothing in it was wrong.
    Decoded,
    /// ARP, STP, LLDP or LACP.
    LinkControl,
    /// Any other frame without IP.
    NotIp,
    /// A header is unsound or nested too deeply, or the capture ends within the first IP header.
    Malformed,
    /// A fragment that contradicts an earlier one, or that could not be held.
    FragmentConflict,
    UnknownLink,
}
