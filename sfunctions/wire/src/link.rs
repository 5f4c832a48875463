//! The link to a hardware target.

use pass_protocol::wire::Metadata;

use crate::interface::Interface;
use crate::{Error, Options, RING_BYTES, Receiver, Sender};

/// What a frame of Ethernet's usual size needs, with two tags, behind its metadata. One that the link
/// refused would fail open uninspected.
pub(crate) const LEAST_MTU: u32 = 1500 + 2 * 4 + Metadata::SIZE as u32;

/// What is at the link's other end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hardware {
    /// It has one queue, and cannot keep frames, so they are handed back.
    Switch,
    /// It spreads its messages over several queues, keeps the frames, and wants only verdicts.
    Card,
}

pub struct Link {
    pub hardware: Hardware,
    /// A switch's has one ring, so messages come in the order that they were sent.
    pub receiver: Receiver,
    /// Two, so that the threads which use them never wait for each other.
    pub verdicts: Sender,
    pub claims: Sender,
}

impl Link {
    /// Whether the interface is fit to be one.
    pub fn check(interface: &str) -> Result<(), Error> {
        Interface::named(interface)?.check_as_link()
    }

    pub fn mtu(interface: &str) -> Result<u32, Error> {
        Ok(Interface::named(interface)?.mtu)
    }

    /// As [`crate::open`], but always by AF_PACKET. A switch's ring is as large as all of a port's together.
    pub fn open(interface: &str, hardware: Hardware, options: &Options) -> Result<Self, Error> {
        options.check()?;
        let interface = Interface::named(interface)?;
        interface.check_as_link()?;
        let ring_bytes = (options.ring_bytes * options.rings).min(*RING_BYTES.end());
        let options = match hardware {
            Hardware::Switch => Options { rings: 1, ring_bytes, ..Options::default() },
            Hardware::Card => Options { passive: false, ..*options },
        };
        Ok(Self {
            hardware,
            receiver: Receiver::open(&interface, &options, None)?,
            verdicts: Sender::open(&interface)?,
            claims: Sender::open(&interface)?,
        })
    }
}
