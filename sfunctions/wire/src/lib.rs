//! Frames from and to network interfaces, by AF_PACKET or by AF_XDP.
//!
//! A port's frames come from several `source`s, which the [`Receiver`] reads in rotation and a
//! [`Sleeper`] waits for. They are the `ring`s over which the kernel's `steer`ing program deals the
//! flows, or with `xdp` the interface's own queues. Each frame keeps its [`Offload`], so that the
//! [`Sender`] can pass on whole what the interfaces have yet to segment or checksum.
//!
//! A router's packets come from `netfilter` instead.

mod error;
mod ethtool;
mod interface;
mod link;
mod mapping;
mod merge;
mod netfilter;
mod offload;
mod receiver;
mod refusal;
mod ring;
mod sender;
mod sleeper;
mod socket;
mod source;
mod steer;
mod tunnel;
mod user;
mod watchdog;
mod words;
mod xdp;

pub use error::Error;
pub use interface::check_ports;
pub use link::{Hardware, Link};
pub use netfilter::{Decision, Held, Onward, QueueOptions, Queued, Queues, Verdicts};
pub use offload::Offload;
pub use receiver::{Readiness, Receiver};
pub use refusal::refusals;
pub use sender::Sender;
pub use sleeper::Sleeper;
pub use user::User;
pub use watchdog::{Lease, Watchdog};
pub use xdp::{Hook, Xdp};

use std::ops::RangeInclusive;

use interface::Interface;

const RINGS: RangeInclusive<usize> = 1..=64;
const RING_BYTES: RangeInclusive<usize> = ring::BLOCK..=1 << 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// A flow that overflows its ring costs the flows in the others nothing.
    pub rings: usize,
    /// Of each ring, at 2 KiB a frame. Larger frames may take twice as much again beside it.
    pub ring_bytes: usize,
    /// Only listen: also to what this machine sends, and also on loopback and tun interfaces.
    pub passive: bool,
    /// Use AF_XDP, which has a ring for each of the interface's queues, and sees only what comes in.
    pub xdp: Option<Xdp>,
}

impl Default for Options {
    fn default() -> Self {
        Self { rings: 8, ring_bytes: 4 << 20, passive: false, xdp: None }
    }
}

impl Options {
    fn check(&self) -> Result<(), Error> {
        if !RINGS.contains(&self.rings) {
            return Err(Error::RingCount(self.rings));
        }
        if !RING_BYTES.contains(&self.ring_bytes) {
            return Err(Error::RingSize(self.ring_bytes));
        }
        Ok(())
    }
}

/// Needs root, or CAP_NET_RAW and CAP_NET_ADMIN, and for AF_XDP CAP_BPF. What it returns needs none.
pub fn open(interface: &str, options: &Options) -> Result<(Receiver, Sender), Error> {
    open_under(None, interface, options)
}

/// The same. Under a watchdog, the port receives only while the [`Lease`] runs.
pub fn open_under(
    watchdog: Option<&Watchdog>,
    interface: &str,
    options: &Options,
) -> Result<(Receiver, Sender), Error> {
    options.check()?;
    let interface = Interface::named(interface)?;
    interface.check_as_port(options)?;
    let Some(xdp) = options.xdp else {
        return Ok((Receiver::open(&interface, options, watchdog)?, Sender::open(&interface)?));
    };
    let mut port = xdp::open(&interface, xdp, options.ring_bytes, watchdog)?;
    let sender = match port.transmitter.take() {
        Some(transmitter) => Sender::by_ring(transmitter),
        None => Sender::open(&interface)?,
    };
    Ok((Receiver::by_xdp(&interface, port), sender))
}
